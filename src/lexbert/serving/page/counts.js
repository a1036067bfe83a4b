// The Counts view: how often each id or name occurs, in all or split by a column, as a chart and as a table.

/** @import { Choice } from "./dom.js" */
/** @import { Breakdown, Count } from "./types.js" */

import { call, download } from "./api.js";
import {
  $,
  drawPager,
  fill,
  find,
  h,
  latestOnly,
  linkButton,
  onPress,
  onTyping,
  refill,
  setOptions,
  table,
} from "./dom.js";
import { contextLabel, hueOf, mark } from "./spans.js";
import { currentCollection, navigate, stemOf, workspace } from "./state.js";
import { t } from "./words.js";

const PAGE_SIZE = 50;
const CHARTED_NAMES = 12;
const CHARTED_GROUPS = 12;
const FIRST_GROUP = 4; // the columns before it are the name, the type, the id and the total
const HEADER = [t.countName, t.type, t.id, t.mentions, t.textCount, t.variants];
/** @type {Record<string, string>} */
const SPECIAL_GROUPS = { "(blank)": t.blank, "(no date)": t.noDate };

const search = find(HTMLInputElement, "#counts-search");
const column = find(HTMLSelectElement, "#counts-by");
const byMonth = find(HTMLInputElement, "#by-month");
const downloadButton = find(HTMLButtonElement, "#download-counts");
const latest = latestOnly();
let offset = 0;

const chosenSplit = () => column.value && column.value + (byMonth.checked ? ":month" : "");

export async function show() {
  downloadButton.disabled = true;
  const columns = await call(`GET collections/${currentCollection()?.id ?? 0}/columns`);
  /** @type {Choice} */
  const whole = ["", t.notSplit];
  setOptions(column, [whole, ...columns]).hidden = !columns.length;
  await showPage();
}

function showPage(from = 0) {
  offset = from;
  return refresh();
}

export async function refresh() {
  const collection = currentCollection();
  if (!collection) return;
  const by = chosenSplit();
  $("#month-label").hidden = !by;
  search.hidden = Boolean(by);
  downloadButton.disabled = collection.stale > 0;
  $("#counts-note").textContent = collection.stale ? t.countsSoFar : "";
  if (by) {
    if (collection.stale) return;
    for (const old of ["#chart", "#counts-table", "#counts-pager"]) fill($(old));
    return latest(call(`GET collections/${collection.id}/breakdown`, { by, link: true }), drawBreakdown);
  }
  const query = { search: search.value, offset, limit: PAGE_SIZE, link: true };
  await latest(call(`GET collections/${collection.id}/counts`, query), ({ total, counts }) => {
    const bars = counts.map((count) => bar(labelOf(count), [[count.mentions, workspace.types.indexOf(count.type)]]));
    drawChart(bars, Math.max(...counts.map((count) => count.mentions)));
    refill($("#counts-table"), table(HEADER, counts.map(cells)));
    drawPager($("#counts-pager"), { offset, shown: counts.length, total }, (step) =>
      showPage(offset + step * PAGE_SIZE),
    );
  });
}

/** @param {Count} count */
const labelOf = ({ name, context }) => `${name} ${contextLabel(context ? context.split(/\s*\|\s*/) : [])}`.trim();

/** @param {Count} count */
function cells(count) {
  const { name, type, id, possible_ids, mentions, texts, variants, group } = count;
  const link = linkButton(labelOf(count), () => navigate("texts", { group, name }));
  return [link, mark(type, type), id || possible_ids, mentions, texts, variants];
}

/** @param {Breakdown} breakdown */
function drawBreakdown({ header, rows }) {
  const groups = header.slice(FIRST_GROUP).map((group) => SPECIAL_GROUPS[group] ?? group);
  const isStacked = groups.length <= CHARTED_GROUPS;
  const bars = rows.map(([name, , , total, ...sizes]) =>
    bar(name, isStacked ? sizes.map((size, index) => [size ?? 0, index, groups[index]]) : [[total, 0]]),
  );
  const legend = groups.map((group, index) => h("span", {}, coloured(h("i"), index), group));
  drawChart(bars, Math.max(...rows.map((row) => row[3])), isStacked ? legend : []);
  const lines = rows.map(([name, type, ...rest]) => [name, mark(type, type), ...rest]);
  fill($("#counts-table"), table([...HEADER.slice(0, FIRST_GROUP), ...groups], lines));
  fill($("#counts-pager"), rows.length >= PAGE_SIZE && h("span.quiet", {}, t.allInWorkbook));
}

/** @type {(element: HTMLElement, index: number) => HTMLElement} */
function coloured(element, index) {
  element.style.setProperty("--hue", hueOf(index));
  return element;
}

/**
 * @param {string} name
 * @param {[size: number, colour: number, title?: string][]} parts
 */
function bar(name, parts) {
  const pieces = parts.map(([size, colour, title]) => {
    const piece = coloured(h("i", { title: title ? `${title}: ${size}` : "" }), colour);
    piece.style.setProperty("--size", String(size));
    return piece;
  });
  const total = parts.reduce((sum, [size]) => sum + size, 0);
  return [h("span", { title: name }, name), h("div", {}, pieces, total)];
}

/** @type {(bars: HTMLElement[][], largest: number, legend?: HTMLElement[]) => void} */
function drawChart(bars, largest, legend = []) {
  $("#chart").style.setProperty("--largest", String(largest));
  fill($("#chart"), bars.slice(0, CHARTED_NAMES).flat(), legend.length > 0 && h("p.legend", {}, legend));
}

column.oninput = () => {
  byMonth.checked = false;
};
onTyping($("#counts-controls"), showPage);
onPress("#download-counts", async () => {
  const collection = currentCollection();
  const query = { by: chosenSplit(), format: "xlsx", link: true };
  if (collection) await download(`${stemOf(collection)}.counts.xlsx`, `collections/${collection.id}/breakdown`, query);
});
