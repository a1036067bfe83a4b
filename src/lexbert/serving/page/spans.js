// Drawing entities in their text, and comparing spans. The server counts code points, and the DOM counts UTF-16 units.

/** @import { Content } from "./dom.js" */
/** @import { Entity, Span } from "./types.js" */

import { h } from "./dom.js";
import { workspace } from "./state.js";
import { t } from "./words.js";

const GOLDEN_ANGLE = 137; // hues this far apart keep neighbouring types distinct

/** @type {WeakMap<Element, Entity>} */
const markedEntities = new WeakMap();

/** @param {number} index */
export const hueOf = (index) => String((45 + GOLDEN_ANGLE * index) % 360);

/**
 * A `<mark>` in the type's colour. A type that entities cannot have gets none.
 * @param {string} type
 * @param {Content[]} children
 */
export function mark(type, ...children) {
  const element = h("mark", {}, ...children);
  const index = workspace.types.indexOf(type);
  if (index >= 0) element.style.setProperty("--hue", hueOf(index));
  return element;
}

/**
 * The standard name and the id, as in "= aspirin B01", or with "≈" if the linker guessed them. Empty if there is neither.
 * @param {Pick<Entity, "word" | "id" | "ids" | "name" | "names" | "link_score">} entity
 */
export function identityLabel({ word, id, ids, name, names, link_score }) {
  const label = [name !== word && (name ?? names?.join(" / ")), id ?? ids?.join(" / ")].filter(Boolean).join(" ");
  return label && `${link_score ? "≈" : "="} ${label}`;
}

/** @type {Record<string, string>} */
export const CONTEXTS = { denied: t.denied, uncertain: t.uncertain, other: t.someoneElses };

/** @param {string[]} [kinds] */
export const contextLabel = (kinds = []) => kinds.map((kind) => `(${CONTEXTS[kind] ?? kind})`).join(" ");

/**
 * A paragraph with a `<mark>` for each entity, nested as the entities are. Its text content is exactly `text`.
 * @param {string} text
 * @param {Entity[]} entities
 */
export function markedText(text, entities, withScores = false) {
  const characters = [...text];
  const stack = [...entities].sort(innermostFirst); // so `pop` goes from left to right, and from outer to inner
  /** @type {(element: HTMLElement, span: Span) => HTMLElement} */
  const fillSpan = (element, { start, end }) => {
    let done = start;
    for (let entity = stack.at(-1); entity && entity.start < end; entity = stack.at(-1)) {
      stack.pop();
      element.append(characters.slice(done, entity.start).join(""));
      element.append(fillSpan(entityMark(entity, withScores), entity));
      done = entity.end;
    }
    element.append(characters.slice(done, end).join(""));
    return element;
  };
  return fillSpan(h("p.text", { dir: "auto" }), { start: 0, end: characters.length });
}

/**
 * @param {Entity} entity
 * @param {boolean} withScore
 */
function entityMark(entity, withScore) {
  const element = mark(entity.entity_group);
  const facts = [
    entity.entity_group,
    withScore && entity.score.toFixed(2),
    identityLabel(entity),
    contextLabel(entity.context),
  ];
  element.dataset.facts = facts.filter(Boolean).join(" ");
  markedEntities.set(element, entity);
  return element;
}

/**
 * The entity of an element that `markedText` made, if it is a mark.
 * @param {Element} element
 */
export const entityOf = (element) => markedEntities.get(element);

/** @type {(a: Span, b: Span) => number} */
const innermostFirst = (a, b) => b.start - a.start || a.end - b.end;

/** @type {(outer: Span, inner: Span) => boolean} */
const contains = (outer, inner) => outer.start <= inner.start && inner.end <= outer.end;

/** @type {(a: Span, b: Span) => boolean} */
const overlap = (a, b) => a.start < b.end && b.start < a.end;

/**
 * Whether the spans overlap without either containing the other.
 * @type {(a: Span, b: Span) => boolean}
 */
export const cross = (a, b) => overlap(a, b) && !contains(a, b) && !contains(b, a);

/**
 * The shortest entity that contains the span, if any does.
 * @param {Entity[]} entities
 * @param {Span} span
 */
export function innermost(entities, span) {
  return entities.filter((entity) => contains(entity, span)).sort(innermostFirst)[0];
}

/**
 * The entities that a new span replaces: those that it crosses, and the outermost of those inside it.
 * If there are none, it replaces the innermost entity around it.
 * @param {Span} span
 * @param {Entity[]} entities
 */
export function replacedBy(span, entities) {
  const overlapping = entities.filter((entity) => overlap(entity, span) && !contains(entity, span));
  const replaced = overlapping.filter(
    (entity) => cross(entity, span) || !overlapping.some((other) => other !== entity && contains(other, entity)),
  );
  const around = innermost(entities, span);
  return !replaced.length && around ? [around] : replaced;
}

/**
 * The part of the selection that is in the paragraph, or null.
 * @param {Element} paragraph
 * @returns {Span | null}
 */
export function selectedSpan(paragraph) {
  const selection = getSelection();
  if (!selection?.rangeCount) return null;
  const { startContainer, startOffset, endContainer, endOffset } = selection.getRangeAt(0);
  /** @type {(node: Node, offset: number) => number} */
  const codePointsBefore = (node, offset) => {
    const range = new Range();
    range.selectNodeContents(paragraph);
    if (range.comparePoint(node, offset) <= 0) range.setEnd(node, offset);
    return [...range.toString()].length;
  };
  const span = { start: codePointsBefore(startContainer, startOffset), end: codePointsBefore(endContainer, endOffset) };
  return span.start < span.end ? span : null;
}

/**
 * @param {Element} paragraph
 * @param {Span} span
 */
export function rangeOf(paragraph, { start, end }) {
  const range = new Range();
  range.setStart(...domPosition(paragraph, start));
  range.setEnd(...domPosition(paragraph, end));
  return range;
}

/**
 * @param {Element} paragraph
 * @param {number} codePoints
 * @returns {[node: Node, offset: number]} The offset is in UTF-16 units.
 */
function domPosition(paragraph, codePoints) {
  let units = [...paragraph.textContent].slice(0, codePoints).join("").length;
  const walker = document.createTreeWalker(paragraph, NodeFilter.SHOW_TEXT);
  for (let node = walker.nextNode(); node instanceof Text && units > node.length; node = walker.nextNode()) {
    units -= node.length;
  }
  return [walker.currentNode, units];
}
