"""The last step of the flow: from the scores of states to scored spans, under the lexicon's rules."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from .arrays import Floats, Ints
from .entries import Strength
from .nesting import Nests, compatible, may_hold
from .spans import ScoredSpan, winners, winners_and_ties
from .tags import BEGIN, END, SINGLE, TagScheme, spell_out
from .tokens import LINE, Matches, Tokens
from .trellis import Candidates, Posterior, softmax, viterbi

MIN_THRESHOLD = 0.01  # decoding weighs up to 1 / threshold entities at each token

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
