"""The HTTP API. `/tag` has the shape of Hugging Face token classification, and every error is `{"error": …}`."""

import asyncio
from concurrent.futures import Future
from contextlib import suppress
from importlib.metadata import version
from typing import Annotated, Any, Literal, TypeVar

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi_offline import FastAPIOffline
from pydantic import Field, StrictBool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from ..tagging_entities import link_entities
from ..text import UserError
from .guards import check_token
from .refusals import error_reply
from .schemas import Closed, FoundEntity
from .studio import Studio

T = TypeVar("T")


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


def create_api(studio: Studio, token: str | None, lifespan: Any) -> FastAPI:
    # The stock OpenAPI page would run a CDN's script in the origin that may edit the lexicon.
    app: FastAPI = FastAPIOffline(title="lexbert", version=version("lexbert"), redoc_url=None, lifespan=lifespan)
    app.router.dependencies.append(Depends(_refuse_undeclared))
    for kind in (UserError, OSError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, error_reply)

    @app.post("/tag", response_model=list[FoundEntity] | list[list[FoundEntity]], response_model_exclude_none=True)
    async def tag(request: TagRequest, connection: Request) -> Any:
        """The entities of one text, or of each text in a list."""
        ignored = set((request.parameters and request.parameters.ignore_labels) or ())
        texts = [request.inputs] if isinstance(request.inputs, str) else request.inputs
        found = await _while_connected(studio.served.batcher.submit(texts), connection)
        kept = [[entity for entity in entities if entity["entity_group"] not in ignored] for entities in found]
        if (parameters := request.parameters) and (parameters.near or parameters.link):
            check_token(connection.headers.get("authorization", "").partition(" ")[2], token)  # they reveal entries
            await asyncio.to_thread(link_entities, texts, kept, studio.editor.lexicon, parameters.near, parameters.link)
        return kept[0] if isinstance(request.inputs, str) else kept

    @app.get("/health")
    async def health() -> dict[str, Any]:
        """Answers once the model is loaded."""
        return {"status": "ok", "types": studio.editor.types}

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
