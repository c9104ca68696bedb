"""Files that people mistake for models, told by their first bytes, and what to do about each."""

from __future__ import annotations

import re
from itertools import product
from typing import NamedTuple

from netglass.errors import NotAModelError
from netglass.text import decode_text, human_bytes, printable
from netglass.wire.sources import Source

HEAD_BYTES = 4096


class Foreign(NamedTuple):
    what: str
    help: str

    def error(self, name: str, detail: str = "") -> NotAModelError:
        message = f"{name} is {self.what}, not an ONNX model"
        return NotAModelError(message, file=name, detail=detail, help=self.help)


PYTORCH = Foreign("a PyTorch checkpoint", "load it in PyTorch and export it with torch.onnx.export")
TENSORFLOW = Foreign("a TensorFlow model", "convert it with tf2onnx")
KERAS = Foreign("a Keras model", "load it in Keras and call model.export(path, format='onnx')")
CAFFE2 = Foreign("a Caffe2 network", "export the original model to ONNX")
NUMPY = Foreign("numpy data", "open it with numpy.load")
ARCHIVE = Foreign(
    "an archive in an archive, or of an unusual kind", "unpack it, and open the model inside"
)
_ONLY_WEIGHTS = "it holds weights but no graph; export the original model, as with Optimum"
_WRONG_ADDRESS = "the download gave an error or a page about the file; use its direct (raw) link"
_USE_THE_SOURCE = "open the .onnx file that it was made from"
_LFS_POINTER = Foreign(
    "a Git LFS pointer", "install Git LFS and run `git lfs pull` in the repository"
)
_SERVER_MESSAGE = Foreign("a server's message", _WRONG_ADDRESS + ", and log in if it asks")

# Patterns are compiled only when a file has turned out not to be a model.
_SIGNATURES = (
    (
        rb"\s*version https://(git-lfs\.github\.com|hawser\.github\.com)/",
        _LFS_POINTER,
    ),
    (rb"(\.\./)*(\.git|)/annex/objects/", Foreign("a git-annex pointer", "run `git annex get`")),
    (rb"outs:\s+- (md5|hash):", Foreign("a DVC pointer", "run `dvc pull`")),
    (
        rb"(?i)\s*(<!--.*?-->\s*|<\?xml[^>]*>\s*)?<(!doctype\s+html|html|head|body|script|meta)\b",
        Foreign("a web page (HTML)", _WRONG_ADDRESS),
    ),
    (rb"\s*<\?xml[^>]*>\s*<net\b", Foreign("an OpenVINO model", _USE_THE_SOURCE)),
    (rb"\s*<(\?xml|Error>)", Foreign("an XML document", _WRONG_ADDRESS)),
    (
        rb'(?i)\s*(\{\s*"(error|message|detail)"|[45]\d\d\b|[\w ]{0,30}(not found|denied)'
        rb"|invalid (username|credentials)|access to .{0,200}restricted|(found\. )?redirecting)",
        _SERVER_MESSAGE,
    ),
    (rb"GGUF", Foreign("a GGUF file, for llama.cpp", _ONLY_WEIGHTS)),
    (rb'....\0\0\0\0\s*\{\s*["}]', Foreign("a safetensors file", _ONLY_WEIGHTS)),
    (rb"....TFL3", Foreign("a TensorFlow Lite (TFLite) model", "convert it with tf2onnx --tflite")),
    (rb"....ET\d\d", Foreign("an ExecuTorch program", PYTORCH.help)),
    (rb"ftrt|ptrt", Foreign("a TensorRT engine", _USE_THE_SOURCE)),
    (rb"RKNN", Foreign("an RKNN model", _USE_THE_SOURCE)),
    (rb"7767517\s", Foreign("an ncnn model", _USE_THE_SOURCE)),
    (rb"\x80[\x02-\x05](\x95.{8})?\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19", PYTORCH),
    (rb"\x80[\x02-\x05].*torch", PYTORCH),
    (
        rb"\x80[\x02-\x05]",
        Foreign("a Python pickle", "export it: torch.onnx.export for PyTorch, or skl2onnx"),
    ),
    (rb"\x89HDF\r\n", Foreign("an HDF5 file, probably from Keras", KERAS.help)),
    (rb"\x93NUMPY", NUMPY),
    (rb"PK\x03\x04|\x1f\x8b|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!", ARCHIVE),
    (
        rb"\x89PNG|\xff\xd8\xff|GIF8|%PDF",
        Foreign("a picture or document", "give the path of the model"),
    ),
    (
        rb"\0+\Z",
        Foreign("only zeros at its start", "the download or copy never filled it; fetch it again"),
    ),
)


_ARCHIVE_MEMBERS = (
    (r"(^|/)(data\.pkl|constants\.pkl|archive_format)$", PYTORCH),
    (r"(^|/)model\.weights\.h5$", KERAS),
    (r"(^|/)saved_model\.pb$", TENSORFLOW),
    (r"\.npy$", NUMPY),
)


def recognise_archive(members: list[str], name: str) -> NotAModelError | None:
    """The error for an archive that is really another framework's file."""
    for pattern, foreign in _ARCHIVE_MEMBERS:
        if any(re.search(pattern, member) for member in members):
            return foreign.error(name)
    return None


def recognise(source: Source, name: str) -> NotAModelError | None:
    """The error for a file of a kind that is known not to be a model."""
    head = source.read(0, HEAD_BYTES)
    as_utf8 = decode_text(head).encode(errors="replace")
    for start, (pattern, foreign) in product((head, as_utf8), _SIGNATURES):
        if re.match(pattern, start, re.DOTALL):
            return foreign.error(name, _detail(foreign, start))
    return None


def _detail(foreign: Foreign, head: bytes) -> str:
    if foreign is _LFS_POINTER and (size := re.search(rb"\nsize (\d{1,20})", head)):
        return f"it stands for a file of {human_bytes(int(size[1]))} that was never fetched"
    if foreign is _SERVER_MESSAGE:
        return f"it says: {printable(head[:200].decode(errors='replace').strip())}"
    return ""
