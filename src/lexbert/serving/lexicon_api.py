"""The routes under `/lexicon`."""

from collections.abc import Sequence
from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from ..dictionaries.revisions import known_table, usual_strength
from ..lexicon_entries import Entry, Strength
from .editor import Editor
from .schemas import FILE_BODY, Closed, Entries, LexiconChange, LexiconEntry, Offset, Uploaded, token_check

SHOWN_ENTRIES = 5


class Edited(BaseModel):
    entries: list[LexiconEntry] = Field(description="Those added, removed or restored.")
    replaced: list[LexiconEntry] = Field([], description="Those that the added ones took the place of.")
    unsaved: int = Field(description="Always 0: an edit is on disk before it is acknowledged.")


class Imported(BaseModel):
    read: int
    added: int = Field(
        description="The others were in the table already, or are corrected, removed or stronger elsewhere."
    )
    entries: list[LexiconEntry] = Field(description="The first that were read.")
    table: str = Field(description="Its name.")
    replaced: bool = Field(description="Whether it took the place of an earlier version.")
    removed: int = Field(description="The entries that only the earlier version had.")
    renamed: int
    recoded: int
    orphaned: list[LexiconEntry] = Field(description="Aliases whose concept has gone, with the id that they had.")


class Rejection(Closed):
    word: str
    type: str
    id: str = ""
    name: str = ""


class TableInfo(BaseModel):
    name: str
    entries: int


def lexicon_routes(editor: Editor) -> APIRouter:
    routes = APIRouter(prefix="/lexicon", dependencies=[token_check(editor)])

    @routes.get("", response_model_exclude_unset=True)
    def search(
        search: str = "", limit: Annotated[int, Query(ge=1, le=1_000_000)] = 100, offset: Offset = 0
    ) -> list[LexiconEntry]:
        """The entries whose words contain `search`, or whose id or name it is."""
        return LexiconEntry.of(editor.search(search, limit, offset))

    @routes.post("", response_model_exclude_unset=True)
    def add(entries: LexiconEntry | Entries) -> Edited:
        """Add an entry, or all of a list or none. It counts from the next request."""
        return change(LexiconChange(add=entries if isinstance(entries, list) else [entries]))

    @routes.patch("", response_model_exclude_unset=True)
    def change(change: LexiconChange) -> Edited:
        """Remove some entries and add others, as one edit."""
        return _edited(*editor.change(change.to_change(editor.lexicon)))

    @routes.delete("", response_model_exclude_unset=True)
    def remove(word: str, type: str | None = None, pattern: bool = False) -> Edited:
        """Remove a word, from one type or from all."""
        return _edited(*editor.remove(word, type, pattern))

    @routes.post("/import", response_model_exclude_unset=True, openapi_extra=FILE_BODY)
    def import_list(
        file: Uploaded,
        type: str = "",
        columns: str = "",
        strength: Strength | None = None,
        table: str = "",
        new_type: bool = False,
        dry_run: bool = False,
    ) -> Imported:
        """Load a dictionary as a table, as `lexbert lexicon add --from` does."""
        types = None if new_type else list(dict.fromkeys([*(editor.lexicon.types or ()), *editor.types]))
        name = known_table(editor.lexicon, table) if table else file.name + (f"#{file.sheet}" if file.sheet else "")
        entries = file.entries(type, strength or usual_strength(editor.lexicon, name), types, columns)
        revision = editor.load_table(name, entries, new_type, bool(table), dry_run)
        counts: dict[str, Any] = {
            kind: len(getattr(revision, kind)) for kind in ("added", "removed", "renamed", "recoded")
        }
        shown, orphaned = LexiconEntry.of(entries[:SHOWN_ENTRIES]), LexiconEntry.of(revision.orphaned)
        return Imported(
            read=len(entries), entries=shown, table=name, replaced=revision.replaced, orphaned=orphaned, **counts
        )

    @routes.post("/reject", response_model_exclude_unset=True)
    def reject(guess: Rejection) -> Edited:
        """Say that a word does not mean this concept or, with no id and no name, any that the tables have."""
        editor.reject([Entry(guess.word, guess.type, id=guess.id, name=guess.name)])
        return _edited([])

    @routes.get("/tables")
    def tables() -> list[TableInfo]:
        return [TableInfo(name=name, entries=len(table)) for name, table in editor.snapshot().tables.items()]

    @routes.delete("/tables")
    def remove_table(name: str) -> TableInfo:
        """Take a table out."""
        return TableInfo(name=name, entries=len(editor.remove_table(name).removed))

    @routes.post("/undo", response_model_exclude_unset=True)
    def undo() -> Edited:
        """Take back the last change, whichever program made it."""
        return _edited(editor.undo())

    @routes.post("/save", response_model_exclude_unset=True)
    def save() -> Edited:
        """Has nothing to do, since every edit is saved as it is made."""
        return _edited([])

    return routes


def _edited(entries: Sequence[Entry], replaced: Sequence[Entry] = ()) -> Edited:
    more = {"replaced": LexiconEntry.of(replaced)} if replaced else {}
    return Edited(entries=LexiconEntry.of(entries), unsaved=0, **more)
