// The entry point. It switches between the views, and draws the header and footer around them.

/** @import { EditSummary } from "./types.js" */

import { call } from "./api.js";
import * as counts from "./counts.js";
import * as dictionary from "./dictionary.js";
import { $, fill, find, findAll, h, onPress, setOptions, showMessage, translatePage } from "./dom.js";
import * as download from "./download.js";
import { errorMessage, HttpError, OfflineError, worded } from "./errors.js";
import * as ids from "./ids.js";
import * as model from "./model.js";
import * as names from "./names.js";
import * as open from "./open.js";
import * as reviews from "./reviews.js";
import * as start from "./start.js";
import {
  currentCollection,
  events,
  hashFor,
  hashParams,
  hasModel,
  isLoaded,
  navigate,
  poll,
  pollError,
  titleOf,
  workspace,
} from "./state.js";
import * as texts from "./texts.js";
import { drawTraining } from "./training.js";
import { language, t } from "./words.js";

/**
 * @typedef {object} View
 * @property {() => unknown} show Called when the user enters the view, or the URL changes.
 * @property {() => unknown} [refresh] Called when the workspace changes.
 */

/** @type {Record<string, View>} */
const VIEWS = { start, open, texts, names, ids, counts, dictionary, reviews, model, download };
const VIEWS_OF_A_COLLECTION = ["texts", "names", "ids", "counts", "download"];
const PAUSE_FACTOR = 3; // so that refreshing takes at most a quarter of the server's time while it tags

const collectionSelect = find(HTMLSelectElement, "#collection");
/** @type {string | null} */
let shownModel = null;
let shown = ""; // the view and the collection on the screen
let dismissedRevision = 0; // the dictionary's revision when the user hid the note about the last edit
let isRefreshing = false;
let needsRefresh = false;

/** @param {string} view */
function isAvailable(view) {
  if (view === "start") return Boolean(workspace.projects);
  if (view === "ids" && !workspace.has_ids) return false;
  return hasModel() && (!VIEWS_OF_A_COLLECTION.includes(view) || Boolean(currentCollection()));
}

function currentView() {
  const wanted = Object.keys(VIEWS).find((name) => name === hashParams().view) ?? "texts";
  return [wanted, "texts", "open"].find(isAvailable) ?? "start";
}

/** The ids of collections and rows mean something else in another project, so the page starts afresh. */
function reloadForAnotherProject() {
  const isAnother = shownModel !== null && shownModel !== workspace.model;
  const isJustMade = shown !== "" && shownModel === null && hasModel();
  if (isJustMade) history.replaceState(null, "", location.pathname); // so that its texts are shown
  shownModel = hasModel() ? workspace.model : null;
  if (isAnother) location.replace(location.pathname);
  return isAnother;
}

/** @param {boolean} hasUrlChanged */
async function render(hasUrlChanged) {
  if (!isLoaded() || reloadForAnotherProject()) return;
  const view = currentView();
  const id = currentCollection()?.id;
  // Without an id in the URL, this tab would switch to any collection that another tab adds.
  if (id) history.replaceState(null, "", hashFor(view, { ...hashParams(), view, collection: id }));
  drawFrame(view);
  const isNew = shown !== `${view} ${id}`;
  shown = `${view} ${id}`;
  if (isNew) for (const old of findAll(HTMLElement, ".drawn")) fill(old);
  await (isNew || hasUrlChanged ? VIEWS[view]?.show() : refresh());
}

/** Runs one refresh at a time, since the workspace can change faster than a large collection is counted. */
async function refresh() {
  needsRefresh = true;
  if (isRefreshing) return;
  isRefreshing = true;
  try {
    while (needsRefresh) {
      needsRefresh = false;
      const start = performance.now();
      await VIEWS[currentView()]?.refresh?.();
      const pause = currentCollection()?.stale ? PAUSE_FACTOR * (performance.now() - start) : 0;
      await new Promise((resolve) => setTimeout(resolve, pause));
    }
  } finally {
    isRefreshing = false;
  }
}

/** @param {string} view */
function drawFrame(view) {
  document.title = workspace.model ? `lexbert: ${workspace.model}` : "lexbert";
  $("#model-name").textContent = workspace.model;
  for (const name of Object.keys(VIEWS)) {
    const link = find(HTMLAnchorElement, `nav [data-view=${name}]`);
    link.href = hashFor(name);
    link.hidden = !isAvailable(name);
    link.ariaCurrent = name === view ? "page" : null;
    $(`#${name}`).hidden = name !== view;
  }
  fill($("#types"), ...workspace.types.map((value) => h("option", { value })));
  drawLastEdit();
  const collection = currentCollection();
  const isDeleted = hasModel() && !collection && Boolean(hashParams().collection);
  $("#deleted").textContent = isDeleted ? worded({ code: "deleted" }) : "";
  $("#collection-bar").hidden = view === "open" || view === "start" || !collection;
  if (!collection) return;
  const { id, size, stale, reviewed } = collection;
  setOptions(
    collectionSelect,
    workspace.collections.map((each) => [each.id, titleOf(each)]),
    id,
  );
  const progress = find(HTMLProgressElement, "#progress");
  progress.hidden = !stale;
  progress.max = size;
  progress.value = size - stale;
  $("#progress-text").textContent = stale ? t.tagging(size - stale, size) : t.size(size, reviewed);
}

/** @param {EditSummary} edit */
function editText({ word, type, strength, action, count, is_table }) {
  const table = word === "cues" ? t.context : word;
  if (is_table) return action === "remove table" ? `${table} · ${t.removed}` : table;
  const what = action === "reject" ? t.rejected : action === "remove" ? t.removed : t[strength];
  const subject = type.startsWith("cue:") ? t.cue : type;
  return `${word} · ${what} ${subject}`.trim() + (count > 1 ? t.andMore(count - 1) : "");
}

function drawLastEdit() {
  const { last_edit, undone } = workspace;
  $("#last-edit").hidden = (!last_edit && !undone) || dismissedRevision === workspace.lexicon_revision;
  $("#last-edit span").textContent = undone ? t.undone(editText(undone)) : last_edit && t.saved(editText(last_edit));
  $("#undo").hidden = !last_edit;
  $("#undo").textContent = undone && last_edit ? t.undoEarlier(editText(last_edit)) : t.undo;
}

/**
 * The second click of a double click would press whatever button has taken the place of the first.
 * @param {MouseEvent} event
 */
function beforeClick(event) {
  const control = event.target instanceof Element && event.target.closest("button, a");
  if (!control) return;
  if (event.detail > 1 && control.matches("button:not(.pager *)")) {
    event.preventDefault();
    event.stopPropagation();
  } else showMessage("");
}

events.addEventListener("change", () => render(false));
events.addEventListener("poll", () => {
  $("#offline").textContent = pollError || (workspace.coded_problem ? t.stopped(worded(workspace.coded_problem)) : "");
  drawTraining();
});
addEventListener("hashchange", () => render(true));
addEventListener("focus", poll);
addEventListener("click", beforeClick, { capture: true });
for (const type of ["input", "drop"]) {
  addEventListener(type, () => $("#message").matches(".error") && showMessage(""), { capture: true });
}
addEventListener("unhandledrejection", (event) => {
  const { reason } = event;
  if (reason instanceof HttpError) event.preventDefault(); // a refusal is no fault of the page
  if (!(reason instanceof OfflineError)) showMessage(errorMessage(reason), "error"); // the poll reports being offline
  poll();
});
for (const button of findAll(HTMLElement, ".cancel")) button.onclick = () => button.closest("dialog")?.close();
collectionSelect.onchange = () => navigate(currentView(), { collection: collectionSelect.value });
$("#hide-edit").onclick = () => {
  dismissedRevision = workspace.lexicon_revision;
  drawLastEdit();
};
onPress("#undo", () => call("POST lexicon/undo").then(poll));
onPress("#language", () => {
  localStorage.setItem("language", language === "zh" ? "en" : "zh");
  location.reload();
});
// A file that is dropped beside its target would replace the page.
for (const type of ["dragover", "drop"]) {
  document.body.addEventListener(
    type,
    (event) => event instanceof DragEvent && event.dataTransfer?.types.includes("Files") && event.preventDefault(),
  );
}

document.documentElement.lang = language;
translatePage();
poll();
