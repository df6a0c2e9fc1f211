"""Who may ask the server anything: a holder of its token, at its own address, from its own page."""

from secrets import compare_digest

from starlette.datastructures import Headers, MutableHeaders, QueryParams
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MOST_BODY_BYTES = 2**16

_ALWAYS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """The token is never a cookie, which a browser would hand to every other port of this machine."""

    def __init__(self, app: ASGIApp, token: str, port: int, policy: str) -> None:
        self._app = app
        self._token = token.encode()
        self._hosts = {name if port == 80 else f"{name}:{port}" for name in ("127.0.0.1", "localhost")}
        self._headers = _ALWAYS | {"Content-Security-Policy": policy}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in self._headers.items():  # a report brings a policy of its own
                    headers.setdefault(name, value)
            await send(message)

        await (self._refusal(scope) or self._app)(scope, receive, with_headers)

    def _refusal(self, scope: Scope) -> ASGIApp | None:
        headers = Headers(scope=scope)
        if (host := headers.get("host")) not in self._hosts:
            return PlainTextResponse("This host is refused. Open the address that `nursery watch` printed.", 403)
        foreign = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
        if foreign or headers.get("origin", f"http://{host}") != f"http://{host}":
            return PlainTextResponse("Other origins are refused. Paste the address into the browser itself.", 403)
        given = QueryParams(scope["query_string"]).get("token", "")
        if not compare_digest(given.encode(errors="replace"), self._token):
            return PlainTextResponse("The token is wrong. Open the whole address that `nursery watch` printed.", 403)
        if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > MOST_BODY_BYTES:
            return PlainTextResponse("That is too long to send. Shorten it.", 413)
        return None
