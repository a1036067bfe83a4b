"""Pretrained word vectors, from a word2vec text file or a spaCy pipeline."""

import logging
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..text import SURROGATE
from ..tokenization_boundary import find_pipeline

logger = logging.getLogger(__name__)

# Files list the commonest words first. Beyond this many, only words of the training text are kept.
MAX_WORDS = 100_000
_NOT_TEXT = "this is not UTF-8 text. Unpack it, or save the vectors in the text format, as UTF-8."


class Vectors(NamedTuple):
    rows: dict[str, int]  # several words may share a row
    table: NDArray[np.float32]


def read_vectors(source: str, training_words: Collection[str]) -> Vectors:
    path = Path(source)
    if path.is_file():
        return _read_word2vec(path, training_words)
    if not path.is_dir() and not source.isidentifier():
        raise InputError("there is no such file. Give a word2vec text file, a spaCy pipeline or an encoder.", source)
    vocabulary = find_pipeline(source).vocab
    if not (key_to_row := vocabulary.vectors.key2row):
        raise InputError("this spaCy pipeline has no word vectors. Its md or lg version does.", source)
    return Vectors({vocabulary.strings[key]: int(row) for key, row in key_to_row.items()}, vocabulary.vectors.data)


def _read_word2vec(path: Path, training_words: Collection[str]) -> Vectors:
    """Read line by line, since these files run to gigabytes."""
    vectors: dict[str, NDArray[np.float32]] = {}
    size = 0
    with path.open(encoding="utf-8-sig", errors="surrogateescape") as lines:
        for number, line in enumerate(lines, 1):
            word, _, values = line.replace("\t", " ").rstrip().partition(" ")
            if not word and _parse_vector(values, size) is None:  # an indented line, and not the vector of a space
                word, _, values = values.lstrip(" ").partition(" ")
            is_header = not vectors and word.isdecimal() and values.strip().isdecimal()
            if word and not is_header and word not in vectors and (number <= MAX_WORDS or word in training_words):
                if (vector := _parse_vector(values, size)) is None:
                    advice = f"write a word and then {size or 'its'} numbers, separated by spaces."
                    raise InputError(_NOT_TEXT if SURROGATE.search(line) or "\0" in line else advice, path, number)
                vectors[word], size = vector, len(vector)
    # The word2vec tool cuts a long word at a number of bytes, which can be inside a character.
    words = [word for word in vectors if not SURROGATE.search(word)]
    if (broken := len(vectors) - len(words)) > len(words):
        raise InputError(_NOT_TEXT, path)
    if not words:
        raise InputError("there are no vectors in this file.", path)
    if broken:
        logger.warning("%s: Words skipped because they are not UTF-8: %d.", path, broken)
    return Vectors({word: row for row, word in enumerate(words)}, np.stack([vectors[word] for word in words]))


def _parse_vector(values: str, size: int) -> NDArray[np.float32] | None:
    try:
        vector = np.array(values.split(), dtype=np.float32)
    except ValueError:
        return None
    return vector if len(vector) and size in (0, len(vector)) and np.isfinite(vector).all() else None
