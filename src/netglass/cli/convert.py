"""`netglass convert`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from netglass.cli import options
from netglass.cli.output import bold, show
from netglass.cli.progress import progress_bar
from netglass.formats import forms
from netglass.formats.saving import save
from netglass.text import human_bytes, listing


@click.command("convert")
@click.argument("source", metavar="IN", type=options.FILE)
@click.argument("target", metavar="OUT", type=click.Path(readable=False))
@click.option("--external-data", is_flag=True, help="Move the weights to OUT.data.")
@click.option("--inline", is_flag=True, help="Bring all external data into OUT.")
@click.option("--format", "form", type=click.Choice(list(forms.FORMS)), help="The form of OUT.")
@options.reading_options
def command(
    source: str, target: str, external_data: bool, inline: bool, form: str | None, **reading: Any
) -> None:
    """Save a model in the form that OUT's extension names. OUT may be IN.

    The forms are binary (.onnx), protobuf text (.pbtxt), JSON (.json) and ONNX's textual syntax
    (.onnxtxt).
    """
    if external_data and inline:
        raise click.UsageError("--external-data and --inline exclude each other")
    if form is None and Path(target).suffix and forms.form_by_suffix(target) is None:
        raise forms.unknown_suffix(target)
    model = options.open_model(source, reading)
    with progress_bar(f"writing {target}") as progress:
        placement = True if external_data else False if inline else None
        written = save(model, target, format=form, external_data=placement, progress=progress)
    files = [f"{bold(str(path))} ({human_bytes(path.stat().st_size)})" for path in written]
    show([f"wrote {listing(files)}"], err=True)
