"""Lex-BERT's tokenizer: a stock vocabulary, the lexicon, and the markers that join them."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path, PurePosixPath
from typing import Any, ClassVar, Self, get_args

import numpy as np
from huggingface_hub import try_to_load_from_cache
from tokenizers import AddedToken, Encoding, Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, processors
from transformers import AutoTokenizer, BatchEncoding, PreTrainedTokenizerBase, TokenizersBackend
from transformers.tokenization_utils_base import TruncationStrategy
from transformers.utils import PaddingStrategy, to_py_obj

from .checkpoint_code import SavesCode
from .lexicon import Lexicon
from .lexicon_entries import Entry, Marking
from .lexicon_files import CORRECTIONS_FILE, LEXICON_FILE, LINKER_FILE, LexiconFiles
from .spans import NOWHERE, Ints, followed_types
from .tagging_read import LexiconReader, Tokens, check_texts, tokenize, tokenize_words
from .tagging_windows import Template
from .text import MAX_TEXT_LENGTH, UNSPACED, fold

_NO_MATCH = [0, 0, 0, 0]

BLANK = " "

# Common in Chinese text, and missing from the vocabulary of Chinese BERT. White space mostly separates items there.
_LOOKALIKES = {"“": "「", "”": "」", "‘": "'", "’": "'", "—": "-", "–": "-", "…": ".", BLANK: "，、/|;"}


class LexBertTokenizer(SavesCode, LexiconReader, TokenizersBackend):
    """Encodes a text together with its dictionary matches. Create one with `from_encoder` or `from_pretrained`.

    Besides `input_ids` and `attention_mask` it returns `matches`, the rows of `Matches`; `continuation_mask`,
    which is 1 for a token in the same word as the text token before it; and `break_mask`, which is 1 for a token that
    starts a sentence and 2 for one that starts a line. A call can take `lexicon=` in place of `self.lexicon`.

    Text is not truncated unless `max_length` is given, because the model reads any length.
    """

    vocab_files_names: ClassVar = {
        "tokenizer_file": "tokenizer.json",
        "lexicon_file": LEXICON_FILE,
        "corrections_file": CORRECTIONS_FILE,  # listed so that it is downloaded beside the lexicon
        "linker_file": LINKER_FILE,
        "model_config_file": "config.json",
    }
    token_input_names: ClassVar[tuple[str, ...]] = (
        "continuation_mask",
        "break_mask",
    )  # our inputs with one value a token
    model_input_names: ClassVar = ["input_ids", "attention_mask", "matches", *token_input_names]
    _auto_class = "AutoTokenizer"

    def __init__(
        self,
        lexicon_file: str | None = None,
        corrections_file: str | None = None,
        linker_file: str | None = None,
        model_config_file: str | None = None,
        marking: str = "fused",
        by_character: bool = True,
        is_spaced: bool | None = None,
        lexicon_types: Sequence[str] = (),
        entity_types: Sequence[str] = (),
        marker_token_ids: Sequence[int] = (),
        **kwargs: Any,
    ) -> None:
        if marking not in get_args(Marking):
            raise ValueError(f"marking is {marking!r}. Use one of: {', '.join(get_args(Marking))}.")
        if kwargs.get("tokenizer_file") and not lexicon_file:
            raise ValueError(
                f"{LEXICON_FILE} is missing, or could not be downloaded. Restore it, or try again. "
                "To go without a dictionary, create an empty one."
            )
        self.marking = marking
        self.by_character = by_character
        self.is_spaced = not by_character if is_spaced is None else is_spaced  # its language, as English is
        self.lexicon_types = list(lexicon_types)
        self.entity_types = list(entity_types)
        self.marker_token_ids = list(marker_token_ids)
        self._unmarked_types: list[str] = []
        # The base class saves the attributes that are named among its arguments.
        saved = ("marking", "by_character", "is_spaced", "lexicon_types", "entity_types", "marker_token_ids")
        kwargs = {"model_max_length": MAX_TEXT_LENGTH, **kwargs, "split_special_tokens": True}
        super().__init__(**{name: getattr(self, name) for name in saved}, **kwargs)
        if model_config_file:  # a model that was given new labels is saved beside its old tokenizer
            self._follow(json.loads(Path(model_config_file).read_bytes()))
        rules = (self.lexicon_types, self.entity_types, self.is_spaced)
        self._lexicon = Lexicon.load(lexicon_file, *rules) if lexicon_file else Lexicon((), *rules)

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, *args: Any, **kwargs: Any) -> Any:
        """As usual, but a file that failed to download is an error. transformers would go on without it."""
        tokenizer = super().from_pretrained(pretrained_model_name_or_path, *args, **kwargs)
        if not os.path.exists(source := str(pretrained_model_name_or_path)):
            for name in ("tokenizer_config.json", *cls.vocab_files_names.values()):
                # The cache also remembers the files that a repository does not have.
                path = PurePosixPath(kwargs.get("subfolder") or "", name).as_posix()
                if try_to_load_from_cache(source, path, kwargs.get("cache_dir"), kwargs.get("revision")) is None:
                    raise OSError(f"{name} could not be downloaded from {source}. Try again.")
        return tokenizer

    @classmethod
    def from_encoder(
        cls,
        encoder: str | os.PathLike[str],
        entity_types: Iterable[str],
        entries: Iterable[Entry] = (),
        marking: str = "fused",
        by_character: bool = True,
        revision: str | None = None,
    ) -> Self:
        """Make a tokenizer from that of a stock encoder.

        Args:
            encoder: The encoder's Hub id or folder.
            entity_types: The types that the model is to tag.
            entries: The dictionary.
            marking: How matches reach the model. `LexBertConfig` describes the choices.
            by_character: One token for each character, as suits Chinese. Otherwise, the encoder's own word pieces.
            revision: A branch, tag or commit of the encoder on the Hub.
        """
        stock = AutoTokenizer.from_pretrained(
            encoder, add_prefix_space=True, trust_remote_code=False, revision=revision
        )
        special = {name: getattr(stock, name) for name in ("cls_token", "sep_token", "pad_token", "unk_token")}
        if None in special.values():
            raise ValueError(f"{encoder} is not a BERT-like encoder: it lacks one of {', '.join(special)}.")
        if len(stock) <= len(stock.added_tokens_decoder) + 1:  # transformers makes do with the special tokens alone
            raise ValueError(f"{encoder} has no vocabulary. Add its tokenizer's files, such as tokenizer.json.")
        backend = character_backend(stock) if by_character else word_piece_backend(stock)
        is_spaced = not by_character and 3 * sum(map(bool, map(UNSPACED.search, stock.get_vocab()))) < len(stock)
        tokenizer = cls(
            tokenizer_object=backend, marking=marking, by_character=by_character, is_spaced=is_spaced, **special
        )
        entries = [Entry(*entry) for entry in entries]
        tokenizer.add_types(entity_types)
        tokenizer.add_types(sorted({entry.type for entry in entries}), entities=False)
        tokenizer.lexicon.add_list(entries)
        return tokenizer

    @property
    def blank_token_id(self) -> int | None:
        return self._tokenizer.token_to_id(BLANK) if self.by_character else None

    def add_types(self, types: Iterable[str], entities: bool = True) -> None:
        """Allow entries of new types. Follow it with `model.adopt_types(tokenizer)`, and training.

        Args:
            types: Their names.
            entities: Whether the model is to tag them. Otherwise their entries are only hints, as parts of speech are.
        """
        for name in types:
            if entities and name not in self.entity_types:
                self.entity_types.append(name)
            if name not in self.lexicon_types:
                self.lexicon_types.append(name)
                if self.marking in ("v1", "v2"):
                    self.marker_token_ids += map(self._add_marker, (name, f"/{name}", f"{name}!", f"/{name}!"))

    def follow(self, config: Any) -> None:
        """Read as the model with this config needs, and take any types that it was given with new labels."""
        self._follow(vars(config))

    def _follow(self, config: Mapping[str, Any]) -> None:
        self.joins_words = self.is_spaced and bool(config.get("by_word"))
        self._unmarked_types = list(config.get("unmarked_types", ()))
        types, entity_types = followed_types(config, self.lexicon_types)
        self.add_types(types, entities=False)
        self.entity_types[:] = entity_types or self.entity_types  # in place, since the lexicon has this list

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
        """The hook behind `__call__`, `encode` and `tokenize`. The stock one cannot place markers."""
        if text_pair is not None:
            raise ValueError("lexbert tags single texts. To pass several, put them in one list.")
        is_batch = not isinstance(text, str) and (not is_split_into_words or (text and not isinstance(text[0], str)))
        texts, parses = (list(text), parses) if is_batch else ([text], None if parses is None else [parses])
        if is_split_into_words:
            texts, tokens = tokenize_words(self._tokenizer, texts, self.by_character)
        check_texts(texts)
        if not is_split_into_words:
            tokens = tokenize(self._tokenizer, texts, self.by_character)
        tokens = self._complete(tokens, texts, None if lexicon is None else lexicon.scan, parses)

        if max_length == self.model_max_length == MAX_TEXT_LENGTH:  # a bound on input, not a length to pad or cut to
            max_length = None
        is_cut = max_length is not None and truncation_strategy != TruncationStrategy.DO_NOT_TRUNCATE
        size = (max_length or 0) - 2 * add_special_tokens if is_cut else None
        samples, starts, ends = kept_ranges(
            tokens.lengths, size, stride, return_overflowing_tokens, self.truncation_side
        ).T
        tokens = tokens.cut(tokens.bounds[samples] + starts, tokens.bounds[samples] + ends)
        rows = self._rows(tokens, None if size is None else size + 2, add_special_tokens)
        encodings = list(build_encodings(self._tokenizer, tokens, rows))

        side, multiple = options.get("padding_side") or self.padding_side, options.get("pad_to_multiple_of")
        fixed = max_length if padding_strategy == PaddingStrategy.MAX_LENGTH else None
        data = dict(self.pad(self._columns(tokens, rows), padding_strategy, fixed, multiple, side, False))
        wanted = {name: value for name, value in options.items() if name.startswith("return_")}
        for encoding, ids in zip(encodings, data["input_ids"], strict=True):
            encoding.pad(len(ids), direction=side, pad_id=self.pad_token_id, pad_token=self.pad_token)
        stock = [self._convert_encoding(encoding, **wanted)[0] for encoding in encodings]
        data |= {name: [row[name][0] for row in stock] for name in (stock[0] if stock else ())}
        if return_overflowing_tokens:
            data["overflow_to_sample_mapping"] = samples.tolist()
        elif not is_batch and return_tensors is None:
            data = {name: column[0] for name, column in data.items()}
        return BatchEncoding(data, encodings, tensor_type=return_tensors)

    def _rows(self, tokens: Tokens, max_length: int | None, add_special_tokens: bool) -> list[tuple[Ints, Ints]]:
        """For each sequence, its ids and their sources."""
        if not len(tokens):
            return []
        unmarked = [number for number, name in enumerate(self.lexicon_types) if name in self._unmarked_types]
        template = Template(self.marking, self.cls_token_id, self.sep_token_id, self.marker_token_ids, unmarked)
        bounds, ids, sources, *_ = template.apply(tokens, max_length)
        kept = np.isin(ids, () if add_special_tokens else (template.cls_id, template.sep_id), invert=True)
        return [(ids[a:b][kept[a:b]], sources[a:b][kept[a:b]]) for a, b in pairwise(bounds.tolist())]

    def _columns(self, tokens: Tokens, rows: Sequence[tuple[Ints, Ints]]) -> dict[str, list[Any]]:
        values = {"continuation_mask": tokens.continues.astype(np.int64), "break_mask": tokens.breaks, **tokens.columns}
        columns = {"input_ids": [ids.tolist() for ids, _ in rows]}
        for name in self.token_input_names:
            column = np.append(values[name], 0)
            columns[name] = [column[sources].tolist() for _, sources in rows]
        matches, edges = tokens.matches, np.searchsorted(tokens.matches.start, tokens.bounds).tolist()
        table = (matches.rows - tokens.bounds[tokens.text[matches.start], None] * [1, 1, 0, 0]).tolist()
        # A table is never empty, so that it always has a shape and an integer type.
        return columns | {"matches": [table[first:stop] or [_NO_MATCH] for first, stop in pairwise(edges)]}

    def pad(
        self, encoded_inputs: Any, padding: Any = True, max_length: int | None = None, *args: Any, **kw: Any
    ) -> Any:
        """Pad as usual. `matches` is not one value a token, so it is padded to a length of its own."""
        if isinstance(encoded_inputs, list | tuple) and encoded_inputs:
            encoded_inputs = {name: [row[name] for row in encoded_inputs] for name in encoded_inputs[0]}
        if padding == PaddingStrategy.MAX_LENGTH and max_length is None:
            padding = PaddingStrategy.LONGEST
        tables = to_py_obj(encoded_inputs["matches"]) if "matches" in encoded_inputs else []
        if tables and isinstance(tables[0][0], list) and padding not in (False, PaddingStrategy.DO_NOT_PAD):
            size = max([*map(len, tables), max_length or 0 if padding == PaddingStrategy.MAX_LENGTH else 0])
            encoded_inputs = {**encoded_inputs, "matches": [t + [_NO_MATCH] * (size - len(t)) for t in tables]}
        return super().pad(encoded_inputs, padding, max_length, *args, **kw)

    def _pad(self, encoded_inputs: Any, padding_side: str | None = None, **kwargs: Any) -> Any:
        row = super()._pad(encoded_inputs, padding_side=padding_side, **kwargs)
        for name in set(self.token_input_names).intersection(row):
            zeros = [0] * (len(row["input_ids"]) - len(row[name]))
            row[name] = zeros + row[name] if (padding_side or self.padding_side) == "left" else row[name] + zeros
        return row

    def _save_pretrained(
        self, save_directory: Any, file_names: tuple[str, ...], filename_prefix: str | None = None, **kwargs: Any
    ) -> tuple[str, ...]:
        path = Path(save_directory, f"{filename_prefix}-{LEXICON_FILE}" if filename_prefix else LEXICON_FILE)
        self._lexicon.save(path)
        stock_files = super()._save_pretrained(save_directory, file_names, filename_prefix=filename_prefix, **kwargs)
        return (*stock_files, str(path), str(LexiconFiles(path).corrections))

    @classmethod
    def convert_to_native_format(cls, trust_remote_code: bool = False, **kwargs: Any) -> dict[str, Any]:
        """Load `tokenizer.json` as it is. For a class with its own `__init__`, the default rebuilds it as BPE."""
        return kwargs


def kept_ranges(lengths: Ints, size: int | None, stride: int, overflow: bool, side: str) -> Ints:
    """Rows of a text, and the start and end of a part of it that truncation keeps."""
    rows = []
    for text, length in enumerate(lengths.tolist()):
        parts = [(0, length)]
        if size is not None and length > size:
            if size <= stride:
                raise ValueError(
                    f"max_length leaves room for {size} tokens, which must be more than stride ({stride})."
                )
            starts = range(0, length - stride, size - stride) if overflow else [0]
            parts = [(start, min(start + size, length)) for start in starts]
        rows += [(text, a, b) if side == "right" else (text, length - b, length - a) for a, b in parts]
    return np.array(rows, dtype=np.int64).reshape(-1, 3)


def build_encodings(backend: Tokenizer, tokens: Tokens, rows: Sequence[tuple[Ints, Ints]]) -> Iterator[Encoding]:
    """Each row has the ids of a sequence, and the index in `tokens` of each, or `NOWHERE`."""
    shift = tokens.columns.get("word_starts", 0)  # for a list of words, offsets count within the word
    offsets = np.vstack([np.column_stack([tokens.starts - shift, tokens.ends - shift]), [0, 0]])
    word_ids = np.append(tokens.columns["word_ids"], NOWHERE)
    for ids, sources in rows:
        text, slots = np.flatnonzero(sources != NOWHERE), np.arange(len(ids))
        # A marker inside a word takes the word's id, or the usual recipe would label that word twice.
        around = word_ids[np.r_[NOWHERE, sources[text], NOWHERE]]
        before, after = around[np.searchsorted(text, slots, side="right")], around[np.searchsorted(text, slots) + 1]
        first, last = text[[0, -1]].tolist() if len(text) else (0, -1)
        state = {
            "ids": ids.tolist(),
            "type_ids": [0] * len(ids),
            "tokens": list(map(backend.id_to_token, ids.tolist())),
            "words": [None if word < 0 else word for word in np.where(before == after, before, NOWHERE).tolist()],
            "offsets": offsets[sources].tolist(),
            "special_tokens_mask": (sources == NOWHERE).astype(int).tolist(),
            "attention_mask": [1] * len(ids),
            "overflowing": [],
            "sequence_ranges": {"0": {"start": first, "end": last + 1}},
        }
        encoding = Encoding()
        encoding.__setstate__(json.dumps(state).encode())  # the only way to make one from given values
        yield encoding


def character_stand_ins(vocabulary: dict[str, int]) -> dict[str, list[int]]:
    """Characters that the vocabulary lacks, with the known tokens whose mean embedding each starts from.

    These are capitals, other widths and the like. Normalizing them away would also avoid `[UNK]`, but the stock
    pipeline builds an entity's `word` from its tokens, so it would no longer be the source text.
    """
    characters = (chr(code_point) for code_point in range(0x20, 0x10000))
    wanted = {c: _LOOKALIKES.get(c) or fold(c) for c in characters if c.isprintable() and c not in vocabulary}
    known = {c: [vocabulary[other] for other in others if other in vocabulary] for c, others in wanted.items()}
    return {character: ids for character, ids in known.items() if ids or character == BLANK}


def character_tokenizer(vocabulary: dict[str, int], unk_token: str, cls_token: str, sep_token: str) -> Tokenizer:
    """One token a character, white space included, as Chinese corpora are labelled."""
    backend = Tokenizer(models.WordPiece(vocabulary, unk_token=unk_token))
    backend.normalizer = normalizers.Sequence(
        [normalizers.Replace(Regex(r"\s"), BLANK), normalizers.Replace(Regex(r"[\p{Cc}\p{Cf}]"), "")]
    )
    backend.pre_tokenizer = pre_tokenizers.Split(Regex("."), behavior="isolated")
    backend.post_processor = processors.BertProcessing(
        *((token, vocabulary[token]) for token in (sep_token, cls_token))
    )
    backend.decoder = decoders.Fuse()
    return backend


def character_backend(stock: PreTrainedTokenizerBase) -> Tokenizer:
    """The encoder's vocabulary and its stand-ins, read by character."""
    vocabulary = stock.get_vocab()
    first_free = max(vocabulary.values()) + 1
    vocabulary |= {character: first_free + n for n, character in enumerate(character_stand_ins(vocabulary))}
    return character_tokenizer(vocabulary, stock.unk_token, stock.cls_token, stock.sep_token)


def word_piece_backend(stock: PreTrainedTokenizerBase) -> Tokenizer:
    """The encoder's own pieces and case. White space is tidied, since byte-level vocabularies have tokens for it."""
    backend = Tokenizer.from_str(stock.backend_tokenizer.to_str())
    backend.no_truncation()
    backend.no_padding()
    own = [] if backend.normalizer is None else [backend.normalizer]
    backend.normalizer = normalizers.Sequence([normalizers.Replace(Regex(r"\s+"), BLANK), normalizers.Strip(), *own])
    return backend
