"""`lexbert lexicon …`. Only `suggest` loads the model, so the others answer at once."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

from ..errors import InputError
from ..lexicon_entries import UNTYPED, Entry, Strength
from .console import FieldOption, JsonOption, ModelArgument, TextArgument, note, print_json, print_table

if TYPE_CHECKING:
    from ..lexicon import Lexicon

app = Typer(help="Read and edit a model's dictionary.", no_args_is_help=True, rich_markup_mode=None)

Folder = Annotated[Path, Argument(metavar="MODEL", help="A model's folder.")]
Word = Annotated[str | None, Argument(metavar="[WORD]")]
EntryType = Annotated[str | None, Argument(metavar="[TYPE]")]
FromFile = Annotated[str | None, Option("--from", metavar="[TYPE=]FILE", help="Take the words from a dictionary.")]
ColumnsOption = Annotated[
    str | None, Option(metavar="ROLE=COLUMN,…", help="The file's columns, as in word=通用名,alias=商品名,id=编码.")
]
PatternOption = Annotated[bool, Option("--pattern", help="WORD is a regular expression.")]


@app.command()
def add(
    model: Folder,
    word: Word = None,
    type: EntryType = None,
    source: FromFile = None,
    columns: ColumnsOption = None,
    force: Annotated[bool, Option("--force", help="Always this entity.")] = False,
    block: Annotated[bool, Option("--block", help="Never this entity. With no TYPE, never any.")] = False,
    bulk: Annotated[bool, Option("--bulk", help="Weak evidence, for a large list that may be noisy.")] = False,
    id: Annotated[str, Option("--id", metavar="ID", help="The code that its entities carry.")] = "",
    name: Annotated[str, Option("--name", metavar="NAME", help="The standard name, of which WORD is an alias.")] = "",
    pattern: PatternOption = False,
    match_case: Annotated[
        bool | None, Option("--match-case/--ignore-case", help="By default, only acronyms in English match case.")
    ] = None,
    new_type: Annotated[bool, Option("--new-type", help="Allow a type that the model lacks, as a rule.")] = False,
    restore: Annotated[bool, Option("--restore", help="With --from, also bring back words that were removed.")] = False,
) -> None:
    """Add words. By default they are curated: strong evidence that context can overrule."""
    from ..dictionaries.edits import add_list, compared, limits, remarks
    from ..loading import save_lexicon

    flags = {Strength.FORCE: force, Strength.BLOCK: block, Strength.BULK: bulk}
    chosen = [strength for strength, given in flags.items() if given]
    if len(chosen) > 1:
        raise InputError("An entry has one strength. Give only one of --force, --block and --bulk.")
    if source is not None and (id or name or pattern):
        raise InputError("--id, --name and --pattern are for one WORD. For a file's ids and names, use --columns.")
    typed = _typed(word, source, columns, Entry(word or "", type or UNTYPED, Strength.CURATED, id, name, pattern))
    lexicon, marking = _open_for_editing(model, typed)
    tagged = [*(lexicon.entity_types or ()), *lexicon.rule_types]
    entries = typed or _read(source, columns, lexicon, Strength.CURATED, any_type=block, new_type=new_type)
    if chosen:  # a flag outranks what a file states
        entries = [entry._replace(strength=chosen[0]) for entry in entries]
    if match_case is not None:
        entries = [entry._replace(match_case=match_case) for entry in entries]
    if block:
        entries = [e._replace(type=name) for e in entries for name in (tagged if e.type == UNTYPED else [e.type])]
    if typed:
        edit = compared(lexicon, entries, lambda: lexicon.update(entries, new_type))
        added, notes = edit.entries, list(remarks(lexicon, edit))
    else:
        added, notes = add_list(lexicon, entries, new_type, restore)
    save_lexicon(lexicon, model)
    _report("Added", added)
    for line in [*notes, *limits(lexicon, marking, added)]:
        note(line)


@app.command()
def remove(
    model: Folder,
    word: Word = None,
    type: EntryType = None,
    source: FromFile = None,
    columns: ColumnsOption = None,
    pattern: PatternOption = False,
) -> None:
    """Remove words, from one type or from all. No list that is added later brings them back."""
    from ..loading import save_lexicon

    typed = _typed(word, source, columns, Entry(word or "", type or UNTYPED, pattern=pattern))
    lexicon, _ = _open_for_editing(model, typed)
    removed = []
    for entry in typed or _read(source, columns, lexicon, Strength.BULK, any_type=True):
        every_type = entry.type == UNTYPED and type is None
        removed += lexicon.remove(entry.word, None if every_type else entry.type, entry.pattern)
    if not removed and word and not pattern and lexicon.lookup(word, pattern=True):
        raise InputError(f"{word} is a pattern. To remove it, pass --pattern.", model)
    if not removed:
        wanted = f"the words of {source}" if source else f"{word!r}" + (f" as {type}" if type else "")
        raise InputError(f"the lexicon does not have {wanted}. Search it with `lexbert lexicon list`.", model)
    save_lexicon(lexicon, model)
    _report("Removed", removed)


@app.command("list")
def list_entries(
    model: ModelArgument,
    search: Annotated[str, Argument(metavar="[TEXT]", help="List only words that contain this, or this id.")] = "",
    type: Annotated[str | None, Option("--type", metavar="TYPE", help="List only this type.")] = None,
    strength: Annotated[Strength | None, Option(help="List only this strength.")] = None,
) -> None:
    """Print entries: word, type, strength and any id, name and flags, separated by tabs."""
    from ..hub.checkpoints import load_lexicon, locate
    from ..lexicon_files import LIST_HEADER

    lexicon, _ = load_lexicon(locate(model, weights=False))
    wanted = None if type is None else lexicon.known_type(type)
    lines = [e.line() for e in lexicon.search(search) if wanted in (None, e.type) and strength in (None, e.strength)]
    header = [LIST_HEADER] if any(line.count("\t") > 2 for line in lines) else []  # so that `add --from` reads them
    sys.stdout.writelines(line + "\n" for line in header + lines)


@app.command()
def stats(
    model: ModelArgument,
    file: Annotated[Path | None, Argument(metavar="[FILE]", help="A labelled file to compare with.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Count the entries. With a labelled file, also show coverage, precision and the entries that mislead most."""
    from ..corpora.splits import read_examples, with_types
    from ..dictionaries.curation import fit, sizes
    from ..hub.checkpoints import load_lexicon, locate

    lexicon, _ = load_lexicon(locate(model, weights=False))
    report: dict[str, Any] = {"entries": sizes(lexicon)}
    if file is not None:
        report |= fit(lexicon, with_types(read_examples(file), lexicon.entity_types or ()))
    if as_json:
        print_json(report)
        return
    headers = {
        "entries": ("Type", *(strength.title() for strength in Strength)),
        "coverage": ("Entity type", "Entities", "Coverage"),
        "precision": ("Entry type", "Longest matches", "Precision"),
    }
    for section, header in headers.items():
        if section in report:
            print_table(header, ((name, *row.values()) for name, row in report[section].items()))
    if report.get("misleading"):
        print_table(
            ("Misleading entry", "Type", "Strength", "Wrong", "Right"), ([*r.values()] for r in report["misleading"])
        )


@app.command()
def suggest(
    model: ModelArgument,
    file: TextArgument = None,
    min_score: Annotated[float, Option(min=0, max=1, metavar="X", help="The lowest mean score to list.")] = 0.8,
    limit: Annotated[int, Option(min=1, metavar="N", help="The most names to list.")] = 100,
    field: FieldOption = "text",
) -> None:
    """Rank the confident names in raw text that the lexicon lacks. `add --from` reads the output."""
    from ..dictionaries.curation import suggest as rank
    from ..files.text_stream import open_texts
    from ..loading import load
    from ..tagging_entities import near_misses

    with open_texts(file, field) as source:
        tagger, tokenizer = load(model)

        from ..jobs.streaming import tag_stream

        results = (result for chunk in tag_stream(tagger, tokenizer, source) for result in chunk.results)
        ranked = rank(tokenizer.lexicon, (entity for result in results for entity in result.entities), min_score)
    rows = [[word, name, str(occurrences), f"{score:.3f}"] for word, name, occurrences, score in ranked[:limit]]
    header = ["word", "type", "count", "score"]
    if tokenizer.lexicon.has_identities:
        header += ["near_name", "near_id", "similarity"]
        for row in rows:
            closest = [near for near in near_misses(tokenizer.lexicon, row[0], row[1], 1) if "name" in near]
            row += (
                [closest[0]["name"], closest[0].get("id", ""), str(closest[0]["similarity"])] if closest else [""] * 3
            )
        note("To take the guesses as aliases, clear the wrong ones, and add with --columns name=near_name,id=near_id.")
    sys.stdout.writelines("\t".join(row) + "\n" for row in [header, *rows])


def _open_for_editing(model: Path, only: list[Entry] | None) -> tuple["Lexicon", str]:
    from ..hub.checkpoints import load_lexicon, locate

    if not model.is_dir():
        raise InputError(
            "there is no such folder. To edit a model of the Hub, first run: hf download MODEL --local-dir DIR", model
        )
    return load_lexicon(locate(model), only)


def _typed(word: str | None, source: str | None, columns: str | None, entry: Entry) -> list[Entry] | None:
    """The entry on the command line, unless the words come from a file."""
    if (word is None) == (source is None) or (columns and not source):
        raise InputError("Give either a WORD and its TYPE, or --from FILE and any --columns.")
    return None if source else [entry]


def _read(
    source: str | None,
    columns: str | None,
    lexicon: "Lexicon",
    strength: Strength,
    any_type: bool,
    new_type: bool = False,
) -> list[Entry]:
    """With `any_type`, untyped entries pass whatever types the model has."""
    from ..dictionaries import read_dictionary

    types = dict.fromkeys([*(lexicon.types or ()), *lexicon.rule_types, *([UNTYPED] if any_type else [])])
    return read_dictionary(str(source), strength, None if new_type else list(types), columns)


def _report(verb: str, entries: list[Entry]) -> None:
    from ..dictionaries.edits import described

    if not 0 < len(entries) <= 5:
        print(f"{verb} {len(entries):,} entries")
    for entry in entries if len(entries) <= 5 else ():
        print(f"{verb} {described(entry)}")
