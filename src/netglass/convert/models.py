"""Saving any model in any form: ESP-DL becomes ONNX by being lowered for a chip."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Literal

from netglass.errors import UsageError
from netglass.formats import forms, saving
from netglass.formats.form import Form, Key
from netglass.formats.paths import as_path
from netglass.model.model import Model, checked
from netglass.wire.atomic import Progress
from netglass.wire.reads import reading


def save(
    model: Model,
    path: str | os.PathLike[str],
    *,
    format: str | None = None,
    external_data: bool | None = None,
    share_data: bool = False,
    target: str | None = None,
    encrypt: Key | Literal[False] | None = None,
    progress: Progress | None = None,
) -> list[Path]:
    """Write the model, streaming its weights. If that fails, the old files stay whole.

    The form is `format`, else the one that the name ends in, else the model's own binary form.
    `external_data=True` moves ONNX weights to one data file, and False brings them all inside. By
    default each tensor stays inline or external, and a model past 2 GiB gets a data file. The saved
    model has its own copy of the data, unless `share_data`. ESP-DL is lowered to ONNX for the chip
    `target`, or stays ESP-DL, encrypted as it was unless `encrypt` is a key or False. Gives the
    paths written: the model's, then its data's.
    """
    file = as_path(path, "a file object takes bytes: file.write(ng.to_bytes(model, inline=True))")
    form = forms.form_to_write(file, format, _own_form(model))
    with reading(model.input_files):
        return saving.save(
            _in_dialect_of(form, model, target, encrypt),
            file,
            form,
            external_data=external_data,
            share_data=share_data,
            encrypt=encrypt,
            progress=progress,
        )


def to_bytes(
    model: Model,
    *,
    format: str | None = None,
    inline: bool = False,
    target: str | None = None,
    encrypt: Key | Literal[False] | None = None,
) -> bytes:
    """The bytes that `save` would write. External data stays a reference, unless `inline`."""
    form = forms.form_named(format) if format else _own_form(model)
    converted = _in_dialect_of(form, model, target, encrypt)
    return saving.to_bytes(converted, form, inline=inline, encrypt=encrypt)


def byte_size(model: Model) -> int:
    """Exactly `len(to_bytes(model))`. No ONNX weights are read or copied."""
    return saving.byte_size(model, _own_form(model))


def _own_form(model: Model) -> Form:
    return forms.form_named(checked(model).format)


def _in_dialect_of(form: Form, model: Model, target: str | None, encrypt: object) -> Model:
    if encrypt and form is not forms.ESPDL:
        raise UsageError("only ESP-DL files can be encrypted")
    if form.dialect == checked(model).format and target is None:
        return model
    if form.dialect == forms.BINARY.dialect:
        from netglass.espdl.lower import lower

        return lower(model, target=target)
    if form.dialect == model.format:
        advice = "to move it to another chip, quantise its ONNX source again with esp-ppq"
        raise UsageError("a target applies only when ESP-DL becomes ONNX", help=advice)
    return model  # Its writer says what it would take.
