// The Texts view: the rows of a collection, and correcting them by mouse or by keyboard.

/** @import { Choice } from "./dom.js" */
/** @import { Detail, Entity, Review, Row, Span, TypedSpan } from "./types.js" */

import { call } from "./api.js";
import { askForConcept, saveMeaning } from "./concepts.js";
import {
  $,
  button,
  drawPager,
  fill,
  find,
  formValues,
  h,
  latestOnly,
  linkButton,
  onPress,
  onTyping,
  setOptions,
} from "./dom.js";
import { editEntry } from "./entry.js";
import { HttpError } from "./errors.js";
import { askForCorrection } from "./fix.js";
import { offerToRestore } from "./reviews.js";
import { cross, entityOf, innermost, markedText, rangeOf, replacedBy, selectedSpan } from "./spans.js";
import { currentCollection, hashParams, navigate, poll, workspace } from "./state.js";
import { t } from "./words.js";

/** @typedef {HTMLLIElement & { row: Row }} RowItem A list item, with the row that it shows. */

/**
 * The keyboard's selection. Both ends are indexes of code points, and both are included.
 * @typedef {object} Cursor
 * @property {RowItem} item
 * @property {number} anchor The end that stays when Shift extends the selection.
 * @property {number} head The end that moves.
 * @property {boolean} isCaret Whether the user only moved here, without selecting.
 */

const PAGE_SIZE = 25;
const SCORE_LIMITS = [0.99, 0.9, 0.8, 0.7, 0.6];

const list = $("#rows");
const filterForm = find(HTMLFormElement, "#filters");
const filters = {
  search: find(HTMLInputElement, "[name=search]", filterForm),
  type: find(HTMLSelectElement, "[name=type]", filterForm),
  below: find(HTMLSelectElement, "[name=below]", filterForm),
  reviewed: find(HTMLSelectElement, "[name=reviewed]", filterForm),
  order: find(HTMLSelectElement, "[name=order]", filterForm),
};
const [latestOrder, latestRows] = [latestOnly(), latestOnly()];
/**
 * The ids of all rows that the last search found. Pages are cut from this list, so no review can move a row past them.
 * @type {number[]}
 */
let order = [];
let offset = 0;
/** @type {Map<number, Review>} */
const unsaved = new Map(); // by row, the reviews whose requests have failed
let lastSearch = ""; // empty to force a new search
let hasUserStarted = false; // to work on the rows of this search
/** @type {Cursor | null} */
let cursor = null;
let pendingReview = Promise.resolve();

/**
 * @param {unknown} node
 * @returns {node is RowItem}
 */
const isRowItem = (node) => node instanceof HTMLLIElement && "row" in node;
const rowItems = () => [...list.children].filter(isRowItem);

/** @param {EventTarget | null} target */
const itemAround = (target) => rowItems().find((item) => target instanceof Node && item.contains(target));

export async function show() {
  lastSearch = "";
  await refresh();
}

/** Tagging and reviewing change the order, but rows must not move while the user works on them or points at them. */
const isOrderFrozen = () => hasUserStarted || Boolean(currentCollection()?.stale && list.querySelector(".row:hover"));

function drawFilters() {
  const params = hashParams();
  setOptions(filters.type, [["", t.anyType], ...workspace.types]);
  for (const control of Object.values(filters)) {
    if (control !== document.activeElement) control.value = params[control.name] ?? "";
  }
  $("#group").hidden = !params.group;
  $("#group").textContent = `${params.name} ✕`;
}

/** @returns {Promise<void>} */
export async function refresh() {
  const collection = currentCollection();
  if (!collection) return;
  drawFilters();
  const { search, type, below, reviewed, group } = hashParams();
  const query = { search, type, below, reviewed, group, order: hashParams().order };
  const thisSearch = JSON.stringify([collection.id, query]);
  const keepsOrder = () => lastSearch === thisSearch && order.length > 0 && isOrderFrozen();
  if (keepsOrder()) return showPage();
  await latestOrder(call(`GET collections/${collection.id}/order`, query), (ids) => {
    // The order may have been frozen while the request ran.
    if (!keepsOrder()) [order, offset, lastSearch, hasUserStarted] = [ids, 0, thisSearch, false];
    return showPage();
  });
}

async function showPage() {
  const id = order.slice(offset, offset + PAGE_SIZE);
  await latestRows(id.length ? call("GET rows", { id, link: true }) : Promise.resolve([]), (rows) => {
    const isSamePage = rows.length > 0 && String(rowItems().map((item) => item.row.id)) === String(id);
    const items = () => rows.map((row) => drawRow(Object.assign(h("li.row", { tabIndex: 0 }), { row })));
    const hadFocus = list.contains(document.activeElement);
    if (isSamePage) rows.forEach(redrawIfChanged);
    else fill(list, rows.length ? items() : h("li.empty", {}, t.nothing));
    if (hadFocus && !isSamePage) focusRow(list.firstElementChild);
    drawPager($("#rows-pager"), { offset, shown: rows.length, total: order.length }, turnPage);
  });
}

/** @param {RowItem} item */
function drawRow(item) {
  const { row } = item;
  item.classList.toggle("reviewed", row.reviewed);
  item.classList.toggle("stale", row.stale && !row.reviewed);
  item.classList.toggle("unsaved", unsaved.has(row.id));
  const hadFocus = item.contains(document.activeElement);
  const number = h(
    "span.quiet",
    { title: row.cells.join(" · ") },
    row.number,
    h("br"),
    row.is_drawn && h("span", { title: t.drawnMore }, t.drawn),
  );
  fill(item, number, markedText(row.text, row.entities, !row.reviewed), h("div", {}, rowControls(row)));
  if (hadFocus) item.focus({ preventScroll: true });
  if (hadFocus) drawCursor(item);
  return item;
}

/** @param {Row} row */
function rowControls(row) {
  const failed = unsaved.get(row.id);
  if (failed) return [h("span.breaks", {}, t.notSaved), linkButton(t.tryAgain, () => sendReview(row.id, failed))];
  if (!row.reviewed) {
    const confirm = button(row.stale ? t.waiting : t.confirm, () => saveReview(row, row.entities));
    return Object.assign(confirm, { disabled: row.stale });
  }
  const withdraw = async () => {
    offerToRestore((await call(`DELETE rows/${row.id}/review`)).withdrawn);
    await Promise.all([refresh(), poll()]);
  };
  return [h("span.fixes", {}, `✓ ${t.reviewed}`), linkButton(t.withdraw, withdraw)];
}

/**
 * Equal for rows that look the same. A reviewed row does not show that it is stale.
 * @param {Row} row
 */
const appearance = (row) => JSON.stringify({ ...row, stale: row.stale && !row.reviewed });

/** @param {Row} row */
function redrawIfChanged(row) {
  const item = rowItems().find((each) => each.row.id === row.id);
  if (!item || appearance(item.row) === appearance(row)) return;
  item.row = row;
  drawRow(item);
}

/** @param {Row} row */
function showSavedRow(row) {
  redrawIfChanged(row);
  refresh(); // supersedes any running request, whose reply would be older than this row
  poll();
}

/** @param {1 | -1} step */
function turnPage(step) {
  hasUserStarted = true;
  offset = Math.max(0, Math.min(offset + step * PAGE_SIZE, order.length - 1));
  scrollTo(0, 0);
  return showPage();
}

/**
 * The server refuses any other fields in a review.
 * @param {TypedSpan} entity
 */
const toTypedSpan = ({ start, end, entity_group }) => ({ start, end, entity_group });

/**
 * @param {Row} row
 * @param {TypedSpan[]} entities
 * @param {Detail[]} [details]
 */
const saveReview = (row, entities, details = []) =>
  sendReview(row.id, { entities: entities.map(toTypedSpan), seen: row.entities.map(toTypedSpan), details });

/**
 * If the request fails, the review is kept to be sent again, unless the row has changed or gone meanwhile.
 * @param {number} id
 * @param {Review} review
 */
async function sendReview(id, review) {
  unsaved.delete(id);
  const saved = call(`PUT rows/${id}/review`, { link: true }, review).then(showSavedRow, (error) => {
    if (!(error instanceof HttpError && ["text_has_changed", "deleted"].includes(error.code))) unsaved.set(id, review);
    throw error;
  });
  pendingReview = saved.catch(() => {}).then(() => drawUnsaved(id));
  await saved;
}

/** @param {number} id That of the row whose review was last sent. */
function drawUnsaved(id) {
  const item = rowItems().find((each) => each.row.id === id);
  if (item && item.classList.contains("unsaved") !== unsaved.has(id)) drawRow(item);
  $("#unsaved").hidden = !unsaved.size;
  $("#unsaved span").textContent = t.unsaved(unsaved.size);
}

/**
 * @param {Row} row
 * @param {Entity} entity
 */
async function correctConcept(row, entity) {
  const answer = await askForConcept(entity);
  if (!answer) return;
  const { concept, isOnlyHere } = answer;
  if (isOnlyHere)
    return saveReview(row, row.entities, [{ ...toTypedSpan(entity), id: concept?.id, name: concept?.name ?? "" }]);
  const isListed = Boolean(entity.name ?? entity.ids ?? entity.names) && !entity.link_score;
  await saveMeaning({ word: entity.word, type: entity.entity_group, isListed }, concept);
  await poll();
}

/**
 * @param {RowItem} item
 * @param {Span} selected
 */
async function correct(item, selected) {
  await pendingReview;
  const { row } = item;
  const characters = [...row.text];
  let { start, end } = selected;
  while (start < end && !characters[start]?.trim()) start++;
  while (start < end && !characters[end - 1]?.trim()) end--;
  if (start === end) return;
  const span = { start, end };
  const entity = row.entities.find((each) => each.start === start && each.end === end);
  const replaced = entity ? [] : replacedBy(span, row.entities);
  const canNest = replaced.length > 0 && !replaced.some((each) => cross(each, span));
  const word = characters.slice(start, end).join("");
  item.focus({ preventScroll: true }); // so that the focus returns here when the dialog closes
  const range = rangeOf($(".text", item), span);
  const { action, type, kinds } = await askForCorrection({ word, range, entity, replaced, canNest });
  if (cursor?.item === item) setCursor({ ...cursor, anchor: cursor.head, isCaret: true });
  const others = row.entities.filter((each) => each !== entity && (action === "nest" || !replaced.includes(each)));
  if (action === "tag" || action === "nest") await saveReview(row, [...others, { ...span, entity_group: type }]);
  else if (action === "delete") await saveReview(row, others);
  else if (action === "concept") await (entity && correctConcept(row, entity));
  else if (action === "context")
    await saveReview(row, row.entities, [{ ...span, entity_group: entity?.entity_group ?? type, context: kinds }]);
  else if (action === "cue") await editEntry({ word, type: `cue:${kinds[0]}:forwards`, strength: "curated" });
  else if (action) await editEntry({ word, type, strength: action });
}

/** @param {Cursor} cursor */
const cursorSpan = ({ anchor, head }) => ({ start: Math.min(anchor, head), end: Math.max(anchor, head) + 1 });

/** @param {RowItem} item */
function drawCursor(item) {
  if (!cursor) return;
  getSelection()?.removeAllRanges();
  getSelection()?.addRange(rangeOf($(".text", item), cursorSpan(cursor)));
}

/** @param {Cursor} next */
function setCursor(next) {
  cursor = next;
  drawCursor(next.item);
}

/**
 * @param {RowItem} item
 * @param {number} step 1 or -1, or ±Infinity for an end of the text.
 * @param {boolean} extend Whether to extend the selection.
 */
function moveCursor(item, step, extend) {
  const last = [...item.row.text].length - 1;
  const from = cursor?.head ?? (step > 0 ? -1 : last + 1); // a new cursor enters from outside the text
  const head = Math.max(0, Math.min(from + step, last));
  setCursor({ item, anchor: extend && cursor ? cursor.anchor : head, head, isCaret: !extend });
}

/**
 * Selects the next or the previous entity, and wraps around at the ends.
 * @param {RowItem} item
 * @param {1 | -1} step
 */
function selectEntity(item, step) {
  const entities = [...item.querySelectorAll("mark")].flatMap((mark) => entityOf(mark) ?? []);
  if (step < 0) entities.reverse();
  const index = entities.findIndex(({ start, end }) => start === cursor?.anchor && end - 1 === cursor.head);
  const next =
    index >= 0 ? entities[index + 1] : entities.find(({ start }) => !cursor || step * (start - cursor.head) >= 0);
  const entity = next ?? entities[0];
  if (entity) setCursor({ item, anchor: entity.start, head: entity.end - 1, isCaret: false });
}

/**
 * A caret inside an entity counts as selecting that entity.
 * @param {RowItem} item
 */
async function correctSelection(item) {
  if (!cursor) return;
  const span = cursorSpan(cursor);
  await correct(item, (cursor.isCaret && innermost(item.row.entities, span)) || span);
}

/** @param {Element | null | undefined} item */
function focusRow(item) {
  if (!isRowItem(item)) return;
  cursor = null;
  getSelection()?.removeAllRanges();
  item.focus();
}

/** @param {RowItem} item */
async function confirmAndAdvance(item) {
  if (item.row.stale && !item.row.reviewed) return;
  focusRow(item.nextElementSibling);
  await pendingReview; // it may be a correction of this row
  if (!item.row.reviewed) await saveReview(item.row, item.row.entities);
  const hasNextPage = document.querySelector("#rows-pager button:last-child:enabled");
  if (item === list.lastElementChild && hasNextPage) await turnPage(1);
}

/** @type {Record<string, (item: RowItem, event: KeyboardEvent) => unknown>} */
const SHORTCUTS = {
  ArrowDown: (item) => focusRow(item.nextElementSibling),
  ArrowUp: (item) => focusRow(item.previousElementSibling),
  ArrowRight: (item, event) => moveCursor(item, 1, event.shiftKey),
  ArrowLeft: (item, event) => moveCursor(item, -1, event.shiftKey),
  End: (item, event) => moveCursor(item, Infinity, event.shiftKey),
  Home: (item, event) => moveCursor(item, -Infinity, event.shiftKey),
  "]": (item) => selectEntity(item, 1),
  "[": (item) => selectEntity(item, -1),
  Enter: correctSelection,
  " ": (item, event) => event.repeat || confirmAndAdvance(item),
};

document.addEventListener("keydown", (event) => {
  if ($("#texts").hidden || event.ctrlKey || event.metaKey || event.altKey) return;
  const { key, target } = event;
  const shortcut = SHORTCUTS[key];
  if (key === "ArrowDown" && target instanceof Element && target.matches("body, nav a, #filters input")) {
    event.preventDefault();
    focusRow(list.firstElementChild);
  } else if (shortcut && isRowItem(target)) {
    event.preventDefault();
    shortcut(target, event);
  }
});

list.addEventListener("focusin", ({ target }) => {
  hasUserStarted = true;
  if (cursor?.item !== itemAround(target)) cursor = null;
});
list.addEventListener("pointerdown", (event) => {
  const { target } = event;
  const item = itemAround(target);
  hasUserStarted = true; // not every browser gives a clicked button the focus
  if (!item || event.button !== 0 || !(target instanceof Element) || target.closest("button")) return;
  cursor = null;
  const correctClickedOrDragged = () => {
    const span = selectedSpan($(".text", item)) ?? entityOf(target);
    return span && correct(item, span);
  };
  // A drag can end outside the list. The timeout is needed because a click clears the old selection after "pointerup".
  document.addEventListener("pointerup", () => setTimeout(correctClickedOrDragged), { once: true });
});

/** @type {Choice[]} */
const scoreChoices = SCORE_LIMITS.map((score) => [score, t.below(score)]);
setOptions(filters.below, [["", t.anyScore], ...scoreChoices]);
onTyping(filterForm, () => {
  if (!$("#texts").hidden) navigate("texts", { ...hashParams(), ...formValues(filterForm) });
});
filterForm.onsubmit = (event) => event.preventDefault();
$("#group").onclick = () => navigate("texts", formValues(filterForm));
onPress("#unsaved button", () => Promise.all([...unsaved].map(([id, review]) => sendReview(id, review))));
addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());
