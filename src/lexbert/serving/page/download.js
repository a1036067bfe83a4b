// Taking results and reviews away.

import { call, download } from "./api.js";
import { $ } from "./dom.js";
import { currentCollection, poll, workspace } from "./state.js";
import { t } from "./words.js";

const formats = document.querySelectorAll("#formats [value]");
let isWriting = false;

export function agreementText() {
  const { count, agreed, recent, recent_agreed } = workspace.reviews;
  return [count && t.agreement(agreed, count), count > recent && t.lately(recent_agreed, recent)]
    .filter(Boolean)
    .join(" ");
}

export function refresh() {
  $("#results").hidden = !currentCollection();
  for (const button of formats) button.disabled = isWriting || currentCollection()?.stale > 0;
  $("#download-note").textContent = isWriting ? t.writing : currentCollection()?.stale > 0 ? t.stillTagging : "";
  $("#export-note").hidden = !workspace.is_export;
  $("#review-score").textContent = agreementText() || t.noReviews;
  $("#reviews").disabled = !workspace.reviews.count;
  $("#commands").textContent = workspace.commands.join("\n");
}
export const show = refresh;

async function save(format) {
  const { id, name } = currentCollection();
  isWriting = true;
  refresh();
  await download(`${name.replace(/\.\w+$/, "")}.tagged.${format}`, `collections/${id}/download`, { format }).finally(
    () => {
      isWriting = false;
      refresh();
    },
  );
}

for (const button of formats) button.onclick = () => save(button.value);
$("#reviews").onclick = () => download("reviews.jsonl", "reviews");
$("#delete").onclick = async () => {
  const { id, name } = currentCollection();
  if (confirm(t.reallyDelete(name))) await call("DELETE", `collections/${id}`).then(poll);
};
