"""ESP-DL's files and packs, as a form."""

from __future__ import annotations

from netglass.formats.form import Decoded, Encoded, Form, ReadRequest, WriteRequest
from netglass.formats.onnx.messages import MODEL
from netglass.formats.onnx.schema import Message
from netglass.wire.sources import Source

_SIGNATURES = (b"EDL1", b"EDL2", b"PDL1", b"PDL2", b"PDL3")


class EspdlForm(Form):
    name = "espdl"
    title = "ESP-DL"
    suffixes = (".espdl",)
    dialect = "espdl"
    has_external_data = False

    def detect(self, source: Source, name: str) -> Message | None:
        return MODEL if source.read(0, 4) in _SIGNATURES else None

    def read(self, request: ReadRequest) -> Decoded:
        from netglass.formats.espdl.files import open_espdl

        data = request.source.read(0, request.source.size)
        return open_espdl(data, request.name, request.key, request.member)

    def write(self, request: WriteRequest) -> Encoded:
        from netglass.formats.espdl.files import encode_espdl

        data = encode_espdl(request.model, request.encrypt, over_source=request.onto_itself)
        return Encoded([data])
