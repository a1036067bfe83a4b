// The preview of a dictionary edit. The server answers in parts, and each is shown as it arrives.

/** @import { Effect, Entity, Preview } from "./types.js" */

import { call } from "./api.js";
import { fill, h } from "./dom.js";
import { errorMessage } from "./errors.js";
import { entityOf, markedText } from "./spans.js";
import { currentCollection, workspace } from "./state.js";
import { t } from "./words.js";

// Further effects are only counted. Changes of an id look alike, and must not bury the others.
const MOST_SHOWN = { breaks: 200, lost: 50, gained: 50, moved: 50, recoded: 5, fixes: 50 };
const CONTEXT_CHARACTERS = 20;

/**
 * Which list an effect goes into.
 * @param {Effect} effect
 */
function kindOf({ verdict, changes }) {
  if (verdict !== "changes") return verdict;
  if (changes.includes("lost")) return "lost";
  if (changes.includes("gained")) return "gained";
  return changes.every((change) => change === "re-coded") ? "recoded" : "moved";
}

/** Lists of effects by kind, the most telling first. `add` fills them, and `counts` has their sizes. */
export function effectLists() {
  const counts = { breaks: 0, lost: 0, gained: 0, moved: 0, recoded: 0, fixes: 0 };
  const section = () => h("div", { hidden: true }, h("h3"), h("ol.effects"));
  const [breaks, lost, gained, moved] = [section(), section(), section(), section()];
  const sections = { breaks, lost, gained, moved, fixes: section(), recoded: section() };
  /** @type {(effect: Effect, isNumbered?: boolean) => void} */
  const add = (effect, isNumbered = true) => {
    const kind = kindOf(effect);
    const [heading, list] = sections[kind].children;
    if (++counts[kind] <= MOST_SHOWN[kind]) list?.append(effectItem(effect, isNumbered));
    if (heading) heading.textContent = t.effectHeading(t[`${kind}Heading`], counts[kind], MOST_SHOWN[kind]);
    sections[kind].hidden = false;
  };
  return { counts, elements: Object.values(sections), add };
}

/**
 * The effect of the table that was last tried. The element fills up as long as `isCurrent` says so.
 * @param {() => boolean} isCurrent
 */
export function previewOfTable(isCurrent) {
  const element = h("div");
  const load = async () => {
    for await (const { content } of previewInParts((query) => call("GET preview", query))) {
      if (!isCurrent()) return;
      if (!element.childElementCount) fill(element, content);
    }
  };
  load().catch((error) => isCurrent() && fill(element, h("p.error", {}, errorMessage(error))));
  return element;
}

/**
 * Yields after each part. `content` is always the same array, whose elements are updated in place.
 * `hasAllReviews` says that every reviewed text has been tried, so any conflict with a review is shown.
 * @param {(query: { collection?: number, offset: number }) => Promise<Preview>} nextPart
 */
export async function* previewInParts(nextPart) {
  const { counts, elements, add } = effectLists();
  const [headline, verdicts, progress] = [h("strong"), h("p"), h("p.quiet")];
  const summary = h("div", { role: "status" }, h("p", {}, headline), verdicts);
  const content = [summary, progress, ...elements];
  const collection = currentCollection()?.id;
  let offset = 0;
  for (;;) {
    const { total, reviews, tried, effects } = await nextPart({ collection, offset });
    for (const effect of effects) add(effect);
    const changed = counts.lost + counts.gained + counts.moved + counts.recoded;
    const [isDone, hasAllReviews] = [tried >= total, tried >= reviews];
    const isHarmless = hasAllReviews && !counts.breaks && workspace.reviews.count > 0;
    fill(headline, currentCollection() && (isDone ? t.wouldChange : t.wouldChangeSoFar)(changed));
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
    yield { content, hasAllReviews };
    if (isDone) return;
    offset = tried;
  }
}

/** @type {(effect: Effect, isNumbered: boolean) => HTMLElement} */
function effectItem({ number, text, before, after }, isNumbered) {
  const title = isNumbered && h("div.quiet", {}, number ? t.textNumber(number) : t.otherCollection);
  return h("li", {}, title, beforeAndAfter(text, before, after));
}

/** @param {Entity} entity */
const entityKey = ({ start, end, entity_group, id, ids, name, context }) =>
  JSON.stringify([start, end, entity_group, id, ids, name, context]);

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
