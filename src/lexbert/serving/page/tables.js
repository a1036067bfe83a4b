// The dictionary's tables: listing them, loading one or its next version, and taking one out.

/** @import { Choice, Content } from "./dom.js" */
/** @import { FileChoices } from "./files.js" */
/** @import { Coded, Entry, FileDescription, Imported, Table, TableQuery } from "./types.js" */

import { call } from "./api.js";
import { $, find, h, latestOnly, linkButton, MAX_REMARKS, refill, showMessage, table } from "./dom.js";
import { STRENGTHS } from "./entry.js";
import { HttpError, worded } from "./errors.js";
import { describeFile, labelledSelect, onFileChosen, openFileDialog } from "./files.js";
import { previewOfTable } from "./preview.js";
import { mark } from "./spans.js";
import { poll, workspace } from "./state.js";
import { t } from "./words.js";

const UNTYPED = "WORD";
export const ENTRY_HEADER = [t.word, t.type, t.strength, t.id, t.name];
/** @type {("word" | "alias" | "id" | "name" | "type")[]} */
const COLUMN_ROLES = ["word", "alias", "id", "name", "type"];
/** @type {Choice[]} */
const SEPARATORS = [
  ["", t.automatic],
  ["any", t.anyMark],
  ["comma", ", ，"],
  ["none", t.none],
];
/** @type {FileDescription} */
const NOT_A_TABLE = { sheets: [], sheet: null, rows: [], lines: [], header: 0, field: null };

const input = find(HTMLInputElement, "#dictionary-file");
const latest = latestOnly();
/** @type {Table | undefined} */
let replaced; // by the file that is being chosen

/** @param {Entry} entry */
export const entryCells = ({ word, type, strength, id, name, pattern }) => [
  pattern ? h("code", {}, word) : word,
  mark(type, type),
  h("span", { title: t[`${strength}More`] }, t[strength]),
  id,
  name,
];

export function showTables() {
  return latest(call("GET lexicon/tables"), (tables) => {
    const items = tables.filter(({ name }) => name !== "cues").map(tableItem);
    refill($("#tables"), items.length ? items : h("li.quiet", {}, t.noTables));
  });
}

/** @param {Table} table */
function tableItem(table) {
  const chooseVersion = () => {
    replaced = table;
    input.click();
  };
  const buttons = [linkButton(t.newVersion, chooseVersion), linkButton(t.takeOut, () => takeOut(table.name))];
  const facts = h("p.quiet", {}, t.tableFacts(table.entries, table.types));
  return h("li", {}, h("strong", {}, table.name), facts, h("div", {}, buttons));
}

/** @param {Coded[]} [remarks] */
const remarkList = (remarks = []) => remarks.slice(0, MAX_REMARKS).map((each) => h("p.question", {}, worded(each)));

/** @param {string} name */
function takeOut(name) {
  openFileDialog(new File([], name), NOT_A_TABLE, {
    acceptLabel: t.takeOut,
    controls: () => [],
    async preview(_, isCurrent) {
      const { entries, remarks } = await call("DELETE lexicon/tables", { name, dry_run: true });
      return [h("p", {}, t.wouldTakeOut(entries)), ...remarkList(remarks), previewOfTable(isCurrent)];
    },
    accept: () => call("DELETE lexicon/tables", { name }).then(poll),
  });
}

/**
 * @template {{ read: number, entries: Entry[] }} Reply
 * @typedef {object} TableOptions
 * @property {string} acceptLabel
 * @property {string} [type] For all its words, unless the user changes that.
 * @property {() => Content[]} [moreControls]
 * @property {(query: TableQuery, isDryRun: boolean, choices: FileChoices) => Promise<Reply>} send
 * @property {(reply: Reply, isCurrent: () => boolean) => { above: Content[], below: Content }} [describe]
 * @property {(reply: Reply) => unknown} onAccepted
 */

/**
 * Asks how to read a table of names, and shows what the server understands.
 * @template {{ read: number, entries: Entry[] }} Reply
 * @param {File} file
 * @param {TableOptions<Reply>} options
 */
export async function askAboutTable(file, { acceptLabel, type = "", moreControls, send, describe, onAccepted }) {
  const description = await describeFile(file).catch(() => NOT_A_TABLE); // it may still be a list of words
  openFileDialog(file, description, {
    acceptLabel,
    controls: ({ columns }) => [...readingControls(columns, type), ...(moreControls?.() ?? [])].flat(),
    async preview(choices, isCurrent) {
      const reply = await send(tableQuery(file, choices), true, choices);
      const isUntyped = !choices.all?.trim() && reply.entries.every((entry) => entry.type === UNTYPED);
      if (isUntyped) throw new HttpError({ code: "choose_type" }); // such words would never be tagged
      const { above, below } = describe?.(reply, isCurrent) ?? { above: [h("p", {}, t.entriesRead(reply.read))] };
      return [...above, h("div.scroll", {}, table(ENTRY_HEADER, reply.entries.map(entryCells))), below].flat();
    },
    accept: async (choices) => onAccepted(await send(tableQuery(file, choices), false, choices)),
  });
}

/**
 * @param {string[]} columns
 * @param {string} type
 */
function readingControls(columns, type) {
  // "" leaves a role to the server. " " is sent as `role=`, which says that no column has that role.
  /** @type {Choice[]} */
  const choices = [["", t.automatic], [" ", t.none], ...columns];
  const roles = COLUMN_ROLES.map((role) => labelledSelect(`as-${role}`, t[role], choices));
  const typeOfAll = h("input", { name: "all", autocomplete: "off", value: type });
  typeOfAll.setAttribute("list", "types");
  const ofTable = columns.length ? [...roles, labelledSelect("as-separator", t.separator, SEPARATORS)] : [];
  return [...ofTable, h("label", {}, h("span", {}, t.typeOfAll), typeOfAll)];
}

/**
 * @param {File} file
 * @param {FileChoices} choices
 * @returns {TableQuery}
 */
function tableQuery(file, choices) {
  const roles = [...COLUMN_ROLES, "separator"].flatMap((role) => {
    const column = choices[`as-${role}`];
    return column ? `${role}=${column.trim()}` : [];
  });
  const { sheet, header, all } = choices;
  return { name: file.name, sheet, header, type: all?.trim(), columns: roles.join() };
}

/** @param {File} file */
function importFile(file) {
  const old = replaced;
  /** @type {Choice[]} */
  const strengths = STRENGTHS.map((value) => [value, t[value]]);
  return askAboutTable(file, {
    acceptLabel: t.import,
    type: old?.types.length === 1 ? old.types[0] : "",
    moreControls: () => [
      labelledSelect(
        "strength",
        t.strength,
        [["", t.automatic], ...strengths],
        workspace.takes_evidence ? "" : "force",
      ),
      h(
        "label",
        {},
        h("span", {}, t.tableName),
        h("input", { name: "table", autocomplete: "off", value: old?.name ?? "" }),
      ),
      h("label.tick", {}, h("input", { name: "new_type", type: "checkbox", value: "true" }), t.newType),
    ],
    send: (query, dry_run, { strength, table, new_type }) =>
      call("POST lexicon/import", { ...query, strength, table, new_type, dry_run }, file),
    describe: (reply, isCurrent) => ({ above: importSummary(reply), below: previewOfTable(isCurrent) }),
    onAccepted({ read }) {
      showMessage(t.imported(read));
      return poll();
    },
  });
}

/** @param {Imported} imported */
function importSummary({ table, replaced, read, added, removed, renamed, recoded, remarks }) {
  const replaces = replaced && h("p", {}, t.wouldReplace(table, removed, renamed, recoded));
  return [replaces, ...remarkList(remarks), h("p", {}, t.wouldImport(read, added))];
}

onFileChosen($("#choose-dictionary"), input, importFile);
$("#choose-dictionary").addEventListener("click", () => {
  replaced = undefined;
});
