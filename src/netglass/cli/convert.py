"""`netglass convert`."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import click

from netglass.cli import options
from netglass.cli.help import Command
from netglass.cli.output import report, show_written
from netglass.cli.writing import output_form, write_model
from netglass.errors import NetglassError
from netglass.formats import forms
from netglass.graph.dialect import dialect_of
from netglass.model.model import Model
from netglass.text import plural, printable
from netglass.wire.reads import identity

_FORM_NAMES = sorted(form.name for form in forms.FORMS if form.is_writable)


@click.command("convert", cls=Command)
@click.argument("source", metavar="IN", type=options.FILE)
@click.argument("out", type=options.OUTPUT, required=False)
@click.option("-o", "--output", type=options.OUTPUT, metavar="OUT", help="Another way to give OUT.")
@click.option(
    "--format", "form", type=click.Choice(_FORM_NAMES), help="The format, whatever OUT's extension."
)
@click.option("--external-data", is_flag=True, help="Move the weights to OUT.data.")
@click.option("--inline", is_flag=True, help="Bring all external data into OUT.")
@click.option("--infer-shapes", is_flag=True, help="Write every value's shape into the model.")
@options.chip_option
@click.option("--encrypt", metavar="KEY", help="Encrypt ESP-DL with this key: hex, or a file.")
@click.option(
    "--new-key",
    type=options.FILE,
    metavar="FILE",
    help="Encrypt with a new key, kept in this new file.",
)
@click.option("--decrypt", is_flag=True, help="Write ESP-DL unencrypted.")
@options.share_option
@options.json_option
@options.size_options
@options.reading_options
def command(
    source: str,
    out: str | None,
    output: str | None,
    external_data: bool,
    inline: bool,
    share_data: bool,
    form: str | None,
    infer_shapes: bool,
    dims: dict[str, int],
    shapes: dict[str, list[int]],
    target: str | None,
    encrypt: str | None,
    new_key: str | None,
    decrypt: bool,
    as_json: bool,
    **reading: Any,
) -> None:
    """Save a model in the format that OUT's extension names. OUT may be IN.

    To change the opset or the precision, see `netglass edit`.
    """
    if (out is None) == (output is None):
        raise click.UsageError("give one file to write, as in `netglass convert IN OUT`")
    output = output or out or ""
    if external_data + inline + share_data > 1:
        raise click.UsageError("--external-data, --inline and --share-data exclude each other")
    if (encrypt is not None) + (new_key is not None) + decrypt > 1:
        raise click.UsageError("--encrypt, --new-key and --decrypt exclude each other")
    if (dims or shapes) and not infer_shapes:
        raise click.UsageError("--dim and --shape go with --infer-shapes")
    if new_key is not None and os.path.realpath(new_key) == os.path.realpath(output):
        raise click.UsageError("--new-key needs a file of its own: OUT would overwrite the key")
    chosen = output_form(output, form)
    model = options.open_model(source, reading)
    stays_espdl = model.format == forms.ESPDL.name and chosen in (None, forms.ESPDL)
    if new_key is not None and not stays_espdl:
        raise click.UsageError("only ESP-DL files can be encrypted")
    if infer_shapes:
        if (dialect := dialect_of(model)).is_compiled and not stays_espdl:
            model, target = dialect.runnable(model, target), None
        _infer_shapes(model, dims, shapes)
    key: Any = False if decrypt else encrypt if new_key is None else _draw_key(new_key)
    placement = True if external_data else False if inline else None
    settings = {"external_data": placement, "share_data": share_data, "target": target}
    before = identity(output)
    try:
        written = write_model(model, output, format=form, encrypt=key, **settings)
    except NetglassError:
        if new_key is not None and identity(output) == before:
            os.remove(new_key)  # It opens nothing, and would be in the way of another try.
        raise
    show_written(written, as_json=as_json)


def _infer_shapes(model: Model, dims: dict[str, int], shapes: dict[str, list[int]]) -> None:
    from netglass.analysis.infer.inference import infer
    from netglass.convert.shapes import write_shapes

    inference = infer(model, dims=dims, shapes=shapes)
    for conflict in inference.conflicts[:3]:
        report("warning", printable(f"{conflict.where}: {conflict.message}"))
    report("note", f"declared the types of {plural(write_shapes(inference), 'value')}")


def _draw_key(path: str) -> bytes:
    from netglass.formats.espdl.keys import write_new_key

    return write_new_key(Path(path))
