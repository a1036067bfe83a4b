// Choosing a file, and then its sheet and columns. Texts and dictionaries share the dialog.

/** @import { Choice, Content } from "./dom.js" */
/** @import { FileDescription } from "./types.js" */

import { call } from "./api.js";
import {
  $,
  fill,
  find,
  findAll,
  formValues,
  h,
  latestOnly,
  setOptions,
  setOutcome,
  TYPING_PAUSE_MS,
  table,
} from "./dom.js";
import { HttpError } from "./errors.js";
import { workspace } from "./state.js";
import { t } from "./words.js";

/** @typedef {Record<string, string>} FileChoices The values of the dialog's controls, by name. */

/**
 * @typedef {object} FileDialogOptions
 * @property {string} acceptLabel
 * @property {boolean} [findsHeader] Whether the server finds the row of the headings, and takes no choice of it.
 * @property {(sheet: { columns: string[], rows: string[][], field: string | null }) => Content} controls
 *   Builds the controls that follow those for the sheet and the header.
 * @property {(choices: FileChoices, isCurrent: () => boolean) => Promise<Content>} preview
 *   Describes what `accept` would do. `isCurrent` says whether the dialog is still open with those choices.
 * @property {(choices: FileChoices) => Promise<unknown>} accept
 */

const dialog = find(HTMLDialogElement, "#file");
const form = find(HTMLFormElement, "form", dialog);
const latest = latestOnly();
let version = 0; // rises with every preview

/**
 * @param {HTMLElement} button
 * @param {HTMLInputElement} input The hidden file input that the button opens.
 * @param {(file: File) => unknown} action
 * @param {HTMLElement} [dropTarget]
 */
export function onFileChosen(button, input, action, dropTarget) {
  /** @param {File | undefined} file */
  const take = async (file) => {
    if (!file) return;
    const limit = workspace.max_file_bytes;
    if (file.size > limit) throw new Error(t.tooLarge(file.name, limit / 2 ** 20));
    await action(file);
  };
  button.onclick = () => input.click();
  input.onchange = () => {
    const file = input.files?.[0];
    input.value = ""; // otherwise choosing the same file again would fire no event
    return take(file);
  };
  dropTarget?.addEventListener("drop", (event) => take(event.dataTransfer?.files[0]));
}

/**
 * @param {File} file
 * @param {string} [sheet]
 */
export const describeFile = (file, sheet) => call("POST columns", { name: file.name, sheet }, file);

/**
 * @param {string} name
 * @param {string} label
 * @param {Choice[]} choices
 * @param {string | number | null} [value]
 */
export const labelledSelect = (name, label, choices, value = "") =>
  h("label", {}, h("span", {}, label), setOptions(h("select", { name, ariaLabel: label }), choices, value));

/**
 * A column's heading if that is unique, or else its number. The server uses a heading to find the header row too.
 * @param {string[]} headings
 * @param {number} index
 */
function columnName(headings, index) {
  const name = headings[index];
  return name && headings.indexOf(name) === headings.lastIndexOf(name) ? name : String(index + 1);
}

/**
 * @param {File} file
 * @param {FileDescription} description Its `header` is -1 for a table without one.
 * @param {FileDialogOptions} options
 */
function drawSheet(file, { sheets, sheet, rows, lines, header, field }, { controls, findsHeader }) {
  const asksForHeader = !findsHeader && rows.length > 0 && !/\.(jsonl?|ndjson|parquet)$/i.test(file.name);
  const width = Math.max(0, ...rows.map((cells) => cells.length));
  const dataRows = rows.slice(header + 1);
  const columns = Array.from({ length: width }, (_, index) => columnName(rows[header] ?? [], index));
  /** @type {Choice[]} */
  const headerChoices = rows.map((cells, index) => [lines[index] ?? 0, cells.filter(Boolean).join(", ").slice(0, 40)]);
  headerChoices.push([0, t.none]);
  const focusedName = document.activeElement?.getAttribute("name");
  fill(
    $("#file-fields"),
    sheets.length > 1 && labelledSelect("sheet", t.sheet, sheets, sheet),
    asksForHeader && labelledSelect("header", t.header, headerChoices, lines[header] ?? 0),
    controls({ columns, rows: dataRows, field }),
  );
  fill($("#file-sample"), dataRows.length > 0 && table(columns, dataRows));
  const focused = findAll(HTMLElement, "[name]", form).find((each) => each.getAttribute("name") === focusedName);
  focused?.focus();
}

/**
 * Asks how to read the file. If `preview` or `accept` fails, the dialog stays open and shows the error.
 * @param {File} file
 * @param {FileDescription} description
 * @param {FileDialogOptions} options
 */
export function openFileDialog(file, description, options) {
  const preview = () => {
    const own = ++version;
    return options.preview(formValues(form), () => own === version && dialog.open);
  };
  /** @param {() => Promise<Content>} work */
  const showResult = (work) => {
    setOutcome(dialog, { content: h("p.quiet", {}, t.reading(file.name)), isBusy: true });
    return latest(
      work(),
      (content) => setOutcome(dialog, { content }),
      (error) => {
        setOutcome(dialog, { error });
        if (error instanceof HttpError && error.code === "choose_type") $("[name=all]", form).focus();
      },
    );
  };
  /** @param {EventTarget | null} target */
  const onChange = (target) =>
    showResult(async () => {
      if (target instanceof HTMLSelectElement && target.name === "sheet") {
        description = await describeFile(file, target.value);
        drawSheet(file, description, options);
      } else if (target instanceof HTMLSelectElement && target.name === "header") {
        drawSheet(file, { ...description, header: description.lines.indexOf(Number(target.value)) }, options);
      }
      return preview();
    });
  // Leaving a text box to press the main button fires "change" too, which would disable the button under the pointer.
  let timer = 0;
  form.oninput = ({ target }) => {
    clearTimeout(timer);
    if (target instanceof HTMLInputElement && target.type === "text")
      timer = setTimeout(onChange, TYPING_PAUSE_MS, target);
    else onChange(target);
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    clearTimeout(timer);
    version++;
    showResult(async () => {
      await options.accept(formValues(form));
      dialog.close();
      return [];
    });
  };
  $("#file-name").textContent = file.name;
  $("#accept").textContent = options.acceptLabel;
  drawSheet(file, description, options);
  dialog.showModal();
  showResult(preview);
}
