"""HTTP on the loopback address, for whoever knows the token. It serves no file by its path."""

from __future__ import annotations

import os
import re
import secrets
import selectors
import shutil
import socket
import socketserver
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any
from urllib.parse import quote
from weakref import WeakSet

from netglass.errors import UsageError
from netglass.page.assembly import assembled
from netglass.viewer.answering import answer_route, answer_upload, handing_over
from netglass.viewer.routes import all_routes
from netglass.viewer.workspace import Workspace

HOST = "127.0.0.1"

# With any port, since a forwarded one may have another number at the far end.
_OWN_HOST = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:\d+)?", re.IGNORECASE)
_USUAL_PORTS = range(8750, 8760)
_LARGEST_REQUEST = 1 << 24
_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Server(socketserver.ThreadingTCPServer):
    """Not an HTTPServer, which looks its own name up in the DNS."""

    daemon_threads = True
    allow_reuse_address = os.name == "posix"  # Elsewhere it would let two servers share a port.
    request_queue_size = 64

    def __init__(self, port: int | None) -> None:
        self.workspaces: dict[str, Workspace] = {}
        """By their tokens."""
        self._connections = WeakSet[socket.socket]()
        # The same port each time lets the browser keep its choices, and a tunnel stay as it is.
        for candidate in (*_USUAL_PORTS, 0) if port is None else [port]:
            try:
                super().__init__((HOST, candidate), _Handler)
                return
            except (OSError, OverflowError) as error:
                reason = str(getattr(error, "strerror", error)).lower()
        advice = "choose another, or leave the port out to take a free one"
        raise UsageError(f"can't listen on port {port}: {reason}", help=advice)

    @property
    def port(self) -> int:
        return self.server_address[1]

    def get_request(self) -> tuple[socket.socket, Any]:
        connection, address = super().get_request()
        self._connections.add(connection)
        return connection, address

    def server_close(self) -> None:
        """A page keeps its connections open, and would go on being answered over them."""
        super().server_close()
        for connection in list(self._connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A browser hangs up whenever it has lost interest, which is not worth a message."""


class _Handler(BaseHTTPRequestHandler):
    server: Server
    workspace: Workspace
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        if (path := self._admitted()) is None:
            return
        if not path:
            self._send(HTTPStatus.OK, "text/html", "".join(assembled()[:2]).encode())
        elif file := self.workspace.offers.pop(path, None):
            self._send_once(file)
        else:
            self._refuse(HTTPStatus.NOT_FOUND, "there is no such page")

    def do_POST(self) -> None:
        if (path := self._admitted()) is None:
            return
        length = self.headers.get("Content-Length", "")
        kind, _, name = path.partition("/")
        if not (length.isascii() and length.isdigit()):
            self._refuse(HTTPStatus.LENGTH_REQUIRED, "the request has no length")
        elif kind == "upload":
            self.close_connection = True  # A refused file is left unread.
            self._answer(answer_upload(self.workspace, name, int(length), self.rfile.read))
        elif kind != "api" or name not in all_routes():
            self._refuse(HTTPStatus.NOT_FOUND, "there is no such route")
        elif int(length) > _LARGEST_REQUEST:
            self._refuse(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "the request is too large")
        else:
            body = self.rfile.read(int(length))
            self._answer(answer_route(self.workspace, name, body, self._is_connected))

    def _admitted(self) -> str | None:
        """The path after the token, or None if the request was refused."""
        host, origin = self.headers.get("Host", ""), self.headers.get("Origin")
        token, slash, path = self.path.partition("?")[0].removeprefix("/").partition("/")
        known = list(self.server.workspaces.items())
        found = [
            each for key, each in known if secrets.compare_digest(token.encode(), key.encode())
        ]
        if not _OWN_HOST.fullmatch(host):
            reason = "the viewer answers only as localhost"
        elif origin not in (None, f"http://{host}"):
            reason = "the viewer answers only its own page"
        elif not slash or not found:
            reason = "use the whole address that `netglass view` printed, with its token"
        else:
            self.workspace = found[0]
            return path
        self._refuse(HTTPStatus.FORBIDDEN, reason)
        return None

    def _is_connected(self) -> bool:
        """A page sends nothing while it waits, and hangs up on Cancel."""
        with selectors.DefaultSelector() as selector:
            selector.register(self.connection, selectors.EVENT_READ)
            return not selector.select(0)

    def _answer(self, body: bytes) -> None:
        self._send(HTTPStatus.OK, "application/json", body)

    def _refuse(self, status: HTTPStatus, reason: str) -> None:
        self.close_connection = True
        self._send(status, "text/plain", f"{reason}\n".encode())

    def _send(self, status: HTTPStatus, content_type: str, body: bytes) -> None:
        self._begin(status, len(body), {"Content-Type": f"{content_type}; charset=utf-8"})
        self.wfile.write(body)

    def _send_once(self, path: Path) -> None:
        headers = {
            "Content-Type": "application/octet-stream",
            "Content-Disposition": f"attachment; filename*=UTF-8''{quote(path.name)}",
        }
        with handing_over(path), path.open("rb") as file:
            self._begin(HTTPStatus.OK, path.stat().st_size, headers)
            shutil.copyfileobj(file, self.wfile)

    def _begin(self, status: HTTPStatus, length: int, headers: dict[str, str]) -> None:
        self.send_response(status)
        closing = {"Connection": "close"} if self.close_connection else {}
        policy = {"Content-Security-Policy": f"{assembled().policy}; connect-src 'self'"}
        headers = _HEADERS | policy | closing | headers | {"Content-Length": str(length)}
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, format: str, *args: Any) -> None:
        """Nothing is logged, least of all the token."""
