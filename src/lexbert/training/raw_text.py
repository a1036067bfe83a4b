"""Learning from raw text: a dictionary labels what it matches, and all else is unknown."""

import logging
import math
import random
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from ..corpora.examples import Example
from ..dictionaries.curation import longest_matches_of
from ..errors import InputError
from ..evaluation.predictions import predict
from ..evaluation.scoring import ratio
from ..lexicon import Lexicon
from ..lexicon_matching import Match
from ..spans import Span
from ..tagging import Reader, Tagger
from ..text import key_of
from .labelling import pieces

logger = logging.getLogger(__name__)

PIECE = 200  # characters
PIECES_PER_EPOCH = 4000  # in a long run, the model would learn by heart which words the list lacks
MAX_REPEATS = 20
HELD_OUT_SHARE, MAX_HELD_OUT = 0.05, 200
COMMON_SHARE = 0.25  # the commonest entries are not held out: new names are rarer, and training would miss these
MIN_ENTRIES = 10  # that occur in the text: of all types to train at all, and of each type to train with no warning


@dataclass(frozen=True)
class MatchedText:
    """`examples` has the matches of all entries but those that are held out, and `held_out` has only theirs."""

    examples: Sequence[Example]
    held_out: Sequence[Example]
    words: Mapping[str, Sequence[str]]  # by type, the entries that can take a name's place

    def draw(self, seed: int, swapped_share: float) -> list[Example]:
        """An epoch's examples. Some names are swapped for other entries, so that the model must read their context.

        However rare the names are, at least half of the examples have one.
        """
        rng = random.Random(seed)
        matched = [example for example in self.examples if example.entities]
        others = [example for example in self.examples if not example.entities]
        drawn = matched + rng.sample(others, min(len(others), len(matched)))
        drawn *= min(math.ceil(PIECES_PER_EPOCH / max(len(drawn), 1)), MAX_REPEATS)
        return [
            self._swapped(example, swapped_share, rng)
            for example in rng.sample(drawn, min(len(drawn), PIECES_PER_EPOCH))
        ]

    def held_out_recall(self, model: Tagger, tokenizer: Reader) -> dict[str, Any]:
        """How many mentions of the held-out entries the model finds with no dictionary. Precision is unknown."""
        found = predict(model, tokenizer, self.held_out, Lexicon())
        right = [
            span in spans for example, spans in zip(self.held_out, found, strict=True) for span in example.entities
        ]
        entries = {key for example in self.held_out for key in _keys(example)}
        return {"entries": len(entries), "mentions": len(right), "recall": ratio(sum(right), len(right))}

    def _swapped(self, example: Example, share: float, rng: random.Random) -> Example:
        text, spans, done = "", [], 0
        for start, end, name in example.entities:
            is_swapped = rng.random() < share and self.words.get(name)
            word = rng.choice(self.words[name]) if is_swapped else example.text[start:end]
            text += example.text[done:start] + word
            spans.append(Span(len(text) - len(word), len(text), name))
            done = end
        return replace(example, text=text + example.text[done:], entities=tuple(spans))


def match_text(
    texts: Sequence[Example], lexicon: Lexicon, types: Collection[str], seed: int, holds_out: bool, has_labels: bool
) -> MatchedText:
    """Label the texts with the longest matches of these `types`. Their own entities stay where no match overlaps."""
    rng = random.Random(seed)
    distinct = list(dict.fromkeys(texts))
    whole = (
        replace(text, entities=tuple(_spans(matches, types, rng)), rough=True).filled(text.entities)
        for text, matches in zip(distinct, longest_matches_of(lexicon, [text.text for text in distinct]), strict=True)
    )
    examples = [piece for example in whole for piece in pieces(example, PIECE)]
    _check_amount(examples, types, has_labels)
    counts = Counter(key for example in examples for key in _keys(example))
    rare = [key for key, _ in counts.most_common()[int(COMMON_SHARE * len(counts)) :]]
    size = min(round(HELD_OUT_SHARE * len(counts)), MAX_HELD_OUT)
    held = set(rng.sample(rare, size * holds_out))

    def keeping(example: Example, is_held: bool) -> Example:
        spans = (span for span, key in zip(example.entities, _keys(example), strict=True) if (key in held) == is_held)
        return replace(example, entities=tuple(spans))

    words = defaultdict(list)
    for entry in lexicon:
        if entry.type in types and not (entry.pattern or entry.is_block or key_of(entry.word) in held):
            words[entry.type].append(entry.word)
    held_out = [example for example in (keeping(example, True) for example in examples) if example.entities]
    return MatchedText([keeping(example, False) for example in examples], held_out, dict(words))


def _spans(found: Sequence[Match], types: Collection[str], rng: random.Random) -> Iterator[Span]:
    """A word of several types takes one of its strongest, by chance."""
    for (start, end), matches in groupby(found, key=lambda match: match[:2]):
        if entries := [match.entry for match in matches if match.entry.type in types]:
            yield Span(start, end, max(entries, key=lambda entry: (entry.strength.code, rng.random())).type)


def _keys(example: Example) -> list[str]:
    return [key_of(example.text[start:end]) for start, end, _ in example.entities]


def _check_amount(examples: Sequence[Example], types: Collection[str], has_labels: bool) -> None:
    found = {(span.type, key) for e in examples for span, key in zip(e.entities, _keys(e), strict=True)}
    counts, matched = Counter(name for name, _ in found), sum(bool(example.entities) for example in examples)
    advice = "Give more text, or a dictionary with more of its names."
    if len(found) < (1 if has_labels else MIN_ENTRIES):
        raise InputError(
            f"The dictionary matches too little of the text to learn from: {len(found)} of its entries occur there, "
            f"which is too few. {advice}",
            code="too_few_names",
            found=len(found),
            needed=1 if has_labels else MIN_ENTRIES,
        )
    logger.info("%d entries occur in the text, in %d of its %d pieces.", len(found), matched, len(examples))
    if few := [f"{name} ({counts[name]})" for name in types if counts[name] < MIN_ENTRIES]:
        logger.warning("Too few entries occur in the text to learn new names of: %s. %s", ", ".join(few), advice)
