"""Serves the page on loopback."""

import secrets
import socket
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import uvicorn

from nursery_lab.core.errors import BadInput
from nursery_lab.runs.agents import Booth
from nursery_lab.watch.guard import Guard
from nursery_lab.watch.routes import routes
from nursery_lab.watch.shelf import Shelf
from nursery_lab.watch.views import policy, warm
from nursery_lab.watch.watched import Onlooker

_LOOPBACK = "127.0.0.1"


@dataclass(frozen=True)
class Console:
    """`address` holds the token. Requests to it wait until `serve` is called."""

    address: str
    _server: uvicorn.Server
    _socket: socket.socket

    def serve(self) -> None:
        """Until `end`; or, in the main thread, a signal."""
        self._server.run([self._socket])

    def end(self) -> None:
        self._server.should_exit = True


@contextmanager
def console(folder: Path, onlooker: Onlooker, port: int = 0) -> Iterator[Console]:
    shelf, token = Shelf(folder, onlooker), secrets.token_urlsafe(24)
    warm()
    with _bound(port) as listener, closing(Booth()) as booth:
        port = listener.getsockname()[1]
        config = uvicorn.Config(
            Guard(routes(shelf, booth), token, port, policy()),
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            access_log=False,  # a request's line holds the token
            log_config=None,
            log_level="critical",  # what goes wrong is told on the page
            timeout_graceful_shutdown=2,
        )
        yield Console(f"http://{_LOOPBACK}:{port}/?token={token}", uvicorn.Server(config), listener)


def _bound(port: int) -> socket.socket:
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        cause = (error.strerror or "").partition(" (")[0]
        raise BadInput(f"Port {port} cannot be used: {cause}. Choose another, or leave out --port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
