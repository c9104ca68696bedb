"""`netglass view`."""

from __future__ import annotations

import gc
import sys
from contextlib import suppress
from typing import Any

import click

from netglass.cli import options
from netglass.cli.help import Command
from netglass.cli.output import dim, report, show
from netglass.page.assembly import assembled
from netglass.viewer.showing import Viewer, open_browser, start_server, workspace_of


@click.command("view", cls=Command)
@click.argument("model", type=options.FILE, required=False)
@click.argument("other", type=options.FILE, required=False)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    help="By default 8750, or else a free one. 0 takes any.",
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@options.size_options
@options.reading_options
def command(
    model: str | None, other: str | None, port: int | None, no_browser: bool, **settings: Any
) -> None:
    """Explore a model in the browser, or compare two. The first line printed is the address."""
    sources = [None if each is None else options.source(each) for each in (model, other)]
    sys.setswitchinterval(0.001)  # So that long work holds up no short request.
    workspace = workspace_of(sources, **settings)
    with Viewer(workspace, start_server(port)) as viewer, suppress(KeyboardInterrupt):
        show([viewer.url])
        if not no_browser:
            open_browser(viewer.url)
        show([dim("Press Ctrl+C to stop.")], err=True)
        assembled()  # First the page, on which the browser works while the model is read.
        for error in workspace.load():
            report("error", str(error))
        workspace.prepare()
        _resume_collecting()
        viewer.wait()


def _resume_collecting() -> None:
    """Unlike other commands, this one lasts. Frequent scans would slow a large model."""
    gc.freeze()
    gc.unfreeze()  # What there is now counts as old, without having been scanned.
    gc.set_threshold(500_000)
    gc.enable()
