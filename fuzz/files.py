"""Fuzzing a reader of model files, and all that then looks at the model."""

from __future__ import annotations

import json
from collections.abc import Callable
from contextlib import suppress
from random import Random

import numpy as np

import netglass as ng
from fuzz import samples
from fuzz.mutations import mutated
from fuzz.target import Target, strict_warnings
from netglass.formats.forms import form_named
from netglass.formats.loading import load_any
from netglass.formats.onnx.messages import MODEL
from netglass.formats.onnx.reader import Reader
from netglass.formats.onnx.writer import Writer
from netglass.model.walk import walk
from netglass.wire.sources import Source, read_blob

_TEXT_FORMS = ("textproto", "json", "onnxtxt")


class FileTarget(Target):
    layers = ("wire", "model", "graph", "operators", "formats", "analysis", "checks", "espdl")

    def __init__(self, form: str | None, seeds: Callable[[list[bytes]], list[bytes]]) -> None:
        """`form` is as `format=` takes it, or None for files around a model."""
        self.form = form
        self._seeds = seeds

    def seeds(self, models: list[bytes]) -> list[bytes]:
        return self._seeds(models)

    def mutated(self, data: bytes, rng: Random) -> bytes | None:
        if self.form and form_named(self.form).is_writable and rng.random() < 0.5:
            return mutated(data, self.form, rng)
        return None

    def run(self, data: bytes) -> bool:
        if (model := self.read(data)) is not None:
            with strict_warnings():
                _analyse(model)
        return model is not None

    def read(self, data: bytes) -> ng.Model | None:
        """The quick part: the reader, the tensors and the writers."""
        with strict_warnings():
            if self.form == "onnx":
                assert _rewritten(data, fast=True) == _rewritten(data, fast=False)
            if (model := _load(data, None) or _load(data, self.form)) is not None:
                _read_tensors(model)
                with suppress(ng.TensorDataError):  # ESP-DL's writer reads the weights.
                    _save_and_reload(model)
        return model


def _load(data: bytes, form: str | None) -> ng.Model | None:
    try:
        found, _ = load_any(data, format=form, key=samples.KEY)
    except ng.NetglassError as error:
        str(error).encode()
        return None
    if isinstance(found, ng.Model):
        return found
    _read_tensors(ng.Model(ng.Graph(initializers=[found])))
    return None


def _rewritten(data: bytes, *, fast: bool) -> bytes | str:
    """The shortcuts may change neither a result nor an error."""
    try:
        model = Reader(Source(data), fast=fast).read_all(MODEL)
    except ng.NetglassError as error:
        return str(error)
    if fast:  # Nodes that nobody asks for are passed on as they are, with any padded number.
        passed_on = b"".join(map(read_blob, Writer().encode(MODEL, model)))
        model = Reader(Source(passed_on)).read_all(MODEL)
        walk(model, training=True)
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
