// The first page of a server that was given no model: the files for a new one, and the projects made so far.

/** @import { Content } from "./dom.js" */
/** @import { Draft } from "./types.js" */

import { call } from "./api.js";
import { $, button, fill, find, h, latestOnly, linkButton, onPress, refill } from "./dom.js";
import { worded } from "./errors.js";
import { describeFile, onFileChosen, openFileDialog } from "./files.js";
import { askAboutTexts } from "./open.js";
import { isTraining, poll, workspace } from "./state.js";
import { askAboutTable } from "./tables.js";
import { t } from "./words.js";

const MIN_NAMES = 10;

const latest = latestOnly();

export async function refresh() {
  $("#start-form").hidden = isTraining();
  $("#start-waiting").hidden = !isTraining();
  const others = (workspace.projects ?? []).filter((name) => name !== workspace.model);
  const choose = (/** @type {string} */ name) => call("PUT projects/current", { name }).then(poll);
  refill(
    $("#projects"),
    others.length > 0 && t.openProject,
    others.map((name) => linkButton(name, () => choose(name))),
  );
  await latest(call("GET draft"), draw);
}
export const show = refresh;

/** @param {Draft} draft */
function draw({ tables, texts, labels, seconds }) {
  const tableItems = tables.map(({ name, entries, types, examples, found }) =>
    fileItem("names", name, [
      t.namesRead(entries, Object.keys(types), examples),
      found !== null && t.namesFound(found),
    ]),
  );
  fill($("#names-files"), tableItems);
  fill($("#texts-files"), texts && fileItem("texts", texts.name, [t.textsRead(texts.size), ...texts.examples]));
  const labelItems = labels.map(({ name, size, types }) => fileItem("labels", name, [t.labelsRead(size, types)]));
  fill($("#labels-files"), labelItems);

  const found = tables.reduce((sum, table) => sum + (table.found ?? 0), 0);
  const tooFew = { code: "too_few_names", values: { found, needed: MIN_NAMES } };
  const lack = worded(texts && tables.length ? tooFew : { code: "nothing_to_start_from" });
  refill(
    $("#plan"),
    seconds.quick ? button(t.train(seconds.quick), () => create("quick"), "primary") : h("p.quiet", {}, lack),
    seconds.thorough ? button(t.trainThoroughly(seconds.thorough), () => create("thorough")) : null,
    seconds.quick ? h("p.quiet", {}, t.downloadsEncoder) : null,
  );
}

/**
 * @param {"names" | "texts" | "labels"} part
 * @param {string} name
 * @param {Content[]} facts
 */
function fileItem(part, name, facts) {
  const remove = linkButton(t.remove, () => call("DELETE draft", { part, name }).then(refresh));
  return h("li", {}, h("strong", {}, name), remove, ...facts.map((fact) => h("p.quiet", {}, fact)));
}

/** @param {"quick" | "thorough" | "demo"} recipe */
async function create(recipe) {
  await call("POST projects", { recipe });
  await poll();
}

/**
 * Only a table leaves anything to ask.
 * @param {File} file
 */
async function askAboutLabels(file) {
  /** @type {(choices: Record<string, string>, dry_run?: boolean) => Promise<Draft["labels"][0]>} */
  const send = (choices, dry_run) => call("POST draft/labels", { name: file.name, ...choices, dry_run }, file);
  if (!/\.([ct]sv|xls.?|ods)$/i.test(file.name)) return send({}).then(refresh);
  openFileDialog(file, await describeFile(file), {
    acceptLabel: t.add,
    findsHeader: true,
    controls: () => h("label.tick", {}, h("input", { name: "complete", type: "checkbox", value: "true" }), t.complete),
    preview: (choices) => send(choices, true).then(({ size, types }) => h("p", {}, t.labelsRead(size, types))),
    accept: (choices) => send(choices).then(refresh),
  });
}

/** @type {(part: string, action: (file: File) => unknown) => void} */
const onFileFor = (part, action) =>
  onFileChosen($(`#${part}-drop button`), find(HTMLInputElement, `#${part}-drop input`), action, $(`#${part}-drop`));

onFileFor("names", (file) =>
  askAboutTable(file, {
    acceptLabel: t.add,
    send: (query, dry_run) => call("POST draft/names", { ...query, dry_run }, file),
    onAccepted: refresh,
  }),
);
onFileFor("texts", (file) =>
  askAboutTexts(file, t.add, (query) => call("POST draft/texts", query, file).then(refresh)),
);
onFileFor("labels", askAboutLabels);
onPress("#demo", () => create("demo"));
