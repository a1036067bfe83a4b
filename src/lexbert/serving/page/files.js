// Choosing a file, and then its sheet and columns. Texts and dictionaries share the dialog.

import { call } from "./api.js";
import { $, fill, h, latestOnly, setOptions, setOutcome, table } from "./dom.js";
import { workspace } from "./state.js";
import { t } from "./words.js";

const dialog = $("#file");
const form = $("form", dialog);
const latest = latestOnly();

export function onFileChosen(button, input, action) {
  button.onclick = () => input.click();
  input.onchange = async () => {
    const [file] = input.files;
    input.value = ""; // or the same file could not be chosen again
    if (file?.size > workspace.max_file_bytes)
      throw new Error(t.tooLarge(file.name, workspace.max_file_bytes / 2 ** 20));
    return file && action(file);
  };
}

export const describeFile = (file, sheet) => call("POST", "columns", { name: file.name, sheet }, file);

export const labelledSelect = (name, label, choices, value = "") =>
  h("label", {}, h("span", {}, label), setOptions(h("select", { name, ariaLabel: label }), choices, value));

/** What the server takes for a column: its heading, by which it also finds the header, or else its number. */
function columnName(header, index) {
  const name = header[index];
  return name && header.indexOf(name) === header.lastIndexOf(name) ? name : String(index + 1);
}

/**
 * `fields` makes the controls for a sheet, `check` anything to show about the choices, and `accept` acts on them.
 * The dialog stays open with the message of any that fails.
 */
export function openFileDialog(file, description, { label, mayLackHeader, fields, check = async () => [], accept }) {
  const choices = () => ({ name: file.name, ...Object.fromEntries(new FormData(form)) });
  const attempt = (work) => {
    setOutcome(dialog, { content: h("p.quiet", {}, t.reading(file.name)), isBusy: true });
    return latest(
      work(),
      (content) => setOutcome(dialog, { content }),
      (error) => setOutcome(dialog, { content: error.status && h("p", {}, t.changeChoices), error }),
    );
  };
  const draw = (header) => {
    const { sheets, sheet, rows } = description;
    const asksForHeader = rows.length > 1 && !/\.(jsonl?|ndjson|parquet)$/i.test(file.name);
    const width = Math.max(0, ...rows.map((cells) => cells.length));
    const below = rows.slice(header + 1);
    const columns = Array.from({ length: width }, (_, index) => columnName(rows[header] ?? [], index));
    const starts = rows.map((cells, index) => [index, cells.filter(Boolean).join(", ").slice(0, 40)]);
    if (mayLackHeader) starts.push([-1, t.none]);
    const focused = document.activeElement.name;
    fill(
      $("#file-fields"),
      sheets.length > 1 && labelledSelect("sheet", t.sheet, sheets, sheet),
      asksForHeader && labelledSelect("header", t.header, starts, header),
      fields({ columns, rows: below, field: description.field }),
    );
    fill(
      $("#file-sample"),
      below.length > 0 && table(columns, below),
      asksForHeader && !mayLackHeader && h("p.quiet", {}, t.headerMore),
    );
    form.elements[focused]?.focus();
  };
  form.onchange = ({ target }) =>
    attempt(async () => {
      if (target.name === "sheet") description = await describeFile(file, target.value);
      if (target.name === "sheet" || target.name === "header") {
        draw(target.name === "sheet" ? description.header : Number(target.value));
      }
      return check(choices());
    });
  form.onsubmit = (event) => {
    event.preventDefault();
    attempt(() => accept(choices()).then(() => dialog.close()));
  };
  $("#file-name").textContent = file.name;
  $("#accept").textContent = label;
  draw(description.header);
  attempt(() => check(choices()));
  dialog.showModal();
}
