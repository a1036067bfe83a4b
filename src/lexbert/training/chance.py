"""Finding the dictionaries that say next to nothing about the labels. Their markers would only be noise."""

from collections import Counter
from dataclasses import replace

import numpy as np

from ..lexicon_entries import Strength
from ..spans import Floats, Ints
from ..tagging_read import Labelled
from ..tokenization_lexbert import LexBertTokenizer

MIN_WORDS = 100  # fewer do not show that a list is useless
LEAST_SHARE = 0.1  # on five corpora, random words have at most 0.05, and real names at least 0.15


def uninformative_types(dataset: Labelled, tokenizer: LexBertTokenizer) -> list[str]:
    """The lexicon's types whose words start and end on about the same states as any letters do.

    The measure is the information at a word's two edges, as a share of the states' entropy. Each word counts once.
    """
    dataset = dataset.select(np.flatnonzero(~dataset.is_partial))
    tokens, gold, ids = dataset.tokens, dataset.gold, np.unique(dataset.tokens.ids)
    is_letter = [any(map(str.isalnum, token)) for token in tokenizer.convert_ids_to_tokens(ids.tolist())]
    counts = np.bincount(gold, np.isin(tokens.ids, ids[is_letter]) + 1e-9)
    usual = counts / counts.sum()
    entropy = -float(usual[usual > 0] @ np.log(usual[usual > 0]))
    evidence, found = tokens.matches[tokens.matches.are(Strength.BULK)], []
    for kind in np.unique(evidence.type).tolist():
        own = evidence[evidence.type == kind]
        words = [tokens.ids[start:end].tobytes() for start, end in zip(own.start, own.end, strict=True)]
        if len(times := Counter(words)) >= MIN_WORDS:
            weights = 1 / np.array([times[word] for word in words])
            information = np.mean([_divergence(gold[edge], weights, usual) for edge in (own.start, own.end - 1)])
            found += [tokenizer.lexicon_types[kind]] * bool(information < LEAST_SHARE * entropy)
    return found


def without_types(dataset: Labelled, kinds: list[int]) -> Labelled:
    matches = dataset.tokens.matches
    return replace(dataset, tokens=replace(dataset.tokens, matches=matches[~np.isin(matches.type, kinds)]))


def _divergence(states: Ints, weights: Floats, usual: Floats) -> float:
    """Kullback and Leibler's, less what such a sample has by chance: half a nat for each state it can expect."""
    seen, size = np.bincount(states, weights, len(usual)), weights.sum()
    by_chance = ((1 - np.exp(-size * usual)).sum() - 1) / 2
    return float(seen[seen > 0] @ np.log(seen[seen > 0] / (size * usual[seen > 0])) - by_chance) / float(size)
