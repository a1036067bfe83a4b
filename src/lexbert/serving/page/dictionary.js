// The Dictionary view: the entries, the tables that they come from, and the types that get their context.

/** @import { Entry } from "./types.js" */

import { call } from "./api.js";
import { $, drawPager, fill, find, findAll, h, latestOnly, linkButton, onTyping, refill, table } from "./dom.js";
import { editEntry, removeEntry } from "./entry.js";
import { poll, workspace } from "./state.js";
import { ENTRY_HEADER, entryCells, showTables } from "./tables.js";
import { t } from "./words.js";

const PAGE_SIZE = 50;

const search = find(HTMLInputElement, "#entries-search");
const latestEntries = latestOnly();
let offset = 0;
let shownRevision = 0;

export async function refresh() {
  if (shownRevision === workspace.lexicon_revision) return;
  drawCueTypes();
  await Promise.all([showEntries(offset), showTables()]);
}
export const show = refresh;

function drawCueTypes() {
  const boxes = workspace.types.map((value) => {
    const box = h("input", { type: "checkbox", value, checked: workspace.cue_types.includes(value) });
    return h("label", {}, box, ` ${value}`);
  });
  fill($("#cue-types"), boxes);
}

async function showEntries(from = 0) {
  offset = from;
  const revision = workspace.lexicon_revision;
  const query = { search: search.value, offset, limit: PAGE_SIZE + 1, cues: Boolean(search.value) };
  // The reply has no total, so one extra entry tells whether there is a next page.
  await latestEntries(call("GET lexicon", query), drawEntries);
  shownRevision = revision;
}

/** @param {Entry[]} entries */
function drawEntries(entries) {
  const rows = entries.slice(0, PAGE_SIZE).map((entry) => [...entryCells(entry), entryButtons(entry)]);
  refill($("#entries"), table([...ENTRY_HEADER, ""], rows));
  const page = { offset, shown: rows.length, hasMore: entries.length > PAGE_SIZE };
  drawPager($("#entries-pager"), page, (step) => showEntries(offset + step * PAGE_SIZE));
}

/** @param {Entry} entry */
function entryButtons(entry) {
  const { word, type, strength, id, name, pattern } = entry;
  return [
    linkButton(t.edit, () => editEntry(entry, entry)),
    !pattern && strength !== "block" && linkButton(t.addAlias, () => editEntry({ type, id, name: name || word })),
    linkButton(t.remove, () => removeEntry(entry)),
  ];
}

onTyping(search, showEntries);
$("#add-entry").onclick = () => editEntry({ word: search.value });
$("#cue-types").onchange = () => {
  const types = findAll(HTMLInputElement, "#cue-types :checked").map((box) => box.value);
  return call("PUT lexicon/cues", {}, { types }).then(poll);
};
