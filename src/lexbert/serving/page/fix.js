// The box that opens at a span, and asks what it is and where that holds.

import { call } from "./api.js";
import { $, fill, h, latestOnly } from "./dom.js";
import { identityLabel, mark } from "./spans.js";
import { workspace } from "./state.js";
import { t } from "./words.js";

const KEYS = {
  Enter: "tag",
  NumpadEnter: "tag",
  Delete: "delete",
  Backspace: "delete",
  KeyN: "nest",
  KeyA: "curated",
  KeyF: "force",
  KeyB: "block",
};
const MARGIN = 8;

const dialog = $("#fix");
const latest = latestOnly();
let lastType;
let answer;

/**
 * Resolves to `{action, type}`. The action is `tag`, `nest`, `delete`, a strength, or empty if the box was dismissed.
 * `entity` is the one that has just this span, and `replaced` are those that the span overlaps.
 */
export function askForCorrection({ word, range, entity, replaced, canNest }) {
  const chosen = (entity ?? replaced[0])?.entity_group ?? lastType ?? workspace.types[0];
  const choice = (value, index) => {
    const label = mark(value, index < 9 && h("kbd", {}, index + 1), ` ${value}`);
    return h("label", {}, h("input", { type: "radio", name: "type", value, checked: value === chosen }), label);
  };
  fill($("#fix-types"), [...new Set([...workspace.types, chosen])].map(choice));
  $("#fix-word").textContent = word;
  $("[value=delete]", dialog).hidden = !entity;
  $("[value=nest]", dialog).hidden = !canNest;
  $("#fix-replaces").textContent = replaced.length ? t.replaces(replaced.map((each) => each.word)) : "";
  $("[value=curated]", dialog).hidden = !workspace.takes_evidence;
  showEntries(word);
  CSS.highlights?.set("chosen", new Highlight(range));
  dialog.showModal();
  placeAt(range.getBoundingClientRect());
  $(":checked", dialog).focus();
  return new Promise((resolve) => (answer = resolve));
}

function finish(action) {
  lastType = $(":checked", dialog).value;
  CSS.highlights?.delete("chosen");
  dialog.close();
  getSelection().removeAllRanges();
  answer({ action, type: lastType });
}

async function showEntries(word) {
  $("#fix-facts").textContent = "\u00a0"; // so that the buttons do not move when the reply comes
  await latest(call("GET", "lexicon", { search: word.slice(0, 200), limit: 5 }), (entries) => {
    const own = entries.filter((entry) => entry.word.toLowerCase() === word.toLowerCase());
    const described = own.map((entry) => `${t[entry.strength]} ${entry.type} ${identityLabel(entry)}`.trim());
    $("#fix-facts").textContent = own.length ? t.inDictionary(described.join(", ")) : t.notInDictionary;
  });
}

function placeAt({ left, top, bottom }) {
  const { width, height } = dialog.getBoundingClientRect();
  const within = (wanted, most) => `${Math.max(MARGIN, Math.min(wanted, most - MARGIN))}px`;
  const fitsBelow = bottom + height + 2 * MARGIN < innerHeight;
  dialog.style.left = within(left, innerWidth - width);
  dialog.style.top = within(fitsBelow ? bottom + MARGIN : top - height - MARGIN, innerHeight - height);
}

dialog.onsubmit = (event) => {
  event.preventDefault();
  finish(event.submitter.value);
};
dialog.oncancel = () => finish("");
dialog.onmousedown = (event) => {
  if (event.target !== dialog) return; // the form covers all but the backdrop
  event.preventDefault();
  if (event.detail < 2) finish(""); // the first click of a double one has opened it
};
dialog.onkeydown = (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || (event.key === "Enter" && event.target.matches("button")))
    return;
  const button = $(`button[value=${KEYS[event.code]}]:not([hidden])`, dialog);
  const radio = dialog.querySelectorAll("input")[event.code.match(/^(?:Digit|Numpad)([1-9])$/)?.[1] - 1];
  if (button || radio) event.preventDefault();
  if (event.repeat) return;
  radio?.focus();
  (button ?? radio)?.click();
};
