// The Model view: how good the model is, learning again, and switching between its versions.

/** @import { Comparison, Quality, Share } from "./types.js" */

import { call } from "./api.js";
import { $, fill, find, h, latestOnly, onPress, showMessage } from "./dom.js";
import { worded } from "./errors.js";
import { effectLists } from "./preview.js";
import { currentCollection, isTraining, poll, workspace } from "./state.js";
import { t } from "./words.js";

const [latestQuality, latestComparison] = [latestOnly(), latestOnly()];

export async function refresh() {
  const { cannot_learn, has_candidate, has_previous } = workspace;
  const collection = currentCollection();
  const isJudging = has_candidate && !isTraining();
  $("#cannot-learn").textContent = cannot_learn ? worded(cannot_learn) : "";
  find(HTMLButtonElement, "#learn").disabled = Boolean(cannot_learn) || isTraining();
  $("#go-back").hidden = !has_previous || isTraining();
  $("#candidate").hidden = !isJudging;
  $("#quality-card").hidden = !collection;
  if (!isJudging) fill($("#comparison"));
  await Promise.all([
    collection && latestQuality(call(`GET collections/${collection.id}/quality`), drawQuality),
    isJudging && !$("#comparison").childElementCount && latestComparison(call("GET candidate"), drawComparison),
  ]);
}
export const show = refresh;

/** @param {Quality} quality */
function drawQuality({ texts, precision, recall }) {
  /** @type {(name: "precision" | "recall", share: Share | null) => HTMLElement | null} */
  const figure = (name, share) =>
    share &&
    h(
      "div",
      {},
      h("strong.figure", {}, t.percent(share.value)),
      ` ${t.interval(share.low, share.high)}`,
      h("p", {}, t[name]),
    );
  const figures = h("div.figures", {}, figure("precision", precision), figure("recall", recall));
  fill($("#quality"), figures, h("p.quiet", {}, texts ? t.qualityFrom(texts) : t.noQuality));
}

/** @param {Comparison} comparison */
function drawComparison({ texts, changed, old, new: next, interval, fixed, broken, effects }) {
  const { elements, add } = effectLists();
  for (const effect of effects) add(effect, false);
  if (!(old && next && interval))
    return void fill($("#comparison"), h("p", {}, t.cannotCompare(changed, texts)), elements);
  const verdict = interval[0] > 0 ? t.isBetter : interval[1] < 0 ? t.isWorse : t.mayBeChance;
  const scores = h("p", {}, t.compared(texts, old.f1, next.f1, fixed?.length ?? 0, broken?.length ?? 0));
  fill($("#comparison"), h("p", {}, h("strong", {}, verdict)), scores, elements);
}

/** @param {"candidate" | "previous"} to */
async function switchModel(to) {
  showMessage(t.switching);
  await call("PUT model", { to });
  await poll();
  showMessage(t.switched);
}

onPress("#learn", () => call("POST training", { collection: currentCollection()?.id }).then(poll));
onPress("#switch", () => switchModel("candidate"));
onPress("#discard", () => call("DELETE candidate").then(poll));
onPress("#go-back", () => switchModel("previous"));
