// The frame around the views. A view has `show`, for when it is entered, and can have `refresh`, for news.

import { call, OfflineError } from "./api.js";
import * as counts from "./counts.js";
import * as dictionary from "./dictionary.js";
import { $, fill, h, setOptions, showMessage, translatePage } from "./dom.js";
import * as download from "./download.js";
import * as open from "./open.js";
import { currentCollection, events, hashFor, hashParams, navigate, poll, workspace } from "./state.js";
import * as texts from "./texts.js";
import { language, t } from "./words.js";

const VIEWS = { open, texts, counts, dictionary, download };
const NEED_TEXTS = ["texts", "counts"];
const REST_FACTOR = 3; // so that refreshing takes at most a quarter of the server's time while it tags

let shown; // the view and the collection on the screen
let hiddenAt; // the revision of the lexicon whose last edit the user has put away
let isRefreshing = false;
let hasNews = false;

function currentView() {
  const view = Object.hasOwn(VIEWS, hashParams().view) ? hashParams().view : "texts";
  return NEED_TEXTS.includes(view) && !currentCollection() ? "open" : view;
}

async function render(hasMoved) {
  if (!workspace.collections) return;
  const view = currentView();
  const id = currentCollection()?.id;
  // The address names the collection, or one that another tab adds would take its place.
  if (id) history.replaceState(null, "", hashFor(view, { ...hashParams(), view, collection: id }));
  drawFrame(view);
  const isNew = shown !== `${view} ${id}`;
  shown = `${view} ${id}`;
  if (isNew) for (const old of ["#rows", "#rows-pager", "#counts-table", "#suggestions"]) fill($(old));
  await (isNew || hasMoved ? VIEWS[view].show() : refresh());
}

/** One at a time, since news can come faster than a large collection is counted. */
async function refresh() {
  hasNews = true;
  if (isRefreshing) return;
  isRefreshing = true;
  try {
    while (hasNews) {
      hasNews = false;
      const start = performance.now();
      await VIEWS[currentView()].refresh?.();
      const rest = currentCollection()?.stale ? REST_FACTOR * (performance.now() - start) : 0;
      await new Promise((resolve) => setTimeout(resolve, rest));
    }
  } finally {
    isRefreshing = false;
  }
}

function drawFrame(view) {
  document.title = `lexbert: ${workspace.model}`;
  $("#model").textContent = workspace.model;
  for (const link of document.querySelectorAll("nav a")) {
    const name = link.dataset.view;
    Object.assign(link, { href: hashFor(name), hidden: NEED_TEXTS.includes(name) && !currentCollection() });
    link.ariaCurrent = name === view ? "page" : null;
    $(`#${name}`).hidden = name !== view;
  }
  fill(
    $("#types"),
    workspace.types.map((value) => h("option", { value })),
  );
  drawLastEdit();
  $("#collection-bar").hidden = view === "open" || !currentCollection();
  if (!currentCollection()) return;
  const { id, size, stale, reviewed } = currentCollection();
  setOptions(
    $("#collection"),
    workspace.collections.map((each) => [each.id, each.name]),
    id,
  );
  Object.assign($("#progress"), { hidden: !stale, max: size, value: size - stale });
  $("#progress-text").textContent = stale ? t.tagging(size - stale, size) : t.size(size, reviewed);
  $("#agreement").textContent = download.agreementText();
}

function drawLastEdit() {
  const { last_edit, undone } = workspace;
  const described = ({ word, type, strength, removed, count }) => {
    const facts = removed ? `${word} · ${t.removed} ${type}`.trim() : `${word} · ${t[strength]} ${type}`;
    return facts + (count > 1 ? t.andMore(count - 1) : "");
  };
  $("#last-edit").hidden = (!last_edit && !undone) || hiddenAt === workspace.lexicon_revision;
  $("#last-edit span").textContent = undone ? t.undone(described(undone)) : last_edit && t.saved(described(last_edit));
  $("#undo").hidden = !last_edit;
  $("#undo").textContent = undone && last_edit ? t.undoEarlier(described(last_edit)) : t.undo;
}

events.addEventListener("change", () => render(false));
events.addEventListener("poll", ({ detail: error }) => {
  $("#offline").textContent = error?.message ?? (workspace.problem ? t.stopped(workspace.problem) : "");
});
addEventListener("hashchange", () => render(true));
addEventListener("focus", poll);
addEventListener("click", (event) => event.target.closest("button, a") && showMessage(), { capture: true });
addEventListener("unhandledrejection", ({ reason }) => {
  if (!(reason instanceof OfflineError)) showMessage(reason.status ? t.refused(reason.message) : reason.message, true);
  poll();
});
for (const button of document.querySelectorAll(".cancel")) button.onclick = () => button.closest("dialog").close();
$("#collection").onchange = ({ target }) => navigate(currentView(), { collection: target.value });
$("#hide-edit").onclick = () => {
  hiddenAt = workspace.lexicon_revision;
  drawLastEdit();
};
$("#undo").onclick = () => call("POST", "lexicon/undo").then(poll);

document.documentElement.lang = language;
translatePage();
poll();
