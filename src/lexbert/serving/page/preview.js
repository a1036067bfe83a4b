// The preview of a dictionary edit. The server answers in parts, and each is shown as it arrives.

/** @import { Effect, Entity, LexiconChange } from "./types.js" */

import { call } from "./api.js";
import { fill, h } from "./dom.js";
import { entityOf, markedText } from "./spans.js";
import { currentCollection, workspace } from "./state.js";
import { t } from "./words.js";

const SHOWN_PER_VERDICT = 200; // further effects are only counted
const CONTEXT_CHARACTERS = 20;

/**
 * Yields after each part. `content` is always the same array, whose elements are updated in place.
 * `hasAllReviews` says that every reviewed text has been tried, so any conflict with a review is shown.
 * @param {LexiconChange} change
 */
export async function* previewEdit(change) {
  const counts = { breaks: 0, changes: 0, fixes: 0 };
  const lists = { breaks: h("ol"), changes: h("ol"), fixes: h("ol") };
  const [headline, verdicts, progress, limitNote] = [h("strong"), h("p"), h("p.quiet"), h("p.quiet")];
  const summary = h("div", { role: "status" }, h("p", {}, headline), verdicts);
  const content = [summary, progress, ...Object.values(lists), limitNote];
  const collection = currentCollection()?.id;
  let offset = 0;
  for (;;) {
    const { total, reviews, tried, effects } = await call("POST preview", { collection, offset }, change);
    for (const effect of effects) {
      if (++counts[effect.verdict] <= SHOWN_PER_VERDICT) lists[effect.verdict].append(effectItem(effect));
    }
    const [isDone, hasAllReviews] = [tried >= total, tried >= reviews];
    const isHarmless = hasAllReviews && !counts.breaks && workspace.reviews.count > 0;
    fill(headline, currentCollection() && (isDone ? t.wouldChange : t.wouldChangeSoFar)(counts.changes));
    fill(
      verdicts,
      counts.breaks > 0 && h("span.breaks", {}, t.wouldBreak(counts.breaks), " "),
      counts.fixes > 0 && h("span.fixes", {}, t.wouldFix(counts.fixes), " "),
      isHarmless && t.breaksNone,
    );
    fill(
      progress,
      !isDone && [h("progress", { max: total, value: tried, ariaLabel: t.progress }), " ", t.tried(tried, total)],
    );
    fill(limitNote, Object.values(counts).some((count) => count > SHOWN_PER_VERDICT) && t.firstOnly(SHOWN_PER_VERDICT));
    yield { content, hasAllReviews };
    if (isDone) return;
    offset = tried;
  }
}

/** @param {Effect} effect */
function effectItem({ number, text, before, after, verdict }) {
  const remark = verdict !== "changes" && h(`span.${verdict}`, {}, ` · ${t[verdict]}`);
  const title = h("div.quiet", {}, number ? t.textNumber(number) : t.otherCollection, remark);
  return h("li", {}, title, beforeAndAfter(text, before, after));
}

/** @param {Entity} entity */
const entityKey = ({ start, end, entity_group, id, ids, name }) =>
  JSON.stringify([start, end, entity_group, id, ids, name]);

/**
 * The text with its old and its new entities. Unchanged ones are faint, and a long text is cut around the first change.
 * @param {string} text
 * @param {Entity[]} before
 * @param {Entity[]} after
 */
export function beforeAndAfter(text, before, after) {
  const oldKeys = new Set(before.map(entityKey));
  const unchanged = new Set(after.map(entityKey).filter((key) => oldKeys.has(key)));
  const changed = [...before, ...after].filter((entity) => !unchanged.has(entityKey(entity)));
  const [first] = changed.sort((a, b) => a.start - b.start);
  const characters = [...text];
  const isCut = first && characters.length > 4 * CONTEXT_CHARACTERS;
  const from = isCut ? Math.max(0, first.start - CONTEXT_CHARACTERS) : 0;
  const to = isCut ? first.end + 2 * CONTEXT_CHARACTERS : Infinity;
  /** @type {(entity: Entity, by: number) => Entity} */
  const shifted = (entity, by) => ({ ...entity, start: entity.start + by, end: entity.end + by });
  /** @type {(name: "before" | "after", entities: Entity[]) => HTMLElement} */
  const side = (name, entities) => {
    const inside = entities.filter(({ start, end }) => from <= start && end <= to).map((each) => shifted(each, -from));
    const paragraph = markedText(characters.slice(from, to).join(""), inside);
    for (const mark of paragraph.querySelectorAll("mark")) {
      const entity = entityOf(mark);
      if (entity && unchanged.has(entityKey(shifted(entity, from)))) mark.classList.add("same");
    }
    paragraph.prepend(from > 0 ? "…" : "");
    paragraph.append(to < characters.length ? "…" : "");
    return h(`div.pair.${name}`, {}, h("span.quiet", {}, t[name]), paragraph);
  };
  return [side("before", before), side("after", after)];
}
