"""The linker, which finds the concept that an unlisted name means. The dictionary's own aliases train it.

name → its units → the nearest spellings → a candidate for each of their concepts → a ranking → calibrated scores

It needs no encoder. A name's units are its tokens (Chinese characters, words and numbers), the pairs of neighbouring
tokens, and the trigrams of its words. The units of a batch of names are one sorted array of `name << 32 | unit`.
"""

import json
import threading
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from typing import Any, NamedTuple, Self

import numpy as np

from .lexicon import Lexicon
from .lexicon_entries import Entry
from .spans import (
    Bools,
    Floats,
    Ints,
    bounds_of,
    code_points,
    distinct,
    earlier_equals,
    lengths_of,
    owners,
    places,
    ranges,
)
from .text import UNSPACED, key_of

FORMAT_VERSION = 1  # of the stored weights. Those of another are learned again

TOKEN, PAIR, TRIGRAM = range(3)  # a unit's kind, in its two lowest bits
UNIT, KIND = 2**32 - 1, 3
LONGEST_NAME = 200  # in characters. The rest of a longer one is not read

POSTINGS_PER_UNIT, NEAREST_SPELLINGS, CANDIDATES, SCORED_CANDIDATES = 400, 160, 40, 10
HASHED_FEATURES, MAX_SWAPS = 2**20 - 3, 36

MIN_ALIASES, MAX_EXAMPLES = 50, 6000
BATCH, EPOCHS, DENSE_RATE, SPARSE_RATE = 32, 4, 0.2, 0.2
FOLDS, HELD_OUT = 5, 1000  # folds are held out in turn, until that many examples have been
NONE_WEIGHT = 0.05  # each example also teaches that without its answers, "none" would be right
UNLISTED_SHARE = 0.2  # scores are calibrated for a table that lacks this share of the names
CHANGE_TO_RELEARN = 0.02  # the share of the examples
SECONDS_TO_WAIT = 0.25  # for a linker that is being updated in the background

# How people's wording differs from that of a classification. Each pair counts as this many aliases.
SEED_WEIGHT = 3
SEED_REWORDINGS = {
    "": "左 右 左侧 右侧 双侧 在 行 巨大 待查",
    "病损": "肿物 肿瘤 肿块 包块 囊肿 息肉 结节 占位 病灶 病变 新生物",
    "切除": "摘除 剔除 剥除 根治",
    "去除": "取出 拔除",
    "置入": "植入 放置 留置",
    "造口": "造瘘",
    "活组织检查": "活检",
    "内镜": "内窥镜 喉镜",
    "恶性肿瘤": "癌",
}

# The ranker's weights before it learns: for the concept's spelling that is closest to the name, and for its standard
# name. "Name" is the one to link. All these numbers were fitted on the training splits of `benchmarks/linking.py`.
COMPARISON_PRIOR = {
    "cosine": (0.4, -0.8),
    "share of the spelling's tokens": (1.3, 1.1),
    "share of the spelling's other units": (-0.9, -1.4),
    "share of the name's tokens": (3.7, 3.0),
    "share of the name's other units": (-0.4, -2.1),
    "further tokens in the spelling": (0.0, -0.5),
    "further tokens in the name": (0.0, 0.7),
    "share of the spelling, with rewordings": (4.0, 2.7),
    "share of the name's lasting units": (2.5, 0.6),
    "geometric mean of those two": (2.1, 0.6),
    "surprise at the name's further tokens": (0.2, -0.3),
    "surprise at the spelling's further tokens": (-0.1, 0.0),
    "share of the expected rewordings": (2.6, 1.6),
}
CONCEPT_PRIOR = {"has aliases": 0.9, "aliases": 0.4, "near aliases": 0.7, "bias": -10.1}
# The same for the calibration: for every candidate, and what is added for the first one.
CALIBRATION_PRIOR = {
    "log-odds in the ranking": (1.3, -0.1),
    "probability in the ranking": (1.0, -0.8),
    "log-odds against none": (0.2, 0.5),
    "rivals for its tokens": (-1.6, -3.0),
    "its tokens that no better candidate has": (1.0, -1.0),
    "their share": (0.0, -1.0),
    "tokens in the name": (0.2, 1.6),
    "share of the standard name": (1.0, -0.5),
    "share of the name": (-0.8, 0.3),
    "near aliases": (-0.2, 0.1),
    "bias": (-1.5, 0.6),
}


def units_of(keys: Sequence[str]) -> Ints:
    keys = [key[:LONGEST_NAME] for key in keys]
    codes, name = code_points(" ".join([*keys, ""])), owners(lengths_of(keys) + 1)
    characters, index = distinct(codes)
    other, unspaced, digit, letter = range(4)
    classes = [
        other if not c.isalnum() else unspaced if UNSPACED.match(c) else digit if c.isdigit() else letter
        for c in map(chr, characters.tolist())
    ]
    kind = np.array(classes, dtype=np.int8)[index]
    is_letter = kind == letter
    ends_a_word = ~np.roll(is_letter, -1) & np.roll(is_letter, 1) & np.roll(is_letter, 2) & np.roll(is_letter, 3)
    kind[ends_a_word & (codes == ord("s"))] = other  # a plural

    read = np.flatnonzero(kind)
    starts = np.flatnonzero(((kind != np.roll(kind, 1)) | (kind == unspaced))[read])
    offsets = places(np.diff(starts, append=len(read)))
    tokens, owner = _hashed(np.add.reduceat(_hashed(codes[read], offsets), starts), 0), name[read[starts]]
    follows = owner[1:] == owner[:-1]
    letters = np.where(kind == letter, codes, 0)
    middle = np.flatnonzero(letters)
    units = [
        owner << 32 | tokens << 2 | TOKEN,
        (owner[1:] << 32 | _hashed(tokens[:-1], tokens[1:]) << 2 | PAIR)[follows],
        name[middle] << 32 | _hashed(_hashed(letters[middle - 1], letters[middle]), letters[middle + 1]) << 2 | TRIGRAM,
    ]
    return _Counts.of(np.concatenate(units)).keys


def _hashed(first: Any, second: Any) -> Ints:
    """29 bits that are the same on every machine."""
    golden = np.uint64(0x9E3779B97F4A7C15)
    mixed = (first.astype(np.uint64) * np.uint64(1_000_003) + np.asarray(second, dtype=np.uint64)) * golden
    hashed: Ints = ((mixed ^ mixed >> np.uint64(29)) * golden >> np.uint64(35)).astype(np.int64)
    return hashed


def _run_starts(sorted_keys: Ints) -> Ints:
    is_new = np.ones(len(sorted_keys), dtype=bool)
    np.not_equal(sorted_keys[1:], sorted_keys[:-1], out=is_new[1:])
    return np.flatnonzero(is_new)


class _Counts(NamedTuple):
    """A set of integers, with how often each was met."""

    keys: Ints
    counts: Ints

    @classmethod
    def of(cls, items: Ints) -> Self:
        items = np.sort(items)
        starts = _run_starts(items)
        return cls(items[starts], np.diff(starts, append=len(items)))

    def find(self, items: Ints) -> Ints:
        """Each item's index, or the number of keys if it is not there."""
        at = self.keys.searchsorted(items)
        return np.where(self.keys.take(at, mode="clip") == items, at, len(self.keys)) if len(self.keys) else at

    def count_of(self, items: Ints) -> Ints:
        """For a set that is not empty."""
        return self.counts.take(at := self.find(items), mode="clip") * (at < len(self.keys))


def _among(items: Ints, sorted_set: Ints) -> Bools:
    return _Counts(sorted_set, sorted_set).find(items) < len(sorted_set)


class Index:
    """The spellings, with their units. A spelling of two concepts is there twice."""

    def __init__(self, keys: Sequence[str], concept: Ints) -> None:
        """Spelling `n` is the standard name of concept `n`. The aliases come after those."""
        self.concept, self.aliases = concept, np.bincount(concept) - 1
        self.digests = np.array([_digest(key) for key in keys], dtype=np.int64)
        chunks = range(0, len(keys), 2**14)
        units = np.concatenate([units_of(keys[first : first + 2**14]) + (first << 32) for first in chunks])
        spelling, units = units >> 32, units & UNIT
        self.bounds, self.vocabulary = bounds_of(np.bincount(spelling, minlength=len(keys))), _Counts.of(units)
        self.unit_ids = self.vocabulary.find(units).astype(np.int32)

        with_unit = _Counts.of(self.unit_ids.astype(np.int64) << 32 | concept[spelling]).keys >> 32
        self.idf = np.log1p(len(self.aliases) / np.append(np.bincount(with_unit), 1))  # the last is for unknown units
        idf, is_token = self.idf[self.unit_ids], units & KIND == TOKEN
        totals = (idf * is_token, idf * ~is_token, is_token)
        self.totals = np.array([np.bincount(spelling, total, len(keys)) for total in totals], dtype=np.float32)

        # A unit's postings begin with the spellings in which it weighs most, so a search can leave out the rest.
        impact = (1000 * idf**2 / np.sqrt(np.bincount(spelling, idf**2))[spelling]).astype(np.int64)
        order = np.argsort(self.unit_ids.astype(np.int64) << 16 | 2**16 - 1 - impact, kind="stable")
        self._postings, self._impacts = spelling[order].astype(np.int32), impact[order].astype(np.int16)
        self._posting_bounds = np.append(bounds_of(self.vocabulary.counts), len(order))

    def nearest(self, name: Ints, unit_ids: Ints, weights: Floats) -> tuple[Ints, Ints, Floats]:
        """Names, their spellings with the greatest TF-IDF products from the best down, and those products."""
        first = self._posting_bounds[unit_ids]
        sizes = np.minimum(self._posting_bounds[unit_ids + 1] - first, (POSTINGS_PER_UNIT * weights).astype(np.int64))
        read = ranges(first, first + sizes)
        # Sorting plain integers is many times quicker than any other way of grouping, so the columns are packed.
        terms = (self._impacts[read] * np.repeat(weights.astype(np.float32), sizes)).astype(np.int64)
        packed = np.sort(np.repeat(name << 44, sizes) | self._postings[read].astype(np.int64) << 16 | terms)
        starts = _run_starts(packed >> 16)
        shortfall, packed = 2**22 - 1 - np.add.reduceat(packed & 2**16 - 1, starts), packed[starts]
        packed = np.sort(packed >> 44 << 50 | shortfall << 28 | packed >> 16 & 2**28 - 1)
        bounds = packed.searchsorted(np.arange(name.max(initial=0) + 2) << 50)
        packed = packed[ranges(bounds[:-1], np.minimum(bounds[1:], bounds[:-1] + NEAREST_SPELLINGS))]
        return packed >> 50, packed & 2**28 - 1, (2**22 - 1 - (packed >> 28 & 2**22 - 1)) / 1000


class Query(NamedTuple):
    """The units of a batch of names, and those that their rewordings would have."""

    name: Ints
    unit: Ints
    is_own: Bools
    chance: Floats  # that the standard name has it


class Rewordings:
    """What becomes of a unit on the way from an alias to its standard name: it lasts, or others take its place."""

    PRIOR_TO_LAST, LEAST_CHANCE = 0.6, 0.15

    def __init__(self, aliases: Sequence[str], standard_names: Sequence[str]) -> None:
        seeds = [(word, name) for name, words in SEED_REWORDINGS.items() for word in words.split()] * SEED_WEIGHT
        before = self._units([*aliases, *(word for word, _ in seeds)])
        after = self._units([*standard_names, *(name for _, name in seeds)])
        lasts = _among(before, after)
        lost, new = before[~lasts], after[~_among(after, before)]
        first, stop = new.searchsorted([lost >> 32 << 32, (lost >> 32) + 1 << 32])
        swaps = _Counts.of(np.repeat(lost & UNIT, stop - first) << 31 | new[ranges(first, stop)] & UNIT)
        self._seen, self._lost = _Counts.of(before & UNIT), _Counts.of(lost & UNIT)
        is_likely = swaps.counts >= self.LEAST_CHANCE * self._seen.count_of(swaps.keys >> 31)
        self._swaps = _Counts(swaps.keys[is_likely], swaps.counts[is_likely])

    def query(self, keys: Sequence[str], standard_names: Sequence[str]) -> Query:
        """An alias comes with its standard name, and is left out of the counts, as a new name would be."""
        own, known = units_of(keys), self._units(standard_names)
        is_counted = (own & KIND != TRIGRAM) & (lengths_of(standard_names) > 0)[own >> 32]
        lasts, units = _among(own, known), own & UNIT
        seen = self._seen.count_of(units) - is_counted + 1
        chance_to_last = (self._seen.count_of(units) - self._lost.count_of(units) - lasts + self.PRIOR_TO_LAST) / seen

        first, stop = self._swaps.keys.searchsorted([units << 31, units + 1 << 31])
        swap, source = ranges(first, stop), owners(stop - first)
        new = own[source] >> 32 << 32 | self._swaps.keys[swap] & 2**31 - 1
        chance = (self._swaps.counts[swap] - (_among(new, known) & ~lasts[source])) / seen[source]
        likely = np.flatnonzero((chance >= self.LEAST_CHANCE) & ~_among(new, own))
        likely = likely[np.argsort(-chance[likely], kind="stable")]
        both, first = np.unique(np.append(own, new[likely]), return_index=True)
        return Query(both >> 32, both & UNIT, first < len(own), np.append(chance_to_last, chance[likely])[first])

    @staticmethod
    def _units(keys: Sequence[str]) -> Ints:
        units = units_of(keys)
        return units.compress(units & KIND != TRIGRAM)


class Candidates(NamedTuple):
    """A row for each name of a batch and each concept that it may mean, in the order of the names."""

    name: Ints
    concept: Ints
    closest: Ints  # the concept's spelling that is nearest to the name
    dense: Floats  # [rows, features], as in `COMPARISON_PRIOR` and `CONCEPT_PRIOR`
    sparse_row: Ints  # with `sparse`, the hashed features
    sparse: Ints
    tokens: Floats  # the number of the name's
    covered: Ints  # a bit for each of those that the standard name has


class Comparison:
    """Compares the names of a batch with spellings."""

    def __init__(self, index: Index, query: Query, size: int) -> None:
        self.index, self.query, self.unit_ids = index, query, index.vocabulary.find(query.unit)
        self.idf, self.is_token = index.idf[self.unit_ids], query.is_own & (query.unit & KIND == TOKEN)
        own, token, idf, chance = query.is_own, self.is_token, self.idf, query.chance
        presence = np.where(own, 1, chance)
        # What each unit of the query adds to the sums that `features` needs, if the spelling has it too.
        self._terms = [
            idf * token,
            idf * (own & ~token),
            token,
            idf * presence,
            idf * chance * own,
            -np.log(1 - 0.97 * chance) * token,
            np.log1p(presence / 0.03) / np.log1p(1 / 0.03) * (query.unit & KIND == TOKEN),
            chance * ~own,
            2.0 ** (token.cumsum() % 48) * token,
        ]
        self.totals = np.array([np.bincount(query.name, terms, size) for terms in self._terms])
        # A table from a name and a unit to its row in the query, or -1. Its columns are only the batch's units.
        self._column = np.zeros(len(index.idf), dtype=np.int32)
        self._column[self.unit_ids] = np.arange(1, len(own) + 1)
        self._rows = np.full((size, len(own) + 1), -1, dtype=np.int32)
        self._rows[query.name, self._column[self.unit_ids]] = np.arange(len(own))

    def align(self, name: Ints, spelling: Ints) -> tuple[Ints, Any, Any]:
        """For each unit of the spellings: its pair, its id, and its row in the query or -1."""
        first, stop = self.index.bounds[spelling], self.index.bounds[spelling + 1]
        pair, unit_ids = owners(stop - first), self.index.unit_ids[ranges(first, stop)]
        return pair, unit_ids, self._rows[name[pair], self._column[unit_ids]]

    def features(self, name: Ints, spelling: Ints) -> tuple[Floats, Ints]:
        """[pairs, features] as in `COMPARISON_PRIOR`, and the bits of the name's tokens that each spelling has."""
        pair, _, row = self.align(name, spelling)
        pair, row = pair[row >= 0], row[row >= 0]
        shared = np.array([np.bincount(pair, terms[row], len(name)) for terms in self._terms])
        ours, theirs = self.totals[:, name] + 1e-6, self.index.totals[:, spelling] + 1e-6
        explained, lasting = shared[3] / (theirs[0] + theirs[1]), shared[4] / ours[4]
        features = [
            (shared[0] + shared[1]) / np.sqrt((ours[0] + ours[1]) * (theirs[0] + theirs[1])),
            *(shared[:2] / theirs[:2]),
            *(shared[:2] / ours[:2]),
            np.log1p(theirs[2] - shared[2]) / 2,
            np.log1p(ours[2] - shared[2]) / 2,
            explained,
            lasting,
            np.sqrt(explained * lasting),
            (ours[5] - shared[5]) / 4,
            (theirs[2] - shared[6]) / 2,
            shared[7] / (ours[7] + 2),
        ]
        return np.array(features).T, shared[8].astype(np.int64)

    def hashed_features(self, name: Ints, concept: Ints, digests: Ints, has_aliases: Bools) -> tuple[Ints, Ints]:
        """Pairs and their features: the units that both sides have, those that only one has, and swaps of tokens."""
        query, (pair, unit_ids, row) = self.query, self.align(name, concept)
        theirs, is_shared = self.index.vocabulary.keys[unit_ids], (row >= 0) & query.is_own[row]
        first, stop = query.name.searchsorted([name, name + 1])
        our_pair, our_row = owners(stop - first), ranges(first, stop)
        is_ours_only, ours = query.is_own[our_row], query.unit[our_row]
        is_ours_only[(bounds_of(stop - first)[:-1] - first)[pair[is_shared]] + row[is_shared]] = False

        lost, new = is_ours_only & self.is_token[our_row], ~is_shared & (theirs & KIND == TOKEN)
        counts = [np.bincount(own, minlength=len(name)) for own in (our_pair[lost], pair[new])]
        lost &= (counts[0] * counts[1] <= MAX_SWAPS)[our_pair]
        repeats, start = counts[1][our_pair[lost]], bounds_of(counts[1])[our_pair[lost]]
        swaps = _hashed(np.repeat(ours[lost], repeats), theirs[new][ranges(start, start + repeats)])

        of_theirs, of_ours = theirs & KIND != TRIGRAM, is_ours_only & (ours & KIND != TRIGRAM)
        with_concept = self.is_token[our_row] & has_aliases[our_pair]
        parts = [
            (pair[of_theirs], (3 * theirs + is_shared)[of_theirs]),
            (our_pair[of_ours], 3 * ours[of_ours] + 2),
            (np.repeat(our_pair[lost], repeats), swaps),
            (our_pair[with_concept], _hashed(ours[with_concept], digests[our_pair[with_concept]])),
            (np.arange(len(name)), digests),
        ]
        pairs, features = map(np.concatenate, zip(*parts, strict=True))
        return pairs.astype(np.int16), (features % HASHED_FEATURES).astype(np.int32)


class Lesson(NamedTuple):
    """The candidates of a batch of examples, and which of them are right."""

    candidates: Candidates
    is_right: Bools
    is_judged: Bools  # a rejected guess says nothing about the name's other candidates


class Weights:
    """A linear ranker with a softmax over a name's candidates and "none", and a logistic calibration of the best ones.

    The calibration judges each candidate by itself, so a name can have several answers.
    """

    def __init__(self) -> None:
        self.dense = np.append(np.array([*COMPARISON_PRIOR.values()]).T, [*CONCEPT_PRIOR.values()])
        self.sparse = np.zeros(HASHED_FEATURES, dtype=np.float32)
        self.calibration = np.array([*CALIBRATION_PRIOR.values()]).T.ravel()
        self.examples: frozenset[int] = frozenset()  # the digests of those that it has learned

    @classmethod
    def learned(cls, lessons: Sequence[Lesson], examples: frozenset[int]) -> Self:
        weights, held_out = cls(), list[tuple[Floats, Bools, Floats]]()
        for fold in range(min(FOLDS, len(lessons), -(-FOLDS * HELD_OUT // len(examples)))):
            (trial := cls())._fit_ranker([lesson for n, lesson in enumerate(lessons) if n % FOLDS != fold])
            held_out += chain.from_iterable(map(trial._calibration_rows, lessons[fold::FOLDS]))
        weights._fit_calibration(*map(np.concatenate, zip(*held_out, strict=True)))
        weights._fit_ranker(lessons)
        return cls.from_json(weights.to_json() | {"examples": examples})  # rounded, as they will be when they are read

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        weights = cls()
        weights.dense[:], weights.calibration[:] = stored["dense"], stored["calibration"]
        weights.sparse[np.cumsum(stored["gaps"], dtype=np.int64)] = np.divide(stored["hundredths"], 100)
        weights.examples = frozenset(stored["examples"])
        return weights

    def to_json(self) -> dict[str, Any]:
        hundredths = np.rint(100 * self.sparse).astype(np.int64)
        kept = np.flatnonzero(hundredths)
        columns = {"dense": self.dense, "calibration": self.calibration, "hundredths": hundredths[kept]}
        columns["gaps"] = np.diff(kept, prepend=0)
        return {name: column.tolist() for name, column in columns.items()} | {"examples": sorted(self.examples)}

    def scores(self, candidates: Candidates) -> tuple[Ints, Floats]:
        """The rows of each name's best candidates, and the probability that each is an answer."""
        rows, features = _calibration_features(candidates, self._odds(candidates))
        return rows, 1 / (1 + np.exp(-(features @ self.calibration).clip(-30, 30)))

    def _odds(self, candidates: Candidates) -> Floats:
        """Against "none"."""
        hashed = np.bincount(candidates.sparse_row, self.sparse.take(candidates.sparse), len(candidates.name))
        odds: Floats = np.exp((candidates.dense @ self.dense.astype(np.float32) + hashed).clip(-40, 40))
        return odds

    def _fit_ranker(self, lessons: Sequence[Lesson]) -> None:
        """By AdaGrad, from the prior."""
        dense_squares, sparse_squares = np.full_like(self.dense, 10), np.full_like(self.sparse, 0.3)
        for candidates, is_right, is_judged in [*lessons] * EPOCHS:
            name, odds = candidates.name, self._odds(candidates) * is_judged
            answers = np.sqrt(np.bincount(name, is_right).clip(1))[name]
            errors = _softmax(name, odds) * answers - is_right / answers
            errors += NONE_WEIGHT * _softmax(name, odds * ~is_right)

            gradient = errors.astype(np.float32) @ candidates.dense
            dense_squares += gradient**2
            self.dense -= DENSE_RATE * gradient / np.sqrt(dense_squares)
            counted = np.flatnonzero((np.abs(errors) > 0.003).take(candidates.sparse_row))
            features, index = np.unique(candidates.sparse[counted], return_inverse=True)
            gradient = np.bincount(index, errors[candidates.sparse_row[counted]])
            sparse_squares[features] += gradient**2
            self.sparse[features] -= SPARSE_RATE * gradient / np.sqrt(sparse_squares[features])

    def _calibration_rows(self, lesson: Lesson) -> Iterator[tuple[Floats, Bools, Floats]]:
        """Features, labels and weights: as the table is, and as it would be without each name's first answer."""
        candidates, odds = lesson.candidates, self._odds(lesson.candidates)
        right, without_answer = np.flatnonzero(lesson.is_right), odds.copy()
        without_answer[right[earlier_equals(candidates.name[right]) == 0]] = 0
        for own, share in ((odds, 1 - UNLISTED_SHARE), (without_answer, UNLISTED_SHARE)):
            rows, features = _calibration_features(candidates, own)
            yield features, lesson.is_right[rows], share * lesson.is_judged[rows]

    def _fit_calibration(self, features: Floats, labels: Bools, weights: Floats) -> None:
        """By Newton's method, with a ridge towards the prior."""
        prior, ridge = self.calibration.copy(), np.eye(len(self.calibration))
        for _ in range(20):
            chance = 1 / (1 + np.exp(-(features @ self.calibration).clip(-30, 30)))
            gradient = features.T @ (weights * (chance - labels)) + ridge @ (self.calibration - prior)
            step = np.linalg.solve(features.T * (weights * chance * (1 - chance)) @ features + ridge, gradient)
            self.calibration -= step / max(1, np.abs(step).max())


def _softmax(name: Ints, odds: Floats) -> Floats:
    return odds / (1 + np.bincount(name, odds))[name]


def _calibration_features(candidates: Candidates, odds: Floats) -> tuple[Ints, Floats]:
    """The rows of each name's best candidates, and their features as in `CALIBRATION_PRIOR`."""
    rows = np.lexsort((-odds, candidates.name))
    rows = rows[(earlier_equals(candidates.name) < SCORED_CANDIDATES) & (odds[rows] > 0)]
    chance = _softmax(candidates.name, odds)[rows].clip(1e-6, 1 - 1e-6)
    rank, covered, dense = earlier_equals(candidates.name[rows]), candidates.covered[rows], candidates.dense[rows]
    size, taken, rivals = np.bitwise_count(covered).clip(1), np.zeros_like(covered), np.zeros(len(rows))
    for distance in range(1, SCORED_CANDIDATES):
        worse = np.flatnonzero(rank >= distance)
        better = worse - distance
        taken[worse] |= covered[better]
        common = np.bitwise_count(covered[worse] & covered[better])
        for one, other in ((worse, better), (better, worse)):
            rivals[one] += (common / size[one]) ** 2 * chance[other] / chance[one]
    fresh, explained = np.bitwise_count(covered & ~taken).astype(np.float64), len(COMPARISON_PRIOR) + 7
    columns = [
        np.log(chance / (1 - chance)) / 3,
        chance,
        np.log(odds[rows]) / 4,
        np.log1p(rivals) / 3,
        np.log1p(fresh),
        fresh / size,
        np.log1p(candidates.tokens[rows]) / 2,
        *dense[:, [explained, explained + 1, -2, -1]].T,
    ]
    features = np.column_stack(columns)
    return rows, np.hstack([features, features * (rank == 0)[:, None]])


class Guess(NamedTuple):
    entry: Entry  # the concept's spelling that is closest to the name
    score: float


class Example(NamedTuple):
    """An alias and its concepts, or a name whose guesses were rejected. With neither, the tables lack that name."""

    key: str
    right: tuple[int, ...] = ()
    wrong: tuple[int, ...] = ()


class Linker:
    """For the concepts of one type, as the lexicon had them when it was made."""

    def __init__(self, lexicon: Lexicon, entity_type: str) -> None:
        by_type, tagged = lexicon.derived(_words_by_type), {*(lexicon.entity_types or ()), *lexicon.rule_types}
        # An entry of a type that the model does not tag can identify any entity.
        self.types = {entity_type, *(name for name in by_type if tagged and name not in tagged)}
        entries = [entry for name in sorted(self.types) for entry in by_type.get(name, ()) if entry.id or entry.name]
        self.has_concepts = bool(entries)
        entries = entries or by_type.get(entity_type, [])  # plain words can still be candidates
        names = {concept_of(entry): entry._replace(word=entry.name or entry.word) for entry in reversed(entries)}
        numbers = {concept: number for number, concept in enumerate(names)}
        keys, concepts = [entry.key for entry in names.values()], list(numbers.values())
        answers: defaultdict[str, list[int]] = defaultdict(list)  # of each alias
        self.entries = list(names.values())
        for entry in (entry for entry in entries if entry.name and entry.word != entry.name):
            key, concept = entry.key, numbers[concept_of(entry)]
            if key != keys[concept] and concept not in answers[key]:
                self.entries.append(entry)
                keys.append(key)
                concepts.append(concept)
                answers[key].append(concept)

        self.is_calibrated = len(answers) >= MIN_ALIASES
        self.missing_aliases = max(MIN_ALIASES - len(answers), 0) if self.has_concepts else 0
        self.weights, self._keys = Weights(), keys
        self._index = Index(keys or [""], np.array(concepts or [0]))  # an empty name is never found
        self._concept_digests = np.array(list(map(_digest, numbers)), dtype=np.int64)
        self._examples = _examples(lexicon, entity_type, answers, numbers)
        aliases = [example for example in self._examples if example.right]
        self._rewordings = Rewordings([alias.key for alias in aliases], self._standard_names(aliases))

    def guess(self, words: Sequence[str]) -> list[list[Guess]]:
        """Each name's likeliest concepts, best first."""
        guesses: list[list[Guess]] = [[] for _ in words]
        for first in range(0, len(words) if self.entries else 0, 2 * BATCH):
            candidates = self._candidates([Example(key_of(word)) for word in words[first : first + 2 * BATCH]])
            rows, scores = self.weights.scores(candidates)
            order = np.argsort(-scores, kind="stable")
            columns = candidates.name[rows[order]] + first, candidates.closest[rows[order]], scores[order]
            for name, spelling, score in zip(*(column.tolist() for column in columns), strict=True):
                guesses[name].append(Guess(self.entries[spelling], score))
        return guesses

    def learn(self, earlier: Weights) -> bool:
        """Learn from the examples, unless the `earlier` weights know nearly all of them. Return whether it did."""
        digests = frozenset(map(self._example_digest, self._examples))
        if len(digests ^ earlier.examples) <= CHANGE_TO_RELEARN * len(digests):
            self.weights = earlier
            return False
        batches = (self._examples[first : first + BATCH] for first in range(0, len(self._examples), BATCH))
        self.weights = Weights.learned(list(map(self._lesson, batches)), digests) if digests else Weights()
        return True

    def _lesson(self, examples: Sequence[Example]) -> Lesson:
        candidates = self._candidates(examples, are_known=True)
        pairs = candidates.name << 32 | candidates.concept
        right, wrong = _pairs(example.right for example in examples), _pairs(example.wrong for example in examples)
        is_rejection = np.array([bool(example.wrong) for example in examples])[candidates.name]
        return Lesson(candidates, _among(pairs, right), _among(pairs, wrong) | ~is_rejection)

    def _candidates(self, names: Sequence[Example], are_known: bool = False) -> Candidates:
        """Names that `are_known` must not find themselves, or the ranker would learn nothing about new ones."""
        index = self._index
        keys = [name.key for name in names]
        query = self._rewordings.query(keys, self._standard_names(names))
        comparison = Comparison(index, query, len(keys))
        name, spelling, product = index.nearest(query.name, comparison.unit_ids, query.chance)
        is_alias = spelling >= len(index.aliases)
        if are_known:
            is_other = ~is_alias | (index.digests[spelling] != np.array([*map(_digest, keys)])[name])
            name, spelling, product, is_alias = (column[is_other] for column in (name, spelling, product, is_alias))
        cosine = product / np.sqrt(np.bincount(query.name, (comparison.idf * query.chance) ** 2))[name]

        pairs, best, pair = np.unique(name << 32 | index.concept[spelling], return_index=True, return_inverse=True)
        kept = np.argsort(best)
        kept = kept[earlier_equals(pairs[kept] >> 32) < CANDIDATES]
        near_aliases = np.bincount(pair, is_alias * cosine**3)[kept]
        pairs, closest = pairs[kept], spelling[best[kept]]
        name, concept = pairs >> 32, pairs & UNIT
        aliases = index.aliases[concept] - _among(pairs, _pairs(name.right for name in names))

        with_name, covered = comparison.features(name, concept)
        with_closest, differs = with_name.copy(), closest != concept
        with_closest[differs] = comparison.features(name[differs], closest[differs])[0]
        of_concept = [aliases > 0, np.log1p(aliases) / 2, np.log1p(3 * near_aliases), np.ones(len(name))]
        dense = np.column_stack([with_closest, with_name, *of_concept]).astype(np.float32)
        hashed = comparison.hashed_features(name, concept, self._concept_digests[concept], aliases > 0)
        return Candidates(name, concept, closest, dense, *hashed, comparison.totals[2, name], covered)

    def _standard_names(self, examples: Sequence[Example]) -> list[str]:
        return [" ".join(self._keys[concept] for concept in example.right) for example in examples]

    def _example_digest(self, example: Example) -> int:
        return _digest(f"{example.key}{[self._concept_digests[list(own)].tolist() for own in example[1:]]}")


class Linkers:
    """Keeps a lexicon's linkers up to date with its edits, and their weights in its `linker_json`."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon, self._lock = lexicon, threading.Lock()
        self._latest: dict[str, tuple[object, Linker]] = {}  # by type, with the edition that it was made from
        self._updates: dict[str, threading.Thread] = {}
        self._on_learning: Callable[[], object] | None = None

    @classmethod
    def of(cls, lexicon: Lexicon) -> Self:
        linkers: Self = lexicon.companion(cls)
        return linkers

    def update_in_background(self, on_learning: Callable[[], object]) -> None:
        """From now on, a caller does not wait for a slow update, and gets the linker from before the edit."""
        self._on_learning = on_learning

    @property
    def types(self) -> list[str]:
        """Those that have any id or standard name."""
        by_type = self._lexicon.derived(_words_by_type) if self._lexicon.has_identities else {}
        return [name for name, entries in by_type.items() if any(entry.id or entry.name for entry in entries)]

    def learn_all(self) -> None:
        """Bring `linker_json` up to date for each type that has enough aliases to link."""
        for entity_type in self.types:
            entries = self._lexicon.derived(_words_by_type)[entity_type]
            if sum(entry.name not in ("", entry.word) for entry in entries) >= MIN_ALIASES:
                self._updated(entity_type)

    def for_type(self, entity_type: str) -> Linker:
        edition, linker = self._latest.get(entity_type, (None, None))
        if linker is None or self._on_learning is None:
            return self._updated(entity_type)
        is_updating = entity_type in self._updates and self._updates[entity_type].is_alive()
        if edition is not self._lexicon.edition and not is_updating:
            update = threading.Thread(target=self._updated, args=[entity_type], daemon=True)
            self._updates[entity_type] = update
            update.start()
            update.join(SECONDS_TO_WAIT)
        return self._latest[entity_type][1]

    def _updated(self, entity_type: str) -> Linker:
        if self._latest.get(entity_type, (None,))[0] is self._lexicon.edition:
            return self._latest[entity_type][1]
        with self._lock:
            edition, linker = self._latest.get(entity_type, (None, None))
            if linker is not None and edition is self._lexicon.edition:  # another thread has done it
                return linker
            edition, stored = self._lexicon.edition, self._stored()
            earlier = (
                linker.weights
                if linker
                else Weights.from_json(stored[entity_type])
                if entity_type in stored
                else Weights()
            )
            linker = Linker(self._lexicon, entity_type)
            if linker.learn(earlier):
                stored[entity_type] = linker.weights.to_json()
                self._lexicon.linker_json = json.dumps(
                    {"format": FORMAT_VERSION, "types": stored}, separators=(",", ":")
                )
                if self._on_learning is not None:
                    self._on_learning()
            self._latest[entity_type] = edition, linker
            return linker

    def _stored(self) -> dict[str, Any]:
        """What is damaged, or in another format, is only learned again."""
        try:
            stored = json.loads(self._lexicon.linker_json)
            types = stored["types"] if stored["format"] == FORMAT_VERSION else {}
            return {name: own for name, own in types.items() if Weights.from_json(own)}
        except (AttributeError, LookupError, TypeError, ValueError):
            return {}


def concept_of(entry: Entry) -> str:
    return entry.id or entry.name or entry.word


def _digest(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))


def _pairs(concepts: Iterable[Sequence[int]]) -> Ints:
    return np.array(sorted(name << 32 | concept for name, own in enumerate(concepts) for concept in own), np.int64)


def _words_by_type(lexicon: Lexicon) -> dict[str, list[Entry]]:
    by_type = defaultdict(list)
    for entry in lexicon:
        if not (entry.is_block or entry.pattern):
            by_type[entry.type].append(entry)
    return by_type


def _examples(
    lexicon: Lexicon, entity_type: str, answers: dict[str, list[int]], numbers: dict[str, int]
) -> list[Example]:
    """In a fixed, shuffled order. If there are too many, the corrections and each table get an equal share."""
    examples = {key: Example(key, tuple(concepts)) for key, concepts in answers.items() if concepts}
    rejected = defaultdict(list)
    for entry in lexicon.contents.rejections():
        if entry.type == entity_type and entry.key not in examples:
            rejected[entry.key].append(entry.id or entry.name)
    for key, concepts in rejected.items():
        if "" in concepts:
            examples[key] = Example(key)
        elif wrong := tuple(numbers[concept] for concept in concepts if concept in numbers):
            examples[key] = Example(key, wrong=wrong)
    shuffled = sorted(examples, key=_digest)
    sources = [lexicon.contents.corrections, *(table.spellings for table in lexicon.tables.values())]
    in_turn = chain.from_iterable(zip_longest(*([key for key in shuffled if key in own] for own in sources)))
    chosen = set(islice(dict.fromkeys(filter(None, in_turn)), MAX_EXAMPLES))
    return [examples[key] for key in shuffled if key in chosen]
