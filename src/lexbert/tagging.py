"""The flow from texts to entities. The pipeline, the command line, the server and training all tag through here.

text → tokens and matches → windows → scores → decode → scored spans
"""

from collections.abc import Sequence
from functools import partial
from itertools import chain
from typing import Any, Protocol

import numpy as np

from .arrays import Floats, batch_by_length, batch_by_total, lengths_of
from .characters import MAX_TEXT_LENGTH
from .decoding import Decode
from .entities import Entity, add_near_misses, entities_of_batch
from .explaining import Explainer, Read
from .lexicon import Lexicon
from .matching import Occurrences
from .overlap import overlapped
from .reading import Scan, check_texts
from .spans import ScoredSpan, outermost
from .tokens import Tokens
from .windows import cover

CHARACTERS_PER_READ = 2**16
# What is scored and decoded together is bounded, and so is the memory that it takes. A longer text is cut into
# overlapping passages. The entities on one side of a margin have next to no effect on those on the other.
TOKENS_PER_CALL, SCORES_PER_CALL = 2**14, 2**23
PASSAGE, MARGIN = 2048, 64
EXPLAINED_CONTEXT = 500  # characters on each side


class Tagger(Protocol):
    """A model of either architecture, or an export."""

    config: Any

    def score_tokens(self, tokens: Tokens) -> Floats: ...
    def decoder(self) -> Decode: ...


class Reader(Protocol):
    """A tagger's tokenizer."""

    lexicon: Lexicon
    marking: str
    lexicon_types: list[str]
    entity_types: list[str]

    def read(self, texts: Sequence[str], scan: Scan | None = None, parses: Sequence[Any] | None = None) -> Tokens: ...
    def follow(self, config: Any) -> None: ...


def tag(
    model: Tagger,
    tokenizer: Reader,
    texts: Sequence[str],
    lexicon: Lexicon | None = None,
    explain: bool = False,
    parses: Sequence[Any] | None = None,
    near: int = 0,
) -> list[list[Entity]]:
    """The entities of each text.

    `lexicon` replaces the tokenizer's for this call. With `explain`, each entity also lists the `entries` that overlap
    it, and says whether it is `found_without_entries`, for which its context is tagged again. `parses` has each text's
    words, for a boundary model that was trained on parsed files. An entity with no id gets up to `near` entries that
    are spelled nearly as it is.
    """
    if not model.config.scheme.types:
        raise ValueError("This model's labels are not tags such as B-PER, so they mark no entities.")
    if isinstance(texts, str):
        raise ValueError("This takes a list of texts. Put a single one in a list.")
    check_texts(texts := list(texts))
    tokenizer.follow(model.config)
    lexicon = tokenizer.lexicon if lexicon is None else lexicon

    def tag_group(model: Tagger, group: list[int]) -> list[list[Entity]]:
        chosen, words = [texts[n] for n in group], None if parses is None else [parses[n] for n in group]
        found = lexicon.occurrences(chosen)
        tokens = tokenizer.read(chosen, partial(lexicon.scan, found=found), words)
        tagged = entities_of_batch(chosen, find_spans(model, tokens), lexicon, found)
        if near:
            add_near_misses(chain.from_iterable(tagged), lexicon, near)
        if explain:
            _explain(model, tokenizer, lexicon, Read(chosen, tokens, found, tagged), words)
        return tagged

    groups = list(map(np.ndarray.tolist, batch_by_total(lengths_of(texts) + 2, CHARACTERS_PER_READ)))
    tagged = overlapped(model, tag_group, groups) if len(groups) > 1 else map(partial(tag_group, model), groups)
    results = dict(zip(chain.from_iterable(groups), chain.from_iterable(tagged), strict=True))
    return [results[index] for index in range(len(texts))]


def find_spans(model: Tagger, tokens: Tokens) -> list[list[ScoredSpan]]:
    """Score and decode texts of any number and length, in bounded memory."""
    margin = max(MARGIN, int(tokens.matches.length.max(initial=0)))
    text, start, stop, core_start, core_stop = cover(
        tokens.bounds[:-1], tokens.bounds[1:], max(PASSAGE, 4 * margin), margin
    )
    size, decode = call_size(model.config), model.decoder()
    found: dict[int, list[ScoredSpan]] = {}
    for group in batch_by_length((stop - start + 2).tolist(), size, max_padding=size // 4):
        passages = tokens.cut(start[group], stop[group])
        found.update(zip(group, decode(passages, model.score_tokens(passages)), strict=True))
    if len(text) == len(tokens):
        return [found[index] for index in range(len(tokens))]
    results: list[list[ScoredSpan]] = [[] for _ in range(len(tokens))]
    done = [0] * len(tokens)  # where each text's last entity ends
    for passage in np.flatnonzero(start < stop).tolist():
        index, first, last = text[passage], tokens.starts[core_start[passage]], tokens.ends[core_stop[passage] - 1]
        if outer := [span for span in outermost(found[passage]) if max(first, done[index]) <= span.start < last]:
            results[index] += [span for span in found[passage] if outer[0].start <= span.start < outer[-1].end]
            done[index] = outer[-1].end
    return results


def call_size(config: Any) -> int:
    return min(TOKENS_PER_CALL, SCORES_PER_CALL // int(config.scores_size))


def _explain(model: Tagger, tokenizer: Reader, lexicon: Lexicon, read: Read, parses: Sequence[Any] | None) -> None:
    # Only nearby text can matter, and leaving out the rest keeps the cost linear. But a given tree cannot be cut.
    reach = getattr(model.config, "window", EXPLAINED_CONTEXT) * (1 if getattr(tokenizer, "by_character", 1) else 4)
    by_sentence = hasattr(model.config, "window")

    def retag(contexts: list[str], sources: list[int], kept: Occurrences) -> list[list[ScoredSpan]]:
        words = None if parses is None else [parses[text] for text in sources]
        return find_spans(model, tokenizer.read(contexts, partial(lexicon.scan, found=kept), words))

    Explainer(read, reach if parses is None else MAX_TEXT_LENGTH, by_sentence, CHARACTERS_PER_READ).explain(retag)
