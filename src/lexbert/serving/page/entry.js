// The form for one edit of the dictionary, which shows what the edit would do before it is made.

import { call } from "./api.js";
import { $, fill, h, onTyping, setOutcome } from "./dom.js";
import { previewEdit } from "./preview.js";
import { currentCollection, poll, workspace } from "./state.js";
import { t } from "./words.js";

export const STRENGTHS = ["curated", "force", "block", "bulk"];

const dialog = $("#entry");
const form = $("form", dialog);
const fields = form.elements;
let editing; // the `entry` in the form, if there is one, and the `old` one that it replaces
let version = 0; // it rises with every change to the form, which ends the work on the one before

/** Add `entry`, in the place of `old` if that is given. With only `old`, remove it. */
export async function editEntry(entry, old = null) {
  const { word = "", type = "", id = "", name = "", pattern, match_case, strength } = entry ?? {};
  editing = { entry, old, isTypeChosen: Boolean(type) };
  $("#entry-title").textContent = entry ? t[old ? "editWord" : "addWord"] : t.removeWord(old.word, old.type);
  $("#entry-fields").hidden = form.noValidate = !entry;
  for (const [key, value] of Object.entries({ word, type, entry_id: id, standard: name })) fields[key].value = value;
  for (const [key, value] of Object.entries({ pattern, match_case, new_type: false })) fields[key].checked = value;
  fields.strength.value = strength ?? (workspace.takes_evidence ? "curated" : "force");
  dialog.showModal();
  (!entry || (word && type) ? $("#entry-title") : fields.word).focus();
  await preview();
}

function change() {
  const { entry, old } = editing;
  if (!entry) return { remove: [old] };
  const [word, type, id, name] = ["word", "type", "entry_id", "standard"].map((key) => fields[key].value.trim());
  if (!word || !type) return null;
  const [pattern, new_type] = [fields.pattern.checked, fields.new_type.checked];
  const isKnown = [...workspace.types, ...workspace.lexicon_types].some(
    (it) => it.toLowerCase() === type.toLowerCase(),
  );
  if (!isKnown && !new_type) throw new Error(t.unknownType(type, workspace.types));
  const match_case = fields.match_case.checked || (old ? false : null); // null leaves it to the lexicon
  const added = { word, type, strength: fields.strength.value, id, name, pattern, match_case, new_type };
  // A new strength alone needs no removal, which would also take the ids that lie beneath a block.
  const isSame = (key) => (old[key] || "") === (added[key] || "");
  const isReplaced = old && !["word", "type", "id", "name", "pattern", "match_case"].every(isSame);
  return { remove: isReplaced ? [old] : [], add: [added] };
}

/** The type that the word has in the collection, if it has just one. */
async function taggedType(word) {
  if (!word || !currentCollection()) return "";
  const { rows } = await call("GET", `collections/${currentCollection().id}/rows`, { search: word, limit: 100 });
  const own = rows.flatMap((row) => row.entities).filter((entity) => entity.word.toLowerCase() === word.toLowerCase());
  const types = new Set(own.map((entity) => entity.entity_group));
  return types.size === 1 ? own[0].entity_group : "";
}

/** Returns whether the form is still as it is now. Nothing can be applied until that work has an outcome. */
function startWork(note) {
  const own = ++version;
  setOutcome(dialog, { content: h("p.quiet", {}, note), isBusy: true });
  return () => own === version && dialog.open;
}

async function preview() {
  const isCurrent = startWork(t.trying);
  try {
    if (editing.entry && !editing.isTypeChosen) {
      const type = await taggedType(fields.word.value.trim());
      if (!isCurrent()) return;
      fields.type.value = type;
    }
    const body = change();
    if (!body) return setOutcome(dialog, {});
    for await (const { content, hasAllReviews } of previewEdit(body)) {
      if (!isCurrent()) return;
      setOutcome(dialog, { content, isBusy: !hasAllReviews });
      if (hasAllReviews && document.activeElement === $("#entry-title")) $("#apply").focus();
    }
  } catch (error) {
    if (isCurrent()) setOutcome(dialog, { error });
  }
}

form.onsubmit = async (event) => {
  event.preventDefault();
  // `required` accepts a value of only spaces.
  for (const field of [fields.word, fields.type]) field.value = field.value.trim();
  if (editing.entry && !form.reportValidity()) return;
  startWork("");
  try {
    await call("PATCH", "lexicon", {}, change());
  } catch (error) {
    return setOutcome(dialog, { error });
  }
  dialog.close();
  await poll();
};
form.oninput = ({ target }) => {
  editing.isTypeChosen ||= target === fields.type;
  startWork(t.trying);
};
onTyping(form, () => dialog.open && preview());

const choice = (value) => {
  const radio = h("input", { type: "radio", name: "strength", value });
  return h("label", {}, radio, h("strong", {}, t[value]), h("span.quiet", {}, t[`${value}More`]));
};
fill($("#strengths"), STRENGTHS.map(choice));
