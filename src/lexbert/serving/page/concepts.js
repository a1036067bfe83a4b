// Choosing what a name means: one of the linker's candidates, any concept of the tables, or none.

/** @import { Concept, Entity } from "./types.js" */

import { call } from "./api.js";
import { $, fill, find, formValues, h, latestOnly, onTyping, showRemarks } from "./dom.js";
import { defaultStrength } from "./entry.js";
import { keyButton } from "./queue.js";
import { identityLabel, mark } from "./spans.js";
import { t } from "./words.js";

const SEARCHED_ENTRIES = 200;
const SHOWN_CONCEPTS = 8;

/**
 * The digits choose, and / searches. In the search box, Enter takes the first result.
 * @param {string} type
 * @param {Concept[]} candidates
 * @param {(concept: Concept | null) => unknown} choose It gets null if the tables lack the name.
 */
export function conceptChooser(type, candidates, choose) {
  const latest = latestOnly();
  const list = h("div.choices");
  const search = h("input.wide", { type: "search", placeholder: t.searchTable(type), ariaLabel: t.searchTable(type) });
  /** @param {Concept[]} concepts */
  const draw = (concepts) => {
    const buttons = concepts.map((concept, index) => {
      const chance = concept.similarity !== undefined && h("span.quiet", {}, ` ${t.percent(concept.similarity)}`);
      return keyButton(String(index + 1), [`${concept.name} `, h("code", {}, concept.id), chance], () =>
        choose(concept),
      );
    });
    fill(list, buttons.length ? buttons : h("p.quiet", {}, t.nothing));
  };
  const runSearch = () =>
    latest(search.value.trim() ? conceptsWith(search.value, type) : Promise.resolve(candidates), draw);
  onTyping(search, runSearch);
  search.dataset.key = "Slash";
  search.onkeydown = async (event) => {
    if (event.isComposing || !["Enter", "ArrowDown", "Escape"].includes(event.key)) return;
    event.preventDefault();
    await runSearch();
    const first = list.querySelector("button");
    if (event.key === "Enter") first?.click();
    else first?.focus();
  };
  draw(candidates);
  return [
    list,
    h(
      "div.bar",
      {},
      search,
      keyButton("0", t.notInTable, () => choose(null)),
    ),
  ];
}

/**
 * @param {string} search
 * @param {string} type
 * @returns {Promise<Concept[]>} Those with the shortest words first, since they are the most like the search.
 */
async function conceptsWith(search, type) {
  const entries = await call("GET lexicon", { search, limit: SEARCHED_ENTRIES });
  const named = entries.filter((entry) => entry.type === type && (entry.id || entry.name));
  named.sort((a, b) => a.word.length - b.word.length);
  const concepts = new Map(named.map(({ id, name, word }) => [id ?? name, { id, name: name ?? word }]));
  return [...concepts.values()].slice(0, SHOWN_CONCEPTS);
}

/**
 * Tells the dictionary what the word means, in place of any id that it gave the word.
 * @param {{ word: string, type: string, isListed?: boolean }} name
 * @param {Concept | null} concept
 */
export async function saveMeaning({ word, type, isListed }, concept) {
  if (!concept && !isListed) return void (await call("POST lexicon/reject", {}, { word, type }));
  const entry = { word, type, strength: defaultStrength() };
  const add = [{ ...entry, id: concept?.id, name: concept?.name, new_type: false }];
  showRemarks((await call("PATCH lexicon", {}, { remove: isListed ? [entry] : [], add })).remarks);
}

const dialog = find(HTMLDialogElement, "#concept");

/**
 * @param {Entity} entity
 * @returns {Promise<{ concept: Concept | null, isOnlyHere: boolean } | null>} Null if the user cancelled.
 */
export async function askForConcept(entity) {
  const { word, entity_group: type } = entity;
  const candidates = await call("GET lexicon/near", { word, type });
  const form = find(HTMLFormElement, "form", dialog);
  form.reset();
  fill($("#concept-word"), mark(type, word), " ", h("span.quiet", {}, identityLabel(entity)));
  return new Promise((resolve) => {
    /** @param {Concept | null} concept */
    const choose = (concept) => {
      resolve({ concept, isOnlyHere: formValues(form).scope === "here" });
      dialog.close();
    };
    dialog.onclose = () => resolve(null);
    fill($("#concept-choices"), conceptChooser(type, candidates, choose));
    dialog.showModal();
  });
}
