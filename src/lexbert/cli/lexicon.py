"""`lexbert lexicon …`. Only `suggest` and a trial on texts load the model, so the others answer at once."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

from ..errors import InputError
from ..lexicon_entries import UNTYPED, Entry, Strength
from .console import FieldOption, JsonOption, ModelArgument, TextArgument, aligned, note, print_json, print_table
from .editing import Trial, editing, open_for_editing, print_lines

if TYPE_CHECKING:
    from ..lexicon import Lexicon

app = Typer(help="Read and edit a model's dictionary.", no_args_is_help=True, rich_markup_mode=None)

Folder = Annotated[Path, Argument(metavar="MODEL", help="A model's folder.")]
Word = Annotated[str | None, Argument(metavar="[WORD]")]
EntryType = Annotated[str | None, Argument(metavar="[TYPE]")]
FromFile = Annotated[str | None, Option("--from", metavar="[TYPE=]FILE", help="Take the words from a file.")]
ColumnsOption = Annotated[
    str | None, Option(metavar="ROLE=COLUMN,…", help="The file's columns, as in word=通用名,alias=商品名,id=编码.")
]
PatternOption = Annotated[bool, Option("--pattern", help="WORD is a regular expression.")]
DryRunOption = Annotated[bool, Option("--dry-run", help="Only say what would change.")]
TrialTexts = Annotated[Path | None, Option(metavar="FILE", help="With --dry-run, show the effect on these texts.")]
TrialLabels = Annotated[Path | None, Option(metavar="FILE", help="The same for labelled sentences.")]


@app.command()
def add(
    model: Folder,
    word: Word = None,
    type: EntryType = None,
    source: FromFile = None,
    columns: ColumnsOption = None,
    table: Annotated[
        str | None,
        Option(metavar="NAME", help="The table that the file makes or replaces. By default, the file's name."),
    ] = None,
    force: Annotated[bool, Option("--force", help="Always this entity.")] = False,
    block: Annotated[bool, Option("--block", help="Never this entity. With no TYPE, never any.")] = False,
    bulk: Annotated[bool, Option("--bulk", help="Weak evidence, for a large list that may be noisy.")] = False,
    curated: Annotated[
        bool, Option("--curated", help="Strong evidence: the default, unless the table was bulk.")
    ] = False,
    id: Annotated[str, Option("--id", metavar="ID", help="The code that its entities carry.")] = "",
    name: Annotated[str, Option("--name", metavar="NAME", help="The standard name, of which WORD is an alias.")] = "",
    pattern: PatternOption = False,
    match_case: Annotated[
        bool | None, Option("--match-case/--ignore-case", help="By default, only acronyms in English match case.")
    ] = None,
    new_type: Annotated[bool, Option("--new-type", help="Allow a type that the model lacks, as a rule.")] = False,
    restore: Annotated[bool, Option("--restore", help="With --from, also bring back words that were removed.")] = False,
    dry_run: DryRunOption = False,
    text: TrialTexts = None,
    field: FieldOption = "text",
    dev: TrialLabels = None,
) -> None:
    """Add a word, or load a file as a table. A new version of a table replaces it."""
    from ..dictionaries import edits, revisions

    flags = {Strength.FORCE: force, Strength.BLOCK: block, Strength.BULK: bulk, Strength.CURATED: curated}
    chosen = [strength for strength, given in flags.items() if given]
    if len(chosen) > 1:
        raise InputError("An entry has one strength. Give only one of --force, --block, --curated and --bulk.")
    if source is not None and (id or name or pattern):
        raise InputError("--id, --name and --pattern are for one WORD. For a file's ids and names, use --columns.")
    typed = _typed(
        word, source, columns or table, Entry(word or "", type or UNTYPED, Strength.CURATED, id, name, pattern)
    )
    needed = typed and [*typed, *(typed[0]._replace(id=other) for other in edits.lookalike_ids(id))]
    with editing(model, needed, Trial(dry_run, text, field, dev)) as (lexicon, marking, lines, notes):
        table_name = revisions.known_table(lexicon, table) if table else revisions.table_name(source or "")
        entries = typed or _read(
            source, columns, lexicon, revisions.usual_strength(lexicon, table_name), block, new_type
        )
        entries = _with_flags(entries, lexicon, next(iter(chosen), None), match_case)
        if typed:
            on_id = list(edits.remarks_on_id(lexicon, typed[0]))
            edit = edits.compared(lexicon, entries, lambda: lexicon.update(entries, new_type))
            added = edit.entries
            lines += edits.listing("Added", added, edits.described)
            notes += [*edits.remarks(lexicon, edit), *on_id]
        else:
            revision = revisions.load_table(lexicon, table_name, entries, new_type, bool(table), restore)
            added, changes = revision.added, list(edits.revision_lines(revision))
            lines += [f"Replaced the table {table_name}" + ("" if changes else ", with no change")] * revision.replaced
            lines += changes
            notes += edits.revision_remarks(revision)
        notes += edits.limits(lexicon, marking, added)


@app.command()
def remove(
    model: Folder,
    word: Word = None,
    type: EntryType = None,
    source: FromFile = None,
    columns: ColumnsOption = None,
    table: Annotated[str | None, Option(metavar="NAME", help="Take out this whole table.")] = None,
    pattern: PatternOption = False,
    dry_run: DryRunOption = False,
    text: TrialTexts = None,
    field: FieldOption = "text",
    dev: TrialLabels = None,
) -> None:
    """Remove words so that no table brings them back, or lift their blocks, or take out a table."""
    from ..dictionaries import edits, revisions

    if table is not None and (word or source):
        raise InputError("--table takes out a whole table. Give no WORD and no --from with it.")
    typed = None if table else _typed(word, source, columns, Entry(word or "", type or UNTYPED, pattern=pattern))
    with editing(model, typed, Trial(dry_run, text, field, dev)) as (lexicon, _, lines, notes):
        if table:
            revision = revisions.remove_table(lexicon, revisions.known_table(lexicon, table))
            lines += [f"Took out the table {revision.table}", *edits.revision_lines(revision)]
            notes += edits.revision_remarks(revision)
            return
        removed = []
        for entry in typed or _read(source, columns, lexicon, Strength.BULK, any_type=True):
            wanted = None if entry.type == UNTYPED and type is None else entry.type
            removed += lexicon.entries_to_remove(entry.word, wanted, entry.pattern)
        if not removed and word and not pattern and lexicon.lookup(word, pattern=True):
            raise InputError(f"{word} is a pattern. To remove it, pass --pattern.", model)
        if not removed:
            wanted = f"the words of {source}" if source else f"{word!r}" + (f" as {type}" if type else "")
            raise InputError(f"the lexicon does not have {wanted}. Search it with `lexbert lexicon list`.", model)
        lexicon.update((), remove=list(dict.fromkeys(entry.without_concept() for entry in removed)))
        lines += edits.listing("Removed", list(dict.fromkeys(removed)), edits.described)
        shown = (
            e
            for block in removed
            if block.is_block
            for e in lexicon.lookup(block.word, block.pattern)
            if e.is_same(block)
        )
        lines += edits.listing("Restored", list(shown), edits.described)


@app.command()
def undo(model: Folder) -> None:
    """Take back the last change, whichever program made it. Repeat it to go further back."""
    from ..dictionaries.edits import described
    from ..lexicon_entries import parse
    from ..lexicon_files import LEXICON_FILE

    action, subject, size = open_for_editing(model, None)[0].undo(model / LEXICON_FILE)
    if action in ("add", "remove"):
        subject = described(parse(subject)[0]) + (f", and {size - 1:,} more" if size > 1 else "")
    print_lines([f"Undone: {action} {subject}".strip()])


@app.command()
def tables(model: ModelArgument, as_json: JsonOption = False) -> None:
    """List the tables. Where two give a word different ids, the later one counts."""
    from ..hub.checkpoints import load_lexicon, locate

    lexicon, _ = load_lexicon(locate(model, weights=False))
    rows: list[dict[str, Any]] = [
        {"table": name, "entries": len(own), "ids": sum(map(len, own.names.values())), "types": sorted(own.types)}
        for name, own in lexicon.tables.items()
    ]
    if as_json:
        print_json(rows)
    else:
        cells = [(row["table"], row["entries"], row["ids"], ", ".join(row["types"])) for row in rows]
        sys.stdout.writelines(aligned(("table", "entries", "ids", "types"), cells))


@app.command("list")
def list_entries(
    model: ModelArgument,
    search: Annotated[str, Argument(metavar="[TEXT]", help="List only words that contain this, or this id.")] = "",
    type: Annotated[str | None, Option("--type", metavar="TYPE", help="List only this type.")] = None,
    strength: Annotated[Strength | None, Option(help="List only this strength.")] = None,
) -> None:
    """Print entries: word, type, strength and any id, name and flags, separated by tabs."""
    from ..hub.checkpoints import load_lexicon, locate
    from ..lexicon_files import TABLES_HEADER

    lexicon, _ = load_lexicon(locate(model, weights=False))
    wanted = None if type is None else lexicon.known_type(type)
    lines = [e.line() for e in lexicon.search(search) if wanted in (None, e.type) and strength in (None, e.strength)]
    header = [TABLES_HEADER] if any(line.count("\t") > 2 for line in lines) else []  # so that `add --from` reads them
    print_lines(header + lines)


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
    from ..files.table_output import guarded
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
    print_lines("\t".join(map(guarded, row)) for row in [header, *rows])


def _typed(word: str | None, source: str | None, columns: str | None, entry: Entry) -> list[Entry] | None:
    """The entry on the command line, unless the words come from a file."""
    if (word is None) == (source is None) or (columns and not source):
        raise InputError("Give either a WORD and its TYPE, or --from FILE and any --columns or --table.")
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


def _with_flags(
    entries: list[Entry], lexicon: "Lexicon", strength: Strength | None, match_case: bool | None
) -> list[Entry]:
    """A flag outranks what a file states. A block with no type is one for each type."""
    if strength is not None:
        entries = [entry._replace(strength=strength) for entry in entries]
    if match_case is not None:
        entries = [entry._replace(match_case=match_case) for entry in entries]
    if strength != Strength.BLOCK:
        return entries
    tagged = [*(lexicon.entity_types or ()), *lexicon.rule_types]
    return [e._replace(type=name) for e in entries for name in (tagged if e.type == UNTYPED else [e.type])]
