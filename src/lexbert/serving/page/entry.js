// The dialog that adds, edits or removes a dictionary entry, with a preview of the effect.

/** @import { Entry, LexiconChange, NewEntry, Strength } from "./types.js" */

import { call } from "./api.js";
import { $, fill, find, formValues, h, onTyping, setOutcome, showRemarks } from "./dom.js";
import { previewInParts } from "./preview.js";
import { currentCollection, poll, workspace } from "./state.js";
import { t } from "./words.js";

/** @type {Strength[]} */
export const STRENGTHS = ["curated", "force", "block", "bulk"];

/** @type {(keyof Entry)[]} */
const FIELDS_BUT_STRENGTH = ["word", "type", "id", "name", "pattern", "match_case"];

const dialog = find(HTMLDialogElement, "#entry");
const form = find(HTMLFormElement, "form", dialog);
const title = $("#entry-title");

/** @param {string} name */
const input = (name) => find(HTMLInputElement, `[name=${name}]`, form);
const fields = {
  word: input("word"),
  type: input("type"),
  id: input("entry_id"),
  name: input("standard"),
  pattern: input("pattern"),
  matchCase: input("match_case"),
  newType: input("new_type"),
};

/** @type {{ isRemoval: true, old: Entry } | { isRemoval: false, old?: Entry }} */
let editing = { isRemoval: false };
let isTypeChosen = false; // until it is, the type is guessed from the word
let version = 0; // rises with every change to the form, so that older previews stop

/** @returns {Strength} */
export const defaultStrength = () => (workspace.takes_evidence ? "curated" : "force");

/**
 * Opens the dialog to add an entry.
 * @param {Partial<Entry>} draft The form's first values.
 * @param {Entry} [old] The entry to replace.
 */
export function editEntry(draft, old) {
  editing = { isRemoval: false, old };
  return openDialog(old ? t.editWord : t.addWord, draft);
}

/**
 * Opens the dialog to remove an entry.
 * @param {Entry} old
 */
export function removeEntry(old) {
  editing = { isRemoval: true, old };
  return openDialog(t.removeWord(old.word, old.type), {});
}

/**
 * @param {string} heading
 * @param {Partial<Entry>} draft
 */
async function openDialog(heading, { word = "", type = "", id = "", name = "", pattern, match_case, strength }) {
  isTypeChosen = Boolean(type);
  title.textContent = heading;
  $("#entry-fields").hidden = form.noValidate = editing.isRemoval;
  fields.word.value = word;
  fields.type.value = type;
  fields.id.value = id;
  fields.name.value = name;
  fields.pattern.checked = Boolean(pattern);
  fields.matchCase.checked = Boolean(match_case);
  fields.newType.checked = false;
  find(HTMLInputElement, `[name=strength][value=${strength ?? defaultStrength()}]`, form).checked = true;
  dialog.showModal();
  (editing.isRemoval || (word && type) ? title : fields.word).focus();
  await showPreview();
}

/** @returns {NewEntry} */
function entryInForm() {
  return {
    word: fields.word.value.trim(),
    type: fields.type.value.trim(),
    strength: STRENGTHS.find((each) => each === formValues(form).strength) ?? defaultStrength(),
    id: fields.id.value.trim(),
    name: fields.name.value.trim(),
    pattern: fields.pattern.checked,
    match_case: fields.matchCase.checked || (editing.old ? false : null), // with null, the dictionary decides
    new_type: fields.newType.checked,
  };
}

/**
 * Null while the word or the type is missing. Throws if the type is unknown.
 * @returns {LexiconChange | null}
 */
function changeInForm() {
  if (editing.isRemoval) return { remove: [editing.old] };
  const { old } = editing;
  const added = entryInForm();
  if (!added.word || !added.type) return null;
  const types = [...workspace.types, ...workspace.lexicon_types];
  const isKnown = types.some((type) => type.toLowerCase() === added.type.toLowerCase());
  if (!isKnown && !added.new_type && !added.type.startsWith("cue:"))
    throw new Error(t.unknownType(added.type, workspace.types));
  // If only the strength changes, the old entry is not removed: removing a block would delete the word's ids too.
  const isReplaced = old && FIELDS_BUT_STRENGTH.some((key) => (old[key] || "") !== (added[key] || ""));
  return { remove: isReplaced ? [old] : [], add: [added] };
}

/**
 * The type that the word is tagged with in the collection. Empty unless there is exactly one.
 * @param {string} word
 */
async function guessType(word) {
  const collection = currentCollection();
  if (!word || !collection) return "";
  const { rows } = await call(`GET collections/${collection.id}/rows`, { word, limit: 100 });
  const mentions = rows.flatMap((row) => row.entities).filter((each) => each.word.toLowerCase() === word.toLowerCase());
  const [type = "", ...others] = new Set(mentions.map((entity) => entity.entity_group));
  return others.length ? "" : type;
}

/**
 * Disables Apply until the next `setOutcome`, and stops any running preview.
 * @param {string} note
 * @returns A function that tells whether the dialog is still open and unchanged.
 */
function setBusy(note) {
  const startVersion = ++version;
  setOutcome(dialog, { content: h("p.quiet", {}, note), isBusy: true });
  return () => startVersion === version && dialog.open;
}

async function showPreview() {
  const isCurrent = setBusy(t.trying);
  try {
    if (!editing.isRemoval && !isTypeChosen) {
      const type = await guessType(fields.word.value.trim());
      if (!isCurrent()) return;
      fields.type.value = type;
    }
    const change = changeInForm();
    if (!change) return setOutcome(dialog, {});
    for await (const { content, hasAllReviews } of previewInParts((query) => call("POST preview", query, change))) {
      if (!isCurrent()) return;
      setOutcome(dialog, { content, isBusy: !hasAllReviews });
      if (hasAllReviews && document.activeElement === title) $("#apply").focus();
    }
  } catch (error) {
    if (isCurrent()) setOutcome(dialog, { error });
  }
}

form.onsubmit = async (event) => {
  event.preventDefault();
  try {
    const change = changeInForm();
    if (!change) throw new Error(t.onlySpaces); // which `required` accepts
    setBusy("");
    showRemarks((await call("PATCH lexicon", {}, change)).remarks);
  } catch (error) {
    return setOutcome(dialog, { error });
  }
  dialog.close();
  await poll();
};
form.oninput = ({ target }) => {
  isTypeChosen ||= target === fields.type;
  setBusy(t.trying);
};
onTyping(form, () => dialog.open && showPreview());

/** @param {Strength} value */
function strengthRadio(value) {
  const radio = h("input", { type: "radio", name: "strength", value });
  return h("label", {}, radio, h("strong", {}, t[value]), h("span.quiet", {}, t[`${value}More`]));
}
fill($("#strengths"), STRENGTHS.map(strengthRadio));
