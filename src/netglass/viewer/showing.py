"""Starting and stopping a viewer."""

from __future__ import annotations

import html
import os
import secrets
import sys
from collections.abc import Mapping, Sequence
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from threading import Event, Thread
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from netglass.errors import UsageError
from netglass.formats.inputs import Input
from netglass.formats.loading import load
from netglass.model.model import Model
from netglass.viewer.documents import Document
from netglass.viewer.server import HOST, Server
from netglass.viewer.workspace import Workspace

if TYPE_CHECKING:
    from netglass.viewer.widget import ViewerWidget

_FRAME_HEIGHT = 640
_POLL_SECONDS = 0.1

_shared: dict[int, Server] = {}
"""By port. A notebook's cells run again and again, so their viewers share a server."""
_open: list[Viewer] = []


class _CellRun(NamedTuple):
    cell: str
    execution: str


class Viewer:
    """A running viewer. A notebook shows it as a widget, or without anywidget in a frame."""

    def __init__(self, workspace: Workspace, server: Server | None) -> None:
        self._workspace, self._token = workspace, secrets.token_hex(16)
        self._closed = Event()
        self._server = server
        self._widget: ViewerWidget | None = None
        self._cell_run = _current_cell_run()
        if server is not None:
            server.workspaces[self._token] = workspace
        _open.append(self)

    @property
    def url(self) -> str:
        """With the token, so whoever has it and can reach the port sees the model."""
        if self._server is None:  # A widget opens no port until this is asked for.
            if self._closed.is_set():
                raise UsageError("the viewer is closed", help="call ng.view again")
            self._server = _shared_server(None)
            self._server.workspaces[self._token] = self._workspace
        return f"http://{HOST}:{self._server.port}/{self._token}/"

    def wait(self) -> None:
        """Block until the viewer is closed. A script needs this, or it would end at once."""
        while not self._closed.wait(1):  # In steps, since Windows can't interrupt a plain wait.
            pass

    def close(self) -> None:
        """Stop serving, and remove what was uploaded."""
        if self not in _open:
            return
        _open.remove(self)
        if self._widget is not None:
            self._widget.stop()
        server = self._server
        if server and server.workspaces.pop(self._token, None) and not server.workspaces:
            _shared.pop(server.port, None)
            server.shutdown()
            server.server_close()
        if not any(each._workspace is self._workspace for each in _open):
            self._workspace.close()
        self._closed.set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _ipython_display_(self) -> None:
        display = import_module("IPython.display").display
        if not _has_widgets():
            display({"text/html": self._repr_html_(), "text/plain": repr(self)}, raw=True)
            return
        from netglass.viewer.widget import ViewerWidget

        self._widget = self._widget or ViewerWidget(self._workspace, _FRAME_HEIGHT)
        display(self._widget)

    def _repr_html_(self) -> str:
        url = html.escape(self.url)
        return (
            f'<iframe src="{url}" title="netglass" allow="fullscreen; clipboard-write" '
            f'style="width: 100%; height: {_FRAME_HEIGHT}px; border: 0"></iframe>'
            f'<a href="{url}" target="_blank" rel="noreferrer">Open in a tab</a>'
        )

    def __repr__(self) -> str:
        return f"<Viewer at {self.url}>" if self._server else "<Viewer>"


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
    """Start a viewer, on this machine's loopback address or in a notebook, and return at once.

    Give a model, or anything that `load` takes, with its options. A path is followed as its file
    changes. With `other`, the two are compared. A browser opens, unless this runs in a notebook,
    where it replaces the viewers of the cell's earlier runs.
    """
    workspace = workspace_of([model, other], dims=dims, shapes=shapes, **reading)
    if port != 0:  # Or each run of a cell would hold the files open.
        running = (each._workspace for each in _open)
        workspace = next(filter(workspace.has_files_of, running), workspace)
    viewer = Viewer(workspace, None if port is None and _has_widgets() else _shared_server(port))
    for earlier in list(_open):
        then, now = earlier._cell_run, viewer._cell_run
        if then and now and then.cell == now.cell and then.execution != now.execution:
            earlier.close()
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


def _has_widgets() -> bool:
    return "ipykernel" in sys.modules and find_spec("anywidget") is not None


def _current_cell_run() -> _CellRun | None:
    """None outside a notebook, and in one that doesn't tell which cell it is running."""
    shell = sys.modules["IPython"].get_ipython() if "ipykernel" in sys.modules else None
    request = getattr(shell, "parent_header", None) or {}
    cell = request.get("metadata", {}).get("cellId")
    return _CellRun(cell, request["header"]["msg_id"]) if cell else None


def _document(given: Model | Input, reading: dict[str, Any]) -> Document:
    if isinstance(given, str | os.PathLike) and os.path.isfile(given):
        return Document(Path(given).absolute(), **reading)
    return Document(given if isinstance(given, Model) else load(given, **reading))
