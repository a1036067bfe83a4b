// The first screen: pasting texts, or opening a file of them.

import { call } from "./api.js";
import { $, fill } from "./dom.js";
import { describeFile, labelledSelect, onFileChosen, openFileDialog } from "./files.js";
import { beforeAndAfter } from "./preview.js";
import { navigate, poll, workspace } from "./state.js";
import { language, t } from "./words.js";

const EXAMPLES = {
  medical: "患者有高血压病史，口服硝苯地平后头晕缓解\n出门别忘了带上可定\n复查血常规，继续服用可定和阿司匹林",
  other: "张伟在北京的华为公司工作\n小米新款蓝牙耳机，黑色，包邮\nAnna Smith joined Siemens in Munich.",
};

const box = $("#pasted");

export function show() {
  const [text, start, end] =
    language === "zh" ? ["出门别忘了带上可定", 7, 9] : ["Don't forget to take Crestor with you", 21, 28];
  const entity = { start, end, entity_group: "DRUG", word: text.slice(start, end) };
  fill($("#illustration"), beforeAndAfter(text, [], [entity]));
  $("#illustration mark").style.setProperty("--hue", 182);
  $("#kept").textContent = t.kept(workspace.file);
}

async function add(file, choices) {
  const { id } = await call("POST", "collections", { name: file.name, ...choices }, file);
  await poll();
  navigate("texts", { collection: id });
}

async function whileReading(file, action) {
  $("#opening").textContent = t.reading(file.name);
  $("#tag").disabled = true;
  await action().finally(() => {
    $("#opening").textContent = "";
    $("#tag").disabled = false;
  });
}

async function addText(text) {
  if (!text.trim()) throw new Error(t.pasteFirst);
  const file = new File([text], `${t.pasted} ${new Date().toLocaleString("sv")}`);
  await whileReading(file, () => add(file));
}

async function open(file) {
  const description = await describeFile(file);
  if (!description.rows.length && description.sheets.length < 2) return add(file);
  const fields = ({ columns, rows, field }) => {
    const length = (index) => rows.reduce((sum, cells) => sum + (cells[index]?.length ?? 0), 0);
    const longest = columns.reduce((best, _, index) => (length(index) > length(best) ? index : best), 0);
    return labelledSelect("field", t.textColumn, columns, columns.includes(field) ? field : columns[longest]);
  };
  const accept = ({ sheet, field }) => add(file, { sheet, field });
  openFileDialog(file, description, { label: t.openTable, fields, accept });
}

function keepDraft() {
  try {
    sessionStorage.setItem("draft", box.value);
  } catch {
    sessionStorage.removeItem("draft"); // it is over the browser's quota, and an older draft would mislead
  }
}

box.value = sessionStorage.getItem("draft") ?? "";
box.oninput = keepDraft;
$("#tag").onclick = async () => {
  const text = box.value;
  await addText(text);
  if (box.value === text) box.value = "";
  keepDraft();
};
$("#example").onclick = () => addText(EXAMPLES[workspace.types.includes("DRUG") ? "medical" : "other"]);
onFileChosen($("#choose-texts"), $("#texts-file"), (file) => whileReading(file, () => open(file)));
