"""From state scores to the best legal path, under the lexicon's rules."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .markers import BLOCK, CURATED, FORCE, Mark, check_types
from .spans import Span, longest_first, without_overlaps
from .tags import OUTSIDE, TagScheme

Scores = NDArray[np.float64]
Path = NDArray[np.int64]


@dataclass(frozen=True)
class Rules:
    """What is known about one text besides its scores. All positions count text tokens."""

    curated: Sequence[Span] = ()
    forced: Sequence[Span] = ()
    blocked: frozenset[Span] = frozenset()
    blanks: Sequence[int] = ()  # no entity starts or ends on white space
    continuations: Sequence[int] = ()  # nor between such a token and the one before it

    @classmethod
    def from_marks(cls, marks: Sequence[Mark], types: Sequence[str], scheme: TagScheme, **others: Any) -> Self:
        """The rules among a text's matches. `types` are the lexicon's, of which the model may not tag all."""
        check_types(marks, types)
        spans: dict[int, list[Span]] = {CURATED: [], FORCE: [], BLOCK: []}
        for mark in marks:
            if mark.strength in spans and types[mark.type] in scheme.types:
                spans[mark.strength].append(Span(mark.start, mark.end, types[mark.type]))
        return cls(spans[CURATED], spans[FORCE], frozenset(spans[BLOCK]), **others)


def decode(
    scores: Sequence[Scores],
    rules: Sequence[Rules],
    scheme: TagScheme,
    curated_bonus: float = 0.0,
    transitions: Scores | None = None,
    temperature: float = 1.0,
) -> list[tuple[Path, Scores]]:
    """For each text's scores [tokens, states], its best path and each token's log-odds of the states.

    A classifier trained token by token gives those odds itself. With a CRF's `transitions`, they are its marginals.
    `temperature` softens the odds, and leaves the path as it is.
    """
    moves = np.where(scheme.legal, 0.0 if transitions is None else transitions, -np.inf).astype(np.float64)
    scores = [_constrain(row, row_rules, scheme, curated_bonus) for row, row_rules in zip(scores, rules, strict=True)]
    paths = viterbi(scores, moves)
    pending = [index for index, row_rules in enumerate(rules) if row_rules.blocked]
    while pending := [index for index in pending if _ban(scores[index], paths[index], rules[index], scheme)]:
        for index, path in zip(pending, viterbi([scores[index] for index in pending], moves), strict=True):
            paths[index] = path
    softened = [row / temperature for row in scores]
    return list(zip(paths, softened if transitions is None else marginals(softened, moves / temperature), strict=True))


def _side_by_side(scores: Sequence[Scores], states: int) -> Scores:
    """[steps, texts, states], with at least one step of padding after each text.

    A text is legal if it can stand between two `OUTSIDE` tokens. So padding that can only be `OUTSIDE` ends every text
    properly, and texts of any lengths share one pass.
    """
    padded = np.full((max(map(len, scores), default=0) + 1, len(scores), states), -np.inf)
    padded[:, :, OUTSIDE] = 0
    for index, row in enumerate(scores):
        padded[: len(row), index] = row
    return padded


def viterbi(scores: Sequence[Scores], moves: Scores) -> list[Path]:
    """The best path through each text. `moves` [from, to] is minus infinity where a move is illegal."""
    padded = _side_by_side(scores, len(moves))
    steps, rows, states = padded.shape
    best, arrivals = moves[OUTSIDE] + padded[0], moves.T.copy()
    previous = np.zeros((steps, rows, states), dtype=np.int16)
    for step in range(1, steps):
        candidates = best[:, None, :] + arrivals
        previous[step] = candidates.argmax(axis=2)
        best = candidates.max(axis=2) + padded[step]
    paths = np.full((steps, rows), OUTSIDE)
    every_row = np.arange(rows)
    for step in range(steps - 1, 0, -1):
        paths[step - 1] = previous[step, every_row, paths[step]]
    return [paths[: len(row), index] for index, row in enumerate(scores)]


def marginals(scores: Sequence[Scores], moves: Scores) -> list[Scores]:
    """The log of the total weight of the paths through each state of each token, by the forward-backward algorithm."""
    padded = _side_by_side(scores, len(moves))
    before, after = np.empty_like(padded), np.zeros_like(padded)
    before[0] = moves[OUTSIDE] + padded[0]
    weights = np.exp(moves)
    for step in range(1, len(padded)):
        before[step] = _log_product(before[step - 1], weights) + padded[step]
        after[-step - 1] = _log_product(padded[-step] + after[-step], weights.T)
    return [before[: len(row), index] + after[: len(row), index] for index, row in enumerate(scores)]


def _log_product(logs: Scores, weights: Scores) -> Scores:
    """log(exp(logs) @ weights). The floor keeps a state alive where underflow would lose the only legal path."""
    peak = logs.max(axis=1, keepdims=True)
    product: Scores = np.log(np.maximum(np.exp(logs - peak) @ weights, 1e-300)) + peak
    return product


def label_probabilities(path: Path, scores: Scores, scheme: TagScheme) -> Scores:
    """Probabilities [tokens, labels] whose argmax is the path, so that code which knows nothing of paths finds it.

    The path's label keeps the probability that the model gave it, even where another label was ahead.
    """
    count = len(scheme.labels)
    states = np.exp(scores - scores.max(axis=1, keepdims=True))
    probabilities: Scores = states @ np.eye(count)[scheme.label_of_state] / states.sum(axis=1, keepdims=True)
    labels = scheme.label_of_state[path]
    own = probabilities[np.arange(len(path)), labels]
    # The margin keeps the order when a caller rounds to half precision.
    contested = np.flatnonzero((probabilities * 1.05 >= own[:, None]).sum(axis=1) > 1)
    probabilities[contested] = peaked(labels[contested], own[contested], count)
    return probabilities


def peaked(labels: Path, confidence: Scores, count: int) -> Scores:
    """Probabilities [tokens, count] with this confidence in each label, or enough to lead. The rest is even."""
    kept = np.maximum(confidence, 1.05 / count)[:, None]
    return np.where(np.arange(count) == labels[:, None], kept, (1 - kept) / max(count - 1, 1))


def _constrain(scores: Scores, rules: Rules, scheme: TagScheme, curated_bonus: float) -> Scores:
    scores = scores.astype(np.float64)
    curated = set(rules.curated)
    longest = {span[:2] for span in without_overlaps(sorted(curated, key=longest_first))}
    for span in curated:
        if span[:2] in longest:
            states = scheme.states(span.type, span.end - span.start)
            scores[span.start, states[0]] += curated_bonus / 2
            scores[span.end - 1, states[-1]] += curated_bonus / 2
    continuations = np.array(rules.continuations, dtype=np.int64)
    scores[np.ix_(np.array(rules.blanks, dtype=np.int64), scheme.starts | scheme.ends)] = -np.inf
    scores[np.ix_(continuations, scheme.starts)] = -np.inf
    scores[np.ix_(continuations[continuations > 0] - 1, scheme.ends)] = -np.inf

    def rank(span: Span) -> tuple[float, ...]:  # a word forced under two types takes the one that the model prefers
        first_state = scheme.states(span.type, span.end - span.start)[0]
        return *longest_first(span), -scores[span.start, first_state]

    for span in without_overlaps(sorted(rules.forced, key=rank)):
        scores[span.start : span.end] = -np.inf
        scores[np.arange(span.start, span.end), scheme.states(span.type, span.end - span.start)] = 0
    return scores


def _ban(scores: Scores, path: Path, rules: Rules, scheme: TagScheme) -> bool:
    """Rule out the type of each blocked entity on the path, and say whether there was one.

    Ruling out only the exact span would mostly bring it back one token shorter or longer. Ruling out the type before
    the first pass would also lose the longer names that contain the word.
    """
    found = rules.blocked.intersection(scheme.spans(path)).difference(rules.forced)
    for span in found:
        scores[span.start : span.end, scheme.type_of_state == scheme.types.index(span.type)] = -np.inf
    return bool(found)
