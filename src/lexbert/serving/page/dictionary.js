// The Dictionary view: the table of entries, importing a file, and suggestions for new entries.

/** @import { Choice } from "./dom.js" */
/** @import { FileChoices } from "./files.js" */
/** @import { Entry, FileDescription, Suggestion } from "./types.js" */

import { call } from "./api.js";
import { $, drawPager, find, h, latestOnly, linkButton, onTyping, refill, showMessage, table } from "./dom.js";
import { defaultStrength, editEntry, removeEntry, STRENGTHS } from "./entry.js";
import { describeFile, labelledSelect, onFileChosen, openFileDialog } from "./files.js";
import { mark } from "./spans.js";
import { currentCollection, poll, workspace } from "./state.js";
import { t } from "./words.js";

const PAGE_SIZE = 50;
const HEADER = [t.word, t.type, t.strength, t.id, t.name];
/** @type {("word" | "alias" | "id" | "name" | "type")[]} */
const COLUMN_ROLES = ["word", "alias", "id", "name", "type"];
/** @type {FileDescription} */
const NOT_A_TABLE = { sheets: [], sheet: null, rows: [], header: 0, field: null };

const search = find(HTMLInputElement, "#entries-search");
const [latestEntries, latestSuggestions] = [latestOnly(), latestOnly()];
let offset = 0;
let shownRevision = 0;

export async function refresh() {
  await Promise.all([shownRevision !== workspace.lexicon_revision && showEntries(offset), showSuggestions()]);
}
export const show = refresh;

/** @param {Entry} entry */
const cells = ({ word, type, strength, id, name, pattern }) => [
  pattern ? h("code", {}, word) : word,
  mark(type, type),
  h("span", { title: t[`${strength}More`] }, t[strength]),
  id,
  name,
];

async function showEntries(from = 0) {
  offset = from;
  const revision = workspace.lexicon_revision;
  // The reply has no total, so one extra entry tells whether there is a next page.
  await latestEntries(call("GET lexicon", { search: search.value, offset, limit: PAGE_SIZE + 1 }), drawEntries);
  shownRevision = revision;
}

/** @param {Entry[]} entries */
function drawEntries(entries) {
  const rows = entries.slice(0, PAGE_SIZE).map((entry) => [...cells(entry), entryButtons(entry)]);
  refill($("#entries"), table([...HEADER, ""], rows));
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

async function showSuggestions() {
  const collection = currentCollection();
  if (!collection) return drawSuggestions([]);
  await latestSuggestions(call(`GET collections/${collection.id}/suggestions`), drawSuggestions);
}

/** @param {Suggestion[]} suggestions */
function drawSuggestions(suggestions) {
  const items = suggestions.map(({ word, type, occurrences, near }) => {
    const accept = linkButton(t.accept, () => editEntry({ word, type }));
    const aliases = near.map(({ id, name }) => linkButton(t.asAlias(name), () => editEntry({ word, type, id, name })));
    const dismiss = linkButton(t.dismiss, () => call("DELETE suggestions", { word, type }).then(poll));
    const buttons = h("div", {}, accept, aliases, dismiss);
    return h("li", {}, mark(type, word), h("span.quiet", {}, ` ${type} × ${occurrences}`), buttons);
  });
  refill($("#suggestions"), items.length ? items : h("li.quiet", {}, t.noSuggestions));
}

/** @param {string[]} columns */
function importControls(columns) {
  // "" leaves a role to the server. " " is sent as `role=`, which says that no column has that role.
  /** @type {Choice[]} */
  const choices = [["", t.automatic], [" ", t.none], ...columns];
  /** @type {Choice[]} */
  const strengths = STRENGTHS.map((value) => [value, t[value]]);
  const roles = columns.length ? COLUMN_ROLES.map((role) => labelledSelect(`as-${role}`, t[role], choices)) : [];
  const typeOfAll = h("input", { name: "all", autocomplete: "off" });
  typeOfAll.setAttribute("list", "types");
  return [
    ...roles,
    h("label", {}, h("span", {}, t.typeOfAll), typeOfAll),
    labelledSelect("strength", t.strength, strengths, defaultStrength()),
    h("label", {}, h("span", {}, t.tableName), h("input", { name: "table", autocomplete: "off" })),
    h("label.tick", {}, h("input", { name: "new_type", type: "checkbox", value: "true" }), t.newType),
  ];
}

/**
 * @param {File} file
 * @param {FileChoices} choices
 * @param {{ dry_run: boolean }} options
 */
function sendImport(file, choices, { dry_run }) {
  const { sheet, all, strength, table, new_type } = choices;
  const roles = COLUMN_ROLES.flatMap((role) => {
    const column = choices[`as-${role}`];
    return column ? `${role}=${column.trim()}` : [];
  });
  const query = {
    name: file.name,
    sheet,
    type: all?.trim(),
    strength,
    table,
    new_type,
    columns: roles.join(),
    dry_run,
  };
  return call("POST lexicon/import", query, file);
}

/** @param {File} file */
async function importFile(file) {
  const description = await describeFile(file).catch(() => NOT_A_TABLE); // it may still be a list of words
  openFileDialog(file, description, {
    acceptLabel: t.import,
    mayLackHeader: true,
    controls: ({ columns }) => importControls(columns),
    async preview(choices) {
      const trial = await sendImport(file, choices, { dry_run: true });
      const { read, added, entries, removed, renamed, recoded, orphaned } = trial;
      const replaces = trial.replaced ? t.wouldReplace(trial.table, removed, renamed, recoded, orphaned.length) : "";
      const summary = h("p", {}, replaces + t.wouldImport(read, added));
      return [summary, h("div.scroll", {}, table(HEADER, entries.map(cells)))];
    },
    async accept(choices) {
      const { added } = await sendImport(file, choices, { dry_run: false });
      showMessage(t.imported(added));
      await poll();
    },
  });
}

onTyping(search, showEntries);
$("#add-entry").onclick = () => editEntry({ word: search.value });
onFileChosen($("#choose-dictionary"), find(HTMLInputElement, "#dictionary-file"), importFile);
