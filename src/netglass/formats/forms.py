"""The forms that a model's file can take."""

from __future__ import annotations

from os import PathLike
from pathlib import PurePath

from netglass.errors import UsageError
from netglass.formats.espdl.form import EspdlForm
from netglass.formats.form import Form
from netglass.formats.onnx.form import BinaryForm
from netglass.formats.onnx.text.form import JsonForm, SyntaxForm, TextprotoForm
from netglass.formats.ort.form import OrtForm
from netglass.text import listing, quoted

BINARY = BinaryForm()
ESPDL = EspdlForm()

FORMS: list[Form] = [ESPDL, OrtForm(), BINARY, TextprotoForm(), JsonForm(), SyntaxForm()]
"""In the order in which they are tried: those with a signature come first."""

MODEL_SUFFIXES = tuple(
    suffix for form in FORMS for suffix in form.suffixes if suffix not in (".pb", ".json")
)
"""The endings that mark a model in a folder or an archive. The other two are used for much else."""

# Under one of these names, a model in any of our forms would mislead whoever opens it next.
_OTHER_SUFFIXES = (".gz", ".zip", ".tar", ".tgz", ".tflite", ".pt", ".pth", ".safetensors")


def form_named(name: str) -> Form:
    for form in FORMS:
        if form.name == name:
            return form
    choices = listing([quoted(form.name) for form in FORMS], most=len(FORMS), last="or")
    raise UsageError(f"{quoted(str(name))} is not a format", help=f"use {choices}")


def form_by_suffix(path: str | PathLike[str]) -> Form | None:
    suffix = PurePath(path).suffix.lower()
    return next((form for form in FORMS if suffix in form.suffixes), None)


def form_to_write(path: PurePath, name: str | None, default: Form) -> Form:
    """The form with that name, or else the one that the path ends in, or else the default."""
    if name:
        return form_named(name)
    if (form := form_by_suffix(path)) is None and path.suffix.lower() in _OTHER_SUFFIXES:
        raise unknown_suffix(path)
    return form or default


def unknown_suffix(path: str | PurePath) -> UsageError:
    usual = sorted(form.suffixes[0] for form in FORMS if form.is_writable)
    suffixes = listing(usual, most=len(usual), last="or")
    return UsageError(
        f"can't tell which form {path} should have",
        help=f"end the name in {suffixes}, or name the form with --format (format= in Python)",
    )
