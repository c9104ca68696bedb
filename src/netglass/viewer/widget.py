"""The viewer as a notebook's widget. Its page talks through the kernel, so it needs no port.

`page/static/state/kernel.js` is the other end. Bodies go in parts, since Jupyter limits a message.
"""

from __future__ import annotations

import io
from collections.abc import Sequence
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread
from typing import IO, NotRequired, TypedDict

import anywidget
import traitlets

from netglass.page.assembly import PAGE_FOLDER, assembled
from netglass.viewer.answering import answer_route, answer_upload, handing_over
from netglass.viewer.workspace import Workspace

_PART_BYTES = 1 << 22


class KernelMessage(TypedDict):
    """With an address it starts a request, with a buffer it goes on, and with neither it stops."""

    id: str
    address: NotRequired[str]
    size: NotRequired[int]


class ViewerWidget(anywidget.AnyWidget):
    _esm = (PAGE_FOLDER / "widget.js").read_text("utf-8")
    page = traitlets.Unicode().tag(sync=True)
    height = traitlets.Int().tag(sync=True)

    def __init__(self, workspace: Workspace, height: int) -> None:
        before, after, policy = assembled()
        head = f'<meta http-equiv="Content-Security-Policy" content="{policy}"><meta id="kernel">'
        super().__init__(page=before + head + after, height=height)
        self._workspace = workspace
        self._bodies: dict[str, SimpleQueue[bytes]] = {}
        """The parts that have come, for each request that is still wanted."""
        self.on_msg(self._receive)

    def stop(self) -> None:
        for request in list(self._bodies):
            self._abandon(request)
        self.close()

    def _receive(self, _: object, message: KernelMessage, buffers: Sequence[memoryview]) -> None:
        request = message["id"]
        if "address" in message:
            self._bodies[request] = body = SimpleQueue[bytes]()
            Thread(target=self._serve, args=[message, body], daemon=True).start()
        elif not buffers:
            self._abandon(request)
        if buffers and request in self._bodies:
            self._bodies[request].put(bytes(buffers[0]))

    def _abandon(self, request: str) -> None:
        if (body := self._bodies.pop(request, None)) is not None:
            body.put(b"")

    def _serve(self, message: KernelMessage, body: SimpleQueue[bytes]) -> None:
        """In a thread of its own, so that the kernel goes on to the next message or cell."""
        request, address, workspace = message["id"], message["address"], self._workspace
        kind, _, name = address.partition("/")
        left = message["size"]

        def read(_: int = 0) -> bytes:
            nonlocal left
            part = body.get() if left else b""
            left = left - len(part) if part else 0
            if left:
                self.send({"id": request, "wantsMore": True})
            return part

        with suppress(ConnectionError):
            if kind == "upload":
                self._reply(request, io.BytesIO(answer_upload(workspace, name, left, read)))
            elif kind == "api":
                text = b"".join(iter(read, b""))
                answer = answer_route(workspace, name, text, lambda: request in self._bodies)
                self._reply(request, io.BytesIO(answer))
            elif path := workspace.offers.pop(address, None):
                with handing_over(path), path.open("rb") as file:
                    self._reply(request, file, path.name)
        self._abandon(request)

    def _reply(self, request: str, content: IO[bytes], name: str = "") -> None:
        while request in self._bodies and (part := content.read(_PART_BYTES)):
            self.send({"id": request}, [part])
        self.send({"id": request, "size": content.tell(), "name": name})
