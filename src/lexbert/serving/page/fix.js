// The dialog that opens beside a span. It asks for the type, and whether to correct this text or the dictionary.

/** @import { Entity } from "./types.js" */

import { call } from "./api.js";
import { $, button, fill, find, findAll, formValues, h, latestOnly } from "./dom.js";
import { CONTEXTS, identityLabel, mark } from "./spans.js";
import { workspace } from "./state.js";
import { t } from "./words.js";

/** @typedef {"tag" | "nest" | "delete" | "curated" | "force" | "block" | "concept" | "context" | "cue"} Action The value of one of the buttons. */
/** @typedef {{ action: Action | undefined, type: string, kinds: string[] }} Correction
 * It has no action if the user cancelled. `kinds` are those of the context, or the one of the cue. */

/** @type {Record<string, Action>} */
const SHORTCUTS = {
  Enter: "tag",
  NumpadEnter: "tag",
  Delete: "delete",
  Backspace: "delete",
  KeyN: "nest",
  KeyA: "curated",
  KeyF: "force",
  KeyB: "block",
  KeyI: "concept",
};
const MARGIN_PX = 8;

const dialog = find(HTMLDialogElement, "#fix");
const form = find(HTMLFormElement, "form", dialog);
const latest = latestOnly();
/** @type {string | undefined} */
let lastType;
/** @type {(correction: Correction) => void} */
let resolveCorrection;

/** @param {Action} action */
const actionButton = (action) => $(`button[value=${action}]`, dialog);

/**
 * @param {object} selection
 * @param {string} selection.word
 * @param {Range} selection.range
 * @param {Entity} [selection.entity] The entity with exactly this span.
 * @param {Entity[]} selection.replaced The entities that tagging this span would remove.
 * @param {boolean} selection.canNest Whether they could be kept instead.
 * @returns {Promise<Correction>}
 */
export function askForCorrection({ word, range, entity, replaced, canNest }) {
  const chosen = (entity ?? replaced[0])?.entity_group ?? lastType ?? workspace.types[0] ?? "";
  const radios = [...new Set([...workspace.types, chosen])].map((value, index) => {
    const label = mark(value, index < 9 && h("kbd", {}, index + 1), ` ${value}`);
    return h("label", {}, h("input", { type: "radio", name: "type", value, checked: value === chosen }), label);
  });
  fill($("#fix-types"), radios);
  $("#fix-word").textContent = word;
  $("#fix-replaces").textContent = replaced.length ? t.replaces(replaced.map((each) => each.word)) : "";
  actionButton("delete").hidden = !entity;
  actionButton("nest").hidden = !canNest;
  actionButton("curated").hidden = !workspace.takes_evidence;
  actionButton("concept").hidden = !(entity && workspace.has_ids);
  drawContext(entity);
  showEntries(word);
  CSS.highlights?.set("chosen", new Highlight(range));
  dialog.showModal();
  moveBeside(range.getBoundingClientRect());
  $(":checked", dialog).focus();
  return new Promise((resolve) => {
    resolveCorrection = resolve;
  });
}

/**
 * An entity can be given another context here, and any other word can be made a cue.
 * @param {Entity} [entity]
 */
function drawContext(entity) {
  const own = entity?.context ?? [];
  const toggles = [...new Set([...Object.keys(CONTEXTS), ...own])].map((kind) => {
    const kinds = own.includes(kind) ? own.filter((each) => each !== kind) : [...own, kind];
    const toggle = button(CONTEXTS[kind] ?? kind, () => finish("context", kinds));
    return Object.assign(toggle, { ariaPressed: String(own.includes(kind)) });
  });
  const cues = Object.entries({ ...CONTEXTS, pseudo: t.noCue }).map(([kind, label]) =>
    button(label, () => finish("cue", [kind])),
  );
  fill($("#fix-context"), entity && workspace.cue_types.includes(entity.entity_group) && [t.context, ...toggles]);
  fill($("#fix-cue"), !entity && workspace.cue_types.length > 0 && [t.asCue, ...cues]);
}

/**
 * @param {Action} [action]
 * @param {string[]} [kinds]
 */
function finish(action, kinds = []) {
  lastType = formValues(form).type ?? "";
  CSS.highlights?.delete("chosen");
  dialog.close();
  getSelection()?.removeAllRanges();
  resolveCorrection({ action, type: lastType, kinds });
}

/** @param {string} word */
async function showEntries(word) {
  $("#fix-facts").textContent = "\u00a0"; // so that the buttons do not move when the reply comes
  await latest(call("GET lexicon", { search: word.slice(0, 200), limit: 5 }), (entries) => {
    const exact = entries.filter((entry) => entry.word.toLowerCase() === word.toLowerCase());
    const described = exact.map((entry) => `${t[entry.strength]} ${entry.type} ${identityLabel(entry)}`.trim());
    $("#fix-facts").textContent = exact.length ? t.inDictionary(described.join(", ")) : t.notInDictionary;
  });
}

/** @param {DOMRect} box */
function moveBeside({ left, top, bottom }) {
  const { width, height } = dialog.getBoundingClientRect();
  /** @type {(wanted: number, limit: number) => string} */
  const clamp = (wanted, limit) => `${Math.max(MARGIN_PX, Math.min(wanted, limit - MARGIN_PX))}px`;
  const fitsBelow = bottom + height + 2 * MARGIN_PX < innerHeight;
  dialog.style.left = clamp(left, innerWidth - width);
  dialog.style.top = clamp(fitsBelow ? bottom + MARGIN_PX : top - height - MARGIN_PX, innerHeight - height);
}

dialog.onsubmit = (event) => {
  event.preventDefault();
  finish(Object.values(SHORTCUTS).find((action) => actionButton(action) === event.submitter));
};
dialog.oncancel = () => finish();
dialog.onmousedown = (event) => {
  if (event.target !== dialog) return; // the form fills the dialog, so only a click on the backdrop passes
  event.preventDefault();
  if (event.detail < 2) finish(); // in a double click, the first click has only just opened the dialog
};
dialog.onkeydown = (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Enter" && event.target instanceof HTMLButtonElement) return;
  const action = SHORTCUTS[event.code];
  const digit = event.code.match(/^(?:Digit|Numpad)([1-9])$/)?.[1];
  const pressed = action && !actionButton(action).hidden ? actionButton(action) : undefined;
  const radio = digit ? findAll(HTMLInputElement, "input", dialog)[Number(digit) - 1] : undefined;
  if (pressed || radio) event.preventDefault();
  if (event.repeat) return;
  radio?.focus();
  (pressed ?? radio)?.click();
};
