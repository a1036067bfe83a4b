// What an edit of the dictionary would do. The server answers in parts, so the picture grows until it is whole.

import { call } from "./api.js";
import { fill, h } from "./dom.js";
import { markedText } from "./spans.js";
import { currentCollection, workspace } from "./state.js";
import { t } from "./words.js";

const SHOWN_EFFECTS = 200; // of each verdict. The others are only counted.
const CONTEXT = 20; // characters around a change

/** Yields `{content, hasAllReviews}` after each part. The content is the same elements each time. */
export async function* previewEdit(change) {
  const counts = { breaks: 0, changes: 0, fixes: 0 };
  const lists = { breaks: h("ol"), changes: h("ol"), fixes: h("ol") };
  const [headline, verdicts, progress, more] = [h("strong"), h("p"), h("p.quiet"), h("p.quiet")];
  const content = [
    h("div", { role: "status" }, h("p", {}, headline), verdicts),
    progress,
    ...Object.values(lists),
    more,
  ];
  const query = { collection: currentCollection()?.id, offset: 0 };
  for (;;) {
    const { total, reviews, tried, effects } = await call("POST", "preview", query, change);
    for (const effect of effects) {
      if (++counts[effect.verdict] <= SHOWN_EFFECTS) lists[effect.verdict].append(item(effect));
    }
    const [isWhole, hasAllReviews] = [tried >= total, tried >= reviews];
    const isHarmless = hasAllReviews && !counts.breaks && workspace.reviews.count > 0;
    fill(
      headline,
      currentCollection() && (isWhole ? t.wouldChange(counts.changes) : t.wouldChangeSoFar(counts.changes)),
    );
    fill(
      verdicts,
      counts.breaks > 0 && h("span.breaks", {}, t.wouldBreak(counts.breaks), " "),
      counts.fixes > 0 && h("span.fixes", {}, t.wouldFix(counts.fixes), " "),
      isHarmless && t.breaksNone,
    );
    fill(
      progress,
      !isWhole && [h("progress", { max: total, value: tried, ariaLabel: t.progress }), " ", t.tried(tried, total)],
    );
    fill(more, Object.values(counts).some((count) => count > SHOWN_EFFECTS) && t.firstOnly(SHOWN_EFFECTS));
    yield { content, hasAllReviews };
    if (isWhole) return;
    query.offset = tried;
  }
}

function item({ number, text, before, after, verdict }) {
  const remark = verdict !== "changes" && h(`span.${verdict}`, {}, ` · ${t[verdict]}`);
  const title = h("div.quiet", {}, number ? t.textNumber(number) : t.otherCollection, remark);
  return h("li", {}, title, beforeAndAfter(text, before, after));
}

/** What stays the same is faint, and a long text is cut to the surroundings of the first difference. */
export function beforeAndAfter(text, before, after) {
  const key = ({ start, end, entity_group, id, ids, name }) =>
    JSON.stringify([start, end, entity_group, id, ids, name]);
  const earlier = new Set(before.map(key));
  const same = new Set(after.map(key).filter((each) => earlier.has(each)));
  const [first] = [...before, ...after].filter((entity) => !same.has(key(entity))).sort((a, b) => a.start - b.start);
  const characters = [...text];
  const isLong = characters.length > 4 * CONTEXT;
  const [from, to] = isLong ? [Math.max(0, first.start - CONTEXT), first.end + 2 * CONTEXT] : [0, Infinity];
  const moved = (entity) => ({
    ...entity,
    start: entity.start - from,
    end: entity.end - from,
    isSame: same.has(key(entity)),
  });
  const side = (name, entities) => {
    const inside = entities.filter(({ start, end }) => from <= start && end <= to).map(moved);
    const paragraph = markedText(characters.slice(from, to).join(""), inside);
    for (const element of paragraph.querySelectorAll("mark")) element.classList.toggle("same", element.entity.isSame);
    paragraph.prepend(from > 0 ? "…" : "");
    paragraph.append(to < characters.length ? "…" : "");
    return h(`div.pair.${name}`, {}, h("span.quiet", {}, t[name]), paragraph);
  };
  return [side("before", before), side("after", after)];
}
