// A queue of questions about names, answered one at a time by keyboard. Each answer is one edit of the dictionary.

/** @import { Content } from "./dom.js" */
/** @import { Name } from "./types.js" */

import { call } from "./api.js";
import { $, button, fill, h, latestOnly } from "./dom.js";
import { worded } from "./errors.js";
import { mark, markedText } from "./spans.js";
import { currentCollection, poll, workspace } from "./state.js";
import { t } from "./words.js";

const BATCH_SIZE = 20;
const MAX_LIMIT = 1000;
const SHOWN_TEXTS = 3;
const CONTEXT_CHARACTERS = 30;

/**
 * A button that a letter or a digit presses, wherever the keyboard's layout or an input method puts other characters.
 * @param {string} key
 * @param {Content} label
 * @param {() => unknown} action
 */
export function keyButton(key, label, action) {
  const element = button([h("kbd", {}, key), " ", label].flat(), action);
  element.dataset.key = key;
  return element;
}

document.addEventListener("keydown", (event) => {
  const isTyping = event.target instanceof Element && event.target.matches("input:not([type=radio]), textarea, select");
  if (isTyping || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.code.replace(/^(Key|Digit|Numpad)/, "");
  const scope = document.querySelector("dialog[open]") ?? document.querySelector("main > :not([hidden])");
  const control = key && scope?.querySelector(`[data-key="${key}"]`);
  if (!(control instanceof HTMLElement)) return;
  event.preventDefault();
  if (control instanceof HTMLInputElement) control.focus();
  else control.click();
});

/** @template {Name} Question */
export class Queue {
  /** @type {Question[]} */
  #batch = [];
  #index = 0;
  /** @type {Map<number, string>} */
  #answered = new Map(); // by index, the word of each edit
  #skipped = new Set();
  #isBusy = false;
  #latestTexts = latestOnly();

  /**
   * @param {object} options
   * @param {string} options.card The selector of the element to draw in.
   * @param {(collection: number, limit: number) => Promise<Question[]>} options.load
   * @param {(question: Question) => number} options.mentions
   * @param {(question: Question, answer: (save: () => Promise<unknown>) => unknown) => Content[]} options.choices
   * @param {(answered: Question[]) => void} [options.onProgress] With this batch's answered questions.
   * @param {() => Promise<unknown>} [options.afterBatch] If any of it was answered.
   */
  constructor(options) {
    this.options = options;
  }

  async show() {
    const collection = currentCollection();
    if (!collection) return;
    const questions = await this.options.load(collection.id, Math.min(BATCH_SIZE + this.#skipped.size, MAX_LIMIT));
    this.#batch = questions.filter(({ word }) => !this.#skipped.has(word)).slice(0, BATCH_SIZE);
    this.#index = 0;
    this.#answered.clear();
    this.#draw();
  }

  /** The questions stay as they are while the user works, but an empty queue can fill as texts are tagged. */
  async refresh() {
    if (!this.#batch.length) await this.show();
  }

  #draw() {
    const { card, choices, mentions, onProgress } = this.options;
    const question = this.#batch[this.#index];
    onProgress?.(this.#batch.filter((_, index) => this.#answered.has(index)));
    if (!question) return void fill($(card), h("p.empty", {}, currentCollection()?.stale ? t.waiting : t.queueEmpty));
    const texts = h("div.examples");
    const back = keyButton("U", t.back, () => this.#step(() => this.#goBack()));
    const skip = keyButton("S", t.skip, () => this.#step(() => this.#skip(question)));
    const facts = h(
      "span.quiet",
      {},
      t.queueFacts(question.type, mentions(question), this.#index + 1, this.#batch.length),
    );
    fill(
      $(card),
      h("h2", {}, mark(question.type, question.word), " ", facts),
      texts,
      ...choices(question, (save) => this.#step(() => this.#answer(question, save))),
      h("div.bar", {}, skip, Object.assign(back, { disabled: this.#index === 0 })),
    );
    this.#latestTexts(examplesOf(question), (examples) => fill(texts, examples));
  }

  /**
   * A key that is pressed before the next question is on the screen does not answer it.
   * @param {() => Promise<void>} action
   */
  async #step(action) {
    if (this.#isBusy) return;
    this.#isBusy = true;
    await action().finally(() => {
      this.#isBusy = false;
    });
  }

  /** @type {(question: Question, save: () => Promise<unknown>) => Promise<void>} */
  async #answer(question, save) {
    await save();
    this.#answered.set(this.#index, question.word);
    poll();
    await this.#goOn();
  }

  /** @param {Question} question */
  #skip({ word }) {
    this.#skipped.add(word);
    return this.#goOn();
  }

  async #goOn() {
    if (++this.#index < this.#batch.length) return this.#draw();
    const hasAnswers = this.#answered.size > 0;
    await this.show();
    if (hasAnswers) await this.options.afterBatch?.();
  }

  async #goBack() {
    const word = this.#answered.get(this.#index - 1);
    if (word) {
      await poll();
      if (workspace.last_edit?.word !== word) throw new Error(worded({ code: "try_again" }));
      await call("POST lexicon/undo").then(poll);
    }
    this.#answered.delete(--this.#index);
    this.#skipped.delete(this.#batch[this.#index]?.word);
    this.#draw();
  }
}

/** @param {Name} name */
async function examplesOf({ word, type }) {
  const query = { word, type, order: "file", limit: SHOWN_TEXTS };
  const { rows } = await call(`GET collections/${currentCollection()?.id ?? 0}/rows`, query);
  return rows.flatMap(({ text, entities }) => {
    const entity = entities.find((each) => each.word.toLowerCase() === word.toLowerCase());
    if (!entity) return [];
    const from = Math.max(0, entity.start - CONTEXT_CHARACTERS);
    const excerpt = [...text].slice(from, entity.end + CONTEXT_CHARACTERS).join("");
    return markedText(excerpt, [{ ...entity, start: entity.start - from, end: entity.end - from }]);
  });
}
