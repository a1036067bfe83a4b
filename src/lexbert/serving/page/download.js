// The Download view: the tagged file, the reviews, and the commands that retrain the model.

import { call, download } from "./api.js";
import { $, find, findAll } from "./dom.js";
import { currentCollection, poll, workspace } from "./state.js";
import { t } from "./words.js";

const formatButtons = findAll(HTMLButtonElement, "#formats [value]");
const reviewsButton = find(HTMLButtonElement, "#reviews");
let isWriting = false;

/** How often the model agreed with the reviews. Empty if there are none. */
export function agreementText() {
  const { count, agreed, recent, recent_agreed } = workspace.reviews;
  return [count && t.agreement(agreed, count), count > recent && t.lately(recent_agreed, recent)]
    .filter(Boolean)
    .join(" ");
}

export function refresh() {
  const collection = currentCollection();
  const isTagging = Boolean(collection?.stale);
  $("#results").hidden = !collection;
  for (const button of formatButtons) button.disabled = isWriting || isTagging;
  $("#download-note").textContent = isWriting ? t.writing : isTagging ? t.stillTagging : "";
  $("#export-note").hidden = !workspace.is_export;
  $("#review-score").textContent = agreementText() || t.noReviews;
  reviewsButton.disabled = !workspace.reviews.count;
  $("#commands").textContent = workspace.commands.join("\n");
}
export const show = refresh;

/** @param {string} format */
async function downloadTagged(format) {
  const collection = currentCollection();
  if (!collection) return;
  const fileName = `${collection.name.replace(/\.\w+$/, "")}.tagged.${format}`;
  isWriting = true;
  refresh();
  try {
    await download(fileName, `collections/${collection.id}/download`, { format });
  } finally {
    isWriting = false;
    refresh();
  }
}

for (const button of formatButtons) button.onclick = () => downloadTagged(button.value);
reviewsButton.onclick = () => download("reviews.jsonl", "reviews");
$("#delete").onclick = async () => {
  const collection = currentCollection();
  if (!collection || !confirm(t.reallyDelete(collection.name))) return;
  await call(`DELETE collections/${collection.id}`).then(poll);
};
