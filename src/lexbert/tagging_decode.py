"""Step 3 of tagging: from the encoder's scores to spans, under the dictionary's rules.

`scores` is [tokens, states], with the texts end to end. `moves` [from, to] is minus infinity where a move is illegal.
Each text stands between two `OUTSIDE` tokens, which takes the place of start and end scores.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from .lexicon_entries import CURATED_IN_A_TABLE, Strength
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
    ranges,
    spell_out,
    winners,
)
from .tagging_read import LINE, Matches, Tokens

# No weight of a move or of a finite score is lower, so that underflow never loses the only legal path.
_LEAST_MOVE, _LEAST_SCORE = 1e-150, 1e-100

Nests = Mapping[str, Sequence[str]]  # for a type, the types that can lie inside it

LONGEST_EDIT, LONGEST_IN_A_TABLE = 12, 7  # further characters add no bonus
# The share of its bonus with which an entry takes on an entity that the model finds in its place. Against a longer name
# around it, a person's edit has little weight, and a table's word always gives way.
AGAINST_A_LONGER_NAME, AGAINST_OTHERS = 0.16, 0.55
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

    def probabilities(self, spans: TokenSpans, scheme: TagScheme) -> Floats:
        """The probability that each span is an entity of its type."""
        state = scheme.state(spans.type, np.where(spans.length == 1, SINGLE, BEGIN))
        chance: Floats = self.states[spans.start, state]
        for offset in range(1, int(spans.length.max(initial=0))):
            going = np.flatnonzero(spans.length > offset)
            following, shares = self._continuations(state[going], spans.start[going] + offset, scheme)
            taken = np.arange(len(going)), (spans.length[going] == offset + 1).astype(np.int64)
            state[going], chance[going] = following[taken], chance[going] * shares[taken]
        return chance

    def _continuations(self, state: Ints, token: Ints, scheme: TagScheme) -> tuple[Ints, Floats]:
        """For open entities, the two states in which each can go on at `token`, inside and end, with their shares."""
        following = scheme.state(scheme.type_of_state[state, None], np.array([INSIDE, END]))
        odds = self._weights[state[:, None], following] * self._ahead[self._rows[token[:, None]], following]
        return following, odds / odds.sum(axis=1, keepdims=True).clip(1e-300)

    def entities(self, scheme: TagScheme, least: float) -> Candidates:
        """All the entities whose probability is above `least`.

        Spans are extended token by token, which never raises their probability. So at most 1 / `least` are open at
        any token, and the work is linear in the text's length.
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
            following, shares = self._continuations(state[going], start[going] + length, scheme)
            grown = chance[going, None] * shares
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
    """Each span's nesting level, or -1. Each level takes spans that do not overlap from those left, longest first."""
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


class Bonuses(NamedTuple):
    """What an entry adds to the log-odds of its span. A longer word is less often there by chance, so it adds more.

    The numbers were chosen on the dev splits of `benchmarks/editing.py`.
    """

    curated: float
    bulk: float
    unmarked_types: Collection[str] = ()  # bulk entries of other types have had their say, through their markers

    def of(self, matches: Matches, sizes: Ints) -> Floats:
        """`sizes` are the words' lengths, in Chinese characters or their like."""
        further = np.minimum(sizes, LONGEST_EDIT) - 2, np.minimum(sizes, LONGEST_IN_A_TABLE) - 2
        bonuses = {
            Strength.CURATED.code: self.curated + 3.0 + 2.5 * further[0],
            CURATED_IN_A_TABLE: self.bulk + 1.2 + 1.5 * further[1],
            Strength.BULK.code: self.bulk + 0.5 + 1.0 * further[1],
        }
        bonus: Floats = np.select([matches.strength == code for code in bonuses], list(bonuses.values()))
        return bonus.clip(0)


@dataclass(frozen=True)
class Decoder:
    """The settings are those of `LexBertConfig`, and `transitions` are a CRF's."""

    scheme: TagScheme
    lexicon_types: Sequence[str]
    transitions: Floats | None = None
    blank_id: int | None = None
    bonuses: Bonuses | None = None
    temperature: float = 1.0
    threshold: float | None = None
    by_word: bool = False
    nests: Nests | None = None

    def decode(self, tokens: Tokens, scores: Floats, weights: Ints | None = None) -> list[list[ScoredSpan]]:
        """Each text's entities at the offsets of `tokens`, in order and the outer one first.

        `scores` is [tokens, chains × states]. Without a threshold, an entity's score is the mean over its tokens, under
        any `weights`.
        """
        sizes = np.ones_like(tokens.ids) if weights is None else weights
        if self.by_word:
            sizes = np.bincount(np.cumsum(~tokens.continues) - 1, sizes).astype(np.int64)
            tokens, scores = tokens.as_words(), scores[~tokens.continues]
        chains = self.constrain(tokens, scores)
        posteriors = self.posteriors(tokens, chains)
        found = self.likeliest(self.candidates(tokens, chains, posteriors, weights))
        found = self._unblocked(
            tokens,
            self._with_entries(tokens, found, posteriors, sizes, is_pieces=weights is None and self.blank_id is None),
        )
        # A byte-level vocabulary can have a token of no width, for the space before a word.
        found = found[tokens.starts[found.start] < tokens.ends[found.end - 1]]
        starts, ends = tokens.starts[found.start].tolist(), tokens.ends[found.end - 1].tolist()
        types = map(self.scheme.types.__getitem__, found.type.tolist())
        spans = list(map(ScoredSpan, starts, ends, types, found.score.clip(max=1).tolist()))
        return [spans[first:stop] for first, stop in pairwise(np.searchsorted(found.start, tokens.bounds).tolist())]

    def constrain(self, tokens: Tokens, scores: Floats) -> Sequence[Floats]:
        """Each chain's scores, with no path left that cuts a word or misses a forced entry."""
        rules, chains = self._rules(tokens), np.hsplit(scores.astype(np.float64), scores.shape[1] // self.scheme.size)
        for chain in chains:
            self._keep_words_whole(chain, tokens)
        # Where entities nest, a forced one may belong to any chain, so it joins the candidates.
        if not self.nests and rules.are(Strength.FORCE).any():
            token, state = spell_out(self._forced(chains[0], rules))
            chains[0][token] = -np.inf
            chains[0][token, 1 + state] = 0
        return chains

    def posteriors(self, tokens: Tokens, chains: Sequence[Floats]) -> list[Posterior]:
        return [Posterior(chain / self.temperature, tokens.bounds, self._moves / self.temperature) for chain in chains]

    def candidates(
        self, tokens: Tokens, chains: Sequence[Floats], posteriors: Sequence[Posterior], weights: Ints | None = None
    ) -> Candidates:
        """The entities above the threshold, which may overlap, or else those of each chain's best path."""
        if self.threshold is None:
            weights = np.ones_like(tokens.ids) if weights is None else weights
            parts = [self._best_path(tokens, *chain, weights) for chain in zip(chains, posteriors, strict=True)]
        else:
            least = self.threshold / (2 * len(chains) - 1)
            parts = [posterior.entities(self.scheme, least) for posterior in posteriors]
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
        if self.nests or self.threshold is not None:
            found = found[self._compatible(found, -found.score)]
        return found[np.lexsort((-found.end, found.start))]

    def _with_entries(
        self, tokens: Tokens, found: Candidates, posteriors: Sequence[Posterior], sizes: Ints, is_pieces: bool
    ) -> Candidates:
        """Add the entries that are likely enough with their bonus, and that outweigh what was `found` in their place.

        The model's own entities are found first, with no bonus in sight. So an entry cannot tip the scales against a
        longer name that holds it.
        """
        if self.bonuses is None or not len(entries := self._evidence(tokens, self.bonuses)):
            return found
        edges = bounds_of(sizes)
        bonus = self.bonuses.of(entries, edges[entries.end] - edges[entries.start] + is_pieces)  # a piece says more
        chance = sum(posterior.probabilities(entries, self.scheme) for posterior in posteriors)
        chance = np.clip(chance, 1e-300, 1 - 1e-12)
        log_odds = np.log(chance) - np.log1p(-chance) + bonus
        score = np.exp(-np.logaddexp(0, -log_odds))
        is_kept = (score > (self.threshold or 0.5)) & (bonus > 0)

        entry, rival = self._clashes(entries, found, np.flatnonzero(is_kept))
        is_inside = (found.start[rival] <= entries.start[entry]) & (entries.end[entry] <= found.end[rival])
        is_inside &= entries.length[entry] < found.length[rival]
        is_edit = entries.strength[entry] == Strength.CURATED.code
        weight = np.where(is_inside, AGAINST_A_LONGER_NAME, AGAINST_OTHERS) * bonus[entry]
        is_outweighed = np.log(chance[entry]) + weight < np.log(found.score[rival].clip(1e-300))
        is_kept[entry[is_outweighed | is_inside & ~is_edit]] = False

        accepted = Candidates(entries.start, entries.end, entries.type, score)[is_kept]
        both = Candidates.joined([accepted, found])
        is_entry = np.arange(len(both)) < len(accepted)
        # Forced entries come first, then the others from the longest down, and then the model's own entities.
        ranks = (np.isfinite(both.score), -both.length * is_entry, -np.append(log_odds[is_kept], found.score))
        kept = both[self._compatible(both, *ranks)]
        return kept[np.lexsort((-kept.end, kept.start))]

    def _evidence(self, tokens: Tokens, bonuses: Bonuses) -> Matches:
        rules = self._rules(tokens)
        unmarked = self.scheme.indices(bonuses.unmarked_types)
        return rules[rules.are(Strength.CURATED) | rules.are(Strength.BULK) & np.isin(rules.type, unmarked)]

    def _clashes(self, entries: Matches, found: Candidates, chosen: Ints) -> tuple[Ints, Ints]:
        """Each pair of a `chosen` entry and another entity that cannot both stand, as two columns of indices."""
        reach = int(found.length.max(initial=0))
        first, stop = found.start.searchsorted([entries.start[chosen] - reach, entries.end[chosen]])
        entry, rival = chosen[owners(stop - first)], ranges(first, stop)
        one, other = entries[entry], found[rival]
        clashes = (one.start < other.end) & (one.key != other.key)
        if self.nests:
            holds = may_hold(self.scheme, self.nests)
            for outer, inner in ((one, other), (other, one)):
                is_inside = (outer.start <= inner.start) & (inner.end <= outer.end) & (inner.length < outer.length)
                clashes &= ~(is_inside & holds[outer.type, inner.type])
        return entry[clashes], rival[clashes]

    def _compatible(self, spans: TokenSpans, *ranks: Any) -> Bools:
        if self.nests:
            return compatible(spans, may_hold(self.scheme, self.nests), *ranks)
        return winners(spans.start, spans.end, *ranks)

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
        return forced[self._compatible(forced)]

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

    def _best_path(self, tokens: Tokens, scores: Floats, posterior: Posterior, weights: Ints) -> Candidates:
        path, labels = viterbi(scores, tokens.bounds, self._moves, self.scheme), self.scheme.label_of_state
        # A classifier that was trained token by token gives the probabilities itself.
        has_crf = self.transitions is not None
        states = posterior.states if has_crf else softmax(scores / self.temperature)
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
