"""A progress bar that appears only on a terminal, and only once the work proves long."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from netglass.text import printable
from netglass.wire.atomic import Progress

if TYPE_CHECKING:
    from rich.status import Status

_QUIET_SECONDS = 0.25


@contextmanager
def progress_bar(label: str) -> Iterator[Progress | None]:
    if not sys.stderr.isatty():
        yield None
        return
    start = time.monotonic()
    shown: Progress | None = None
    with ExitStack() as stack:

        def update(done: int, total: int) -> None:
            nonlocal shown
            if shown is None and time.monotonic() - start >= _QUIET_SECONDS:
                shown = stack.enter_context(_bar(printable(label), total))
            if shown is not None:
                shown(done, total)

        yield update


@contextmanager
def status_line() -> Iterator[Callable[[str], None] | None]:
    """For work whose end is not known: it names the step at hand."""
    if not sys.stderr.isatty():
        yield None
        return
    start = time.monotonic()
    shown: Status | None = None
    with ExitStack() as stack:

        def update(step: str) -> None:
            nonlocal shown
            if time.monotonic() - start >= _QUIET_SECONDS:
                from rich.console import Console
                from rich.text import Text

                shown = shown or stack.enter_context(Console(stderr=True).status(""))
                shown.update(Text(printable(step)))

        yield update


@contextmanager
def _bar(label: str, total: int) -> Iterator[Progress]:
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.DownloadColumn(binary_units=True),
        progress.TransferSpeedColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
    ) as bar:
        task = bar.add_task(label, total=total)
        yield lambda done, total: bar.update(task, completed=done, total=total)
