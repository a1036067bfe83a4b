"""Names that a model suggests, and a person's yes or no to each. This needs no torch."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from ..files.cells import Sheet
from ..files.table_output import write_table
from ..files.text import StrPath
from ..lexicon import Lexicon
from ..lexicon_entries import Entry, LexiconError, Strength
from ..lexicon_files import HISTORY_FOLDER
from ..text import fold
from .confirming import answered_rows, headings_of
from .curation import Suggestion

SUGGESTIONS_FILE = f"{HISTORY_FOLDER}/suggestions.json"  # it quotes the user's texts, so it is never uploaded
HEADER = ("word", "type", "count", "score", "verdict", "example_1", "example_2")
VERDICTS = dict.fromkeys(["y", "yes", "1", "true", "是", "对", "√", "✓"], Strength.CURATED)
VERDICTS |= dict.fromkeys(["n", "no", "0", "false", "否", "不是", "错", "×", "x"], Strength.BLOCK)


class Stored(NamedTuple):
    """What training found in its raw text."""

    texts: str  # their `digest_of_texts`
    suggestions: list[Suggestion]


def digest_of_texts(texts: Iterable[str]) -> str:
    return hashlib.sha256(json.dumps([text for text in texts if text.strip()]).encode()).hexdigest()


def stored_suggestions(model: StrPath, lexicon: Lexicon) -> Stored | None:
    """The likeliest new names in the raw text that a model learned from, without those that the lexicon has by now.

    Args:
        model: The folder of a model from `train` with `text` and no labels. For any other, this returns `None`.
        lexicon: Its lexicon.
    """
    if not (path := Path(model, SUGGESTIONS_FILE)).exists():
        return None
    texts, rows = json.loads(path.read_bytes())
    new = (Suggestion(*row) for row in rows if all(entry.type != row[1] for entry in lexicon.lookup(row[0])))
    return Stored(texts, list(new))


def write_suggestions(path: Path, suggestions: Sequence[Suggestion]) -> str:
    """Return what to tell the person."""
    rows = [[*item[:3], round(item.score, 3), None, *[*item.examples, None, None][:2]] for item in suggestions]
    write_table(path, [Sheet("Suggestions", HEADER, lambda: rows)])
    return f"Names to judge in {path}: {len(rows):,}. Under verdict, put y or n. You can also correct a word or a type."


def read_verdicts(file: StrPath, lexicon: Lexicon) -> list[Entry]:
    """A yes adds the word, and a no blocks it as that type. Rows with no verdict are skipped."""
    if not {"word", "type", "verdict"} <= headings_of(file):
        raise InputError("there is no table with the columns word, type and verdict here. `suggest` makes one.", file)
    entries = []
    for line, cells in answered_rows(file):
        if (strength := VERDICTS.get(fold(cells["verdict"]))) is None or not cells["word"]:
            raise InputError(
                "this row needs a word, and y or n as its verdict. Or leave the verdict empty.", file, line
            )
        try:
            entries.append(Entry(cells["word"], lexicon.known_type(cells["type"]), strength))
        except LexiconError as error:
            raise InputError(str(error), file, line) from None
    if not entries:
        raise InputError("no row has a verdict. Put y or n under verdict, and save the file.", file)
    return entries
