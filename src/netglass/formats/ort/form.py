"""onnxruntime's own format, as a form."""

from __future__ import annotations

from netglass.errors import DecodeError
from netglass.formats.form import Decoded, Form, ReadRequest
from netglass.formats.onnx.messages import MODEL
from netglass.formats.onnx.schema import Message
from netglass.wire.sources import Source


class OrtForm(Form):
    name = "ort"
    title = "onnxruntime's ORT format"
    suffixes = (".ort",)
    has_external_data = False

    def detect(self, source: Source, name: str) -> Message | None:
        return MODEL if source.read(4, 4) == b"ORTM" else None

    def read(self, request: ReadRequest) -> Decoded:
        from netglass.formats.ort.reader import read_model

        try:
            return Decoded(read_model(request.source), external=())
        except DecodeError as error:
            raise DecodeError(
                f"{request.name} is damaged or cut short",
                where=error.where,
                offset=error.offset,
                detail=f"read as an .ort file, {error.message}",
                help="fetch the file again, or convert the model again",
            ) from None
