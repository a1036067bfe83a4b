"""Exact-span scores. An entity is right only if its start, end and type all are."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from ..spans import Span, in_nests

Groups = Mapping[str, Collection[str]]

ERROR_KINDS = ("type", "boundary", "unidentified", "spurious")


def score(
    gold: Iterable[Collection[Span]], predicted: Iterable[Collection[Span]], groups: Groups | None = None
) -> dict[str, Any]:
    """Micro precision, recall and F1, macro F1 over the types on either side, scores by type, and errors by kind.

    `groups` names sets of types to score together. By default, types such as `PER.NAM` are grouped by their ending.
    If gold entities nest, `nested` has the recall on the inner ones and on whole nests.
    """
    wanted: Counter[str] = Counter()
    found: Counter[str] = Counter()
    right: Counter[str] = Counter()
    nested: Counter[str] = Counter()
    errors = Counter(dict.fromkeys(ERROR_KINDS, 0))
    for gold_spans, predicted_spans in zip(map(set, gold), map(set, predicted), strict=True):
        wanted.update(span.type for span in gold_spans)
        found.update(span.type for span in predicted_spans)
        right.update(span.type for span in gold_spans & predicted_spans)
        errors.update(error_kinds(gold_spans, predicted_spans))
        for outer, *inner in _nests(gold_spans):
            nested.update(inner=len(inner), inner_found=len(predicted_spans.intersection(inner)))
            nested.update(nests=1, nests_found=predicted_spans.issuperset([outer, *inner]))
    per_type = {
        name: _rates(right[name], found[name], wanted[name]) | {"support": wanted[name]}
        for name in sorted(wanted | found)
    }
    return _rates(right.total(), found.total(), wanted.total()) | {
        "macro_f1": ratio(sum(rates["f1"] for rates in per_type.values()), len(per_type)),
        "per_type": per_type,
        "groups": {
            group: _rates(*(sum(counts[name] for name in names) for counts in (right, found, wanted)))
            | {"support": sum(wanted[name] for name in names)}
            for group, names in (_by_ending(per_type) if groups is None else groups).items()
        },
        "errors": dict(errors),
        **({"nested": {part: _recall(nested, part) for part in ("inner", "nests")}} if nested else {}),
    }


def confusion(
    gold: Iterable[Collection[Span]], predicted: Iterable[Collection[Span]]
) -> Counter[tuple[str | None, str | None]]:
    """Counts by the gold and the predicted type of one span. `None` stands for no entity with exactly that span."""
    counts: Counter[tuple[str | None, str | None]] = Counter()
    for gold_spans, predicted_spans in zip(gold, predicted, strict=True):
        found, edges = {span[:2]: span.type for span in predicted_spans}, {span[:2] for span in gold_spans}
        counts.update((span.type, found.get(span[:2])) for span in gold_spans)
        counts.update((None, name) for span, name in found.items() if span not in edges)
    return counts


def ratio(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


def _nests(spans: Iterable[Span]) -> Iterator[list[Span]]:
    """Each outermost entity that has others inside it, and then those."""
    inside = defaultdict(list)
    for span, around, _ in in_nests(spans):
        if around:
            inside[around[0]].append(span)
    return ([outer, *inner] for outer, inner in inside.items())


def _recall(counts: Counter[str], part: str) -> dict[str, Any]:
    return {"recall": ratio(counts[f"{part}_found"], counts[part]), "support": counts[part]}


def _by_ending(types: Collection[str]) -> Groups:
    endings = sorted({name.rpartition(".")[2] for name in types if "." in name})
    return {ending: [name for name in types if name.endswith(f".{ending}")] for ending in endings}


def _rates(right: int, found: int, wanted: int) -> dict[str, Any]:
    return {"precision": ratio(right, found), "recall": ratio(right, wanted), "f1": ratio(2 * right, found + wanted)}


def error_kinds(gold: set[Span], predicted: set[Span]) -> list[str]:
    """One kind for each missed gold entity, and `spurious` for each prediction that touches no gold entity."""
    edges = {span[:2] for span in predicted}
    in_gold, in_predicted = ({i for span in spans for i in range(span.start, span.end)} for spans in (gold, predicted))
    kinds = ["spurious" for span in predicted if in_gold.isdisjoint(range(span.start, span.end))]
    for span in gold - predicted:
        if span[:2] in edges:
            kinds.append("type")
        else:
            kinds.append("unidentified" if in_predicted.isdisjoint(range(span.start, span.end)) else "boundary")
    return kinds
