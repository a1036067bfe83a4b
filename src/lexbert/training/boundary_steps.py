"""The steps of the Boundary-Enhanced NER recipe: parses, word vectors, vocabularies and the untrained model."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..configuration_boundary import BoundaryConfig
from ..corpora.examples import Example
from ..corpora.splits import entity_types
from ..errors import InputError
from ..modeling_boundary import BoundaryForTokenClassification, Words
from ..spans import bio_labels
from ..tagging_read import Labelled
from ..tokenization_boundary import (
    NO_WORD,
    PARSER_VARIABLE,
    UNKNOWN,
    BoundaryTokenizer,
    find_pipeline,
    parse,
    pipeline_name,
)
from .encoder_vectors import distill_vectors, names_encoder
from .inputs import Splits, Tables, add_tables
from .progress import Reporter
from .settings import DEFAULT_PARSER, Settings
from .spelling import learn_spelling
from .vectors import Vectors, read_vectors

# Smaller and faster to train than the authors' settings, which `BoundaryConfig` has. See docs/boundary.md.
DEFAULTS: dict[str, Any] = {"layers": 2, "hidden_size": 120, "lr": 2e-3, "epochs": 10}
CURATED_BONUS, BULK_BONUS = 6.0, 1.0
DISTILLED_EPOCHS, DISTILLED_WORD_DROPOUT = 6, 0.1  # with an encoder's vectors, which overfit sooner


def complete_settings(settings: Settings) -> Settings:
    return settings.with_defaults(**DEFAULTS | ({"epochs": DISTILLED_EPOCHS} if _distills_vectors(settings) else {}))


def parse_splits(splits: Splits, settings: Settings) -> tuple[Settings, Splits, str | None]:
    """Parse train and dev, unless they came parsed. Return the settings that follow, and the parser's name."""
    if settings.parser is None and all(example.words is not None for example in splits.train):
        if any(example.words is None for example in (*splits.dev, *splits.test)):
            raise InputError("The training file is parsed, but dev or test is not. Parse them alike, or pass --parser.")
        return settings, splits, None
    location = settings.parser or DEFAULT_PARSER
    pipeline = find_pipeline(location)
    # The checkpoint keeps only the name, so that name must lead to this same pipeline.
    if Path(location).is_dir() and Path(os.environ.get(PARSER_VARIABLE, "")).resolve() != pipeline.path.resolve():
        raise InputError(f"To use a parser from a folder, set {PARSER_VARIABLE}={location} now and when tagging.")
    settings = settings.with_defaults(parser=location, vectors=location if pipeline.vocab.vectors.key2row else None)
    parsed = splits._replace(train=_parsed(pipeline, splits.train), dev=_parsed(pipeline, splits.dev))
    return settings, parsed, pipeline_name(pipeline)


def word_vectors(train: Sequence[Example], settings: Settings, report: Reporter) -> Vectors | None:
    if settings.vectors is None:
        return None
    counts = _word_counts(train)
    if _distills_vectors(settings):
        return distill_vectors(settings.vectors, counts, report)
    return read_vectors(settings.vectors, set("".join(counts)).union(counts))


def new_tokenizer(
    train: Sequence[Example], tables: Tables, vectors: Vectors | None, parser: str | None
) -> BoundaryTokenizer:
    counts = _word_counts(train)
    # With vectors, new text brings words and characters that training never saw but the vectors know.
    rows = {word: row for row, word in enumerate(counts)} if vectors is None else vectors.rows
    tokenizer = BoundaryTokenizer.from_vocabularies(
        characters=sorted(set("".join(counts)).union(word for word in rows if len(word) == 1)),
        word_rows={word: UNKNOWN + 1 + row for word, row in rows.items()},
        pos_tags=sorted({word.pos for example in train for word in example.words or ()}),
        entity_types=entity_types(train),
        parser=parser,
    )
    add_tables(None, tokenizer, tables)
    return tokenizer


def as_words(given: Labelled) -> Labelled:
    """What the model decodes: no white space, and only the matches that are whole words."""
    tokens, words = given.tokens, Words.of(given.tokens)
    matches, kept = tokens.matches, tokens.columns["pos_ids"] != NO_WORD
    matches = matches[np.isin(matches.start, words.start) & np.isin(matches.end, words.end)]
    return Labelled(replace(tokens, matches=matches).keeping(kept), given.gold[kept])


def new_tagger(
    tokenizer: BoundaryTokenizer, vectors: Vectors | None, settings: Settings
) -> BoundaryForTokenClassification:
    labels = bio_labels(tokenizer.entity_types)
    try:
        config = BoundaryConfig(
            id2label=dict(enumerate(labels)),
            label2id={name: index for index, name in enumerate(labels)},
            lexicon_types=list(tokenizer.lexicon_types),
            vocab_size=len(tokenizer),
            word_vocab_size=max(tokenizer.word_rows.values()) + 1,
            pos_vocab_size=UNKNOWN + 1 + len(tokenizer.pos_tags),
            vector_size=BoundaryConfig.vector_size if vectors is None else vectors.table.shape[1],
            hidden_size=settings.hidden_size,
            num_hidden_layers=settings.layers,
            graph_attention=settings.graph_attention,
            boundary_loss=settings.boundary_loss,
            curated_bonus=CURATED_BONUS,
            bulk_bonus=BULK_BONUS,
        )
    except ValueError as error:
        raise InputError(str(error)) from error
    model = BoundaryForTokenClassification(config)
    if vectors is not None:
        _start_from(vectors, model, tokenizer)
    if _distills_vectors(settings):  # every character has a vector, so the GRU can learn what they make together
        model.config.word_dropout = DISTILLED_WORD_DROPOUT
        model.boundary.character_embeddings.requires_grad_(False)
        learn_spelling(model.boundary, tokenizer)
    return model


def _distills_vectors(settings: Settings) -> bool:
    return settings.vectors is not None and names_encoder(settings.vectors)


def _word_counts(examples: Sequence[Example]) -> Counter[str]:
    return Counter(example.text[word.start : word.end] for example in examples for word in example.words or ())


def _parsed(pipeline: Any, examples: Sequence[Example]) -> list[Example]:
    parses = parse(pipeline, [example.text for example in examples])
    return [replace(example, words=tuple(words)) for example, words in zip(examples, parses, strict=True)]


@torch.no_grad()
def _start_from(vectors: Vectors, model: BoundaryForTokenClassification, tokenizer: BoundaryTokenizer) -> None:
    table = torch.tensor(vectors.table)
    table = torch.nn.functional.layer_norm(table, table.shape[1:])  # the scale of the rows that start at random
    words = model.boundary.word_embeddings.weight
    words[UNKNOWN], words[UNKNOWN + 1 :] = 0, table[: len(words) - UNKNOWN - 1]
    # Fixed, so that the words which training never sees keep their place among the others.
    words.requires_grad_(False)
    for token, index in tokenizer.get_vocab().items():
        if token in vectors.rows:
            model.boundary.character_embeddings.weight[index] = table[vectors.rows[token]]
