// The New names view: yes or no to each name that the model finds and the dictionary lacks.

/** @import { Entry, Suggestion } from "./types.js" */

import { call } from "./api.js";
import { h } from "./dom.js";
import { defaultStrength } from "./entry.js";
import { keyButton, Queue } from "./queue.js";
import { currentCollection, poll, workspace } from "./state.js";
import { t } from "./words.js";

const MAX_DIGIT = 9;

/** @type {Queue<Suggestion>} */
const queue = new Queue({
  card: "#names-card",
  load: (collection, limit) => call(`GET collections/${collection}/suggestions`, { limit, min_score: 0 }),
  mentions: ({ occurrences }) => occurrences,
  choices({ word, type, near }, answer) {
    /** @type {(...entries: Partial<Entry>[]) => () => unknown} */
    const adding =
      (...entries) =>
      () => {
        const add = entries.map((entry) => ({ word, type, strength: defaultStrength(), new_type: false, ...entry }));
        return answer(() => call("PATCH lexicon", {}, { add }));
      };
    const aliases = near.map(({ id, name }) => keyButton("A", t.asAlias(name), adding({ id, name })));
    const otherTypes = workspace.types.filter((other) => other !== type).slice(0, MAX_DIGIT);
    const retyped = otherTypes.map((other, index) =>
      keyButton(String(index + 1), t.itIs(other), adding({ type: other }, { strength: "block" })),
    );
    const verdicts = [keyButton("Y", t.yes, adding({})), keyButton("N", t.no, adding({ strength: "block" }))];
    return [h("div.bar.verdicts", {}, verdicts), h("div.bar", {}, aliases, retyped)];
  },
  async afterBatch() {
    const { training, cannot_learn, has_candidate, learns_in_seconds } = workspace;
    if (training || cannot_learn || (has_candidate && !learns_in_seconds)) return;
    const learning = call("POST training", { collection: currentCollection()?.id, after_verdicts: true });
    await learning.then(poll, (error) => error.code === "nothing_to_learn" || Promise.reject(error));
  },
});

export const show = () => queue.show();
export const refresh = () => queue.refresh();
