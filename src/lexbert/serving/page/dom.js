// Building elements. A string always becomes text, never HTML.

import { t } from "./words.js";

export const $ = (selector, within = document) => within.querySelector(selector);

/** `h("p.quiet", {title}, "text", element)`. Children that are null, false or empty are left out. */
export function h(name, properties = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  if (classes.length) element.classList.add(...classes);
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat().filter((child) => child || child === 0));
  return element;
}

/** Like `fill`. If one of the old buttons had the focus, the one in its place gets it. */
export function refill(element, ...children) {
  const buttons = () => [...element.querySelectorAll("button")];
  const index = buttons().indexOf(document.activeElement);
  fill(element, ...children);
  if (index >= 0) (buttons()[index] ?? buttons().at(-1))?.focus({ preventScroll: true });
}

export const linkButton = (label, onclick) => h("button.link", { type: "button", onclick }, label);

/** Each choice is a value, or a value and its label. */
export function setOptions(select, choices, value = select.value) {
  const pairs = choices.map((choice) => (Array.isArray(choice) ? choice : [choice, choice]));
  if (select.dataset.choices !== JSON.stringify(pairs)) {
    // or a list that is open would close
    select.dataset.choices = JSON.stringify(pairs);
    fill(
      select,
      pairs.map(([value, label]) => h("option", { value }, label)),
    );
  }
  if (select.value !== String(value)) select.value = value;
  if (select.selectedIndex < 0) select.selectedIndex = 0;
  return select;
}

export function table(header, rows) {
  if (!rows.length) return h("p.empty", {}, t.nothing);
  const line = (tag, cells) =>
    h(
      "tr",
      {},
      cells.map((cell) => h(cell === "" ? "td" : tag, {}, cell)),
    );
  return h(
    "table",
    {},
    h("thead", {}, line("th", header)),
    h(
      "tbody",
      {},
      rows.map((cells) => line("td", cells)),
    ),
  );
}

/** `turn` gets 1 or -1. */
export function drawPager(element, { offset, shown, total, hasMore = offset + shown < total }, turn) {
  const button = (label, step, isOn) => h("button", { disabled: !isOn, onclick: () => turn(step) }, label);
  const range = shown > 0 && h("span.quiet", {}, t.range(offset + 1, offset + shown, total));
  const hasPages = offset > 0 || hasMore;
  refill(element, hasPages && button(t.previous, -1, offset > 0), range, hasPages && button(t.next, 1, hasMore));
}

/** Call `action` once the typing pauses. */
export function onTyping(element, action) {
  let timer;
  element.addEventListener("input", (event) => {
    clearTimeout(timer);
    timer = setTimeout(action, event.target.matches("select, [type=radio], [type=checkbox]") ? 0 : 250);
  });
}

/** Replies can overtake each other. The returned function calls `use` only for the last promise that it was given. */
export function latestOnly() {
  let latest;
  return async (promise, use, fail = (error) => Promise.reject(error)) => {
    latest = promise;
    await promise.then(
      (value) => latest === promise && use(value),
      (error) => latest === promise && fail(error),
    );
  };
}

/** Show how a dialog's work stands. While it is busy, its main button does nothing. */
export function setOutcome(dialog, { content = [], error = null, isBusy = false }) {
  const output = $(".outcome", dialog);
  if (output.content !== content) fill(output, content); // or the list would scroll back
  output.content = content;
  $(".error", dialog).textContent = (error?.status ? t.refused(error.message) : error?.message) ?? "";
  $(".primary", dialog).disabled = isBusy;
}

/** An error stays until the next action. */
export function showMessage(message = "", isError = false) {
  Object.assign($("#message"), { textContent: message, className: isError ? "error" : "" });
}

export function translatePage() {
  for (const element of document.querySelectorAll("[data-t]")) element.textContent = t[element.dataset.t];
  for (const element of document.querySelectorAll("[data-title]")) element.title = t[element.dataset.title];
  for (const element of document.querySelectorAll("[data-label]")) {
    element.ariaLabel = t[element.dataset.label];
    if (element.matches("input, textarea")) element.placeholder = element.ariaLabel;
  }
}
