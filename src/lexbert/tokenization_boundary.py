"""The tokenizer of Boundary-Enhanced NER: characters, each with the word that a parser put it in."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from .lexicon_entries import Strength
from .spans import owners
from .tagging_read import Scan, Tokens
from .text import ROOT, ParserError, Word, fold
from .tokenization_lexbert import BLANK, LexBertTokenizer, character_tokenizer

WORD_INPUTS = ("word_input_ids", "pos_ids", "head_offsets")
WORDS_FILE = "words.json"
NO_WORD, UNKNOWN = 0, 1  # the first two rows of the word and part-of-speech tables

FIRST_TEXT_ID = 3  # of the special tokens, only the last stands for text
_SPECIAL_TOKENS: dict[str, Any] = {
    "pad_token": "[PAD]",
    "cls_token": "[CLS]",
    "sep_token": "[SEP]",
    "unk_token": "[UNK]",
}
PARSER_VARIABLE = "LEXBERT_PARSER"

# spaCy needs about 1 GB for each 100,000 characters that it parses at once. Cuts prefer the end of a sentence.
_CHUNK = re.compile(r".{1,1000}\Z|.{0,999}(?:[。！？；\n]|[.!?;] )|.{1,1000}", re.DOTALL)


class BoundaryTokenizer(LexBertTokenizer):
    """Its tokens are characters, so that offsets, labels and pipelines work as for Lex-BERT.

    Each character also gets its word's `word_input_ids`, `pos_ids` and `head_offsets`, the distance in words to the
    word's head. All are 0 outside words. `continuation_mask` is 1 for all but a word's first character.

    The words come from the spaCy pipeline named `parser`. If that is `None`, the model was trained on parsed files, and
    each call needs `parses`: for each text, its `parsing.Word`s from the parser that made those files.
    """

    vocab_files_names: ClassVar = LexBertTokenizer.vocab_files_names | {"words_file": WORDS_FILE}
    token_input_names: ClassVar = (*LexBertTokenizer.token_input_names, *WORD_INPUTS)
    model_input_names: ClassVar = ["input_ids", "attention_mask", "matches", *token_input_names]

    def __init__(
        self, words_file: str | None = None, parser: str | None = None, pos_tags: Sequence[str] = (), **kwargs: Any
    ) -> None:
        if kwargs.get("tokenizer_file") and not words_file:
            raise ValueError(f"{WORDS_FILE} is missing. Restore it from a copy of the model.")
        self.parser = parser
        self.pos_tags = list(pos_tags)
        self.word_rows: dict[str, int] = json.loads(Path(words_file).read_bytes()) if words_file else {}
        super().__init__(parser=parser, pos_tags=self.pos_tags, **{"marking": "decoding", **kwargs})

    @classmethod
    def from_vocabularies(
        cls,
        characters: Iterable[str],
        word_rows: Mapping[str, int],
        pos_tags: Sequence[str],
        entity_types: Iterable[str],
        parser: str | None,
    ) -> Self:
        """`word_rows` gives each word's row of the embedding table, from 2 on. Words may share a row."""
        tokens = dict.fromkeys([*_SPECIAL_TOKENS.values(), BLANK, *characters])
        backend = character_tokenizer({token: index for index, token in enumerate(tokens)}, "[UNK]", "[CLS]", "[SEP]")
        tokenizer = cls(tokenizer_object=backend, parser=parser, pos_tags=pos_tags, **_SPECIAL_TOKENS)
        tokenizer.word_rows = dict(word_rows)
        tokenizer.add_types(entity_types)
        return tokenizer

    def _complete(self, tokens: Tokens, texts: Sequence[str], scan: Scan | None, parses: Any) -> Tokens:
        if parses is None:
            if self.parser is None:
                raise ParserError(
                    "This model was trained on another parser's words, tags and trees, so it cannot read raw text. "
                    "Give it that parser's output, or train it again with --parser."
                )
            parses = list(parse(find_pipeline(self.parser), texts))
        parses = [list(map(Word._make, words)) for words in parses]
        pos_ids = {tag: index for index, tag in enumerate(self.pos_tags, UNKNOWN + 1)}
        foreign = [word.pos for words in parses for word in words if word.pos not in pos_ids]
        if self.parser is None and len(foreign) > max(sum(map(len, parses)) / 2, 2):
            raise ParserError(
                f"These words have another tag set ({', '.join(sorted(set(foreign))[:5])}) than the model was trained "
                f"on ({', '.join(self.pos_tags[:5])}). Parse them with the parser of its training files."
            )
        return self._with_words(super()._complete(tokens, texts, scan, parses), texts, parses, pos_ids)

    def _with_words(
        self, tokens: Tokens, texts: Sequence[str], parses: Sequence[Sequence[Word]], pos_ids: Mapping[str, int]
    ) -> Tokens:
        offsets = np.array([word[:2] for words in parses for word in words], dtype=np.int64).reshape(-1, 2)
        located = zip(*tokens.covering(owners(np.array(list(map(len, parses)))), *offsets.T), strict=True)
        # An entity must be whole words, so the edges of a person's entries cut the parser's.
        matches = tokens.matches
        chosen = matches[matches.are(Strength.FORCE) | matches.are(Strength.CURATED) & (self.marking != "none")]
        cuts, starts, ends = (
            {*chosen.start.tolist(), *chosen.end.tolist()},
            tokens.starts.tolist(),
            tokens.ends.tolist(),
        )
        inputs = [(0, NO_WORD, NO_WORD, 0)] * len(tokens.ids)
        for text, words in zip(texts, parses, strict=True):
            pieces: list[tuple[Word, int, int]] = []
            first_piece = {}
            for number, (word, (first, stop)) in enumerate(zip(words, located, strict=False)):
                if first < stop:
                    first_piece[number] = len(pieces)
                    edges = [first, *(edge for edge in range(first + 1, stop) if edge in cuts), stop]
                    pieces += [(word, *piece) for piece in pairwise(edges)]
            for number, (word, first, stop) in enumerate(pieces):
                spelling = text[starts[first] : ends[stop - 1]]
                row = self.word_rows.get(spelling) or self.word_rows.get(fold(spelling), UNKNOWN)
                head = number if word.head == ROOT else first_piece.get(word.head, number)
                for token in range(first, stop):
                    inputs[token] = (int(token > first), row, pos_ids.get(word.pos, UNKNOWN), head - number)
        continues, *columns = np.array(inputs, dtype=np.int64).reshape(-1, 4).T
        return replace(
            tokens, continues=continues > 0, columns={**tokens.columns, **dict(zip(WORD_INPUTS, columns, strict=True))}
        )

    def _save_pretrained(
        self, save_directory: Any, file_names: tuple[str, ...], filename_prefix: str | None = None, **kwargs: Any
    ) -> tuple[str, ...]:
        path = Path(save_directory, f"{filename_prefix}-{WORDS_FILE}" if filename_prefix else WORDS_FILE)
        path.write_text(json.dumps(self.word_rows, ensure_ascii=False), encoding="utf-8")
        return (*super()._save_pretrained(save_directory, file_names, filename_prefix, **kwargs), str(path))


@cache
def load_pipeline(location: str) -> Any:
    """A spaCy pipeline, by package name or folder."""
    try:
        spacy = import_module("spacy")  # a plain import would make transformers demand it of every user
    except ImportError:
        raise ParserError("Parsing raw text needs spaCy. Install it with: pip install spacy spacy-pkuseg") from None
    try:
        return spacy.load(location, exclude=["ner", "lemmatizer"])
    except ImportError as error:
        raise ParserError(
            f"{location} needs another package ({error}). For Chinese: pip install spacy-pkuseg"
        ) from None
    except OSError:
        raise ParserError(
            f"The spaCy pipeline {location} is not installed. Install it with: python -m spacy download {location}\n"
            f"If you have it in a folder, set {PARSER_VARIABLE} to that folder."
        ) from None


def pipeline_name(pipeline: Any) -> str:
    return f"{pipeline.meta['lang']}_{pipeline.meta['name']}"


def find_pipeline(name: str) -> Any:
    """The pipeline of this name or folder. The folder in `LEXBERT_PARSER` stands in for a package of the same name."""
    folder = os.environ.get(PARSER_VARIABLE)
    if folder and not os.path.isdir(name) and pipeline_name(load_pipeline(folder)) == name:
        return load_pipeline(folder)
    return load_pipeline(name)


def parse(pipeline: Any, texts: Sequence[str]) -> Iterator[list[Word]]:
    """The words of each text. White space belongs to no word."""
    chunks = [list(_CHUNK.finditer(text)) for text in texts]
    documents = pipeline.pipe(chunk[0] for text in chunks for chunk in text)
    for text in chunks:
        words: list[Word] = []
        for chunk, document in zip(text, documents, strict=False):
            tokens = [token for token in document if not token.is_space]
            index = {token.i: len(words) + number for number, token in enumerate(tokens)}
            end = 0
            for token in tokens:
                # Not `token.idx`: the Chinese tokenizer tidies white space, which moves its offsets.
                start = chunk[0].index(token.text, end)
                end = start + len(token.text)
                head = ROOT if token.head.i == token.i else index.get(token.head.i, ROOT)
                words.append(Word(chunk.start() + start, chunk.start() + end, token.tag_ or token.pos_, head))
        yield words
