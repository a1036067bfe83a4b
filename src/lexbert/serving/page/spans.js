// Entities in their text. The server counts code points, and the DOM counts UTF-16 units.

import { h } from "./dom.js";
import { workspace } from "./state.js";

/** Steps of the golden angle keep neighbouring types apart. A type that is not tagged has no colour. */
export function mark(type, ...children) {
  const element = h("mark", {}, ...children);
  const index = workspace.types.indexOf(type);
  if (index >= 0) element.style.setProperty("--hue", (45 + 137 * index) % 360);
  return element;
}

export function identityLabel({ word, id, ids, name }) {
  const facts = [name !== word && name, id ?? ids?.join(" / ")].filter(Boolean).join(" ");
  return facts && `= ${facts}`;
}

/** A paragraph whose text is exactly `text`. Each of its marks has its `entity`, and they nest as those do. */
export function markedText(text, entities, withScores = false) {
  const characters = [...text];
  const waiting = [...entities].sort((a, b) => b.start - a.start || a.end - b.end); // the next one is last
  const filled = (element, start, end) => {
    let done = start;
    while (waiting.at(-1)?.start < end) {
      const entity = waiting.pop();
      element.append(characters.slice(done, entity.start).join(""));
      element.append(filled(entityMark(entity, withScores), entity.start, entity.end));
      done = entity.end;
    }
    element.append(characters.slice(done, end).join(""));
    return element;
  };
  return filled(h("p.text", { dir: "auto" }), 0, characters.length);
}

function entityMark(entity, withScore) {
  const element = Object.assign(mark(entity.entity_group), { entity });
  const facts = [entity.entity_group, withScore && entity.score.toFixed(2), identityLabel(entity)];
  element.dataset.facts = facts.filter(Boolean).join(" ");
  return element;
}

export const contains = (outer, inner) => outer.start <= inner.start && inner.end <= outer.end;
export const overlap = (a, b) => a.start < b.end && b.start < a.end;
export const cross = (a, b) => overlap(a, b) && !contains(a, b) && !contains(b, a);

/** The shortest of the entities that hold the span. */
export function innermost(entities, span) {
  return entities.filter((entity) => contains(entity, span)).sort((a, b) => b.start - a.start || a.end - b.end)[0];
}

/** The entities whose edges a new span moves: those that it crosses or outgrows, or else the one that it shortens. */
export function replacedBy(span, entities) {
  const cut = entities.filter((entity) => overlap(entity, span) && !contains(entity, span));
  const outermost = cut.filter((entity) => !cut.some((other) => other !== entity && contains(other, entity)));
  const replaced = cut.filter((entity) => cross(entity, span) || outermost.includes(entity));
  return replaced.length ? replaced : [innermost(entities, span)].filter(Boolean);
}

/** The part of the selection that is in the paragraph, or null. */
export function selectedSpan(paragraph) {
  if (!getSelection().rangeCount) return null;
  const { startContainer, startOffset, endContainer, endOffset } = getSelection().getRangeAt(0);
  const before = (node, offset) => {
    const range = new Range();
    range.selectNodeContents(paragraph);
    if (range.comparePoint(node, offset) <= 0) range.setEnd(node, offset);
    return [...range.toString()].length;
  };
  const span = { start: before(startContainer, startOffset), end: before(endContainer, endOffset) };
  return span.start < span.end ? span : null;
}

export function rangeOf(paragraph, { start, end }) {
  const range = new Range();
  range.setStart(...position(paragraph, start));
  range.setEnd(...position(paragraph, end));
  return range;
}

function position(paragraph, codePoints) {
  let units = [...paragraph.textContent].slice(0, codePoints).join("").length;
  const nodes = document.createTreeWalker(paragraph, NodeFilter.SHOW_TEXT);
  while (units > nodes.nextNode().length) units -= nodes.currentNode.length;
  return [nodes.currentNode, units];
}
