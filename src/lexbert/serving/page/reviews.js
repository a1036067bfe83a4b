// The Reviews view: every review that the model learns from, also those whose collection is gone.

/** @import { WholeReview } from "./types.js" */

import { call, download } from "./api.js";
import { $, drawPager, find, h, latestOnly, linkButton, onPress, onTyping, refill, showMessage } from "./dom.js";
import { markedText } from "./spans.js";
import { poll, workspace } from "./state.js";
import { t } from "./words.js";

const PAGE_SIZE = 25;

const search = find(HTMLInputElement, "#reviews-search");
const latest = latestOnly();
let offset = 0;

/** @param {WholeReview | null} review One that was just withdrawn. */
export function offerToRestore(review) {
  if (review) showMessage([t.withdrawn, linkButton(t.restore, () => call("PUT reviews", {}, review).then(poll))]);
}

export async function show(from = 0) {
  offset = from;
  await refresh();
}

export async function refresh() {
  const { count, agreed } = workspace.reviews;
  $("#agreement").textContent = count ? t.agreement(agreed, count) : "";
  find(HTMLButtonElement, "#download-reviews").disabled = !count;
  await latest(call("GET reviews/list", { search: search.value, offset, limit: PAGE_SIZE }), ({ total, reviews }) => {
    refill($("#review-list"), reviews.length ? reviews.map(item) : h("li.empty", {}, t.noReviews));
    drawPager($("#reviews-pager"), { offset, shown: reviews.length, total }, (step) => show(offset + step * PAGE_SIZE));
  });
}

/** @param {WholeReview} review */
function item({ id, text, entities, details, is_held_out }) {
  const withdraw = async () => {
    offerToRestore((await call(`DELETE reviews/${id}`)).withdrawn);
    await poll();
  };
  const marks = entities.map((span) => {
    const given = details.find(({ start, end }) => start === span.start && end === span.end);
    return { ...span, ...given, word: "", score: 1 };
  });
  const note = h("span.quiet", { title: is_held_out ? t.drawnMore : "" }, is_held_out && t.drawn);
  return h("li.review", {}, note, markedText(text, marks), h("div", {}, linkButton(t.withdraw, withdraw)));
}

onTyping(search, show);
onPress("#download-reviews", () => download("reviews.jsonl", "reviews"));
