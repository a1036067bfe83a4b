"""`tag`, which runs the four steps from texts to entities. Every interface tags through it.

text → tokens and matches → windows → the encoder's scores → spans → entities
"""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from functools import partial
from itertools import chain
from typing import Any, Protocol, get_args

import numpy as np

from .lexicon import Lexicon
from .lexicon_entries import Marking, V2Repair
from .lexicon_matching import Occurrences
from .spans import (
    Floats,
    ScoredSpan,
    TagScheme,
    batch_by_length,
    batch_by_total,
    labels_in_order,
    lengths_of,
    outermost,
    scheme_of,
)
from .tagging_decode import Bonuses, Decode, Decoder, check_calibration
from .tagging_entities import Entity, Explainer, TaggedBatch, entities_of_batch, link_entities
from .tagging_read import Scan, Tokens, check_is_no_frame, check_texts
from .tagging_windows import Cutter, Template, cover, first_position
from .text import MAX_TEXT_LENGTH

CHARACTERS_PER_READ = 2**16
# What is scored and decoded together is bounded, and so is the memory that it takes. A longer text is cut into
# overlapping passages. The entities on one side of a margin have next to no effect on those on the other.
TOKENS_PER_CALL, SCORES_PER_CALL = 2**14, 2**23
PASSAGE, MARGIN = 2048, 64
EXPLAINED_CONTEXT = 500  # characters on each side

FORMAT_VERSION = 1
DECODING_BONUSES = (8.25, 2.0)  # curated and bulk, for a model that never saw a dictionary and is surer of itself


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
    link: bool | float = False,
) -> list[list[Entity]]:
    """Find the entities in each text.

    Args:
        model: A model or an export, from `lexbert.load` or the Auto classes.
        tokenizer: Its tokenizer, which holds the dictionary.
        texts: The texts, each of up to 5,000,000 characters.
        lexicon: A dictionary to use for this call, in place of the tokenizer's.
        explain: Also list the entries that overlap each entity, and say whether it is found without them.
        parses: Each text's words, for a boundary model that was trained on parsed files.
        near: For an entity with no id, list up to this many concepts that it may mean.
        link: Give such an entity the linker's guess as its id, if that scores at least 0.9, or at least this number.

    Returns:
        For each text, its entities in order. `Entity` describes their keys.
    """
    if not model.config.scheme.types:
        raise ValueError("This model's labels are not tags such as B-PER, so they mark no entities.")
    if isinstance(texts, str):
        raise ValueError("This takes a list of texts. Put a single one in a list.")
    check_is_no_frame(texts)
    check_texts(texts := list(texts))
    tokenizer.follow(model.config)
    lexicon = tokenizer.lexicon if lexicon is None else lexicon

    def tag_group(group: list[int]) -> list[list[Entity]]:
        chosen, words = [texts[n] for n in group], None if parses is None else [parses[n] for n in group]
        found = lexicon.occurrences(chosen)
        tokens = tokenizer.read(chosen, partial(lexicon.scan, found=found), words)
        tagged = entities_of_batch(chosen, find_spans(model, tokens), lexicon, found, explain=explain)
        if near or link:
            link_entities(chosen, tagged, lexicon, near, link)
        if explain:
            _explain(model, tokenizer, lexicon, TaggedBatch(chosen, tokens, found, tagged), words)
        return tagged

    # A text that comes again is tagged once, unless each copy has a parse of its own.
    seen: dict[str, int] = {}
    firsts = [seen.setdefault(text, n) if parses is None else n for n, text in enumerate(texts)]
    distinct = np.unique(firsts).astype(np.int64)
    groups = [distinct[own].tolist() for own in batch_by_total(lengths_of(texts)[distinct] + 2, CHARACTERS_PER_READ)]
    results = dict(zip(chain.from_iterable(groups), chain.from_iterable(map(tag_group, groups)), strict=True))
    return [results[n] if first == n else deepcopy(results[first]) for n, first in enumerate(firsts)]


def find_spans(model: Tagger, tokens: Tokens) -> list[list[ScoredSpan]]:
    """Score and decode texts of any number and length, in bounded memory."""
    margin = max(MARGIN, int(tokens.matches.length.max(initial=0)))
    text, start, stop, core_start, core_stop = cover(
        tokens.bounds[:-1], tokens.bounds[1:], max(PASSAGE, 4 * margin), margin
    )
    size, decode = max_tokens_per_call(model.config), model.decoder()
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


def max_tokens_per_call(config: Any) -> int:
    return min(TOKENS_PER_CALL, SCORES_PER_CALL // int(config.scores_size))


def _explain(
    model: Tagger, tokenizer: Reader, lexicon: Lexicon, read: TaggedBatch, parses: Sequence[Any] | None
) -> None:
    # Only nearby text can matter, and leaving out the rest keeps the cost linear. But a given tree cannot be cut.
    reach = getattr(model.config, "window", EXPLAINED_CONTEXT) * (1 if getattr(tokenizer, "by_character", 1) else 4)
    by_sentence = hasattr(model.config, "window")

    def retag(contexts: list[str], sources: list[int], kept: Occurrences) -> list[list[ScoredSpan]]:
        words = None if parses is None else [parses[text] for text in sources]
        return find_spans(model, tokenizer.read(contexts, partial(lexicon.scan, found=kept), words))

    Explainer(read, reach if parses is None else MAX_TEXT_LENGTH, by_sentence, CHARACTERS_PER_READ).explain(retag)


class TaggingSettings:
    """Builds the decoder from a config, without torch, so that an export can use it too. For both architectures."""

    id2label: dict[Any, str]
    lexicon_types: list[str] | tuple[str, ...]
    format_version: int
    depth: int = 1

    def check_format(self) -> None:
        if self.format_version > FORMAT_VERSION:
            raise ValueError(f"This checkpoint has format {self.format_version}. Upgrade lexbert to read it.")

    @property
    def scheme(self) -> TagScheme:
        return scheme_of(labels_in_order(self.id2label))

    @property
    def scores_size(self) -> int:
        return self.depth * self.scheme.size

    def lexicon_indices(self, types: Iterable[str]) -> list[int]:
        """The numbers by which matches and markers know these types."""
        return list(map(self.lexicon_types.index, types))

    def span_decoder(self, transitions: Floats | None) -> Decoder:
        return Decoder(self.scheme, self.lexicon_types, transitions)


class LexBertTaggingSettings(TaggingSettings):
    """Also builds the window cutter. `LexBertConfig` describes the attributes."""

    encoder_config: Any
    marking: str
    curated_bonus: float | None
    bulk_bonus: float | None
    unmarked_types: list[str] | tuple[str, ...]
    by_word: bool
    nests: dict[str, list[str]] | None
    temperature: float | int
    threshold: float | None
    window: int
    crf: bool
    marker_token_ids: list[int] | tuple[int, ...]
    cls_token_id: int
    sep_token_id: int
    pad_token_id: int
    blank_token_id: int | None

    def check_and_complete(self) -> None:
        """Refuse impossible values, and fill in those that follow from others."""
        for name, choices in (("marking", get_args(Marking)), ("v2_repair", get_args(V2Repair))):
            if getattr(self, name) not in choices:
                raise ValueError(f"{name} is {getattr(self, name)!r}. Use one of: {', '.join(choices)}.")
        check_calibration(self.temperature, self.threshold)
        if self.curated_bonus is None:
            self.curated_bonus = DECODING_BONUSES[0] if self.marking == "decoding" else 2.5 if self.crf else 4.5
        if self.bulk_bonus is None:
            self.bulk_bonus = DECODING_BONUSES[1] if self.marking == "decoding" else 0.0
        # With the first position and two separators, V2 needs three positions besides the text's.
        positions = self.encoder_config.max_position_embeddings - first_position(self.encoder_config)
        self.window = min(self.window, positions - 3)

    @property
    def cutter(self) -> Cutter:
        unmarked = self.lexicon_indices(self.unmarked_types)
        template = Template(self.marking, self.cls_token_id, self.sep_token_id, self.marker_token_ids, unmarked)
        first = first_position(self.encoder_config)
        width = getattr(self.encoder_config, "hidden_size", None) or self.encoder_config.dim  # as DistilBERT stores it
        return Cutter(template, self.pad_token_id, len(self.lexicon_types), self.window, first, width)

    def span_decoder(self, transitions: Floats | None) -> Decoder:
        unmarked = self.lexicon_types if self.marking == "decoding" else self.unmarked_types
        bonuses = None if self.marking == "none" else Bonuses(self.curated_bonus or 0, self.bulk_bonus or 0, unmarked)
        settings = (self.blank_token_id, bonuses, self.temperature, self.threshold, self.by_word, self.nests)
        return Decoder(self.scheme, self.lexicon_types, transitions, *settings)
