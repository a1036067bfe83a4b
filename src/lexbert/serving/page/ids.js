// The Ids view: saying which concept of the tables each uncoded name means.

/** @import { Uncoded } from "./types.js" */

import { call } from "./api.js";
import { conceptChooser, saveMeaning } from "./concepts.js";
import { $, find } from "./dom.js";
import { Queue } from "./queue.js";
import { t } from "./words.js";

let before = { mentions: 0, coded: 0 }; // this batch
/** @type {WeakSet<Uncoded>} */
const notInTable = new WeakSet();

/** @type {Queue<Uncoded>} */
const queue = new Queue({
  card: "#ids-card",
  async load(collection, limit) {
    const { names, ...share } = await call(`GET collections/${collection}/uncoded`, { limit });
    before = share;
    return names;
  },
  mentions: ({ mentions }) => mentions,
  choices: (name, answer) =>
    conceptChooser(name.type, name.near, (concept) =>
      answer(() => {
        notInTable[concept ? "delete" : "add"](name);
        return saveMeaning(name, concept);
      }),
    ),
  onProgress(answered) {
    const coded = answered.reduce((sum, name) => sum + (notInTable.has(name) ? 0 : name.mentions), before.coded);
    find(HTMLProgressElement, "#coded").value = coded / (before.mentions || 1);
    $("#coded-text").textContent = before.mentions ? t.coded(coded, before.mentions) : "";
  },
});

export const show = () => queue.show();
export const refresh = () => queue.refresh();
