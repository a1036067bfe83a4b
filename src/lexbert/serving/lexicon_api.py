"""The routes under `/lexicon`."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from ..dictionaries.confirming import CHOICES
from ..dictionaries.edits import Remark, remarks, revision_remarks
from ..dictionaries.revisions import known_table, usual_strength
from ..lexicon_entries import MAX_WORD_LENGTH, Entry, Strength
from ..tagging_entities import NearMiss, answers_for, near_miss
from .schemas import FILE_BODY, Closed, Entries, LexiconChange, LexiconEntry, Offset, Uploaded
from .studio import Studio

SHOWN_ENTRIES = 5


class Noted(BaseModel):
    remark: str = Field(description="What the person may not have expected.")
    code: str
    values: dict[str, Any]


class Edited(BaseModel):
    entries: list[LexiconEntry] = Field(description="Those added, removed or restored.")
    replaced: list[LexiconEntry] = Field([], description="Those that the added ones took the place of.")
    remarks: list[Noted] = []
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
    remarks: list[Noted] = []


class Rejection(Closed):
    word: str
    type: str
    id: str = ""
    name: str = ""


class TableInfo(BaseModel):
    name: str
    entries: int
    types: list[str] = []
    remarks: list[Noted] = []


class Cues(Closed):
    types: list[str]


def lexicon_routes(studio: Studio) -> APIRouter:
    routes = APIRouter(prefix="/lexicon")

    @routes.get("", response_model_exclude_unset=True)
    def search(
        search: str = "", limit: Annotated[int, Query(ge=1, le=1_000_000)] = 100, offset: Offset = 0, cues: bool = True
    ) -> list[LexiconEntry]:
        """The entries whose words contain `search`, whose ids start with it, or whose name it is."""
        return LexiconEntry.of(studio.editor.search(search, limit, offset, cues))

    @routes.post("", response_model_exclude_unset=True)
    def add(entries: LexiconEntry | Entries) -> Edited:
        """Add an entry, or all of a list or none. It counts from the next request."""
        return change(LexiconChange(add=entries if isinstance(entries, list) else [entries]))

    @routes.patch("", response_model_exclude_unset=True)
    def change(change: LexiconChange) -> Edited:
        """Remove some entries and add others, as one edit."""
        edit = studio.editor.change(change.to_change(studio.editor.lexicon))
        return _edited(*edit, remarks(studio.editor.lexicon, edit))

    @routes.delete("", response_model_exclude_unset=True)
    def remove(word: str, type: str | None = None, pattern: bool = False) -> Edited:
        """Remove a word, from one type or from all."""
        return _edited(*studio.editor.remove(word, type, pattern))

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
        types = None if new_type else list(dict.fromkeys([*(studio.editor.lexicon.types or ()), *studio.editor.types]))
        name = known_table(studio.editor.lexicon, table) if table else file.title
        entries = file.entries(type, strength or usual_strength(studio.editor.lexicon, name), types, columns)
        revision = studio.editor.load_table(name, entries, new_type, bool(table), dry_run)
        counts: dict[str, Any] = {
            kind: len(getattr(revision, kind)) for kind in ("added", "removed", "renamed", "recoded")
        }
        shown, orphaned = LexiconEntry.of(entries[:SHOWN_ENTRIES]), LexiconEntry.of(revision.orphaned)
        return Imported(
            read=len(entries),
            entries=shown,
            table=name,
            replaced=revision.replaced,
            orphaned=orphaned,
            **counts,
            **_noted(revision_remarks(revision)),
        )

    @routes.get("/near", response_model=None)
    def near(word: Annotated[str, Query(max_length=MAX_WORD_LENGTH)], type: str) -> list[NearMiss]:
        """The concepts that a name may mean, best first."""
        lexicon = studio.editor.lexicon
        [(guesses, _)] = answers_for(lexicon, [word], lexicon.known_type(type))
        return [guess for guess in map(near_miss, guesses) if "name" in guess][:CHOICES]

    @routes.post("/reject", response_model_exclude_unset=True)
    def reject(guess: Rejection) -> Edited:
        """Say that a word does not mean this concept or, with no id and no name, any that the tables have."""
        studio.editor.reject([Entry(guess.word, guess.type, id=guess.id, name=guess.name)])
        return _edited([])

    @routes.get("/tables", response_model_exclude_unset=True)
    def tables() -> list[TableInfo]:
        tables = studio.editor.snapshot().tables.items()
        return [TableInfo(name=name, entries=len(table), types=sorted(table.types)) for name, table in tables]

    @routes.delete("/tables", response_model_exclude_unset=True)
    def remove_table(name: str, dry_run: bool = False) -> TableInfo:
        """Take a table out."""
        revision = studio.editor.remove_table(name, dry_run)
        return TableInfo(name=name, entries=len(revision.removed), **_noted(revision_remarks(revision)))

    @routes.put("/cues")
    def use_cues(cues: Cues) -> Cues:
        """Give the entities of these types, and of no others, their context."""
        studio.editor.set_cue_types(cues.types)
        return Cues(types=studio.editor.lexicon.cue_types)

    @routes.post("/undo", response_model_exclude_unset=True)
    def undo() -> Edited:
        """Take back the last change, whichever program made it."""
        return _edited(studio.editor.undo())

    @routes.post("/save", response_model_exclude_unset=True)
    def save() -> Edited:
        """Has nothing to do, since every edit is saved as it is made."""
        return _edited([])

    return routes


def _edited(entries: Sequence[Entry], replaced: Sequence[Entry] = (), remarks: Iterable[Remark] = ()) -> Edited:
    more: Any = {"replaced": LexiconEntry.of(replaced)} if replaced else {}
    return Edited(entries=LexiconEntry.of(entries), unsaved=0, **more, **_noted(remarks))


def _noted(remarks: Iterable[Remark]) -> dict[str, Any]:
    """The field of a reply, which is left out if it is empty."""
    noted = [Noted(remark=remark, code=remark.code, values=remark.values) for remark in remarks]
    return {"remarks": noted} if noted else {}
