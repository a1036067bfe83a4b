// The Download view: the user's file with its entities.

import { call, download } from "./api.js";
import { $, findAll, oneAtATime, onPress } from "./dom.js";
import { currentCollection, navigate, poll, stemOf, titleOf } from "./state.js";
import { t } from "./words.js";

const formatButtons = findAll(HTMLButtonElement, "#formats [value]");
let isWriting = false;

export function refresh() {
  const isTagging = Boolean(currentCollection()?.stale);
  for (const button of formatButtons) button.disabled = isWriting || isTagging;
  $("#download-note").textContent = isWriting ? t.writing : isTagging ? t.stillTagging : "";
}
export const show = refresh;

/** @param {string} format */
async function downloadTagged(format) {
  const collection = currentCollection();
  if (!collection) return;
  isWriting = true;
  refresh();
  try {
    const query = { format, link: true };
    await download(`${stemOf(collection)}.tagged.${format}`, `collections/${collection.id}/download`, query);
  } finally {
    isWriting = false;
    refresh();
  }
}

for (const button of formatButtons) button.onclick = oneAtATime(() => downloadTagged(button.value));
onPress("#delete", async () => {
  const collection = currentCollection();
  if (!collection || !confirm(t.reallyDelete(titleOf(collection)))) return;
  await call(`DELETE collections/${collection.id}`);
  await poll();
  navigate("texts", { collection: "" });
});
