"""Saving any model in any form: ESP-DL becomes ONNX by being lowered for a chip."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from netglass.errors import UsageError
from netglass.formats import forms, saving
from netglass.formats.paths import as_path
from netglass.model.model import Model, checked
from netglass.wire.atomic import Progress, replacing

if TYPE_CHECKING:
    from netglass.formats.espdl.keys import Key

# Under one of these names, a model in any of our forms would mislead whoever opens it next.
_OTHER_SUFFIXES = (".gz", ".zip", ".tar", ".tgz", ".ort", ".tflite", ".pt", ".pth", ".safetensors")


def save(
    model: Model,
    path: str | os.PathLike[str],
    *,
    format: str | None = None,
    external_data: bool | None = None,
    target: str | None = None,
    encrypt: Key | Literal[False] | None = None,
    progress: Progress | None = None,
) -> list[Path]:
    """Write the model, streaming its weights. If that fails, the old files stay whole.

    The form is `format`, else the one that the name ends in, else the model's own binary form.
    `external_data=True` moves ONNX weights to one data file, and False brings them all inside. By
    default each tensor stays as it is, its data file is carried along, and a model past 2 GiB gets
    a data file. ESP-DL is lowered to ONNX for the chip `target`, or stays ESP-DL, encrypted as it
    was unless `encrypt` is a key or False. Gives the paths written: the model's, then its data's.
    """
    file = as_path(path, "a file object takes bytes: file.write(ng.to_bytes(model, inline=True))")
    if format is None and file.suffix.lower() in _OTHER_SUFFIXES:
        raise forms.unknown_suffix(file)
    form = forms.form_named(format) if format else forms.form_by_suffix(file) or _own_form(model)
    if form is not forms.ESPDL:
        model = _as_onnx(model, target, encrypt)
        return saving.save(model, file, form, external_data=external_data, progress=progress)
    if external_data:
        raise UsageError("ESP-DL keeps its weights in the one file")
    source = getattr(checked(model).origin, "path", None)
    data = _as_espdl(model, target, encrypt, over_source=source == Path(os.path.realpath(file)))
    with replacing(file) as stream:
        stream.write(data)
    return [file]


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
    if form is forms.ESPDL:
        return _as_espdl(model, target, encrypt, over_source=False)
    return saving.to_bytes(_as_onnx(model, target, encrypt), form, inline=inline)


def byte_size(model: Model) -> int:
    """Exactly `len(to_bytes(model))`. No ONNX weights are read or copied."""
    return len(to_bytes(model)) if _own_form(model) is forms.ESPDL else saving.byte_size(model)


def _own_form(model: Model) -> forms.Form:
    return forms.ESPDL if checked(model).format == "espdl" else forms.BINARY


def _as_onnx(model: Model, target: str | None, encrypt: object) -> Model:
    if encrypt:
        raise UsageError("only ESP-DL files can be encrypted")
    if _own_form(model) is forms.BINARY and target is None:
        return model
    from netglass.espdl.lower import lower

    return lower(model, target=target)


def _as_espdl(
    model: Model, target: str | None, encrypt: Key | Literal[False] | None, *, over_source: bool
) -> bytes:
    from netglass.formats.espdl.files import encode_espdl

    if target is not None and _own_form(model) is forms.ESPDL:
        advice = "to move it to another chip, quantise its ONNX source again with esp-ppq"
        raise UsageError("a target applies only when ESP-DL becomes ONNX", help=advice)
    return encode_espdl(checked(model), encrypt, over_source=over_source)
