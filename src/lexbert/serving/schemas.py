"""What several groups of routes take and give."""

from collections.abc import Iterable
from types import GenericAlias
from typing import Annotated, Any, Self, get_args, get_origin, get_type_hints, is_typeddict

from fastapi import Depends, HTTPException, Path, Query, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import BaseModel, ConfigDict, Field, create_model
from starlette.requests import ClientDisconnect

from ..lexicon import Lexicon
from ..lexicon_entries import UNTYPED, Entry, Strength
from ..tagging_entities import FIELDS, Entity
from .editor import Change
from .guards import check_token
from .uploads import Upload

# For `openapi_extra`: the body is the file itself.
FILE_BODY = {"requestBody": {"content": {"application/octet-stream": {"schema": {"format": "binary"}}}}}

Json = dict[str, Any]
Id = Annotated[int, Path(ge=0, lt=2**63)]
Limit = Annotated[int, Query(ge=1, le=1000)]
Offset = Annotated[int, Query(ge=0, le=10**9)]


class Closed(BaseModel):
    """A part of a request. A misspelt field must not pass as the default."""

    model_config = ConfigDict(extra="forbid")


def _model_of(fields: Any) -> Any:
    """A `TypedDict`, or a list of them, as a pydantic model. Before Python 3.12, pydantic cannot read them itself."""
    if get_origin(fields) is list:
        return GenericAlias(list, _model_of(*get_args(fields)))
    if not is_typeddict(fields):
        return fields
    declared: dict[str, Any] = {}
    for key, kind in get_type_hints(fields).items():
        default: Any = ... if key in fields.__required_keys__ else None
        description = FIELDS[key].description if fields is Entity else None
        declared[key] = _model_of(kind), Field(default, description=description)
    return create_model(fields.__name__, **declared)


FoundEntity = _model_of(Entity)


class LexiconEntry(Closed):
    word: str
    type: str = UNTYPED
    strength: Strength = Strength.CURATED
    id: str = ""
    name: str = Field("", description="The standard name, of which `word` is an alias.")
    pattern: bool = Field(False, description="`word` is a regular expression.")
    match_case: bool | None = None
    new_type: bool = Field(False, description="Allow a type that the model lacks, as a rule.")

    @classmethod
    def of(cls, entries: Iterable[Entry]) -> list[Self]:
        return [cls(**{key: value for key, value in entry._asdict().items() if value}) for entry in entries]

    def to_entry(self) -> Entry:
        return Entry(**self.model_dump(exclude={"new_type"}))


Entries = Annotated[list[LexiconEntry], Field(fail_fast=True)]


class LexiconChange(Closed):
    add: Entries = []
    remove: Entries = []

    def to_change(self, lexicon: Lexicon) -> Change:
        new_types = {entry.type for entry in self.add if entry.new_type}
        for name in {entry.type for entry in self.add} - new_types if new_types else ():
            lexicon.known_type(name)  # one entry's `new_type` must not excuse a typing error in another
        add, remove = (tuple(entry.to_entry() for entry in entries) for entries in (self.add, self.remove))
        return Change(add, remove, bool(new_types))


async def _upload(
    request: Request,
    name: Annotated[str, Query(min_length=1, max_length=255, description="The file's, with its extension.")],
    sheet: str | None = None,
    header: Annotated[int | None, Query(ge=0, le=10**9, description="The line of its headings, or 0 for none.")] = None,
) -> Upload:
    try:
        return Upload(name, await request.body(), sheet or None, header_line=header)
    except ClientDisconnect:
        raise HTTPException(499, "The client has left.") from None


Uploaded = Annotated[Upload, Depends(_upload)]


def token_check(token: str | None) -> Any:
    def authorize(given: Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]) -> None:
        check_token(given.credentials if given else None, token)

    return Depends(authorize)
