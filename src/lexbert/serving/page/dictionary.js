// The dictionary as a table, importing into it, and the names that it lacks.

import { call } from "./api.js";
import { $, drawPager, h, latestOnly, linkButton, onTyping, refill, showMessage, table } from "./dom.js";
import { editEntry, STRENGTHS } from "./entry.js";
import { describeFile, labelledSelect, onFileChosen, openFileDialog } from "./files.js";
import { mark } from "./spans.js";
import { currentCollection, poll, workspace } from "./state.js";
import { t } from "./words.js";

const PAGE = 50;
const ROLES = ["word", "alias", "id", "name", "type"];
const HEADER = [t.word, t.type, t.strength, t.id, t.name];

const [latestEntries, latestSuggestions] = [latestOnly(), latestOnly()];
let offset = 0;
let shownRevision;

export async function refresh() {
  await Promise.all([shownRevision !== workspace.lexicon_revision && showEntries(offset), showSuggestions()]);
}
export const show = refresh;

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
  await latestEntries(
    call("GET", "lexicon", { search: $("#entries-search").value, offset, limit: PAGE + 1 }),
    drawEntries,
  );
  shownRevision = revision;
}

function drawEntries(found) {
  const alias = ({ word, type, id, name }) => editEntry({ type, id, name: name || word });
  const actions = (entry) => [
    linkButton(t.edit, () => editEntry(entry, entry)),
    !entry.pattern && entry.strength !== "block" && linkButton(t.addAlias, () => alias(entry)),
    linkButton(t.remove, () => editEntry(null, entry)),
  ];
  const rows = found.slice(0, PAGE).map((entry) => [...cells(entry), actions(entry)]);
  refill($("#entries"), table([...HEADER, ""], rows));
  const page = { offset, shown: rows.length, hasMore: found.length > PAGE };
  drawPager($("#entries-pager"), page, (step) => showEntries(offset + step * PAGE));
}

async function showSuggestions() {
  if (!currentCollection()) return drawSuggestions([]);
  await latestSuggestions(call("GET", `collections/${currentCollection().id}/suggestions`), drawSuggestions);
}

function drawSuggestions(found) {
  const item = ({ word, type, occurrences, near }) => {
    const aliases = near.map(({ id, name }) => linkButton(t.asAlias(name), () => editEntry({ word, type, id, name })));
    const dismiss = linkButton(t.dismiss, () => call("DELETE", "suggestions", { word, type }).then(poll));
    const actions = h(
      "div",
      {},
      linkButton(t.accept, () => editEntry({ word, type })),
      aliases,
      dismiss,
    );
    return h("li", {}, mark(type, word), h("span.quiet", {}, ` ${type} × ${occurrences}`), actions);
  };
  refill($("#suggestions"), found.length ? found.map(item) : h("li.quiet", {}, t.noSuggestions));
}

async function importFile(file) {
  const send = ({ name, sheet, all, strength, new_type, ...chosen }, dry_run) => {
    const roles = ROLES.filter((role) => chosen[`as-${role}`]).map((role) => `${role}=${chosen[`as-${role}`].trim()}`);
    return call(
      "POST",
      "lexicon/import",
      { name, sheet, type: all.trim(), strength, new_type, columns: roles.join(), dry_run },
      file,
    );
  };
  const fields = ({ columns }) => {
    const choices = [["", t.automatic], [" ", t.none], ...columns];
    const all = h("input", { name: "all", autocomplete: "off" });
    all.setAttribute("list", "types");
    const isNew = h("input", { name: "new_type", type: "checkbox", value: "true" });
    const strengths = STRENGTHS.map((value) => [value, t[value]]);
    const roles = columns.length ? ROLES.map((role) => labelledSelect(`as-${role}`, t[role], choices)) : [];
    return [
      ...roles,
      h("label", {}, h("span", {}, t.typeOfAll), all),
      labelledSelect("strength", t.strength, strengths, workspace.takes_evidence ? "curated" : "force"),
      h("label.tick", {}, isNew, t.newType),
    ];
  };
  const check = async (choices) => {
    const { read, added, entries } = await send(choices, true);
    return [h("p", {}, t.wouldImport(read, added)), h("div.scroll", {}, table(HEADER, entries.map(cells)))];
  };
  const accept = async (choices) => {
    showMessage(t.imported((await send(choices, false)).added));
    await poll();
  };
  const plain = { sheets: [], rows: [], header: 0 }; // a list of words need not be a table
  openFileDialog(file, await describeFile(file).catch(() => plain), {
    label: t.import,
    mayLackHeader: true,
    fields,
    check,
    accept,
  });
}

onTyping($("#entries-search"), showEntries);
$("#add-entry").onclick = () => editEntry({ word: $("#entries-search").value });
onFileChosen($("#choose-dictionary"), $("#dictionary-file"), importFile);
