// The bar that shows, over every view, how training goes or why it has stopped.

import { call } from "./api.js";
import { $, find, onPress } from "./dom.js";
import { worded } from "./errors.js";
import { hashFor, hashParams, poll, workspace } from "./state.js";
import { t } from "./words.js";

/** @type {Record<string, string>} */
const STAGES = {
  Preparing: t.preparing,
  "Reading the text": t.readingTexts,
  "Reading the labels": t.readingTexts,
  Checking: t.checking,
  Saving: t.saving,
  Comparing: t.comparing,
};

export function drawTraining() {
  const { training, has_candidate } = workspace;
  $("#ready").hidden = !has_candidate || Boolean(training) || hashParams().view === "model";
  find(HTMLAnchorElement, "#ready a").href = hashFor("model");
  $("#training").hidden = !training;
  if (!training) return;
  const { failure, stage = "", done = 0, total = 1, seconds_left } = training;
  const progress = find(HTMLProgressElement, "#training progress");
  $("#training").classList.toggle("error", Boolean(failure));
  $("#stage").textContent = failure ? worded(failure) : (STAGES[stage] ?? t.learning);
  $("#time-left").textContent = seconds_left ? t.timeLeft(seconds_left) : "";
  $("#resume").hidden = !failure;
  progress.hidden = Boolean(failure);
  if (total > 1) progress.value = done / total;
  else progress.removeAttribute("value");
}

onPress("#resume", () => call("POST training/resume").then(poll));
onPress("#cancel-training", () => call("DELETE training").then(poll));
