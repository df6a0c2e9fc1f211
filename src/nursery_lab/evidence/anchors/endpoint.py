"""HTTP to one address and no other: no redirect is followed, and no proxy is used."""

import http.client
import ipaddress
import re
import socket
import threading
from base64 import b64encode
from contextlib import closing, suppress
from urllib.parse import unquote, urlsplit

from nursery_lab.evidence.anchors.outcome import AnchorError, Unreachable

SECONDS = 15.0
MOST_BYTES = 1 << 22


class Endpoint:
    """Providers put credentials in every part of a URL, so no part of it is ever shown."""

    def __init__(self, url: str) -> None:
        try:
            self._url = urlsplit(url.strip())
            self._host, self._port = self._url.hostname or "", self._url.port
            usable = self._url.scheme in ("http", "https") and self._host and re.fullmatch(r"[!-~]+", url.strip())
        except ValueError:
            usable = False
        if not usable:
            raise AnchorError("the address is not an http:// or https:// URL")

    @property
    def local(self) -> bool:
        """Whether the address, as written, is of this machine or a private network."""
        try:
            return not ipaddress.ip_address(self._host).is_global
        except ValueError:
            host = self._host.rstrip(".")
            return "." not in host or host.endswith((".localhost", ".local", ".internal")) or host[-1].isdigit()

    def quote(self, text: str) -> str:
        """The other side's words, made fit to show. A refusal may repeat the credential that it refuses."""
        url = self._url
        parts = [url.username, url.password, self._host, *re.split(r"[/?&=]", f"{url.path}?{url.query}")]
        secrets = {form for part in parts if part and len(part) > 3 for form in (part, unquote(part))}
        for secret in sorted(secrets, key=len, reverse=True):
            text = text.replace(secret, "...")
        return re.sub(r"[^ -~]", "?", text[:200])

    def post(self, body: bytes, content_type: str) -> bytes:
        connect = http.client.HTTPSConnection if self._url.scheme == "https" else http.client.HTTPConnection
        try:
            with closing(connect(self._host, self._port or connect.default_port, timeout=SECONDS)) as connection:
                status, reply = self._exchange(connection, body, content_type)
        except (OSError, ValueError, http.client.HTTPException) as error:
            reason = getattr(error, "strerror", None) or type(error).__name__
            raise Unreachable(f"it did not answer ({self.quote(reason)})") from None
        if status != 200:
            raise Unreachable(f"it answered with HTTP status {status}")
        if len(reply) > MOST_BYTES:
            raise Unreachable("its reply is too long")
        return reply

    def _exchange(self, connection: http.client.HTTPConnection, body: bytes, content_type: str) -> tuple[int, bytes]:
        url, headers = self._url, {"Content-Type": content_type, "User-Agent": "nursery-lab"}
        if url.username is not None:
            pair = unquote(f"{url.username}:{url.password or ''}")
            headers["Authorization"] = f"Basic {b64encode(pair.encode()).decode()}"
        connection.connect()
        # A socket's time-out starts again with each byte, so a reply that drips would never meet it.
        limit = threading.Timer(SECONDS, _hang_up, [connection.sock])
        limit.daemon = True
        limit.start()
        try:
            connection.request("POST", (url.path or "/") + (f"?{url.query}" if url.query else ""), body, headers)
            with connection.getresponse() as response:
                return response.status, response.read(MOST_BYTES + 1)
        finally:
            limit.cancel()


def _hang_up(line: socket.socket) -> None:
    with suppress(OSError):
        line.shutdown(socket.SHUT_RDWR)
