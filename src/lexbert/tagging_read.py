"""Step 1 of tagging: from texts to their tokens, dictionary matches and line breaks."""

import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, compress, pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from tokenizers import Tokenizer

from .lexicon import Lexicon
from .lexicon_entries import CURATED_IN_A_TABLE, Entry, Strength
from .spans import (
    NOWHERE,
    ROUGH,
    Bools,
    Ints,
    TagScheme,
    TokenSpans,
    bounds_of,
    code_points,
    distinct,
    is_unsure,
    lengths_of,
    owners,
    places,
    ranges,
)
from .text import LINE_BREAK, LINE_ENDS, MAX_TEXT_LENGTH, SURROGATE, UNSPACED, join_words, splits_word

# What starts at a token. The encoder reads each sentence and each line by itself, and no entity runs into a line.
SENTENCE, LINE = 1, 2

Scan = Callable[[Sequence[str], Sequence[str]], Ints]  # as `Lexicon.scan`

MIN_WIDTH = 30  # in columns, of which a Chinese character takes two
MAX_LINES_PER_SENTENCE = 20  # on average, in prose. So one full stop in a long list does not make it prose.

# A word as English corpora have it: with its inner hyphens and full stops, and the full stop of an abbreviation.
_LETTERS = "[^\\W\u0e00-\u0eff\u2e80-\U000323af]+"
_CORPUS_WORD = re.compile(
    rf"(?:[A-Za-z]\.){{2,}}(?!\w)|(?:[A-Z]|\d+|Dr|Ft|Jr|Mrs?|Ms|Mt|Sr|St)(?P<stop>\.)(?!\w)"
    rf"|{_LETTERS}(?:(?:[-.&]|['’](?=[A-Z][a-z])){_LETTERS})*"
)

_WRAP = 0
_FULL_STOP = re.compile(r"[。｡]+[”’」』）》]*")
_MAY_BREAK = re.compile(f"[。｡{LINE_ENDS}]")
_ENDED = re.compile(r"[。｡！？；：.!?;:][”’」』）》\"')]{0,3}$")
_SENTENCE_END = re.compile(r"[。｡]|[a-z][.!?](?!\S)")
_FIRST_WORD = re.compile(r"[!-~]*")


@dataclass(frozen=True, eq=False)
class Matches(TokenSpans):
    """Where the lexicon's entries occur. `type` indexes the lexicon's types, and `strength` is an `Entry.code`."""

    strength: Ints

    @classmethod
    def of(cls, rows: ArrayLike = ()) -> Self:
        """From rows in any order to distinct rows, sorted by start."""
        given = cls(*np.asarray(rows, dtype=np.int64).reshape(-1, 4).T)
        given = given[np.lexsort((given.strength, given.key))]
        return given[np.flatnonzero(np.diff(given.key, append=-1) | np.diff(given.strength, append=-1))]

    @property
    def rows(self) -> Ints:
        return np.column_stack([self.start, self.end, self.type, self.strength])

    @property
    def marker(self) -> Ints:
        """The stored weights have two markers for each type. The second was for curated entries, and is not used."""
        return 2 * self.type

    def check_types(self, count: int) -> None:
        if self.type.max(initial=-1) >= count:
            raise ValueError("The tokenizer has types that the model lacks. Call `model.adopt_types(tokenizer)`.")

    def are(self, strength: Strength) -> Bools:
        are: Bools = self.strength == strength.code
        return are | (self.strength == CURATED_IN_A_TABLE) if strength == Strength.CURATED else are


@dataclass(frozen=True, eq=False)
class Tokens:
    """Texts laid end to end, with no special tokens, markers or padding. An array has a value for each token."""

    bounds: Ints
    ids: Ints
    starts: Ints  # where the token is in its source text
    ends: Ints
    continues: Bools  # in the same word as the token before, so that no entity starts or ends between them
    breaks: Ints  # 0, SENTENCE or LINE
    matches: Matches = field(default_factory=Matches.of)
    columns: Mapping[str, Ints] = field(default_factory=dict)  # what only some fronts need, such as a parse

    def __len__(self) -> int:
        """The number of texts."""
        return len(self.bounds) - 1

    @cached_property
    def lengths(self) -> Ints:
        return np.diff(self.bounds)

    @cached_property
    def text(self) -> Ints:
        """For each token, the index of its text."""
        return owners(self.lengths)

    def covering(self, text: Ints, starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
        """From ranges of characters in these texts to the ranges of tokens that overlap them, which may be empty."""
        firsts = np.searchsorted(self.text << 32 | self.ends, text << 32 | starts, side="right")
        return firsts, np.searchsorted(self.text << 32 | self.starts, text << 32 | ends)

    def cut(self, firsts: Ints, stops: Ints) -> Self:
        """Each range of tokens as a text, with the matches that are wholly inside. The ranges may overlap."""
        kept, bounds = ranges(firsts, stops), bounds_of(stops - firsts)
        text, chosen = self.matches.within(firsts, stops)
        inside, shift = self.matches[chosen], (bounds[:-1] - firsts)[text]
        is_later = kept != np.repeat(firsts, stops - firsts)
        matches = replace(inside, start=inside.start + shift, end=inside.end + shift)
        parts = self.take(kept, bounds, matches)
        return replace(parts, continues=parts.continues & is_later, breaks=parts.breaks * is_later)

    def keeping(self, kept: Bools) -> Self:
        """Without the other tokens. No match may start or end on one of those."""
        index = bounds_of(kept)
        matches = replace(self.matches, start=index[self.matches.start], end=index[self.matches.end])
        return self.take(np.flatnonzero(kept), index[self.bounds], matches)

    def as_words(self) -> Self:
        """Each word as one token, its first. A match covers the words that it touches."""
        firsts, word = np.flatnonzero(~self.continues), np.cumsum(~self.continues) - 1
        rows = np.column_stack([word[self.matches.start], word[self.matches.end - 1] + 1, self.matches.rows[:, 2:]])
        words = self.take(firsts, np.searchsorted(firsts, self.bounds), Matches.of(rows))
        ends = self.columns.get("entity_ends", self.ends)
        return replace(words, ends=ends[np.append(firsts, len(self.ids))[1:] - 1])

    def take(self, kept: Ints, bounds: Ints, matches: Matches) -> Self:
        """Copies of the tokens at these indices, as texts with the given bounds and matches."""
        ids, starts, ends = self.ids[kept], self.starts[kept], self.ends[kept]
        columns = {name: column[kept] for name, column in self.columns.items()}
        return type(self)(bounds, ids, starts, ends, self.continues[kept], self.breaks[kept], matches, columns)

    def select(self, texts: ArrayLike) -> Self:
        chosen = np.asarray(texts, dtype=np.int64)
        return self.cut(self.bounds[chosen], self.bounds[chosen + 1])


@dataclass(frozen=True, eq=False)
class Labelled:
    """Tokens, each with its gold state. `inner` has a path for each further depth of nesting."""

    tokens: Tokens
    gold: Ints
    inner: Sequence[Ints] = ()

    @property
    def chains(self) -> list[Ints]:
        return [self.gold, *self.inner]

    @property
    def is_partial(self) -> Bools:
        """For each text."""
        return np.isin(np.arange(len(self.tokens)), self.tokens.text[is_unsure(self.gold)])

    def entities(self, scheme: TagScheme) -> TokenSpans:
        """At all depths, sorted by start."""
        spans = TokenSpans.joined(map(scheme.spans, self.chains))
        return spans[np.argsort(spans.start, kind="stable")]

    def select(self, texts: ArrayLike) -> Self:
        chosen, bounds = np.asarray(texts, dtype=np.int64), self.tokens.bounds
        kept = ranges(bounds[chosen], bounds[chosen + 1])
        return type(self)(self.tokens.select(chosen), self.gold[kept], [path[kept] for path in self.inner])

    def as_words(self, scheme: TagScheme) -> Self:
        word = np.cumsum(~self.tokens.continues) - 1

        def by_word(gold: Ints) -> Ints:
            spans, gold = scheme.spans(gold), gold[~self.tokens.continues]
            path = scheme.path(replace(spans, start=word[spans.start], end=word[spans.end - 1] + 1), len(gold))
            return np.select([gold <= ROUGH, gold < 0], [ROUGH - path, gold], path)

        return type(self)(self.tokens.as_words(), by_word(self.gold), list(map(by_word, self.inner)))


class LexiconReader:
    """Reads texts into `Tokens`. The tokenizers of a checkpoint and of an export both do it this way."""

    marking: str
    by_character: bool
    joins_words = False  # for a tagger that scores only the first piece of each word, such as `Berg-Lund` or `J.`
    lexicon_types: list[str]
    entity_types: list[str]
    _tokenizer: Any  # a `tokenizers.Tokenizer`
    _lexicon: Lexicon

    @property
    def lexicon(self) -> Lexicon:
        """The dictionary. Edit it in place, or assign any iterable of entries to replace it, corrections and all."""
        return self._lexicon

    @lexicon.setter
    def lexicon(self, entries: Iterable[Entry]) -> None:
        self._lexicon = self._lexicon.replaced_by(entries)

    def read(self, texts: Sequence[str], scan: Scan | None = None, parses: Sequence[Any] | None = None) -> Tokens:
        """Tokenize the texts, and find the dictionary's entries in them.

        Args:
            texts: The texts.
            scan: Another dictionary's `Lexicon.scan`, to use in place of this one's.
            parses: Each text's words, for a boundary model that was trained on parsed files.

        Returns:
            The input of `model.score_tokens` and `model.decode`.
        """
        return self._complete(tokenize(self._tokenizer, texts, self.by_character), texts, scan, parses)

    def _complete(self, tokens: Tokens, texts: Sequence[str], scan: Scan | None, parses: Any) -> Tokens:
        """Add all that the model reads besides the tokens. Lex-BERT has no use for `parses`."""
        is_entity = np.array([name in self.entity_types for name in self.lexicon_types], dtype=bool)
        rows = _usable((scan or self._lexicon.scan)(texts, self.lexicon_types), is_entity)
        if not self.by_character:
            tokens = _fit_pieces(
                self._tokenizer, _join_words(tokens, texts) if self.joins_words else tokens, texts, rows
            )
        tokens = with_breaks(_with_matches(tokens, texts, rows), texts, is_entity)
        if self.marking == "none" and tokens.matches.are(Strength.CURATED).any():
            warnings.warn("This model takes no evidence from the lexicon. Force the word instead.", stacklevel=1)
        return tokens


def check_is_no_frame(texts: object) -> None:
    """Iterating over a data frame gives its headings or its columns, and not its texts."""
    if hasattr(texts, "columns") or isinstance(texts, Mapping):
        raise ValueError("This is a whole table. Give its column of texts, or use lexbert.tag_frame(frame, model).")


def check_texts(texts: Iterable[object], first_row: int = 0) -> None:
    for row, text in enumerate(texts, first_row):
        if not isinstance(text, str):
            fix = "For a list of words, pass is_split_into_words=True" if isinstance(text, list) else "Give a string"
            raise ValueError(f"Row {row} (counting from 0) is {text!r:.40}, not a text. {fix}.")
        if len(text) > MAX_TEXT_LENGTH:
            raise ValueError(f"Row {row} has {len(text):,} characters, and the limit is {MAX_TEXT_LENGTH:,}.")
        if half := SURROGATE.search(text):
            raise ValueError(f"Row {row} has half of a character, {half[0]!r}, at {half.start()}. Replace it.")


def tokenize(backend: Tokenizer, texts: Sequence[str], by_character: bool) -> Tokens:
    """The tokens, with the column `word_ids`. The backend is never configured, so threads can share it."""
    return _characters(backend, texts) if by_character else _pieces(backend, texts)


def tokenize_words(
    backend: Tokenizer, sentences: Sequence[Sequence[str]], by_character: bool
) -> tuple[list[str], Tokens]:
    """For sentences given as lists of words: their texts, and tokens that also have the column `word_starts`."""
    words = tokenize(backend, list(chain.from_iterable(sentences)), by_character)
    joined, counts = list(map(join_words, sentences)), np.array(list(map(len, sentences)), dtype=np.int64)
    shift = _integers(starts for _, starts in joined)[words.text]
    columns = {"word_ids": places(counts)[words.text], "word_starts": shift}
    starts, ends, continues = words.starts + shift, words.ends + shift, places(words.lengths) > 0
    tokens = Tokens(words.bounds[bounds_of(counts)], words.ids, starts, ends, continues, words.breaks, columns=columns)
    return [text for text, _ in joined], tokens


def _usable(rows: Ints, is_entity: Bools) -> Ints:
    """Rows of `Lexicon.scan`. A type that the model does not tag has only bulk markers, and nothing to block."""
    usable: Ints = rows[is_entity[rows[:, 3]] | (rows[:, 4] != Strength.BLOCK.code)]
    usable[~is_entity[usable[:, 3]], 4] = Strength.BULK.code
    return usable


def _with_matches(tokens: Tokens, texts: Sequence[str], rows: Ints) -> Tokens:
    """A match covers the tokens that it touches. But a block must not hit a longer word that only contains its own."""
    text, start, end, kind, strength = rows.T
    first, stop = tokens.covering(text, start, end)
    kept = first < stop
    for row in np.flatnonzero(kept & (strength == Strength.BLOCK.code)).tolist():
        source, after = texts[text[row]], tokens.continues[stop[row] : stop[row] + 1]
        rest = source[tokens.starts[first[row]] : start[row]] + source[end[row] : tokens.ends[stop[row] - 1]]
        is_part = tokens.continues[first[row]] or (after.any() and source[end[row] :][:2].rstrip() != ".")
        kept[row] = not (rest.strip() or is_part)
    return replace(tokens, matches=Matches.of(np.column_stack([first, stop, kind, strength])[kept]))


def _join_words(tokens: Tokens, texts: Sequence[str]) -> Tokens:
    """Make one word of the pieces that a corpus has as one. A tagger was never trained on any but the first."""
    found = (
        (number, *word.span(), word.start("stop"))
        for number, text in enumerate(texts)
        for word in _CORPUS_WORD.finditer(text)
        if not word[0].isalpha()
    )
    text, start, end, full_stop = _integers(found).reshape(-1, 4).T
    first, stop = tokens.covering(text, start, end)
    continues, entity_ends = tokens.continues.copy(), tokens.ends.copy()
    continues[ranges(np.minimum(first + 1, stop), stop)] = True
    # The full stop of an initial can also be that of the sentence, so no entity ends with it.
    entity_ends[stop[full_stop >= 0] - 1] = full_stop[full_stop >= 0]
    return replace(tokens, continues=continues, columns={**tokens.columns, "entity_ends": entity_ends})


def _fit_pieces(backend: Tokenizer, tokens: Tokens, texts: Sequence[str], rows: Ints) -> Tokens:
    """Let an entity start and end where a person's entry does, even inside a word piece such as XLM-R's 在北京."""
    chosen = rows[np.isin(rows[:, 4], (Strength.CURATED.code, CURATED_IN_A_TABLE, Strength.FORCE.code))]
    text, edge = np.tile(chosen[:, 0], 2), np.append(chosen[:, 1], chosen[:, 2])
    token, stop = tokens.covering(text, edge, edge)
    cuts: dict[int, set[int]] = {}
    for index, place in zip(token[token < stop].tolist(), edge[token < stop].tolist(), strict=True):
        if texts[tokens.text[index]][tokens.starts[index] : place].strip():
            cuts.setdefault(index, set()).add(place)
    tokens = _split_pieces(backend, tokens, texts, cuts) if cuts else tokens

    # A forced entry holds inside a longer word too. One that shares a character with the piece before it cannot.
    is_forced = np.tile(chosen[:, 4] == Strength.FORCE.code, 2)
    after, before = tokens.covering(text[is_forced], edge[is_forced], edge[is_forced])
    continues = np.append(tokens.continues, False)
    continues[after[after == before]] = False
    return replace(tokens, continues=continues[:-1])


def _split_pieces(backend: Tokenizer, tokens: Tokens, texts: Sequence[str], cuts: Mapping[int, set[int]]) -> Tokens:
    """`cuts` has the places in their texts at which these tokens are split. Each part is tokenized by itself."""
    counts = np.ones_like(tokens.ids)
    pieces: list[tuple[int, int, int, bool]] = []  # id, start, end, and whether it continues the one before
    for index in sorted(cuts):
        text, before = texts[tokens.text[index]], len(pieces)
        for start, end in pairwise([int(tokens.starts[index]), *sorted(cuts[index]), int(tokens.ends[index])]):
            whole = backend.token_to_id(text[start:end])  # encoding it would mark it as the start of a word
            ids = [whole] if whole is not None else backend.encode(text[start:end], add_special_tokens=False).ids
            pieces += [(token_id, start, end, number > 0) for number, token_id in enumerate(ids)]
        counts[index] = len(pieces) - before
    source = owners(counts)
    split, is_new = tokens.take(source, bounds_of(counts)[tokens.bounds], tokens.matches), np.isin(source, list(cuts))
    split.ids[is_new], split.starts[is_new], split.ends[is_new], continues = _integers(pieces).reshape(-1, 4).T
    split.continues[is_new] = (continues > 0) | (places(counts) == 0)[is_new] & split.continues[is_new]
    if "entity_ends" in split.columns:
        split.columns["entity_ends"][is_new] = split.ends[is_new]
    return split


def _characters(backend: Tokenizer, texts: Sequence[str]) -> Tokens:
    """The backend reads each distinct character once. It drops those that are invisible."""
    alphabet, letters = distinct(code_points("".join(texts)))
    encoding = backend.encode(alphabet.tobytes().decode("utf-32-le"), add_special_tokens=False)
    table = np.full(len(alphabet), NOWHERE)
    table[[start for start, _ in encoding.offsets]] = encoding.ids
    lengths, ids = lengths_of(texts), table[letters]
    kept = ids != NOWHERE
    counts, starts = np.bincount(owners(lengths)[kept], minlength=len(texts)), places(lengths)[kept]
    zeros, columns = np.zeros_like(starts), {"word_ids": places(counts)}
    return Tokens(bounds_of(counts), ids[kept], starts, starts + 1, zeros > 0, zeros, columns=columns)


def _pieces(backend: Tokenizer, texts: Sequence[str]) -> Tokens:
    encodings = backend.encode_batch(list(texts), add_special_tokens=False)
    offsets = [encoding.offsets for encoding in encodings]
    continues = [
        start < before or splits_word(text, start)  # pieces can also share a character, or its bytes
        for text, pairs in zip(texts, offsets, strict=True)
        for (start, _), (_, before) in zip(pairs, [(0, 0), *pairs], strict=False)
    ]
    starts, ends = _integers(chain.from_iterable(offsets)).reshape(-1, 2).T
    ids, columns = _integers(e.ids for e in encodings), {"word_ids": _integers(e.word_ids for e in encodings)}
    bounds = bounds_of(list(map(len, offsets)))
    return Tokens(bounds, ids, starts, ends, np.array(continues, dtype=bool), np.zeros_like(ids), columns=columns)


def _integers(rows: Iterable[Iterable[Any]]) -> Ints:
    return np.fromiter(chain.from_iterable(rows), dtype=np.int64)


def with_breaks(tokens: Tokens, texts: Sequence[str], is_name: Bools) -> Tokens:
    """Mark the tokens that start a line or a sentence, and drop the tokens of line breaks.

    A line break either ends an item or only wraps a sentence, as in text from a PDF, whose lines all fill one width.
    `is_name` says which of the lexicon's types are names. A break inside an entry of such a type only wraps.
    """
    broken = compress(enumerate(texts), map(_MAY_BREAK.search, texts))
    rows = [(number, *row) for number, text in broken for row in (*_lines(text), *_sentences(text))]
    if not rows:
        return tokens
    text, start, end, kind = np.array(rows, dtype=np.int64).T
    first, following = tokens.covering(text, start, end)
    breaks, kept = np.zeros(len(tokens.ids) + 1, dtype=np.int64), np.ones(len(tokens.ids), dtype=bool)
    np.maximum.at(breaks, following, kind)
    kept[ranges(first, following)] = False
    names = tokens.matches[is_name[tokens.matches.type] & ~tokens.matches.are(Strength.BLOCK)]
    breaks[ranges(names.start + 1, names.end)] = breaks[tokens.bounds] = _WRAP
    return replace(tokens, breaks=breaks[:-1]).keeping(kept)


def _sentences(text: str) -> Iterator[tuple[int, int, int]]:
    return ((stop.end(), stop.end(), SENTENCE) for stop in _FULL_STOP.finditer(text) if stop.end() < len(text))


def _lines(text: str) -> Iterator[tuple[int, int, int]]:
    """The white space between lines, and what kind of break it is. Where a wrap parts two words, a space stays."""
    if not LINE_BREAK.search(text):
        return
    edges = [0, *(edge for found in LINE_BREAK.finditer(text) for edge in found.span()), len(text)]
    paragraph: list[tuple[int, str]] = []
    done = 0
    for start, end in [*zip(edges[::2], edges[1::2], strict=True), (len(text), len(text))]:
        if line := text[start:end].strip():
            paragraph.append((end - len(text[start:end].lstrip()), line))
        elif paragraph:
            yield done, paragraph[0][0], LINE
            wraps = _wraps([line for _, line in paragraph])
            for ((before, line), (after, following)), is_wrap in zip(pairwise(paragraph), wraps, strict=True):
                is_spaced = is_wrap and not UNSPACED.search(line[-1] + following[0])
                yield before + len(line) + is_spaced, after, _WRAP if is_wrap else LINE
            done, paragraph = paragraph[-1][0] + len(paragraph[-1][1]), []
    yield done, len(text), LINE


def _wraps(lines: Sequence[str]) -> list[bool]:
    """For each line but the last of a paragraph, whether it goes on in the next."""
    widths = [len(line) + len(UNSPACED.findall(line)) for line in lines]
    most, longest = max(widths), max(map(len, lines))
    is_open = [not _ENDED.search(line[-5:]) for line in lines]
    # A line is full if what comes next would not have fitted. Latin letters differ in width, so they get some slack.
    rooms = [len(_FIRST_WORD.findall(line)[0]) + (2 if UNSPACED.search(line) else most // 8) for line in lines[1:]]
    is_full = [
        width >= MIN_WIDTH and goes_on and (len(line) == longest or width + room >= most)
        for line, width, room, goes_on in zip(lines, widths, rooms, is_open, strict=False)
    ]
    # Items of a list can fill a width too, as product titles do. Wrapped text has sentences, or ends in a short line.
    full, others = sum(is_full), sum(is_open[:-1]) - sum(is_full)
    is_prose = MAX_LINES_PER_SENTENCE * sum(bool(_SENTENCE_END.search(line)) for line in lines) >= len(lines)
    is_wrapped = full > others if is_prose else not others and 2 * widths[-1] <= most
    return [is_wrapped and line_is_full for line_is_full in is_full]
