// How often each id or name occurs, and the way to its rows.

import { call } from "./api.js";
import { $, drawPager, latestOnly, linkButton, onTyping, refill, table } from "./dom.js";
import { mark } from "./spans.js";
import { currentCollection, navigate } from "./state.js";
import { t } from "./words.js";

const PAGE = 50;

const latest = latestOnly();
let offset = 0;

export async function show(from = 0) {
  offset = from;
  await refresh();
}

export async function refresh() {
  const query = { search: $("#counts-search").value, offset, limit: PAGE };
  await latest(call("GET", `collections/${currentCollection().id}/counts`, query), draw);
}

function draw({ total, counts }) {
  const cells = ({ name, type, id, possible_ids, mentions, texts, variants, group }) => [
    linkButton(name, () => navigate("texts", { group, name })),
    mark(type, type),
    id || possible_ids,
    mentions,
    texts,
    variants,
  ];
  refill(
    $("#counts-table"),
    table([t.countName, t.type, t.id, t.mentions, t.textCount, t.variants], counts.map(cells)),
  );
  drawPager($("#counts-pager"), { offset, shown: counts.length, total }, (step) => show(offset + step * PAGE));
}

onTyping($("#counts-search"), show);
