"""What every request must pass, whether it is for the page or for the API."""

import ipaddress
import secrets
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..errors import InputError

MAX_BODY_BYTES = 4 * 2**20
MAX_FILE_BYTES = 64 * 2**20
# They check the token before they read the body.
FILE_ROUTES = ("/collections", "/columns", "/lexicon/import", "/draft/names", "/draft/texts", "/draft/labels")

# A page fetches nothing from other hosts, and no other page may frame it. Only the OpenAPI page has an inline script.
_POLICY = "default-src 'self'{}; img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"


class TokenError(InputError):
    """The token is missing or wrong."""


def check_token(given: str | None, token: str | None) -> None:
    if token is not None and not secrets.compare_digest((given or "").strip().encode(errors="replace"), token.encode()):
        raise TokenError("This needs the server's token, which it printed when it started.", code="no_token")


class Guards:
    """ASGI middleware that refuses other sites' pages and oversized bodies."""

    def __init__(self, app: ASGIApp, loopback_only: bool) -> None:
        self.app, self.loopback_only = app, loopback_only

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        limit = MAX_FILE_BYTES if scope["path"] in FILE_ROUTES and scope["method"] == "POST" else MAX_BODY_BYTES
        if refusal := self._refusal(Headers(scope=scope), limit):
            await JSONResponse({"error": refusal[1]}, refusal[0])(scope, receive, send)
            return
        received = 0

        async def receive_within_limit() -> Message:  # a chunked body states no length
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise HTTPException(*_too_large(limit))
            return message

        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["Content-Security-Policy"] = _POLICY.format(" 'unsafe-inline'" * (scope["path"] == "/docs"))
                headers.update({"X-Content-Type-Options": "nosniff", "Cache-Control": "no-store"})
            await send(message)

        await self.app(scope, receive_within_limit, send_with_policy)

    def _refusal(self, headers: Headers, limit: int) -> tuple[int, str] | None:
        host, origin = headers.get("host", ""), headers.get("origin")
        # Another site can point its own name at 127.0.0.1, and its page then counts as this origin.
        if self.loopback_only and not _is_loopback(host):
            return 403, "This server answers only as localhost. To reach it by another name, set LEXBERT_TOKEN."
        # Behind a proxy the two hosts can differ, and then the browser's own word decides.
        if origin and origin.partition("://")[2] != host and headers.get("sec-fetch-site") != "same-origin":
            return 403, "A page of another site may not call this server."
        if (length := headers.get("content-length", "")).isdecimal() and int(length) > limit:
            return _too_large(limit)
        return None


def _too_large(limit: int) -> tuple[int, str]:
    return 413, f"The request is over the limit of {limit:,} bytes. Split it, or use `lexbert tag`."


def _is_loopback(host: str) -> bool:
    try:
        name = urlsplit(f"//{host}").hostname
        return name == "localhost" or ipaddress.ip_address(name or "").is_loopback
    except ValueError:
        return False
