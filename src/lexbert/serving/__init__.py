"""One server for a model: the workbench page and the HTTP API."""

import ipaddress
import logging
import mimetypes
import os
import secrets
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from importlib.metadata import version
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import FastAPI
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from ..errors import InputError
from ..hub.checkpoints import Model, locate, weights_stamp
from ..loading import load
from .api import create_api
from .batcher import Batcher
from .connections import ImpatientProtocol
from .editor import Editor
from .guards import Guards
from .workbench import Workbench
from .workbench_api import workbench_routes
from .workspace_file import default_path, open_workspace

logger = logging.getLogger(__name__)

TOKEN_VARIABLE = "LEXBERT_TOKEN"
PAGE = Path(__file__).with_name("page")

mimetypes.add_type("text/javascript", ".js")  # Windows can say text/plain, and a browser runs no such module


def serve(model: Model, host: str, port: int, workspace: Path | None = None) -> None:
    locate(model)
    with _listen(host, port) as listener:
        address, port = listener.getsockname()[:2]
        token = os.environ.get(TOKEN_VARIABLE) or None
        if token is None and not ipaddress.ip_address(address).is_loopback:
            token = secrets.token_urlsafe(24)
            logger.warning("The page needs this token. To choose your own, set %s.\n%s", TOKEN_VARIABLE, token)
        app = create_app(model, token, workspace)
        logger.info("Serving at http://%s:%d/ (Ctrl+C stops it)", f"[{address}]" if ":" in address else address, port)
        create_server(app).run([listener])


def create_server(app: FastAPI) -> uvicorn.Server:
    # An open page keeps a connection alive, which must not hold up the end.
    config = uvicorn.Config(app, http=ImpatientProtocol, ws="none", log_level="warning", timeout_graceful_shutdown=3)
    return uvicorn.Server(config)


def create_app(model: Model, token: str | None = None, workspace: Path | None = None) -> FastAPI:
    """Without a `token`, the app answers only under loopback's names. With one, all but tagging needs it."""
    located = locate(model).resolve()
    tagger, tokenizer = load(model)
    if getattr(tokenizer, "parser", "") is None:
        raise InputError(
            "this model was trained on parsed files, so it cannot read raw text. Train with --parser.", model
        )
    folder = located if Path(model).is_dir() else None
    if workspace and folder and workspace.resolve().is_relative_to(folder):
        raise InputError("texts in the model's folder could be shared with it. Choose a file outside it.", workspace)
    editor = Editor(tokenizer, folder, token)
    batcher = Batcher(tagger, tokenizer, before_batch=editor.refresh)
    workbench: Workbench | str
    try:
        path = workspace.resolve() if workspace else default_path(folder, editor.types)
        stamp = repr((version("lexbert"), located.name, weights_stamp(located), tagger.config.to_json_string()))
        workbench = Workbench(open_workspace(path, tokenizer.entity_types), batcher, editor, stamp)
        logger.info("Texts and reviews are kept in %s", path)
    except InputError as error:  # a second server of a model, or one on a read-only disk, can still tag
        if workspace:
            raise
        workbench = str(error)
        logger.warning("The page cannot be used. %s", error)

    @asynccontextmanager
    async def lifespan(_: Any) -> AsyncIterator[None]:
        with batcher, workbench if isinstance(workbench, Workbench) else nullcontext():
            yield

    app = create_api(batcher, editor, lifespan)
    app.include_router(workbench_routes(workbench, editor, str(folder or model)))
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
