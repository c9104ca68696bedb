"""What the commands that write a model share."""

from __future__ import annotations

from pathlib import Path

import click

from netglass.cli.output import bold, show
from netglass.formats import forms
from netglass.text import human_bytes, listing


def output_form(output: str, named: str | None = None) -> forms.Form | None:
    """The form that OUT asks for, if any. A wrong OUT is refused before any work is done."""
    if output == "-":
        raise click.UsageError("OUT must be a file: - only stands for standard input")
    chosen = forms.FORMS[named] if named else forms.form_by_suffix(output)
    if chosen is None and Path(output).suffix:
        raise forms.unknown_suffix(output)
    return chosen


def show_written(paths: list[Path]) -> None:
    files = [f"{bold(str(path))} ({human_bytes(path.stat().st_size)})" for path in paths]
    show([f"wrote {listing(files)}"], err=True)
