// Finding and building elements. A string always becomes text, never HTML.

/** @import { Coded } from "./types.js" */

import { errorMessage, HttpError, worded } from "./errors.js";
import { t, translate } from "./words.js";

/** @typedef {Node | string | number | false | null | undefined} Child Empty values, except 0, are left out. */
/** @typedef {Child | Child[]} Content */
/** @typedef {string | [value: string | number, label: string]} Choice An option of a `<select>`. */

export const TYPING_PAUSE_MS = 250;
export const MAX_REMARKS = 5;

/**
 * The first match of the selector. Throws if there is none, or if it is of another class.
 * @template {Element} T
 * @param {new () => T} type
 * @param {string} selector
 * @param {ParentNode} [within]
 */
export function find(type, selector, within = document) {
  const element = within.querySelector(selector);
  if (element instanceof type) return element;
  throw new TypeError(`The page has no ${type.name} that matches ${selector}.`);
}

/**
 * All elements of the class that match the selector.
 * @template {Element} T
 * @param {new () => T} type
 * @param {string} selector
 * @param {ParentNode} [within]
 * @returns {T[]}
 */
export function findAll(type, selector, within = document) {
  return [...within.querySelectorAll(selector)].flatMap((element) => (element instanceof type ? [element] : []));
}

/**
 * `find`, for when the class does not matter.
 * @param {string} selector
 * @param {ParentNode} [within]
 */
export const $ = (selector, within) => find(HTMLElement, selector, within);

/**
 * Builds an element, as in `h("p.quiet", { title }, "text", child)`.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag | `${Tag}.${string}`} name The tag, followed by any classes.
 * @param {Partial<HTMLElementTagNameMap[Tag]>} [properties]
 * @param {Content[]} children
 */
export function h(name, properties = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(/** @type {Tag} */ (tag));
  Object.assign(element, properties);
  if (classes.length) element.classList.add(...classes);
  return fill(element, ...children);
}

/**
 * Replaces the element's children.
 * @template {Element} T
 * @param {T} element
 * @param {Content[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren(
    ...children.flat().flatMap((child) => (typeof child === "number" ? `${child}` : child || [])),
  );
  return element;
}

/**
 * Like `fill`, but if a button had the focus, the new button in its position gets it.
 * @param {Element} element
 * @param {Content[]} children
 */
export function refill(element, ...children) {
  const buttons = () => findAll(HTMLElement, "button", element);
  const focused = document.activeElement;
  const index = focused instanceof HTMLElement ? buttons().indexOf(focused) : -1;
  fill(element, ...children);
  if (index >= 0) (buttons()[index] ?? buttons().at(-1))?.focus({ preventScroll: true });
}

/**
 * The action, which does nothing while an earlier call of it is still at work.
 * @param {() => unknown} action
 */
export function oneAtATime(action) {
  let isRunning = false;
  return async () => {
    if (isRunning) return;
    isRunning = true;
    try {
      await action();
    } finally {
      isRunning = false;
    }
  };
}

/**
 * @param {Content} label
 * @param {() => unknown} action
 * @param {"" | "primary" | "link" | "danger"} [className]
 */
export const button = (label, action, className = "") =>
  h("button", { type: "button", className, onclick: oneAtATime(action) }, label);

/** @type {(label: string, action: () => unknown) => HTMLButtonElement} */
export const linkButton = (label, action) => button(label, action, "link");

/** @type {(selector: string, action: () => unknown) => void} */
export const onPress = (selector, action) => $(selector).addEventListener("click", oneAtATime(action));

/**
 * @param {HTMLSelectElement} select
 * @param {Choice[]} choices
 * @param {string | number | null} [value] If no choice has it, the first is selected.
 */
export function setOptions(select, choices, value = select.value) {
  const pairs = choices.map((choice) => (Array.isArray(choice) ? choice : [choice, choice]));
  // Replacing the options closes an open list, so it is done only when they change.
  if (select.dataset.choices !== JSON.stringify(pairs)) {
    select.dataset.choices = JSON.stringify(pairs);
    const options = pairs.map(([value, label]) => h("option", { value: String(value) }, label));
    fill(select, options);
  }
  if (select.value !== String(value)) select.value = String(value);
  if (select.selectedIndex < 0) select.selectedIndex = 0;
  return select;
}

/**
 * The values of a form's controls, by name.
 * @param {HTMLFormElement} form
 */
export function formValues(form) {
  return Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, String(value)]));
}

/**
 * @param {string[]} header
 * @param {Content[][]} rows
 */
export function table(header, rows) {
  if (!rows.length) return h("p.empty", {}, t.nothing);
  const headings = header.map((heading) => h(heading ? "th" : "td", {}, heading));
  const lines = rows.map((cells) => h("tr", {}, ...cells.map((cell) => h("td", {}, cell))));
  return h("table", {}, h("thead", {}, h("tr", {}, headings)), h("tbody", {}, lines));
}

/**
 * @param {Element} element
 * @param {{ offset: number, shown: number, total?: number, hasMore?: boolean }} page Give `total` or `hasMore`.
 * @param {(step: 1 | -1) => unknown} turnPage
 */
export function drawPager(element, { offset, shown, total = 0, hasMore = offset + shown < total }, turnPage) {
  const previous = h("button", { disabled: offset <= 0, onclick: () => turnPage(-1) }, t.previous);
  const next = h("button", { disabled: !hasMore, onclick: () => turnPage(1) }, t.next);
  const range = shown > 0 && h("span.quiet", {}, t.range(offset + 1, offset + shown, total));
  const hasPages = offset > 0 || hasMore;
  refill(element, hasPages && previous, range, hasPages && next);
}

/**
 * Calls `action` when the user pauses in typing, or at once for a control that is not typed in.
 * @param {Element} element
 * @param {() => unknown} action
 */
export function onTyping(element, action) {
  let timer = 0;
  element.addEventListener("input", ({ target }) => {
    const isChoice = target instanceof Element && target.matches("select, [type=radio], [type=checkbox]");
    clearTimeout(timer);
    timer = setTimeout(action, isChoice ? 0 : TYPING_PAUSE_MS);
  });
}

/**
 * Replies can arrive out of order. The returned function ignores all promises but the last one that it was given.
 * @returns {<T>(promise: Promise<T>, use: (value: T) => unknown, fail?: (error: unknown) => unknown) => Promise<void>}
 */
export function latestOnly() {
  /** @type {Promise<unknown>} */
  let latest;
  return async (promise, use, fail = (error) => Promise.reject(error)) => {
    latest = promise;
    await promise.then(
      (value) => latest === promise && use(value),
      (error) => latest === promise && fail(error),
    );
  };
}

/** @type {WeakMap<HTMLDialogElement, Content>} */
const shownOutcomes = new WeakMap();

/**
 * Shows a dialog's result or error. While the dialog is busy, its main button is disabled.
 * @param {HTMLDialogElement} dialog
 * @param {{ content?: Content, error?: unknown, isBusy?: boolean }} outcome
 */
export function setOutcome(dialog, { content = [], error, isBusy = false }) {
  // Inserting the same elements again would reset the scroll position.
  if (shownOutcomes.get(dialog) !== content) fill($(".outcome", dialog), content);
  shownOutcomes.set(dialog, content);
  const isQuestion = error instanceof HttpError && error.isQuestion;
  $(".problem", dialog).textContent = error ? errorMessage(error) : "";
  $(".problem", dialog).className = `problem ${isQuestion ? "question" : "error"}`;
  find(HTMLButtonElement, ".primary", dialog).disabled = isBusy;
}

/**
 * Shows a message at the foot of the page, until the next click on a button or link.
 * @param {Content} message
 * @param {"" | "error" | "question"} [className]
 */
export function showMessage(message, className = "") {
  fill($("#message"), message).className = className;
}

/** @param {Coded[]} [remarks] */
export function showRemarks(remarks = []) {
  if (remarks.length) showMessage(remarks.slice(0, MAX_REMARKS).map(worded).join(" "), "question");
}

export function translatePage() {
  for (const element of findAll(HTMLElement, "[data-t], [data-title], [data-label]")) {
    const { t: text, title, label } = element.dataset;
    if (text) element.textContent = translate(text);
    if (title) element.title = translate(title);
    if (label) element.ariaLabel = translate(label);
    if (label && element.matches("input, textarea")) element.setAttribute("placeholder", translate(label));
  }
}
