// The entry point. It switches between the views, and draws the header and footer around them.

/** @import { EditSummary } from "./types.js" */

import { call } from "./api.js";
import * as counts from "./counts.js";
import * as dictionary from "./dictionary.js";
import { $, fill, find, findAll, h, setOptions, showMessage, translatePage } from "./dom.js";
import * as download from "./download.js";
import { errorMessage, OfflineError } from "./errors.js";
import * as open from "./open.js";
import {
  currentCollection,
  events,
  hashFor,
  hashParams,
  isLoaded,
  navigate,
  poll,
  pollError,
  workspace,
} from "./state.js";
import * as texts from "./texts.js";
import { language, t } from "./words.js";

/**
 * @typedef {object} View
 * @property {() => unknown} show Called when the user enters the view, or the URL changes.
 * @property {() => unknown} [refresh] Called when the workspace changes.
 */

/** @type {Record<string, View>} */
const VIEWS = { open, texts, counts, dictionary, download };
const VIEWS_OF_A_COLLECTION = ["texts", "counts"];
const PAUSE_FACTOR = 3; // so that refreshing takes at most a quarter of the server's time while it tags

const collectionSelect = find(HTMLSelectElement, "#collection");
let shown = ""; // the view and the collection on the screen
let dismissedRevision = 0; // the dictionary's revision when the user hid the note about the last edit
let isRefreshing = false;
let needsRefresh = false;

/** @param {string} view */
const isAvailable = (view) => !VIEWS_OF_A_COLLECTION.includes(view) || Boolean(currentCollection());

function currentView() {
  const view = Object.keys(VIEWS).find((name) => name === hashParams().view) ?? "texts";
  return isAvailable(view) ? view : "open";
}

/** @param {boolean} hasUrlChanged */
async function render(hasUrlChanged) {
  if (!isLoaded()) return;
  const view = currentView();
  const id = currentCollection()?.id;
  // Without an id in the URL, this tab would switch to any collection that another tab adds.
  if (id) history.replaceState(null, "", hashFor(view, { ...hashParams(), view, collection: id }));
  drawFrame(view);
  const isNew = shown !== `${view} ${id}`;
  shown = `${view} ${id}`;
  if (isNew) for (const old of ["#rows", "#rows-pager", "#counts-table", "#suggestions"]) fill($(old));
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
  document.title = `lexbert: ${workspace.model}`;
  $("#model").textContent = workspace.model;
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
  $("#collection-bar").hidden = view === "open" || !collection;
  if (!collection) return;
  const { id, size, stale, reviewed } = collection;
  setOptions(
    collectionSelect,
    workspace.collections.map((each) => [each.id, each.name]),
    id,
  );
  const progress = find(HTMLProgressElement, "#progress");
  progress.hidden = !stale;
  progress.max = size;
  progress.value = size - stale;
  $("#progress-text").textContent = stale ? t.tagging(size - stale, size) : t.size(size, reviewed);
  $("#agreement").textContent = download.agreementText();
}

/** @param {EditSummary} edit */
function editText({ word, type, strength, removed, count, is_table }) {
  if (is_table) return removed ? `${word} · ${t.removed}` : word;
  const first = removed ? `${word} · ${t.removed} ${type}`.trim() : `${word} · ${t[strength]} ${type}`;
  return first + (count > 1 ? t.andMore(count - 1) : "");
}

function drawLastEdit() {
  const { last_edit, undone } = workspace;
  $("#last-edit").hidden = (!last_edit && !undone) || dismissedRevision === workspace.lexicon_revision;
  $("#last-edit span").textContent = undone ? t.undone(editText(undone)) : last_edit && t.saved(editText(last_edit));
  $("#undo").hidden = !last_edit;
  $("#undo").textContent = undone && last_edit ? t.undoEarlier(editText(last_edit)) : t.undo;
}

/** @param {MouseEvent} event */
function clearMessage({ target }) {
  if (target instanceof Element && target.closest("button, a")) showMessage("");
}

events.addEventListener("change", () => render(false));
events.addEventListener("poll", () => {
  $("#offline").textContent = pollError || (workspace.problem ? t.stopped(workspace.problem) : "");
});
addEventListener("hashchange", () => render(true));
addEventListener("focus", poll);
addEventListener("click", clearMessage, { capture: true });
addEventListener("unhandledrejection", ({ reason }) => {
  if (!(reason instanceof OfflineError)) showMessage(errorMessage(reason), true); // the poll reports being offline
  poll();
});
for (const button of findAll(HTMLElement, ".cancel")) button.onclick = () => button.closest("dialog")?.close();
collectionSelect.onchange = () => navigate(currentView(), { collection: collectionSelect.value });
$("#hide-edit").onclick = () => {
  dismissedRevision = workspace.lexicon_revision;
  drawLastEdit();
};
$("#undo").onclick = () => call("POST lexicon/undo").then(poll);

document.documentElement.lang = language;
translatePage();
poll();
