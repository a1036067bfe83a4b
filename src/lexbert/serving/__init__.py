"""One server for a model: the workbench page and the HTTP API."""

import ipaddress
import logging
import mimetypes
import os
import secrets
import socket
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import FastAPI
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from ..errors import InputError
from ..hub.checkpoints import Model, locate
from .api import create_api
from .connections import ImpatientProtocol
from .guards import Guards
from .lexicon_api import lexicon_routes
from .schemas import token_check
from .studio import Studio
from .summaries_api import summary_routes
from .training_api import draft_routes, training_routes
from .workbench_api import workbench_routes

logger = logging.getLogger(__name__)

TOKEN_VARIABLE = "LEXBERT_TOKEN"
PAGE = Path(__file__).with_name("page")

mimetypes.add_type("text/javascript", ".js")  # Windows can say text/plain, and a browser runs no such module


def serve(
    model: Model | None, host: str, port: int, workspace: Path | None, encoder: str | None, opens_browser: bool
) -> None:
    if model is not None:
        locate(model)
    with _listen(host, port) as listener:
        address, port = listener.getsockname()[:2]
        token = os.environ.get(TOKEN_VARIABLE) or None
        if token is None and not ipaddress.ip_address(address).is_loopback:
            token = secrets.token_urlsafe(24)
            logger.warning("The page needs this token. To choose your own, set %s.\n%s", TOKEN_VARIABLE, token)
        app = create_app(model, token, workspace, encoder)
        url = f"http://{f'[{address}]' if ':' in address else address}:{port}/"
        logger.info("Serving at %s (Ctrl+C stops it)", url)
        if opens_browser:  # the socket already listens, and some browsers return only when they are closed
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        create_server(app).run([listener])


def create_server(app: FastAPI) -> uvicorn.Server:
    # An open page keeps a connection alive, which must not hold up the end.
    config = uvicorn.Config(app, http=ImpatientProtocol, ws="none", log_level="warning", timeout_graceful_shutdown=3)
    return uvicorn.Server(config)


def create_app(
    model: Model | None, token: str | None = None, workspace: Path | None = None, encoder: str | None = None
) -> FastAPI:
    """Without a `token`, the app answers only under loopback's names. With one, all but tagging needs it."""
    studio = Studio(model, workspace, encoder)

    @asynccontextmanager
    async def lifespan(_: Any) -> AsyncIterator[None]:
        with studio:
            yield

    app = create_api(studio, token, lifespan)
    groups = [routes(studio) for routes in (lexicon_routes, workbench_routes, summary_routes, training_routes)]
    for group in [*groups, draft_routes(studio, studio.draft)] if studio.draft else groups:
        app.include_router(group, dependencies=[token_check(token)])
    app.add_route("/", lambda _: FileResponse(PAGE / "index.html"), include_in_schema=False)
    app.mount("/page", StaticFiles(directory=PAGE))
    app.add_middleware(Guards, loopback_only=token is None)
    return app


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "there is no such address"
        raise InputError(f"Cannot listen on {host}:{port}: {reason}. Choose another --port or --host.") from None
    # Connections inherit this. Without it, a reply's body waits for the acknowledgement of its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
