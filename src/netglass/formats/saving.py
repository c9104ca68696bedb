"""Saving a model in any of ONNX's forms."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from netglass.errors import warn
from netglass.formats import forms
from netglass.formats.onnx.messages import MODEL
from netglass.formats.onnx.placement import inlined
from netglass.formats.onnx.saving import check_size, espdl_content, save_onnx
from netglass.formats.onnx.writer import Writer, total_size
from netglass.limits import MAX_TEXT_BYTES
from netglass.model.model import Model
from netglass.model.tensor import Tensor
from netglass.text import listing
from netglass.wire.atomic import Progress
from netglass.wire.sources import Blob, read_blob


def save(
    model: Model,
    path: Path,
    form: forms.Form,
    *,
    external_data: bool | None = None,
    progress: Progress | None = None,
) -> list[Path]:
    encoder = _Encoder(form)
    written = save_onnx(model, path, encoder, external_data=external_data, progress=progress)
    encoder.warn_of_losses()
    return written


def to_bytes(model: Model, form: forms.Form = forms.BINARY, *, inline: bool = False) -> bytes:
    encoder = _Encoder(form)
    blobs = encoder(model, inlined(model).substitutes if inline else {})
    check_size(blobs, "save it to a path, so that the weights can go in a data file")
    encoder.warn_of_losses()
    return b"".join(map(read_blob, blobs))


def byte_size(model: Model) -> int:
    return total_size(Writer().encode(MODEL, model))


class _Encoder:
    """Encodes in one of ONNX's forms, and remembers what that form could not carry."""

    def __init__(self, form: forms.Form) -> None:
        self._form = form
        self._losses: list[str] = []

    def __call__(self, model: Model, substitutes: Mapping[int, Tensor]) -> list[Blob]:
        # The binary writer goes first for text too: it finds wrong values and says where.
        writer = Writer(substitutes)
        blobs = writer.encode(MODEL, model)
        self._losses = espdl_content(writer.graphs)
        if not self._form.is_text:
            return blobs
        from netglass.formats.onnx.text import output, protojson, prototext, syntax_writer

        if total_size(blobs) > MAX_TEXT_BYTES * 3 // 4:  # Even base64 is a third longer.
            raise output.too_large_for_text()
        writers = {forms.TEXTPROTO: prototext, forms.JSON: protojson, forms.SYNTAX: syntax_writer}
        text: output.TextOutput = writers[self._form].write(model, substitutes)
        self._losses[:0] = sorted(text.losses)
        return text.finish()

    def warn_of_losses(self) -> None:
        if lost := self._losses:
            warn(f"left out, since {self._form.title} can't hold them: {listing(lost, most=20)}")
