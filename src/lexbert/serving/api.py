"""The HTTP API. `/tag` has the shape of Hugging Face token classification, and every error is `{"error": …}`."""

import asyncio
import json
from concurrent.futures import Future
from contextlib import suppress
from importlib.metadata import version
from typing import Annotated, Any, Literal, TypeVar

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi_offline import FastAPIOffline
from pydantic import Field, StrictBool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from ..errors import InputError
from ..lexicon_entries import LexiconError
from ..tagging_entities import link_entities
from .batcher import Batcher, BusyError, TooLargeError
from .editor import Editor, TokenError
from .lexicon_api import lexicon_routes
from .schemas import Closed, FoundEntity
from .workspace import ConflictError, MissingError

T = TypeVar("T")

_STATUS: dict[type, int] = {TokenError: 401, MissingError: 404, ConflictError: 409, TooLargeError: 413, BusyError: 429}


class Parameters(Closed):
    aggregation_strategy: Literal["simple", "first", "average", "max"] | None = Field(None, description="All alike.")
    ignore_labels: Annotated[list[str], Field(fail_fast=True)] | None = Field(None, description="Types to leave out.")
    near: int = Field(0, ge=0, le=100, description="For an entity with no id, this many concepts that it may mean.")
    link: StrictBool | Annotated[float, Field(gt=0, le=1)] = Field(False, description="Link, at 0.9 or this cut-off.")
    stride: int | None = Field(None, description="Has no effect: a text of any length is read whole.")


class Options(Closed):
    """What older clients of Hugging Face's Inference API send. None has an effect."""

    wait_for_model: bool | None = None
    use_cache: bool | None = None
    use_gpu: bool | None = None
    dont_load_model: bool | None = None
    retry_on_error: bool | None = None


class TagRequest(Closed):
    inputs: str | Annotated[list[str], Field(fail_fast=True)] = Field(examples=["他去了青岛"])
    parameters: Parameters | None = None
    options: Options | None = None


def create_api(batcher: Batcher, editor: Editor, lifespan: Any) -> FastAPI:
    # The stock OpenAPI page would run a CDN's script in the origin that may edit the lexicon.
    app: FastAPI = FastAPIOffline(title="lexbert", version=version("lexbert"), redoc_url=None, lifespan=lifespan)
    app.router.dependencies.append(Depends(_refuse_undeclared))
    for kind in (InputError, LexiconError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _error_reply)

    @app.post("/tag", response_model=list[FoundEntity] | list[list[FoundEntity]], response_model_exclude_none=True)
    async def tag(request: TagRequest, connection: Request) -> Any:
        """The entities of one text, or of each text in a list."""
        ignored = set((request.parameters and request.parameters.ignore_labels) or ())
        texts = [request.inputs] if isinstance(request.inputs, str) else request.inputs
        found = await _while_connected(batcher.submit(texts), connection)
        kept = [[entity for entity in entities if entity["entity_group"] not in ignored] for entities in found]
        if (parameters := request.parameters) and (parameters.near or parameters.link):
            editor.authorize(connection.headers.get("authorization", "").partition(" ")[2])  # they reveal entries
            await asyncio.to_thread(link_entities, texts, kept, editor.lexicon, parameters.near, parameters.link)
        return kept[0] if isinstance(request.inputs, str) else kept

    @app.get("/health")
    async def health() -> dict[str, Any]:
        """Answers once the model is loaded."""
        return {"status": "ok", "types": editor.types}

    app.include_router(lexicon_routes(editor))
    return app


async def _while_connected(work: Future[T], request: Request) -> T:
    """The result of the work, which is cancelled if the client leaves. After the body, only that can be received."""
    result, departure = asyncio.wrap_future(work), asyncio.ensure_future(request.receive())
    try:
        either: list[asyncio.Future[Any]] = [result, departure]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if not result.done():
            raise HTTPException(499, "The client has left.")
        return result.result()
    finally:
        work.cancel()
        departure.cancel()


async def _refuse_undeclared(request: Request) -> None:
    """FastAPI ignores a query parameter or a body that a route does not declare, so a typing error would pass."""
    route = request.app.openapi()["paths"][request.scope["route"].path][request.method.lower()]
    known = [parameter["name"] for parameter in route.get("parameters", ()) if parameter["in"] == "query"]
    if unknown := [name for name in request.query_params if name not in known]:
        raise HTTPException(
            422, f"{unknown[0][:100]}: Unknown parameter. The query takes {', '.join(known) or 'none'}."
        )
    if "requestBody" not in route:
        with suppress(ClientDisconnect):
            if (await request.body()).strip() in (b"", b"{}", b"null"):
                return
        raise HTTPException(422, f"This route takes no body. The query takes {', '.join(known) or 'no parameters'}.")


def _error_reply(request: Request, error: Exception) -> Response:
    status, message = _STATUS.get(type(error), 400), str(error)
    if isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
        if status in (404, 405):
            status, message = 404, f"There is no route {request.method} {request.url.path}. They are listed at /docs."
        if isinstance(error.__cause__, UnicodeDecodeError):
            message = "The body is not UTF-8. Send it in that encoding."
    elif isinstance(error, RequestValidationError):
        status, message = 422, "; ".join(map(_describe, error.errors()[:3]))
        is_in_body = any(problem["loc"][0] == "body" for problem in error.errors())
        if is_in_body and "json" not in request.headers.get("content-type", ""):
            status, message = 415, "Send JSON, with the header Content-Type: application/json."
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return Response(json.dumps({"error": message}), status, headers, media_type="application/json")


def _describe(problem: Any) -> str:
    if problem["type"] == "json_invalid":
        return f"The body is not valid JSON: {problem['ctx']['error']} at character {problem['loc'][-1]}"
    # pydantic also names the member of a union that it tried.
    place = [
        str(part) for part in problem["loc"] if not str(part).startswith(("list[", "LexiconEntry")) and part != "str"
    ]
    return f"{'.'.join(place[1:] or place)[:100]}: {problem['msg']}"
