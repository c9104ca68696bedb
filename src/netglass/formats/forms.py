"""The forms that a model's file can take."""

from __future__ import annotations

from os import PathLike
from pathlib import PurePath
from typing import NamedTuple

from netglass.errors import UsageError
from netglass.text import listing, quoted


class Form(NamedTuple):
    name: str
    """As `format=` takes it."""
    title: str
    suffixes: tuple[str, ...]

    @property
    def is_text(self) -> bool:
        return self in (TEXTPROTO, JSON, SYNTAX)


BINARY = Form("onnx", "binary ONNX", (".onnx", ".pb"))
TEXTPROTO = Form("textproto", "protobuf text", (".pbtxt", ".prototxt", ".textproto", ".txtpb"))
JSON = Form("json", "protobuf JSON", (".json", ".onnxjson"))
SYNTAX = Form("onnxtxt", "ONNX's textual syntax", (".onnxtxt", ".onnxtext"))
ESPDL = Form("espdl", "ESP-DL", (".espdl",))

FORMS = {form.name: form for form in (BINARY, TEXTPROTO, JSON, SYNTAX, ESPDL)}

MODEL_SUFFIXES = tuple(
    suffix for form in FORMS.values() for suffix in form.suffixes if suffix not in (".pb", ".json")
)
"""The endings that mark a model in a folder or an archive. The other two are used for much else."""


def form_named(name: str) -> Form:
    if name not in FORMS:
        choices = listing(list(map(quoted, FORMS)), last="or")
        raise UsageError(f"{quoted(str(name))} is not a format", help=f"use {choices}")
    return FORMS[name]


def form_by_suffix(path: str | PathLike[str]) -> Form | None:
    suffix = PurePath(path).suffix.lower()
    return next((form for form in FORMS.values() if suffix in form.suffixes), None)


def needs_quantising() -> UsageError:
    return UsageError(
        "turning ONNX into ESP-DL is quantisation, which is the job of Espressif's esp-ppq",
        help="pip install esp-ppq, and call espdl_quantize_onnx with calibration data",
    )


def unknown_suffix(path: str | PurePath) -> UsageError:
    suffixes = listing([form.suffixes[0] for form in FORMS.values()], last="or")
    return UsageError(
        f"can't tell which form {path} should have",
        help=f"end the name in {suffixes}, or name the form with --format (format= in Python)",
    )
