"""Errors as replies and as JSON. A program reads the English `error`, and the page words the `code` itself."""

import json
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from ..text import UserError
from .batcher import BusyError, TooLargeError
from .guards import TokenError
from .workspace import ConflictError, MissingError

_STATUS: dict[type, int] = {TokenError: 401, MissingError: 404, ConflictError: 409, TooLargeError: 413, BusyError: 429}


def as_json(error: Exception) -> dict[str, Any]:
    if not isinstance(error, UserError):
        return {"error": str(error), "code": "cannot_write" if isinstance(error, OSError) else ""}
    place = {"file": None if error.path is None else str(error.path), "line": error.line}
    return {"error": str(error), "code": error.code, "values": error.values} | place


def error_reply(request: Request, error: Exception) -> Response:
    status, message = _STATUS.get(type(error), 400), str(error)
    if isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
        if status in (404, 405):
            status, message = 404, f"There is no route {request.method} {request.url.path}. They are listed at /docs."
        if isinstance(error.__cause__, UnicodeDecodeError):
            message = "The body is not UTF-8. Send it in that encoding."
    elif isinstance(error, RequestValidationError):
        status, message = 422, "; ".join(map(_describe, sorted(error.errors(), key=_is_missing)[:3]))
        is_in_body = any(problem["loc"][0] == "body" for problem in error.errors())
        if is_in_body and "json" not in request.headers.get("content-type", ""):
            status, message = 415, "Send JSON, with the header Content-Type: application/json."
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return Response(json.dumps(as_json(error) | {"error": message}), status, headers, media_type="application/json")


def _is_missing(problem: Any) -> bool:
    """A misspelt field is also missing, and it is the misspelling that the message must show."""
    return bool(problem["type"] == "missing")


def _describe(problem: Any) -> str:
    if problem["type"] == "json_invalid":
        return f"The body is not valid JSON: {problem['ctx']['error']} at character {problem['loc'][-1]}"
    # pydantic also names the member of a union that it tried.
    place = [
        str(part) for part in problem["loc"] if not str(part).startswith(("list[", "LexiconEntry")) and part != "str"
    ]
    return f"{'.'.join(place[1:] or place)[:100]}: {problem['msg']}"
