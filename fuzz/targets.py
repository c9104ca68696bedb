"""What is fuzzed. Whatever the bytes, a target may raise nothing but our own errors."""

from __future__ import annotations

import json
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

import numpy as np

import netglass as ng
from fuzz import samples
from netglass.formats.forms import form_named
from netglass.formats.onnx.messages import MODEL
from netglass.formats.onnx.reader import Reader
from netglass.formats.onnx.writer import Writer
from netglass.wire.sources import Source, read_blob

_TEXT_FORMS = ("textproto", "json", "onnxtxt")


class Target(NamedTuple):
    form: str | None
    """As `format=` takes it, or None for files around a model."""
    seeds: Callable[[list[bytes]], list[bytes]]
    """Its sample files, given some binary ONNX models."""

    def run(self, data: bytes) -> bool:
        """Take the bytes through everything, and tell whether they were a model."""
        if (model := self.read(data)) is not None:
            with _strict_warnings():
                _analyse(model)
        return model is not None

    def read(self, data: bytes) -> ng.Model | None:
        """The quick part: the reader, the tensors and the writers."""
        with _strict_warnings():
            if self.form == "onnx":
                assert _rewritten(data, fast=True) == _rewritten(data, fast=False)
            if (model := _load(data, None) or _load(data, self.form)) is not None:
                _read_tensors(model)
                _save_and_reload(model)
        return model


TARGETS = {
    "binary": Target("onnx", list),
    "textproto": Target("textproto", lambda models: samples.as_text(models, "textproto")),
    "json": Target("json", lambda models: samples.as_text(models, "json")),
    "syntax": Target("onnxtxt", lambda models: samples.as_text(models, "onnxtxt")),
    "espdl": Target("espdl", lambda _: samples.espdl_files()),
    "ort": Target("ort", lambda _: samples.ort_files()),
    "containers": Target(None, lambda _: samples.espdl_containers()),
    "archives": Target(None, lambda _: samples.archives()),
}


@contextmanager
def _strict_warnings() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.simplefilter("ignore", ng.NetglassWarning)
        yield


def _load(data: bytes, form: str | None) -> ng.Model | None:
    try:
        return ng.load(data, format=form, key=samples.KEY)
    except ng.NetglassError as error:
        str(error).encode()
        return None


def _rewritten(data: bytes, *, fast: bool) -> bytes | str:
    """The shortcuts may change neither a result nor an error."""
    try:
        model = Reader(Source(data), fast=fast).read_all(MODEL)
    except ng.NetglassError as error:
        return str(error)
    return b"".join(map(read_blob, Writer(fast=fast).encode(MODEL, model)))


def _analyse(model: ng.Model) -> None:
    reports = (
        lambda: ng.summarize(model).to_dict(),
        lambda: ng.check(model, weights=True).to_dict(),
        lambda: ng.profile(model).to_dict(),
        lambda: ng.draw(model).svg(),
        lambda: _size_as_onnx(model),
    )
    for report in reports:
        with suppress(ng.NetglassError):
            json.dumps(report())


def _size_as_onnx(model: ng.Model) -> int:
    chip = "esp32s3" if model.format == "espdl" else None
    with np.errstate(all="ignore"):  # Lowering computes with whatever numbers the file has.
        return len(ng.to_bytes(model, format="onnx", target=chip))


def _read_tensors(model: ng.Model) -> None:
    for tensor in ng.named_tensors(model, constants=True, vectors=True).values():
        with suppress(ng.NetglassError):
            if isinstance(tensor, ng.Tensor):  # The dense form of a sparse one may be of any size.
                assert tensor.numpy().shape == tensor.shape
                ng.tensor_statistics(tensor)
                if tensor.exponents:
                    ng.dequantize(tensor)


def _save_and_reload(model: ng.Model) -> None:
    assert model.origin is not None
    form = model.origin.form if form_named(model.origin.form).is_writable else "onnx"
    saved = ng.to_bytes(model, format=form)
    assert ng.to_bytes(ng.load(saved, format=form, key=samples.KEY), format=form) == saved
    model.doc_string = "changed, so that no form can give back the bytes that it read"
    other = _TEXT_FORMS[len(saved) % len(_TEXT_FORMS)] if model.format == "onnx" else form
    with suppress(ng.NetglassError):
        ng.to_bytes(model, format=other)
