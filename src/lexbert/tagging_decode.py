"""Step 3 of tagging: from the encoder's scores to spans, under the dictionary's rules.

`scores` is [tokens, states], with the texts end to end. `moves` [from, to] is minus infinity where a move is illegal.
Each text stands between two `OUTSIDE` tokens, which takes the place of start and end scores.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from .lexicon_entries import Strength
from .spans import (
    BEGIN,
    END,
    INSIDE,
    OUTSIDE,
    SINGLE,
    Bools,
    Floats,
    Ints,
    ScoredSpan,
    TagScheme,
    TokenSpans,
    bounds_of,
    owners,
    places,
    spell_out,
    winners,
    winners_and_ties,
)
from .tagging_read import LINE, Matches, Tokens

# No weight of a move or of a finite score is lower, so that underflow never loses the only legal path.
_LEAST_MOVE, _LEAST_SCORE = 1e-150, 1e-100

Nests = Mapping[str, Sequence[str]]  # for a type, the types that can lie inside it

MIN_THRESHOLD = 0.01  # decoding weighs up to 1 / threshold entities at each token


@dataclass(frozen=True, eq=False)
class Candidates(TokenSpans):
    score: Floats


class _Steps:
    """The tokens in order of their place in the text, so that a step is one slice of all texts, with no padding."""

    def __init__(self, bounds: Ints) -> None:
        lengths = np.diff(bounds)
        counts = len(lengths) - np.cumsum(np.bincount(lengths))[:-1]  # at each step, the texts that are not over
        self.tokens = bounds[np.argsort(-lengths, kind="stable")[places(counts)]] + owners(counts)
        self.rows = np.empty_like(self.tokens)  # of the tokens
        self.rows[self.tokens] = np.arange(len(self.tokens))
        edges = bounds_of(counts).tolist()
        self.first = slice(*edges[:2])
        # Each later step, after the rows of the same texts one step before.
        self.later = [(slice(a, a + c - b), slice(b, c)) for (a, b), c in zip(pairwise(edges), edges[2:], strict=False)]


def viterbi(scores: Floats, bounds: Ints, moves: Floats, scheme: TagScheme) -> Ints:
    """The best path through each text."""
    steps, states = _Steps(bounds), np.arange(scheme.size)
    best = scores.take(steps.tokens, axis=0)
    best[steps.first] += moves[OUTSIDE]
    begin, inside = (scheme.state(scheme.type_of_state.clip(0), place) for place in (BEGIN, INSIDE))
    from_begin, from_inside = moves[begin, states], moves[inside, states]
    closed = np.flatnonzero(~scheme.stays_open)
    reach = np.ptp(moves[scheme.legal]) + 1e-9  # a closed state that is further behind the best one wins no move
    for before, now in steps.later:
        last, ended = best[before], best[before, closed]
        arrival = np.maximum(last[:, begin] + from_begin, last[:, inside] + from_inside)
        for state in closed[(ended > ended.max(axis=1, keepdims=True) - reach).any(axis=0)]:
            np.maximum(arrival, last[:, state, None] + moves[state], out=arrival)
        best[now] += arrival
    path: Ints = (best + moves[:, OUTSIDE]).argmax(axis=1)
    for before, now in reversed(steps.later):
        path[before] = (best[before] + moves.T[path[now]]).argmax(axis=1)
    return path[steps.rows]


class Posterior:
    """Sums over all paths, by the forward-backward algorithm. `states` has the probabilities [tokens, states]."""

    def __init__(self, scores: Floats, bounds: Ints, moves: Floats) -> None:
        steps, self._weights = _Steps(bounds), np.exp(moves, dtype=np.float64).clip(_LEAST_MOVE)
        # numpy is slow along short rows, so sums are products with ones, and the peaks come from whole columns.
        ahead, ones = scores.astype(np.float64, copy=False).take(steps.tokens, axis=0), np.ones((len(moves), 1))
        peaks = np.asfortranarray(ahead).max(axis=1, keepdims=True)
        ahead -= peaks
        is_possible = ahead > -np.inf
        np.exp(np.maximum(ahead, np.log(_LEAST_SCORE), out=ahead), out=ahead)
        ahead *= is_possible
        behind, totals = ahead.copy(), np.ones((len(ahead), 1))
        behind[steps.first] *= self._weights[OUTSIDE]
        for before, now in steps.later:
            last = behind[before]
            last /= np.dot(last, ones, out=totals[before])
            behind[now] *= last.dot(self._weights)
        after, backwards = np.tile(self._weights[:, OUTSIDE], (len(ahead), 1)), self._weights.T.copy()
        for before, now in reversed(steps.later):
            following = ahead[now]
            following *= after[now]
            following /= following.dot(ones)
            np.dot(following, backwards, out=after[before])

        filled = np.diff(bounds) > 0
        self._firsts, self._lasts = bounds[:-1][filled], bounds[1:][filled] - 1
        after *= behind
        sums = after.dot(ones)
        self.states: Floats = np.divide(after, sums, out=after).take(steps.rows, axis=0)
        self.log_total = float(peaks.sum() + np.log(totals).sum() + np.log(sums[steps.rows[self._lasts]]).sum())
        self._rows, self._behind, self._sums, self._ahead = steps.rows, behind, sums, ahead

    def expected_moves(self) -> Floats:
        """How often each move is made [from, to], which is the gradient of `log_total`."""
        later = np.delete(np.arange(len(self._rows)), self._firsts)
        behind = (self._behind / self._sums).take(self._rows[later - 1], axis=0)
        counts: Floats = self._weights * (behind.T @ self._ahead.take(self._rows[later], axis=0))
        counts[OUTSIDE] += self.states[self._firsts].sum(axis=0)
        counts[:, OUTSIDE] += self.states[self._lasts].sum(axis=0)
        return counts

    def entities(self, scheme: TagScheme, least: float) -> Candidates:
        """All the entities whose probability is above `least`.

        They grow from their first tokens, and are no likelier than their beginnings. So at most 1 / `least` are open
        at any token, and the work is linear in the text's length.
        """
        start, state = np.divmod(np.flatnonzero(self.states > least), scheme.size)
        start, state = start[scheme.starts[state]], state[scheme.starts[state]]
        chance, found = self.states[start, state], []
        for length in range(1, len(self.states) + 2):
            kind, ended = scheme.type_of_state[state], scheme.ends[state]
            found.append((start[ended], start[ended] + length, kind[ended], chance[ended]))
            going = np.flatnonzero(~ended & (start + length < len(self.states)))
            if not len(going):
                break
            following = scheme.state(kind[going, None], np.array([INSIDE, END]))
            odds = self._weights[state[going, None], following]
            odds *= self._ahead[self._rows[start[going, None] + length], following]
            grown = chance[going, None] * odds / odds.sum(axis=1, keepdims=True).clip(1e-300)
            kept = np.nonzero(grown > least)
            start, state, chance = start[going[kept[0]]], following[kept], grown[kept]
        return Candidates(*map(np.concatenate, zip(*found, strict=True)))


def softmax(logs: Floats) -> Floats:
    weights: Floats = np.exp(logs - logs.max(axis=-1, keepdims=True))
    weights /= weights.sum(axis=-1, keepdims=True)
    return weights


def may_hold(scheme: TagScheme, nests: Nests) -> Bools:
    """[outer type, inner type]"""
    return np.array([[inner in nests.get(outer, ()) for inner in scheme.types] for outer in scheme.types], dtype=bool)


def depths(spans: TokenSpans, most: int) -> Ints:
    """The chain of each span, or -1. Each chain takes the longest of those that are left and do not overlap."""
    result = np.full(len(spans), -1)
    for depth in range(most):
        left = np.flatnonzero(result < 0)
        result[left[winners(spans.start[left], spans.end[left])]] = depth
    return result


def compatible(spans: TokenSpans, holds: Bools, *ranks: np.ndarray) -> Bools:
    """As `spans.winners`, except that a span can lie inside a longer one whose type `holds` its own."""
    kept, over = np.zeros(len(spans), dtype=bool), dict[int, list[tuple[int, int, int]]]()
    order = np.lexsort((spans.start, -spans.length, *reversed(ranks)))
    columns = (column[order].tolist() for column in (spans.start, spans.end, spans.type))
    for index, span in zip(order.tolist(), zip(*columns, strict=True), strict=True):
        met = {other for token in range(span[0], span[1]) for other in over.get(token, ())}
        if all(_is_inside(span, other, holds) or _is_inside(other, span, holds) for other in met):
            kept[index] = True
            for token in range(span[0], span[1]):
                over.setdefault(token, []).append(span)
    return kept


def _is_inside(inner: tuple[int, int, int], outer: tuple[int, int, int], holds: Bools) -> bool:
    return outer[0] <= inner[0] and inner[1] <= outer[1] and inner[:2] != outer[:2] and holds[outer[2], inner[2]]


Decode = Callable[[Tokens, Floats], list[list[ScoredSpan]]]


@dataclass(frozen=True)
class Decoder:
    """The settings are those of `LexBertConfig`, and `transitions` are a CRF's."""

    scheme: TagScheme
    lexicon_types: Sequence[str]
    transitions: Floats | None = None
    blank_id: int | None = None
    curated_bonus: float = 0.0
    bulk_bonus: float = 0.0
    temperature: float = 1.0
    threshold: float | None = None
    by_word: bool = False
    nests: Nests | None = None

    def decode(self, tokens: Tokens, scores: Floats, weights: Ints | None = None) -> list[list[ScoredSpan]]:
        """Each text's entities at the offsets of `tokens`, in order and the outer one first.

        `scores` is [tokens, chains × states]. Without a threshold, an entity's score is the mean over its tokens, under
        any `weights`.
        """
        if self.by_word:
            tokens, scores = tokens.as_words(), scores[~tokens.continues]
        found = self._unblocked(
            tokens, self.likeliest(self.candidates(tokens, self.constrain(tokens, scores), weights))
        )
        # A byte-level vocabulary can have a token of no width, for the space before a word.
        found = found[tokens.starts[found.start] < tokens.ends[found.end - 1]]
        starts, ends = tokens.starts[found.start].tolist(), tokens.ends[found.end - 1].tolist()
        types = map(self.scheme.types.__getitem__, found.type.tolist())
        spans = list(map(ScoredSpan, starts, ends, types, found.score.clip(max=1).tolist()))
        return [spans[first:stop] for first, stop in pairwise(np.searchsorted(found.start, tokens.bounds).tolist())]

    def constrain(self, tokens: Tokens, scores: Floats) -> Sequence[Floats]:
        """Each chain's scores, with entries favoured and no path left that cuts a word or misses a forced entry."""
        rules, chains = self._rules(tokens), np.hsplit(scores.astype(np.float64), scores.shape[1] // self.scheme.size)
        for depth, chain in enumerate(chains):
            self._favour(chain, rules, prefers_short=depth > 0)
            self._keep_words_whole(chain, tokens)
        # Where entities nest, a forced one may belong to any chain, so it joins the candidates.
        if not self.nests and rules.are(Strength.FORCE).any():
            token, state = spell_out(self._forced(chains[0], rules))
            chains[0][token] = -np.inf
            chains[0][token, 1 + state] = 0
        return chains

    def candidates(self, tokens: Tokens, chains: Sequence[Floats], weights: Ints | None = None) -> Candidates:
        """The entities above the threshold, which may overlap, or else those of each chain's best path."""
        if self.threshold is None:
            weights = np.ones_like(tokens.ids) if weights is None else weights
            parts = [self._best_path(tokens, chain, weights) for chain in chains]
        else:
            least = self.threshold / (2 * len(chains) - 1)
            parts = [self._posterior(tokens, chain).entities(self.scheme, least) for chain in chains]
        if not self.nests:
            return parts[0]
        forced = self._forced(chains[0], self._rules(tokens))
        parts.append(Candidates(forced.start, forced.end, forced.type, np.full(len(forced), np.inf)))
        # An entity is at one depth or another, so its chances add up.
        found = Candidates.joined(parts)
        _, first, same = np.unique(found.key, return_index=True, return_inverse=True)
        found = replace(found[first], score=np.bincount(same, found.score, len(first)).astype(np.float64))
        return found[found.score > (self.threshold or 0)]

    def likeliest(self, found: Candidates) -> Candidates:
        """Of entities that cannot both stand, the likelier one. They come in the order of the text."""
        if self.nests:
            found = found[compatible(found, may_hold(self.scheme, self.nests), -found.score)]
        elif self.threshold is not None:
            found = found[winners(found.start, found.end, -found.score)]
        return found[np.lexsort((-found.end, found.start))]

    def _favour(self, scores: Floats, rules: Matches, prefers_short: bool) -> None:
        evidence = rules[rules.are(Strength.CURATED) | rules.are(Strength.BULK) & bool(self.bulk_bonus)]
        if not len(evidence):
            return
        ranks = (-evidence.strength, evidence.length * prefers_short)
        evidence = evidence[winners_and_ties(evidence.start, evidence.end, *ranks)]
        bonus = np.where(evidence.are(Strength.CURATED), self.curated_bonus, self.bulk_bonus)
        if self.by_word:
            token, state = spell_out(evidence)
            scores[token, 1 + state] += np.repeat(bonus, evidence.length)
        else:
            scores[evidence.start, self._edge_state(evidence, BEGIN)] += bonus / 2
            scores[evidence.end - 1, self._edge_state(evidence, END)] += bonus / 2

    def _keep_words_whole(self, scores: Floats, tokens: Tokens) -> None:
        blanks, inner = np.flatnonzero(tokens.ids == self.blank_id), np.flatnonzero(tokens.continues)
        scores[np.ix_(np.append(blanks, inner), self.scheme.starts)] = -np.inf
        scores[np.ix_(np.append(blanks, inner - 1), self.scheme.ends)] = -np.inf
        scores[np.ix_(np.flatnonzero(tokens.breaks == LINE), self.scheme.continues)] = -np.inf

    def _forced(self, scores: Floats, rules: Matches) -> Matches:
        """The forced entries, and the longer curated ones around them: a person chose those as well."""
        is_forced = rules.are(Strength.FORCE)
        if is_forced.any():
            inside, curated = rules[is_forced], np.flatnonzero(rules.are(Strength.CURATED))
            curated = curated[~np.isin(rules.key[curated], rules.key[rules.are(Strength.BLOCK)])]
            outer, inner = inside.within(rules.start[curated], rules.end[curated])
            is_forced[curated[outer[rules.length[curated[outer]] > inside.length[inner]]]] = True
        # A word forced under two types takes the one that the model prefers.
        forced = rules[is_forced]
        forced = forced[np.argsort(-scores[forced.start, self._edge_state(forced, BEGIN)], kind="stable")]
        if self.nests:
            return forced[compatible(forced, may_hold(self.scheme, self.nests))]
        return forced[winners(forced.start, forced.end)]

    def _posterior(self, tokens: Tokens, constrained: Floats) -> Posterior:
        return Posterior(constrained / self.temperature, tokens.bounds, self._moves / self.temperature)

    @cached_property
    def _moves(self) -> Floats:
        return legal_moves(self.scheme, self.transitions)

    def _rules(self, tokens: Tokens) -> Matches:
        """The matches under the types that the model tags, numbered as it numbers them."""
        tokens.matches.check_types(len(self.lexicon_types))
        rules = replace(tokens.matches, type=self.scheme.indices(self.lexicon_types)[tokens.matches.type])
        return rules[rules.type >= 0]

    def _edge_state(self, spans: Matches, place: int) -> Ints:
        return self.scheme.state(spans.type, np.where(spans.length == 1, SINGLE, place))

    def _best_path(self, tokens: Tokens, scores: Floats, weights: Ints) -> Candidates:
        path, labels = viterbi(scores, tokens.bounds, self._moves, self.scheme), self.scheme.label_of_state
        # A classifier that was trained token by token gives the probabilities itself.
        has_crf = self.transitions is not None
        states = self._posterior(tokens, scores).states if has_crf else softmax(scores / self.temperature)
        own = states.sum(axis=1, where=labels == labels[path, None])
        spans, sums = self.scheme.spans(path), np.pad(np.cumsum([own * weights, weights], axis=1), ((0, 0), (1, 0)))
        total, weight = sums[:, spans.end] - sums[:, spans.start]
        return Candidates(spans.start, spans.end, spans.type, total / weight)

    def _unblocked(self, tokens: Tokens, found: Candidates) -> Candidates:
        """Blocks act last, so they only take away: the word, and those of its parts that are no entries themselves."""
        if not tokens.matches.are(Strength.BLOCK).any():
            return found
        rules = self._rules(tokens)
        blocks, kept = rules[rules.are(Strength.BLOCK)], np.ones(len(found), dtype=bool)
        block, inner = found.within(blocks.start, blocks.end)
        is_entry = np.isin(found.key, rules.key) & ~np.isin(found.key, blocks.key)
        kept[inner[(blocks.type[block] == found.type[inner]) & ~is_entry[inner]]] = False
        return found[kept]


def check_calibration(temperature: float, threshold: float | None) -> None:
    if not temperature > 0:
        raise ValueError(f"temperature is {temperature}. Give a number above 0.")
    if threshold is not None and not MIN_THRESHOLD <= threshold < 1:
        raise ValueError(f"threshold is {threshold}. Give a number from {MIN_THRESHOLD} to below 1, or None.")


def legal_moves(scheme: TagScheme, transitions: Floats | None) -> Floats:
    return np.where(scheme.legal, 0.0 if transitions is None else transitions, -np.inf).astype(np.float64)
