// The Counts view: how often each id or name occurs, with a link to its rows.

/** @import { Count } from "./types.js" */

import { call } from "./api.js";
import { $, drawPager, find, latestOnly, linkButton, onTyping, refill, table } from "./dom.js";
import { mark } from "./spans.js";
import { currentCollection, navigate } from "./state.js";
import { t } from "./words.js";

const PAGE_SIZE = 50;
const HEADER = [t.countName, t.type, t.id, t.mentions, t.textCount, t.variants];

const search = find(HTMLInputElement, "#counts-search");
const latest = latestOnly();
let offset = 0;

export async function show(from = 0) {
  offset = from;
  await refresh();
}

export async function refresh() {
  const collection = currentCollection();
  if (!collection) return;
  const query = { search: search.value, offset, limit: PAGE_SIZE };
  await latest(call(`GET collections/${collection.id}/counts`, query), ({ total, counts }) => {
    refill($("#counts-table"), table(HEADER, counts.map(cells)));
    drawPager($("#counts-pager"), { offset, shown: counts.length, total }, (step) => show(offset + step * PAGE_SIZE));
  });
}

/** @param {Count} count */
const cells = ({ name, type, id, possible_ids, mentions, texts, variants, group, context }) => [
  linkButton(context ? `${name} (${context})` : name, () => navigate("texts", { group, name })),
  mark(type, type),
  id || possible_ids,
  mentions,
  texts,
  variants,
];

onTyping(search, show);
