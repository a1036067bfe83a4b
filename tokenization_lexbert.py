"""Lex-BERT's tokenizer: a stock vocabulary, the lexicon, and the markers that join them."""

import os
import warnings
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

from tokenizers import AddedToken, Encoding
from transformers import AutoTokenizer, BatchEncoding, TokenizersBackend
from transformers.tokenization_utils_base import TruncationStrategy
from transformers.utils import PaddingStrategy, to_py_obj

from .encoders import BLANK, character_backend, word_piece_backend
from .lexicon import LEXICON_FILE, Entry, Lexicon, Strength
from .markers import BULK, CURATED, MARKINGS, Mark, Template
from .spans import MAX_TEXT_LENGTH, join_words, splits_word
from .token_sequences import Token, build_encoding, kept_ranges, padded, padded_tables

_STRENGTH_CODES = {strength: code for code, strength in enumerate(Strength)}


class TokenizedText(NamedTuple):
    text: str
    encoding: Encoding  # of the text alone
    starts: list[int]  # each token's range in `text`, also when the input was a list of words
    ends: list[int]
    marks: list[Mark]
    is_split: bool


class LexBertTokenizer(TokenizersBackend):
    """Encodes a text together with its dictionary matches. Create one with `from_encoder` or `from_pretrained`.

    Besides `input_ids` and `attention_mask` it returns `matches`, a table of `markers.Mark` rows, and
    `continuation_mask`, which is 1 for a token in the same word as the text token before it. A call can take
    `lexicon=` to use another lexicon than `self.lexicon`.

    Text is not truncated unless `max_length` is given, because the model reads any length.
    """

    vocab_files_names: ClassVar = {"tokenizer_file": "tokenizer.json", "lexicon_file": LEXICON_FILE}
    token_input_names: ClassVar[tuple[str, ...]] = ("continuation_mask",)  # our inputs with one value a token
    model_input_names: ClassVar = ["input_ids", "attention_mask", "matches", *token_input_names]
    _auto_class = "AutoTokenizer"

    def __init__(
        self,
        lexicon_file: str | None = None,
        marking: str = "fused",
        by_character: bool = True,
        lexicon_types: Sequence[str] = (),
        entity_types: Sequence[str] = (),
        marker_token_ids: Sequence[int] = (),
        **kwargs: Any,
    ) -> None:
        if marking not in MARKINGS:
            raise ValueError(f"marking is {marking!r}. Use one of: {', '.join(MARKINGS)}.")
        if kwargs.get("tokenizer_file") and not lexicon_file:
            raise ValueError(
                f"{LEXICON_FILE} is missing. Restore it, or create an empty one to go without a dictionary."
            )
        self.marking = marking
        self.by_character = by_character
        self.lexicon_types = list(lexicon_types)
        self.entity_types = list(entity_types)
        self.marker_token_ids = list(marker_token_ids)
        # The base class saves the attributes that are named among its arguments.
        saved = ("marking", "by_character", "lexicon_types", "entity_types", "marker_token_ids")
        kwargs = {"model_max_length": MAX_TEXT_LENGTH, **kwargs, "split_special_tokens": True}
        super().__init__(**{name: getattr(self, name) for name in saved}, **kwargs)
        types = (self.lexicon_types, self.entity_types)
        self._lexicon = Lexicon.load(lexicon_file, *types) if lexicon_file else Lexicon((), *types)

    @classmethod
    def from_encoder(
        cls,
        encoder: str | os.PathLike[str],
        entity_types: Iterable[str],
        entries: Iterable[Entry] = (),
        marking: str = "fused",
        by_character: bool = True,
    ) -> Self:
        """Start from a stock encoder's tokenizer. For a spaced language, pass `by_character=False`."""
        stock = AutoTokenizer.from_pretrained(encoder, add_prefix_space=True, trust_remote_code=False)
        special = {name: getattr(stock, name) for name in ("cls_token", "sep_token", "pad_token", "unk_token")}
        if None in special.values():
            raise ValueError(f"{encoder} is not a BERT-like encoder: it lacks one of {', '.join(special)}.")
        backend = character_backend(stock) if by_character else word_piece_backend(stock)
        tokenizer = cls(tokenizer_object=backend, marking=marking, by_character=by_character, **special)
        entries = list(entries)
        tokenizer.add_types(entity_types)
        tokenizer.add_types(sorted({entry.type for entry in entries}), entities=False)
        tokenizer.lexicon = entries
        return tokenizer

    @property
    def lexicon(self) -> Lexicon:
        """The dictionary. Edit it in place, or assign any iterable of entries to replace it."""
        return self._lexicon

    @lexicon.setter
    def lexicon(self, entries: Iterable[Entry]) -> None:
        self._lexicon = Lexicon(entries, self.lexicon_types, self.entity_types)

    @property
    def blank_token_id(self) -> int | None:
        return self._tokenizer.token_to_id(BLANK) if self.by_character else None

    def add_types(self, types: Iterable[str], entities: bool = True) -> None:
        """Allow entries of these types. Follow it with `model.adopt_types(tokenizer)` and training."""
        for name in types:
            if entities and name not in self.entity_types:
                self.entity_types.append(name)
            if name not in self.lexicon_types:
                self.lexicon_types.append(name)
                if self.marking in ("v1", "v2"):
                    self.marker_token_ids += map(self._add_marker, (name, f"/{name}", f"{name}!", f"/{name}!"))

    def _add_marker(self, name: str) -> int:
        while self._tokenizer.token_to_id(f"[{name}]") is not None:  # a type named SEP must not get the encoder's
            name += "_"
        self.add_tokens([AddedToken(f"[{name}]", special=True, normalized=False)], special_tokens=True)
        return int(self._tokenizer.token_to_id(f"[{name}]"))

    def _encode_plus(
        self,
        text: Any,
        text_pair: Any = None,
        *,
        add_special_tokens: bool = True,
        padding_strategy: PaddingStrategy = PaddingStrategy.DO_NOT_PAD,
        truncation_strategy: TruncationStrategy = TruncationStrategy.DO_NOT_TRUNCATE,
        max_length: int | None = None,
        stride: int = 0,
        is_split_into_words: bool = False,
        return_overflowing_tokens: bool = False,
        return_tensors: str | None = None,
        lexicon: Lexicon | None = None,
        parses: Any = None,
        **options: Any,
    ) -> BatchEncoding:
        """The hook behind `__call__`, `encode` and `tokenize`. It never configures the backend, so threads share it."""
        if text_pair is not None:
            raise ValueError("lexbert tags single texts. To pass several, put them in one list.")
        is_batch = not isinstance(text, str) and (not is_split_into_words or (text and not isinstance(text[0], str)))
        if max_length == self.model_max_length == MAX_TEXT_LENGTH:  # a bound on input, not a length to pad or cut to
            max_length = None
        limit = None if truncation_strategy == TruncationStrategy.DO_NOT_TRUNCATE else max_length
        template = Template(self.marking, self.cls_token_id, self.sep_token_id, self.marker_token_ids)

        size = None if limit is None else limit - 2 * add_special_tokens
        lexicon = self._lexicon if lexicon is None else lexicon
        texts = list(self._read(list(text) if is_batch else [text], is_split_into_words, lexicon))
        if parses is not None and not is_batch:
            parses = [parses]

        encodings = []
        inputs: list[dict[str, Any]] = []
        for sample, (read, values) in enumerate(zip(texts, self._token_inputs(texts, parses), strict=True)):
            stock = read.encoding
            tokens = list(map(Token, stock.ids, stock.tokens, stock.offsets, stock.word_ids))
            for start, end in kept_ranges(len(tokens), size, stride, return_overflowing_tokens, self.truncation_side):
                part = tokens[start:end]
                nearby = read.marks[bisect_left(read.marks, (start,)) : bisect_left(read.marks, (end,))]
                inside = [mark.shifted(-start) for mark in nearby if mark.end <= end]
                room = None if size is None else size - len(part)
                marked = template.apply([token.id for token in part], inside, room, add_special_tokens)
                encodings.append(build_encoding(self._tokenizer, part, marked))
                inputs.append({"matches": marked.matches})
                for column, name in enumerate(self.token_input_names):
                    inputs[-1][name] = [0 if n is None else values[start + n][column] for n in marked.sources]
                if return_overflowing_tokens:
                    inputs[-1]["overflow_to_sample_mapping"] = sample

        data = self._collate(encodings, inputs, padding_strategy, max_length, options)
        if not is_batch and return_tensors is None and not return_overflowing_tokens:
            data = {name: column[0] for name, column in data.items()}
        return BatchEncoding(data, encodings, tensor_type=return_tensors)

    def _read(self, texts: Sequence[Any], is_split: bool, lexicon: Lexicon) -> Iterator[TokenizedText]:
        sentences = [join_words(words) if is_split else (words, []) for words in texts]
        for sentence, _ in sentences:
            if not isinstance(sentence, str):
                raise ValueError("A text must be a string. For a list of words, pass is_split_into_words=True.")
            if len(sentence) > MAX_TEXT_LENGTH:
                raise ValueError(f"A text has {len(sentence):,} characters, and the limit is {MAX_TEXT_LENGTH:,}.")
        encodings = self._tokenizer.encode_batch(texts, is_pretokenized=is_split, add_special_tokens=False)
        for (sentence, word_starts), encoding in zip(sentences, encodings, strict=True):
            offsets = encoding.offsets
            shifts = [word_starts[word] for word in encoding.word_ids] if is_split else [0] * len(offsets)
            starts = [start + shift for (start, _), shift in zip(offsets, shifts, strict=True)]
            ends = [end + shift for (_, end), shift in zip(offsets, shifts, strict=True)]
            yield TokenizedText(
                sentence, encoding, starts, ends, self._marks(sentence, starts, ends, lexicon), is_split
            )

    def _token_inputs(self, texts: Sequence[TokenizedText], parses: Any) -> list[list[tuple[int, ...]]]:
        """For each token of each text, its values of `token_input_names`. Lex-BERT has no use for `parses`."""
        return [[(int(flag),) for flag in self._continuations(text)] for text in texts]

    def _continuations(self, text: TokenizedText) -> list[bool]:
        if text.is_split:
            return [word == before for before, word in pairwise([None, *text.encoding.word_ids])]
        if self.by_character:
            return [False] * len(text.starts)
        # Pieces can also share a character, or its bytes.
        return [
            start < end or splits_word(text.text, start)
            for start, end in zip(text.starts, [0, *text.ends], strict=False)
        ]

    def _marks(self, text: str, starts: Sequence[int], ends: Sequence[int], lexicon: Lexicon) -> list[Mark]:
        marks = []
        for start, end, entry in lexicon.find(text):
            first, stop = bisect_right(ends, start), bisect_left(starts, end)
            name = entry.type if entry.type in self.lexicon_types else self._lexicon.known_type(entry.type)
            # Only entity types have labels from which training could teach a curated marker.
            strength = _STRENGTH_CODES[entry.strength] if name in self.entity_types else BULK
            if first < stop:
                marks.append(Mark(first, stop, self.lexicon_types.index(name), strength))
        if self.marking == "none" and any(mark.strength == CURATED for mark in marks):
            warnings.warn("This model takes no evidence from the lexicon. Force the word instead.", stacklevel=1)
        return marks

    def _collate(
        self,
        encodings: Sequence[Encoding],
        inputs: Sequence[dict[str, Any]],
        padding: PaddingStrategy,
        max_length: int | None,
        options: Mapping[str, Any],
    ) -> dict[str, list[Any]]:
        """Pad the encodings in place, and gather the columns that the caller asked for."""
        side = options.get("padding_side") or self.padding_side
        fixed = max_length if padding == PaddingStrategy.MAX_LENGTH else None
        multiple = options.get("pad_to_multiple_of") or 1
        length = -(-(fixed or max(map(len, encodings), default=0)) // multiple) * multiple
        wanted = {name: value for name, value in options.items() if name.startswith("return_")}
        data: dict[str, list[Any]] = {name: [] for name in ("input_ids", "matches", *self.token_input_names)}
        for encoding, row in zip(encodings, inputs, strict=True):
            if padding != PaddingStrategy.DO_NOT_PAD:
                encoding.pad(length, direction=side, pad_id=self.pad_token_id, pad_token=self.pad_token)
                row.update({name: padded(row[name], length, side) for name in self.token_input_names})
            stock, _ = self._convert_encoding(encoding, **wanted)
            for name, value in ({name: column[0] for name, column in stock.items()} | row).items():
                data.setdefault(name, []).append(value)
        if padding != PaddingStrategy.DO_NOT_PAD:
            data["matches"] = padded_tables(data["matches"], fixed)
        return data

    def pad(self, encoded_inputs: Any, padding: Any = True, max_length: int | None = None, **kwargs: Any) -> Any:
        """Pad as usual. `matches` is not one value a token, so it is padded to a length of its own."""
        if isinstance(encoded_inputs, list | tuple) and encoded_inputs:
            encoded_inputs = {name: [row[name] for row in encoded_inputs] for name in encoded_inputs[0]}
        if padding == PaddingStrategy.MAX_LENGTH and max_length is None:
            padding = PaddingStrategy.LONGEST
        tables = to_py_obj(encoded_inputs["matches"]) if "matches" in encoded_inputs else []
        if tables and isinstance(tables[0][0], list) and padding not in (False, PaddingStrategy.DO_NOT_PAD):
            fixed = max_length if padding == PaddingStrategy.MAX_LENGTH else None
            encoded_inputs = {**encoded_inputs, "matches": padded_tables(tables, fixed)}
        return super().pad(encoded_inputs, padding=padding, max_length=max_length, **kwargs)

    def _pad(self, encoded_inputs: Any, padding_side: str | None = None, **kwargs: Any) -> Any:
        row = super()._pad(encoded_inputs, padding_side=padding_side, **kwargs)
        for name in set(self.token_input_names).intersection(row):
            row[name] = padded(row[name], len(row["input_ids"]), padding_side or self.padding_side)
        return row

    def _save_pretrained(
        self, save_directory: Any, file_names: tuple[str, ...], filename_prefix: str | None = None, **kwargs: Any
    ) -> tuple[str, ...]:
        path = Path(save_directory, f"{filename_prefix}-{LEXICON_FILE}" if filename_prefix else LEXICON_FILE)
        self._lexicon.save(path)
        stock_files = super()._save_pretrained(save_directory, file_names, filename_prefix=filename_prefix, **kwargs)
        return (*stock_files, str(path))

    @classmethod
    def convert_to_native_format(cls, trust_remote_code: bool = False, **kwargs: Any) -> dict[str, Any]:
        """Load `tokenizer.json` as it is. For a class with its own `__init__`, the default rebuilds it as BPE."""
        return kwargs
