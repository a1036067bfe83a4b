"""What a run learns from, as the user names it: labelled files, raw text and dictionaries."""

import logging
import os
import random
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from ..corpora.examples import Example
from ..corpora.splits import Source, entity_types, held_out, read_examples, with_types, wording
from ..dictionaries import general_dictionary, read_dictionary
from ..dictionaries.revisions import table_name
from ..errors import InputError
from ..files.text_columns import DEFAULT_FIELD
from ..files.text_stream import open_texts
from ..lexicon_entries import UNTYPED, Entry
from ..lexicon_tables import LISTS
from ..modeling_base import TaggerModel
from ..tagging_read import check_texts
from ..text import spellings
from ..tokenization_lexbert import LexBertTokenizer
from .calibration import MIN_ENTITIES
from .settings import Settings

logger = logging.getLogger(__name__)

DictionarySource = str | os.PathLike[str] | Entry
Tables = Mapping[str, Sequence[Entry]]  # by name
Dictionaries = str | os.PathLike[str] | Iterable[DictionarySource] | Tables
Texts = str | os.PathLike[str] | Iterable[str]

MAX_TYPES = 500
MAX_CHARACTERS = 10_000_000  # of raw text. Training holds about 500 bytes for each
DEV_SHARE, MAX_DEV = 0.1, 500


class Splits(NamedTuple):
    train: Sequence[Example]
    dev: Sequence[Example]
    test: Sequence[Example] = ()
    dev_chooses_epoch: bool = True  # otherwise the last epoch is kept


class Inputs(NamedTuple):
    splits: Splits
    texts: Sequence[Example]  # raw text, as partly labelled examples
    tables: Tables
    types: Sequence[str]  # that the model is to tag
    overlap: dict[str, dict[str, int]]


def read_inputs(
    train: Source | Iterable[Source] | None,
    dev: Source | None,
    test: Source | None,
    text: Texts | None,
    field: str,
    lexicon: Dictionaries,
    known: Sequence[str],
    settings: Settings,
    may_lack_text: bool = False,
) -> Inputs:
    """The arguments are those of `train`. `known` has the types of a model that the run goes on from."""
    read = partial(read_examples, field=field if text is None else DEFAULT_FIELD, complete=settings.complete)
    examples = read_training(train, read)[: settings.max_examples]
    texts = [] if text is None else read_texts(text, field, None if examples else settings.max_examples)
    if not (examples or texts or may_lack_text):
        raise InputError(
            "There is nothing to learn from. Give labelled sentences as --train, or raw text as --text.",
            code="nothing_to_learn",
        )
    renamed = spellings(entity_types(examples), known)
    examples = [example.retyped(renamed) for example in examples]
    types = list(dict.fromkeys([*known, *entity_types(examples)]))
    listed = read_dictionaries(lexicon)
    if (texts or not examples) and all(
        example.partial for example in examples
    ):  # else a type that the labels lack is not wanted
        types += sorted({*spellings(types_of(listed), types).values()}.difference(types, [UNTYPED]))
        if not types:
            raise InputError(
                "To label raw text, it takes a dictionary with types. Give one as --lexicon TYPE=FILE.",
                code="choose_type",
            )
    if dev is None:
        examples, scored = split_off_dev(examples, settings.seed, MIN_ENTITIES if known else 0)
    else:
        scored = with_types(read(dev, "dev"), types)
    tested, overlap = [] if test is None else with_types(read(test, "test"), types), {}
    scored, overlap["dev"] = held_out(scored, examples, "dev")
    tested, overlap["test"] = held_out(tested, examples, "test")
    tables = respelled(gather_tables(listed, examples, settings), types)
    check_types(types, tables)
    chooses = dev is not None or sum(len(example.entities) for example in scored) >= MIN_ENTITIES
    raw = [Example(text, partial=True) for text in texts]
    return Inputs(Splits(examples, scored, tested, chooses), raw, tables, types, overlap)


def read_training(sources: Source | Iterable[Source] | None, read: Callable[..., list[Example]]) -> list[Example]:
    """One labelled file or dataset, or a list of them. Types that differ only in case are one."""
    is_list = isinstance(sources, list | tuple) and not any(isinstance(item, Mapping) for item in sources[:1])
    listed: Any = sources if is_list else [] if sources is None else [sources]
    examples = [example for source in listed for example in read(source, "train", partial=True)]
    usual = spellings(span.type for example in examples for span in example.entities)
    return examples if all(name == usual[name] for name in usual) else [example.retyped(usual) for example in examples]


def read_texts(source: Texts, field: str, most: int | None) -> list[str]:
    """A file as `lexbert tag` takes it, or the texts themselves, without the blank ones."""
    if isinstance(source, str | os.PathLike):
        with open_texts(source, field) as stream:
            return read_texts(stream.texts(), field, most)
    texts, size = [], 0
    for text in islice(filter(str.strip, source), most):
        texts.append(text)
        if (size := size + len(text)) > MAX_CHARACTERS:
            raise InputError(f"The texts are over {MAX_CHARACTERS:,} characters. Pass --max-examples {len(texts) - 1}.")
    check_texts(texts)
    return texts


def split_off_dev(examples: Sequence[Example], seed: int, least: int) -> tuple[list[Example], list[Example]]:
    """Hold out a share of the fully labelled sentences. No text is on both sides, and every type stays in train.

    If they would have fewer than `least` entities, none are held out.
    """
    whole = sorted({wording(example) for example in examples if not example.partial})
    chosen = set(random.Random(seed).sample(whole, min(int(DEV_SHARE * len(whole)), MAX_DEV)))
    lost = set(entity_types(examples)).difference(entity_types(e for e in examples if wording(e) not in chosen))
    chosen -= {wording(example) for example in examples if lost.intersection(span.type for span in example.entities)}
    dev = [example for example in examples if wording(example) in chosen and not example.partial]
    if sum(len(example.entities) for example in dev) < least:
        return list(examples), []
    if dev:
        logger.info("There is no --dev, so %d of the %d labelled sentences are held out.", len(dev), len(examples))
    return [example for example in examples if wording(example) not in chosen], dev


def read_dictionaries(sources: Dictionaries) -> Tables:
    """Each file is a table under its own name."""
    if isinstance(sources, Mapping):
        return sources
    tables = defaultdict(list)
    for source in [sources] if isinstance(sources, str | os.PathLike) else sources:
        if isinstance(source, Entry):
            tables[LISTS].append(source)
        else:
            tables[table_name(source)] += read_dictionary(source)
    return dict(tables)


def gather_tables(listed: Tables, train: Sequence[Example], settings: Settings) -> Tables:
    """The tables of the saved lexicon."""
    tables = {"jieba": general_dictionary()} if settings.general_lexicon else {}
    if settings.add_training_names:
        names = (Entry(example.text[start:end], name) for example in train for start, end, name in example.entities)
        tables["training-names"] = [entry for entry in names if entry.word.strip()]
    if (tables or listed) and settings.marking == "none" and settings.architecture == "lexbert":
        logger.warning("This model takes no evidence from the lexicon. Only forced and blocked words count.")
    return {**tables, **listed}


def types_of(tables: Tables) -> Iterator[str]:
    """The type of each entry."""
    return (entry.type for entries in tables.values() for entry in entries)


def respelled(tables: Tables, types: Collection[str]) -> Tables:
    """A dictionary's `drug` is a model's `DRUG`."""
    usual = spellings(types_of(tables), types)
    return {
        name: [
            entry if entry.type == usual[entry.type] else entry._replace(type=usual[entry.type]) for entry in entries
        ]
        for name, entries in tables.items()
    }


def add_tables(model: TaggerModel | None, tokenizer: LexBertTokenizer, tables: Tables) -> None:
    """Load the tables, and give their types to the tokenizer and to any model."""
    rules = tokenizer.lexicon.rule_types
    tables = respelled(tables, [*tokenizer.lexicon_types, *rules])
    tokenizer.add_types(sorted(set(types_of(tables)).difference(rules)), entities=False)
    if model is not None:
        model.adopt_types(tokenizer)
    for name, entries in tables.items():
        if name == LISTS:
            tokenizer.lexicon.add_list(entries)
        else:
            tokenizer.lexicon.load_table(name, entries)


def check_types(types: Collection[str], tables: Tables) -> None:
    if not types:
        raise InputError(
            "The training sentences have no entities. Check the file, or raise --max-examples.", code="no_labels"
        )
    if (count := len({*types, *types_of(tables)})) > MAX_TYPES:
        raise InputError(
            f"The labels and dictionaries have {count:,} types, and the limit is {MAX_TYPES}. "
            "If a dictionary's second column is not a type, pass it as TYPE=FILE.",
            code="too_many_types",
            limit=MAX_TYPES,
        )
