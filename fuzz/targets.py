"""What is fuzzed. Whatever the bytes, a target may raise nothing but our own errors."""

from __future__ import annotations

import json
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import netglass as ng
from fuzz import samples
from netglass.formats.onnx.messages import MODEL
from netglass.formats.onnx.reader import Reader
from netglass.formats.onnx.writer import Writer
from netglass.wire.sources import Source, read_blob


class Target(NamedTuple):
    form: str | None
    """As `format=` takes it, or None for files around a model."""
    seeds: Callable[[list[bytes]], list[bytes]]
    """Its sample files, given some binary ONNX models."""

    def run(self, data: bytes) -> bool:
        """Take the bytes through everything, and tell whether they were a model."""
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            warnings.simplefilter("ignore", ng.NetglassWarning)
            if self.form == "onnx":
                assert _rewritten(data, fast=True) == _rewritten(data, fast=False)
            model = _load(data, None) or _load(data, self.form)
            if model is not None:
                _look_at(model)
                _save_and_reload(model)
        return model is not None


TARGETS = {
    "binary": Target("onnx", list),
    "textproto": Target("textproto", lambda models: samples.as_text(models, "textproto")),
    "json": Target("json", lambda models: samples.as_text(models, "json")),
    "syntax": Target("onnxtxt", lambda models: samples.as_text(models, "onnxtxt")),
    "espdl": Target("espdl", lambda _: samples.espdl_files()),
    "containers": Target(None, lambda _: samples.espdl_containers()),
    "archives": Target(None, lambda _: samples.archives()),
}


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


def _look_at(model: ng.Model) -> None:
    reports = (
        lambda: ng.summarize(model).to_dict(),
        lambda: ng.check(model, weights=True).to_dict(),
        lambda: ng.profile(model).to_dict(),
        lambda: ng.draw(model).svg(),
    )
    for report in reports:
        with suppress(ng.NetglassError):
            json.dumps(report())
    for tensor in ng.named_tensors(model, constants=True, vectors=True).values():
        with suppress(ng.TensorDataError):
            if isinstance(tensor, ng.Tensor):  # The dense form of a sparse one may be of any size.
                assert tensor.numpy().shape == tensor.shape


def _save_and_reload(model: ng.Model) -> None:
    assert model.origin is not None
    form = model.origin.form
    saved = ng.to_bytes(model, format=form)
    assert ng.to_bytes(ng.load(saved, format=form, key=samples.KEY), format=form) == saved
