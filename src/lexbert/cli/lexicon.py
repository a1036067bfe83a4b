"""`lexbert lexicon …`. Only `suggest` and a trial on texts load the model, so the others answer at once."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option, Typer

from ..errors import InputError
from ..lexicon_entries import CUE, UNTYPED, Entry, Strength
from .console import FieldOption, JsonOption, ModelArgument, aligned, print_json, print_table
from .editing import Trial, editing, open_for_editing, print_lines
from .suggesting import suggest

if TYPE_CHECKING:
    from ..lexicon import Lexicon
    from ..lexicon_tables import Table

app = Typer(help="Read and edit a model's dictionary.", no_args_is_help=True, rich_markup_mode=None)

MAX_SUGGESTIONS_BYTES = 2**24  # a larger file is not opened twice to see whether it is one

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
    cue: Annotated[
        str | None, Option(metavar="KIND", help="WORD is a cue: denied, uncertain, other, end, pseudo or your own.")
    ] = None,
    direction: Annotated[
        Literal["forwards", "backwards", "both", "next"] | None,
        Option(help="With --cue, which entities it reaches. By default as before, or else forwards."),
    ] = None,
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
    if cue is not None:
        if not typed or type or chosen or id or name:
            raise InputError("A cue takes only a WORD, its --cue KIND, and any --direction or --pattern.")
        with editing(model, None, Trial(dry_run, text, field, dev)) as (lexicon, _, lines, notes):
            lines.append(f"Added {edits.described(lexicon.add_cue(typed[0].word, cue, direction, pattern))}")
            notes += ["Cues are off. Turn them on with: lexbert lexicon cues MODEL TYPE"] * (not lexicon.cue_types)
        return
    if source is not None and _add_answers(model, source, columns, Trial(dry_run, text, field, dev)):
        return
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
            notes += [f"{table} is a new table, beside the others."] * bool(table and not revision.replaced)
            notes += edits.revision_remarks(revision)
        notes += edits.limits(lexicon, marking, added)


def _add_answers(model: Path, source: str, columns: str | None, trial: Trial) -> bool:
    """A file from `suggest` holds a person's decisions. They become corrections, so the next file undoes none."""
    from ..dictionaries import confirming, dictionary_file, edits, verdicts

    file = dictionary_file(source)
    is_small = file.is_file() and file.stat().st_size <= MAX_SUGGESTIONS_BYTES
    headings = confirming.headings_of(file) if is_small else set()
    if not ({"word", "type"} <= headings and (headings & {"choice", "verdict"} or {"count", "score"} <= headings)):
        return False
    with editing(model, None, trial) as (lexicon, _, lines, _):
        if "choice" in headings:
            answers = confirming.read_answers(file, lexicon)
            added, rejected = confirming.apply_answers(lexicon, answers), answers.rejections
        elif "verdict" in headings:
            added, rejected = lexicon.update(verdicts.read_verdicts(file, lexicon)), []
        else:
            added, rejected = lexicon.update(_read(source, columns, lexicon, Strength.CURATED, any_type=False)), []
        lines += edits.listing("Added", added, edits.described)
        lines += edits.listing("Rejected", rejected, edits.described_guess, "guesses")
    return True


@app.command()
def cues(
    model: Folder,
    types: Annotated[
        list[str] | None, Argument(metavar="[TYPE]...", help="With none, only say where they are on.")
    ] = None,
    off: Annotated[bool, Option("--off", help="Turn them off for these types, or for all.")] = False,
) -> None:
    """Mark the entities of these types that are denied, uncertain or someone else's."""
    with editing(model, None, Trial(False, None, "", None)) as (lexicon, _, lines, _):
        if off:
            lexicon.stop_using_cues(*types or lexicon.cue_types)
        elif types:
            lexicon.use_cues(*types)
        lines.append(f"Cues are on for {', '.join(lexicon.cue_types)}" if lexicon.cue_types else "Cues are off")


@app.command()
def reject(
    model: Folder,
    word: Annotated[str, Argument(metavar="WORD")],
    type: Annotated[str, Argument(metavar="TYPE")],
    id: Annotated[str, Option("--id", metavar="ID", help="The wrong id. By default, your tables lack the word.")] = "",
    name: Annotated[str, Option("--name", metavar="NAME", help="Or the wrong standard name.")] = "",
) -> None:
    """Say that the linker's guess for a word is wrong. It never makes that guess again, and learns from it."""
    from ..dictionaries.edits import described_guess

    with editing(model, [Entry(word, type, id=id, name=name)], Trial(False, None, "", None)) as (lexicon, _, lines, _):
        contents = lexicon.contents
        entry = contents.with_concept(Entry(word, lexicon.known_type(type), id=id, name=name))
        if id and contents.name_of(entry.type, id) is None and all(alias.id != id for alias in contents.aliases()):
            raise InputError(f"no {entry.type} has the id {id}. Give the id that the linker guessed.", model)
        lexicon.reject_all([entry])
        lines.append(f"Rejected {described_guess(entry)}")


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
        if source and (own := revisions.table_name(source)) in lexicon.tables:
            notes.append(f"No table brings these back. To only take out the table, undo this, and pass --table {own}.")


@app.command()
def undo(model: Folder) -> None:
    """Take back the last change, whichever program made it. Repeat it to go further back."""
    from ..dictionaries.edits import described, described_guess
    from ..lexicon_entries import parse
    from ..lexicon_files import LEXICON_FILE

    action, subject, size = open_for_editing(model, None)[0].undo(model / LEXICON_FILE)
    if action in ("add", "remove"):
        subject = described(parse(subject)[0]) + (f", and {size - 1:,} more" if size > 1 else "")
    elif action == "reject":
        subject = described_guess(parse(subject)[0])
    print_lines([f"Undone: {action} {subject}".strip()])


@app.command()
def tables(model: ModelArgument, as_json: JsonOption = False) -> None:
    """List the tables. Where two give a word different ids, the later one counts."""
    from ..hub.checkpoints import load_lexicon, locate

    lexicon, _ = load_lexicon(locate(model, weights=False))
    rows: list[dict[str, Any]] = [
        {"table": name, "entries": len(own), "ids": sum(map(len, own.names.values())), "types": _types(own)}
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


app.command()(suggest)


def _types(table: "Table") -> list[str]:
    return sorted({name.partition(":")[0] if name.startswith(CUE) else name for name in table.types})


def _typed(word: str | None, source: str | None, columns: str | None, entry: Entry) -> list[Entry] | None:
    """The entry on the command line, unless the words come from a file."""
    if (word is None) == (source is None) or (columns and not source):
        raise InputError("Give either a WORD and its TYPE, or --from FILE and any --columns or --table.")
    if word and not entry.pattern and os.path.splitext(word)[1] and os.path.isfile(word):
        raise InputError("this is a file. To take its words, give it as --from TYPE=FILE.", word)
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
