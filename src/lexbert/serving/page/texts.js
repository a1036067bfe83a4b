// The rows of a collection, and correcting them by mouse or by keyboard.

import { call } from "./api.js";
import { $, drawPager, fill, h, latestOnly, linkButton, onTyping, setOptions } from "./dom.js";
import { editEntry } from "./entry.js";
import { askForCorrection } from "./fix.js";
import { cross, innermost, markedText, rangeOf, replacedBy, selectedSpan } from "./spans.js";
import { currentCollection, hashParams, navigate, poll, workspace } from "./state.js";
import { t } from "./words.js";

const PAGE = 25;
const SCORES = [0.99, 0.9, 0.8, 0.7, 0.6];
const FILTERS = ["search", "type", "below", "reviewed", "order"];

const list = $("#rows");
const filters = $("#filters");
const latest = latestOnly();
let found = []; // the rows as the last search gave them
let foundBy = null; // that search, or null if a new one is due
let takesFocus = false; // whether the keyboard goes on with the first row that it finds
let isPinned = false; // once the user works on the rows, they keep their places
let cursor = null; // what the keyboard selects: its `item`, its `anchor` and `head` characters, and if it `isPoint`
let saving = Promise.resolve(); // the last review that was sent

export async function show() {
  foundBy = null;
  await refresh();
}

/** While a collection is tagged its order keeps changing, but not under the mouse. */
const isHeld = () => isPinned || (currentCollection().stale > 0 && Boolean($(".row:hover", list)));

export async function refresh() {
  const { search, type, below, reviewed, order, group, name, offset = 0 } = hashParams();
  setOptions(filters.elements.type, [["", t.anyType], ...workspace.types]);
  for (const key of FILTERS) {
    if (filters.elements[key] !== document.activeElement) filters.elements[key].value = hashParams()[key] ?? "";
  }
  Object.assign($("#group"), { hidden: !group, textContent: `${name} ✕` });
  const path = `collections/${currentCollection().id}/rows`;
  const query = { search, type, below, reviewed, order, group, offset, limit: PAGE };
  const wanted = JSON.stringify([path, query]);
  const keepsRows = () => foundBy === wanted && found.length > 0 && isHeld();
  const id = found.map((row) => row.id);
  if (keepsRows()) return latest(call("GET", "rows", { id }), (rows) => rows.forEach(update));

  await latest(call("GET", path, query), ({ total, rows }) => {
    if (keepsRows()) return refresh();
    if (!rows.length && total > 0) return navigate("texts", { ...hashParams(), offset: 0 });
    [found, foundBy, isPinned] = [rows, wanted, false];
    fill(list, rows.length ? rows.map((row) => draw(h("li.row", { tabIndex: 0 }), row)) : h("li.empty", {}, t.nothing));
    drawPager($("#rows-pager"), { offset: Number(offset), shown: rows.length, total }, turn);
    if (takesFocus) focusRow($(".row", list));
    takesFocus = false;
  });
}

function draw(item, row) {
  item.row = row;
  item.classList.toggle("reviewed", row.reviewed);
  item.classList.toggle("stale", row.stale && !row.reviewed);
  const withdraw = async () => changed(await call("DELETE", `rows/${row.id}/review`));
  const state = row.reviewed
    ? [h("span.fixes", {}, `✓ ${t.reviewed}`), linkButton(t.withdraw, withdraw)]
    : h("button", { disabled: row.stale, onclick: () => review(row, row.entities) }, row.stale ? t.waiting : t.confirm);
  const hadFocus = item.contains(document.activeElement);
  fill(item, h("span.quiet", {}, row.number), markedText(row.text, row.entities, !row.reviewed), h("div", {}, state));
  if (hadFocus) item.focus({ preventScroll: true });
  if (hadFocus && cursor) showCursor(item);
  return item;
}

function update(row) {
  const item = [...list.children].find((each) => each.row?.id === row.id);
  const looks = (it) => JSON.stringify({ ...it, stale: it.stale && !it.reviewed });
  if (item && looks(item.row) !== looks(row)) draw(item, row);
}

function changed(row) {
  update(row);
  refresh(); // in place of any reply that is on its way, which is older than this row
  poll();
}

/** Rows that were reviewed on this page have left their places in the order, so the next page starts earlier. */
function turn(step) {
  const { reviewed, order, offset = 0 } = hashParams();
  const hasLeft = (row, index) => row.reviewed !== list.children[index].row.reviewed;
  const left = reviewed || !order ? found.filter(hasLeft).length : 0;
  const next = step > 0 ? Number(offset) + found.length - left : Math.max(0, offset - PAGE);
  history.pushState(null, "", `#${new URLSearchParams({ ...hashParams(), offset: next })}`);
  scrollTo(0, 0);
  return show();
}

async function review(row, entities) {
  const places = (all) => all.map(({ start, end, entity_group }) => ({ start, end, entity_group }));
  const body = { entities: places(entities), seen: places(row.entities) };
  const sent = call("PUT", `rows/${row.id}/review`, {}, body).then(changed, (error) => {
    throw error.status === 409 ? new Error(t.conflict) : error;
  });
  saving = sent.catch(() => {});
  await sent;
}

async function correct(item, selected) {
  await saving;
  const { row } = item;
  const characters = [...row.text];
  let { start, end } = selected;
  while (start < end && !characters[start].trim()) start++;
  while (start < end && !characters[end - 1].trim()) end--;
  if (start === end) return;
  const span = { start, end };
  const entity = row.entities.find((each) => each.start === start && each.end === end);
  const replaced = entity ? [] : replacedBy(span, row.entities);
  const canNest = replaced.length > 0 && !replaced.some((each) => cross(each, span));
  const word = characters.slice(start, end).join("");
  item.focus({ preventScroll: true }); // a dialog gives the focus back to where it was
  const { action, type } = await askForCorrection({
    word,
    range: rangeOf($(".text", item), span),
    entity,
    replaced,
    canNest,
  });
  if (cursor?.item === item) select(item, cursor.head, cursor.head, true);
  const others = row.entities.filter((each) => each !== entity && (action === "nest" || !replaced.includes(each)));
  if (action === "tag" || action === "nest") await review(row, [...others, { ...span, entity_group: type }]);
  else if (action === "delete") await review(row, others);
  else if (action) await editEntry({ word, type, strength: action });
}

const cursorSpan = () => ({
  start: Math.min(cursor.anchor, cursor.head),
  end: Math.max(cursor.anchor, cursor.head) + 1,
});

function showCursor(item) {
  getSelection().removeAllRanges();
  getSelection().addRange(rangeOf($(".text", item), cursorSpan()));
}

function select(item, anchor, head, isPoint) {
  cursor = { item, anchor, head, isPoint };
  showCursor(item);
}

function moveCursor(item, step, extend) {
  const last = [...item.row.text].length - 1;
  const head = cursor ? cursor.head + step : Math.abs(step) > 1 ? step : step > 0 ? 0 : last;
  const within = Math.max(0, Math.min(head, last));
  select(item, extend && cursor ? cursor.anchor : within, within, !extend);
}

function selectEntity(item, step) {
  const entities = [...item.querySelectorAll("mark")].map((each) => each.entity);
  if (step < 0) entities.reverse();
  const index = entities.findIndex(({ start, end }) => start === cursor?.anchor && end - 1 === cursor.head);
  const next =
    index >= 0 ? entities[index + 1] : entities.find(({ start }) => !cursor || step * (start - cursor.head) >= 0);
  const entity = next ?? entities[0];
  if (entity) select(item, entity.start, entity.end - 1, false);
}

/** A cursor on a character of an entity stands for that entity. */
function correctSelection(item) {
  return cursor && correct(item, (cursor.isPoint && innermost(item.row.entities, cursorSpan())) || cursorSpan());
}

function focusRow(item) {
  if (!item) return;
  cursor = null;
  getSelection().removeAllRanges();
  item.focus();
}

async function confirmAndGoOn(item) {
  if (item.row.stale && !item.row.reviewed) return;
  focusRow(item.nextElementSibling);
  await saving; // a correction of this row may be on its way
  if (!item.row.reviewed) await review(item.row, item.row.entities);
  if (item !== list.lastElementChild || !$("#rows-pager button:last-child:enabled")) return;
  takesFocus = true;
  await turn(1);
}

const KEYS = {
  ArrowDown: (item) => focusRow(item.nextElementSibling),
  ArrowUp: (item) => focusRow(item.previousElementSibling),
  ArrowRight: (item, event) => moveCursor(item, 1, event.shiftKey),
  ArrowLeft: (item, event) => moveCursor(item, -1, event.shiftKey),
  End: (item, event) => moveCursor(item, Infinity, event.shiftKey),
  Home: (item, event) => moveCursor(item, -Infinity, event.shiftKey),
  "]": (item) => selectEntity(item, 1),
  "[": (item) => selectEntity(item, -1),
  Enter: correctSelection,
  " ": (item, event) => event.repeat || confirmAndGoOn(item),
};

document.addEventListener("keydown", (event) => {
  if ($("#texts").hidden || event.ctrlKey || event.metaKey || event.altKey) return;
  const isOutside = event.key === "ArrowDown" && event.target.matches("body, nav a, #filters input");
  if (!isOutside && !(event.target.matches(".row") && event.key in KEYS)) return;
  event.preventDefault();
  return isOutside ? focusRow($(".row", list)) : KEYS[event.key](event.target, event);
});

list.addEventListener("focusin", ({ target }) => {
  isPinned = true;
  if (cursor?.item !== target.closest(".row")) cursor = null;
});
list.addEventListener("pointerdown", ({ target, button }) => {
  const item = target.closest(".row");
  isPinned = true; // not every browser gives a clicked button the focus
  if (!item || button || target.closest("button")) return;
  cursor = null;
  const finish = () => {
    const span = selectedSpan($(".text", item)) ?? target.closest("mark")?.entity;
    return span && correct(item, span);
  };
  // A drag can end anywhere. A click clears an old selection only after this event.
  document.addEventListener("pointerup", () => setTimeout(finish), { once: true });
});

const chosenFilters = () => Object.fromEntries(new FormData(filters));
setOptions(filters.elements.below, [["", t.anyScore], ...SCORES.map((score) => [score, t.below(score)])]);
onTyping(filters, () => $("#texts").hidden || navigate("texts", { ...hashParams(), ...chosenFilters(), offset: 0 }));
filters.onsubmit = (event) => event.preventDefault();
$("#group").onclick = () => navigate("texts", chosenFilters());
