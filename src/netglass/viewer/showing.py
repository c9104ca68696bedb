"""Starting and stopping a viewer."""

from __future__ import annotations

import html
import os
import secrets
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from threading import Event, Thread
from typing import Any, Self

from netglass.formats.inputs import Input
from netglass.formats.loading import load
from netglass.model.model import Model
from netglass.viewer.documents import Document
from netglass.viewer.server import HOST, Server
from netglass.viewer.workspace import Workspace

_FRAME_HEIGHT = 640
_POLL_SECONDS = 0.1

_shared: dict[int, Server] = {}
"""By port. A notebook's cells run again and again, so their viewers share a server."""


class Viewer:
    """A running viewer. Jupyter shows it in a frame."""

    def __init__(self, workspace: Workspace, server: Server) -> None:
        self._workspace, self._token = workspace, secrets.token_hex(16)
        self._closed = Event()
        self._server = server
        self._server.workspaces[self._token] = workspace

    @property
    def url(self) -> str:
        """With the token, so whoever has it and can reach the port sees the model."""
        return f"http://{HOST}:{self._server.port}/{self._token}/"

    def wait(self) -> None:
        """Block until the viewer is closed. A script needs this, or it would end at once."""
        while not self._closed.wait(1):  # In steps, since Windows can't interrupt a plain wait.
            pass

    def close(self) -> None:
        """Stop serving, and remove what was uploaded."""
        server = self._server
        if server.workspaces.pop(self._token, None) and not server.workspaces:
            _shared.pop(server.port, None)
            server.shutdown()
            server.server_close()
        if self._workspace not in server.workspaces.values():
            self._workspace.close()
        self._closed.set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _repr_html_(self) -> str:
        url = html.escape(self.url)
        return (
            f'<iframe src="{url}" title="netglass" allow="fullscreen; clipboard-write" '
            f'style="width: 100%; height: {_FRAME_HEIGHT}px; border: 0"></iframe>'
            f'<a href="{url}" target="_blank" rel="noreferrer">Open in a tab</a>'
        )

    def __repr__(self) -> str:
        return f"<Viewer at {self.url}>"


def view(
    model: Model | Input | None = None,
    other: Model | Input | None = None,
    *,
    port: int | None = None,
    browser: bool | None = None,
    dims: Mapping[str, int] | None = None,
    shapes: Mapping[str, Sequence[int]] | None = None,
    **reading: Any,
) -> Viewer:
    """Serve the viewer on this machine's loopback address, and return at once.

    Give a model, or anything that `load` takes, with its options. A path is followed as its file
    changes. With `other`, the two are compared. A browser opens, unless this runs in a notebook.
    """
    workspace = workspace_of([model, other], dims=dims, shapes=shapes, **reading)
    server = _shared_server(port)
    running = (each for each in server.workspaces.values() if each.has_files_of(workspace))
    viewer = Viewer(next(running, workspace), server)  # Or each run would hold the files open.
    if ("ipykernel" not in sys.modules) if browser is None else browser:
        open_browser(viewer.url)
    return viewer


def workspace_of(
    models: Sequence[Model | Input | None],
    *,
    dims: Mapping[str, int] | None,
    shapes: Mapping[str, Sequence[int]] | None,
    **reading: Any,
) -> Workspace:
    """A file that is missing raises here. One that is damaged shows its error in the page."""
    documents = [_document(model, reading) for model in models if model is not None]
    return Workspace(documents, dims or {}, shapes or {})


def open_browser(url: str) -> None:
    """Not over SSH, where Python would start a text browser in the terminal."""
    signs = ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")
    if sys.platform in ("darwin", "win32") or any(map(os.environ.get, signs)):
        import webbrowser

        Thread(target=webbrowser.open, args=[url], daemon=True).start()


def start_server(port: int | None) -> Server:
    server = Server(port)
    Thread(target=server.serve_forever, args=[_POLL_SECONDS], daemon=True).start()
    return server


def _shared_server(port: int | None) -> Server:
    """Port 0 asks for a new one."""
    server = next(iter(_shared.values()), None) if port is None else _shared.get(port)
    server = server or start_server(port)
    return _shared.setdefault(server.port, server)


def _document(given: Model | Input, reading: dict[str, Any]) -> Document:
    if isinstance(given, str | os.PathLike) and os.path.isfile(given):
        return Document(Path(given).absolute(), **reading)
    return Document(given if isinstance(given, Model) else load(given, **reading))
