// The first view: pasting texts, or opening a file of them.

/** @import { TextsQuery } from "./types.js" */

import { call } from "./api.js";
import { $, fill, find, h, onPress } from "./dom.js";
import { describeFile, labelledSelect, onFileChosen, openFileDialog } from "./files.js";
import { beforeAndAfter } from "./preview.js";
import { navigate, poll, workspace } from "./state.js";
import { language, t } from "./words.js";

const EXAMPLES = {
  medical: "患者有高血压病史，口服硝苯地平后头晕缓解\n出门别忘了带上可定\n复查血常规，继续服用可定和阿司匹林",
  other: "张伟在北京的华为公司工作\n小米新款蓝牙耳机，黑色，包邮\nAnna Smith joined Siemens in Munich.",
};
const ILLUSTRATIONS = {
  en: { text: "Don't forget to take Crestor with you", start: 21, end: 28 },
  zh: { text: "出门别忘了带上可定", start: 7, end: 9 },
};

const textarea = find(HTMLTextAreaElement, "#pasted");
const tagButton = find(HTMLButtonElement, "#tag");

export function show() {
  const { text, start, end } = ILLUSTRATIONS[language];
  const entity = { start, end, entity_group: "DRUG", word: text.slice(start, end), score: 1 };
  fill($("#illustration"), beforeAndAfter(text, [], [entity]));
  $("#illustration mark").style.setProperty("--hue", "182"); // a model without this type gives it no colour
  $("#kept").textContent = t.kept(workspace.file);
}

/**
 * @param {File} file
 * @param {TextsQuery} query
 */
async function addCollection(file, query) {
  const { id } = await call("POST collections", query, file);
  await poll();
  navigate("texts", { collection: id });
}

/**
 * @param {File} file
 * @param {() => Promise<void>} action
 */
async function whileReading(file, action) {
  $("#opening").textContent = t.reading(file.name);
  tagButton.disabled = true;
  await action().finally(() => {
    $("#opening").textContent = "";
    tagButton.disabled = false;
  });
}

/**
 * Cells that are copied from a spreadsheet have tabs between them, in every row.
 * @param {string} text
 */
async function addText(text) {
  if (!text.trim()) throw new Error(t.pasteFirst);
  const lines = text.split("\n").filter((line) => line.trim());
  const isTable = 2 * lines.filter((line) => line.includes("\t")).length > lines.length;
  const name = `${t.pasted} ${new Date().toLocaleString("sv")}`; // Swedish dates are year-month-day
  const file = new File([text], isTable ? `${name}.tsv` : name);
  await openFile(file, () => {
    if (textarea.value === text) textarea.value = "";
    saveDraft();
  });
}

/** @type {(file: File, onAdded?: () => void) => Promise<void>} */
const openFile = (file, onAdded) =>
  whileReading(file, () => askAboutTexts(file, t.openTable, (query) => addCollection(file, query).then(onAdded)));

/**
 * For a table, asks for the sheet, the header and the column, and shows the texts that the server then reads.
 * @param {File} file
 * @param {string} acceptLabel
 * @param {(query: TextsQuery) => Promise<unknown>} accept
 */
export async function askAboutTexts(file, acceptLabel, accept) {
  const description = await describeFile(file);
  if (!description.rows.length && description.sheets.length < 2) return void (await accept({ name: file.name }));
  openFileDialog(file, description, {
    acceptLabel,
    controls({ columns, rows, field }) {
      const lengths = columns.map((_, index) => rows.reduce((sum, cells) => sum + (cells[index]?.length ?? 0), 0));
      const longest = columns[lengths.indexOf(Math.max(...lengths))];
      return labelledSelect("field", t.textColumn, columns, field && columns.includes(field) ? field : longest);
    },
    async preview(choices) {
      const { size, texts = [] } = await call("POST collections", { name: file.name, ...choices, dry_run: true }, file);
      return [h("p", {}, t.textsRead(size ?? 0)), ...texts.map((text) => h("p.quiet", {}, text))];
    },
    accept: (choices) => accept({ name: file.name, ...choices }),
  });
}

function saveDraft() {
  try {
    sessionStorage.setItem("draft", textarea.value);
  } catch {
    sessionStorage.removeItem("draft"); // the text is over the browser's quota, and an older draft would mislead
  }
}

textarea.value = sessionStorage.getItem("draft") ?? "";
textarea.oninput = saveDraft;
onPress("#tag", () => addText(textarea.value));
onPress("#example", () => addText(EXAMPLES[workspace.types.includes("DRUG") ? "medical" : "other"]));
onFileChosen($("#choose-texts"), find(HTMLInputElement, "#texts-file"), openFile, $("#open"));
