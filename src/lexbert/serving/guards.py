"""What every request must pass, whether it is for the page or for the API."""

import ipaddress
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES = 4 * 2**20
_TOO_LARGE = f"The request is over the limit of {MAX_BODY_BYTES:,} bytes. Split it, or use `lexbert tag`."

# The page fetches nothing from other hosts, and no other page may frame it. Gradio needs inline and evaluated scripts.
_POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'none'"


class Guards:
    """ASGI middleware that refuses other sites' pages and oversized bodies."""

    def __init__(self, app: ASGIApp, loopback_only: bool) -> None:
        self.app, self.loopback_only = app, loopback_only

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        if refusal := self._refusal(Headers(scope=scope)):
            await JSONResponse({"error": refusal[1]}, refusal[0])(scope, receive, send)
            return
        received = 0

        async def receive_within_limit() -> Message:  # a chunked body states no length
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > MAX_BODY_BYTES:
                raise HTTPException(413, _TOO_LARGE)
            return message

        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).append("Content-Security-Policy", _POLICY)
            await send(message)

        await self.app(scope, receive_within_limit, send_with_policy)

    def _refusal(self, headers: Headers) -> tuple[int, str] | None:
        host, origin = headers.get("host", ""), headers.get("origin")
        # Another site can point its own name at 127.0.0.1, and its page then counts as this origin.
        if self.loopback_only and not _is_loopback(host):
            return 403, "This server answers only as localhost. To reach it by another name, set LEXBERT_TOKEN."
        # Behind a proxy the two hosts can differ, and then the browser's own word decides.
        if origin and origin.partition("://")[2] != host and headers.get("sec-fetch-site") != "same-origin":
            return 403, "A page of another site may not call this server."
        if (length := headers.get("content-length", "")).isdecimal() and int(length) > MAX_BODY_BYTES:
            return 413, _TOO_LARGE
        return None


def _is_loopback(host: str) -> bool:
    try:
        name = urlsplit(f"//{host}").hostname
        return name == "localhost" or ipaddress.ip_address(name or "").is_loopback
    except ValueError:
        return False
