"""Answering the page, whether it asks over HTTP or through a notebook's kernel."""

from __future__ import annotations

import json
import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote

from netglass.viewer import uploads
from netglass.viewer.jobs import run_while
from netglass.viewer.problems import describe_error
from netglass.viewer.routes import all_routes
from netglass.viewer.workspace import Workspace


def answer_route(
    workspace: Workspace, name: str, body: bytes, is_wanted: Callable[[], bool]
) -> bytes:
    def work() -> object:
        route, request = all_routes()[name], json.loads(body)
        return run_while(is_wanted, lambda: route(workspace, **request))

    return _answer(workspace, work)


def answer_upload(
    workspace: Workspace, address: str, size: int, read: Callable[[int], bytes]
) -> bytes:
    def work() -> None:
        batch, _, name = address.partition("/")
        uploads.receive(uploads.batch_folder(workspace.folder, batch), unquote(name), size, read)

    return _answer(workspace, work)


@contextmanager
def handing_over(path: Path) -> Iterator[None]:
    """An offered file is fetched once."""
    try:
        yield
    finally:
        shutil.rmtree(path.parent, ignore_errors=True)


def _answer(workspace: Workspace, work: Callable[[], object]) -> bytes:
    """An error is an answer too: the page shows it, and the viewer goes on."""
    try:
        answer = {"data": work()}
    except ConnectionError:
        raise
    except Exception as error:
        answer = {"error": describe_error(workspace, error)}
    text = json.dumps(answer, separators=(",", ":"))
    if workspace.scratch:  # An upload's folder would mean nothing to the user.
        folder, slash = (
            re.escape(json.dumps(str(path))[1:-1])
            for path in (workspace.folder / uploads.FOLDER, os.sep)
        )
        text = re.sub(rf"{folder}{slash}\w+{slash}", "", text)
    return text.encode()
