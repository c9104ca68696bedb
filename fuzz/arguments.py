"""Fuzzing what users give beside a model: the text of edits, and files of other kinds."""

from __future__ import annotations

import io
import json
from collections.abc import Callable
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import numpy as np

import netglass as ng
from fuzz import samples
from fuzz.target import Target, WrongResultError, strict_warnings
from netglass.analysis.analysis import Analysis
from netglass.edit.steps import FLAGS
from netglass.formats.espdl.keys import read_key
from netglass.run.feeds import make_feeds
from netglass.run.timing.attribution import attribute
from netglass.run.timing.events import read_kernels

# These name a file, a URL or a vendor's compiler, or run the model. Some have their own target.
_LEFT_OUT = {"--prepend", "--append", "--set-weight", "--samples", "--fit", "--float16"}
_FLAGS = sorted(FLAGS.keys() - _LEFT_OUT)
_LINES = r"""
--rename product=a\=b
--rename-node MatMul0=first
--set-dim n=3
--set-dim x:0=?
--batch 4
--opset 13
--inputs sum
--outputs active,shape
--extract-nodes MatMul0,Add1
--add-outputs *
--remove-node LeakyRelu2
--insert sum = Clip(sum, , half)
--insert k = Constant<value = float[1] {2}>() x = Mul(x, k)
--replace LeakyRelu2=Elu<alpha = 0.5>(sum)
--set-input Add1:1=product
--set-type x=float16
--set-attribute LeakyRelu2:alpha=1e-2
--set-attribute ConstantOfShape4:value=[3]
--set-attribute ZipMap7:classlabels_int64s=[4, 5, 6, 7]
--set-attribute ZipMap7:classlabels_strings="a", 'b', c, d
--remove-attribute LeakyRelu2:alpha
--set-metadata key=a,b=c
--remove-metadata author
"""
_PROFILE = [
    {"name": "model_run", "ts": 0, "dur": 90},
    *(
        {
            "cat": "Node",
            "name": f"{name}_kernel_time",
            "ts": 10 * at,
            "dur": 15,
            "args": {"op_name": op, "node_index": str(at), "output_type_shape": [{"f": [1, 4]}]},
        }
        for at, (name, op) in enumerate([("fused Add1", "Gemm"), ("If6", "If"), ("Mul_2", "Mul")])
    ),
]


def _sample() -> ng.Model:
    model = samples.runnable_model()
    for position, node in enumerate((model.graph or ng.Graph()).nodes):
        node.name = f"{node.op_type}{position}"
    return model


class FlagsTarget(Target):
    """The input is a flag of `netglass edit` and its text to a line."""

    layers = ("edit", "formats", "build", "rewrite")

    def __init__(self) -> None:
        self._model = _sample()

    def seeds(self, models: list[bytes]) -> list[bytes]:
        return _LINES.strip().encode().splitlines()

    def mutated(self, data: bytes, rng: Random) -> bytes | None:
        if rng.random() < 0.9:
            return None
        line = rng.choice([rng.choice(self.seeds([])), rng.choice(_FLAGS).encode()])
        return b"\n".join(rng.sample([data, line], 2))

    def run(self, data: bytes) -> bool:
        lines = data.decode(errors="surrogateescape").split("\n")[:4]
        steps = [(flag, text) for flag, _, text in (line.partition(" ") for line in lines)]
        if any(flag in _LEFT_OUT for flag, _ in steps):
            return False
        with strict_warnings():
            try:
                saved = ng.to_bytes(ng.edit.apply(self._model, steps).model)
            except ng.NetglassError as error:
                str(error).encode()
                return False
            for finding in ng.check(ng.load(saved)):
                if finding.severity is ng.Severity.ERROR:
                    raise WrongResultError(finding.code, finding)
        return True


class SideFileTarget(Target):
    """The input is taken as an .npy file, an .npz file, a key and a profile of onnxruntime's."""

    layers = ("edit", "run", "formats", "model")

    def __init__(self) -> None:
        self._model = _sample()

    def seeds(self, models: list[bytes]) -> list[bytes]:
        def written(save: Callable[[io.BytesIO], None]) -> bytes:
            save(file := io.BytesIO())
            return file.getvalue()

        x, listed = np.ones((2, 4), np.float32), ", ".join(map(hex, samples.KEY))
        return [
            written(lambda file: np.save(file, np.arange(4.0))),
            written(lambda file: np.save(file, np.array(["a", "bc"]))),
            written(lambda file: np.save(file, np.zeros(4, [("a", ">i2")]))),
            written(lambda file: np.savez(file, x=x, flag=True)),
            written(lambda file: np.savez_compressed(file, x=x.T.copy().T)),
            samples.KEY.hex().encode(),
            listed.encode("utf-16"),
            json.dumps(_PROFILE).encode(),
        ]

    def run(self, data: bytes) -> bool:
        def trace_profile() -> str:
            try:
                events = json.loads(data)
            except (ValueError, RecursionError):  # The viewer's page says so itself.
                events = None
            return attribute(Analysis(self._model), read_kernels(events)).text()

        def set_weight(name: str) -> bytes:
            return ng.to_bytes(ng.edit.apply(self._model, [ng.edit.SetWeight(name, path)]).model)

        uses: list[Callable[[], object]] = [
            lambda: set_weight("b"),
            lambda: set_weight("names"),
            lambda: make_feeds(self._model, given=path),
            lambda: read_key(path),
            trace_profile,
        ]
        accepted = 0
        with TemporaryDirectory() as folder, strict_warnings():
            (path := Path(folder, "given")).write_bytes(data)
            for use in uses:
                try:
                    use()
                    accepted += 1
                except ng.NetglassError as error:
                    str(error).encode()
        return accepted > 0
