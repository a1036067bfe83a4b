"""From examples to tokens with their gold states, once for a whole run."""

import logging
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..corpora.examples import Example
from ..spans import OUTSIDE, ROUGH, UNKNOWN, Span, TagScheme, TokenSpans, in_nests, trimmed
from ..tagging_decode import depths
from ..tagging_read import Labelled
from ..tokenization_lexbert import LexBertTokenizer

logger = logging.getLogger(__name__)

MAX_TRAINING_TOKENS = 500
CHARACTERS_PER_PIECE = 4
MIN_NESTED_SHARE = 0.005
_SENTENCE_END = re.compile(r"[。！？；\n]|[.!?;]\s")


def label(
    examples: Sequence[Example], tokenizer: LexBertTokenizer, scheme: TagScheme, report: bool = False, depth: int = 1
) -> Labelled:
    """Entities that tags cannot express are left out and, with `report`, counted in the log.

    Those overlap others more deeply than `depth`, or start or end inside a word that the model takes whole.
    """
    if "pos_ids" not in tokenizer.model_input_names:  # a tree cannot be cut, and that model's memory is linear
        limit = MAX_TRAINING_TOKENS * (1 if tokenizer.by_character else CHARACTERS_PER_PIECE)
        examples = [piece for example in examples for piece in pieces(example, limit)]
    tokens = tokenizer.read([example.text for example in examples], parses=[example.words for example in examples])
    given = [(text, trimmed(span, example.text)) for text, example in enumerate(examples) for span in example.entities]
    offsets = np.array([(text, start, end) for text, (start, end, _) in given], dtype=np.int64).reshape(-1, 3)
    spans = TokenSpans(*tokens.covering(*offsets.T), scheme.indices(span.type for _, span in given))
    is_edge = np.append(~tokens.continues, True)
    spans = spans[(spans.length > 0) & (spans.type >= 0) & is_edge[spans.start] & is_edge[spans.end]]
    chain = depths(spans, depth)
    if report and (count := len(given) - int((chain >= 0).sum())):
        logger.warning(
            "Entities that cannot be learned as labelled: %d. They overlap a longer one, or cut through a word.", count
        )
    gold, *inner = (scheme.path(spans[chain == number], len(tokens.ids)) for number in range(depth))
    is_partial, is_rough = np.array([(e.partial, e.rough) for e in examples], dtype=bool).reshape(-1, 2)[tokens.text].T
    gold = np.select([is_partial & (gold == OUTSIDE), is_rough], [UNKNOWN, ROUGH - gold], gold)
    return Labelled(tokens, gold, [np.where(is_partial & (path == OUTSIDE), UNKNOWN, path) for path in inner])


def nests_of(examples: Sequence[Example]) -> tuple[int, dict[str, list[str]]]:
    """How deep the entities nest, and which types lie in which. What is too rare to learn is taken for a slip."""
    pairs: Counter[tuple[str, str]] = Counter()
    at_depth: Counter[int] = Counter()
    for example in examples:
        for span, around, _ in in_nests(example.entities):
            pairs.update((outer.type, span.type) for outer in around)
            at_depth[len({outer[:2] for outer in around})] += 1
    depth = sum(count >= MIN_NESTED_SHARE * at_depth.total() for count in at_depth.values())
    common = sorted(pair for pair, count in pairs.items() if depth > 1 and count >= MIN_NESTED_SHARE * pairs.total())
    return max(depth, 1), {outer: [inner for name, inner in common if name == outer] for outer, _ in common}


def pieces(example: Example, limit: int) -> Iterator[Example]:
    """Cut a long example into pieces, at sentence ends where it can and never inside an entity.

    The model reads any length, but a batch of whole documents would not fit in memory with its gradients.
    """
    text, start = example.text, 0
    inside = {position for span in example.entities for position in range(span.start + 1, span.end)}
    entity_starts = [span.start for span in example.entities]
    while start < len(text):
        end = min(start + limit, len(text))
        if end < len(text):
            stops = [found.end() for found in _SENTENCE_END.finditer(text, start + limit // 2, end)]
            end = max((stop for stop in stops if stop not in inside), default=end)
            while end in inside:
                end += 1
        entities = example.entities[bisect_left(entity_starts, start) : bisect_left(entity_starts, end)]
        shifted = tuple(Span(span.start - start, span.end - start, span.type) for span in entities)
        yield replace(example, text=text[start:end], entities=shifted, words=None)
        start = end
