"""Fuzzing the edits that rewrite a whole model, and promise to keep its results."""

from __future__ import annotations

import zlib
from collections import Counter
from collections.abc import Callable
from random import Random
from typing import Any

import numpy as np

import netglass as ng
from fuzz import samples
from fuzz.mutations import mutated
from fuzz.reshuffling import reshuffled
from fuzz.target import Target, WrongResultError, strict_warnings
from netglass.edit.draft import Edit
from netglass.model.walk import bodies
from netglass.run.child import AbortedError, time_limit
from netglass.run.comparator import arrays_in
from netglass.run.feeds import make_feeds
from netglass.run.seeds import is_random
from netglass.run.session import exposing, run_model

_SECONDS_PER_RUN = 10
_SHARE_OF_ROUGH_CHANGES = 0.1
_RANDOM_GRAPHS = 60
_TOLERANCE_BY_BYTES = {1: 0.25, 2: 0.02}


class ConversionTarget(Target):
    """If a model is sound and runs, its result must pass `check`, run and give the same values."""

    layers = ("operators", "rewrite", "edit")

    def __init__(self, edit: Callable[[Random], Edit], tolerance: float = 1e-3) -> None:
        """`tolerance` is a share of the largest value of an output."""
        self._edit = edit
        self._tolerance = tolerance
        self._running: dict[bytes, None] = {}
        """The inputs that were accepted."""

    def seeds(self, models: list[bytes]) -> list[bytes]:
        own = ng.to_bytes(samples.runnable_model())
        return [own, *samples.random_graphs(min(len(models), _RANDOM_GRAPHS)), *models]

    def mutated(self, data: bytes, rng: Random) -> bytes:
        if rng.random() < _SHARE_OF_ROUGH_CHANGES:
            return mutated(data, "onnx", rng) or data
        if self._running and data not in self._running:  # Broken models soon fill a corpus.
            data = rng.choice(list(self._running))
        return reshuffled(data, rng) or data

    def run(self, data: bytes) -> bool:
        """Accepted means that both models ran, and their results were compared."""
        rng = Random(zlib.crc32(data))  # So that a fault's file is all that it takes to repeat it.
        edit = self._edit(rng)
        with strict_warnings(), time_limit(_SECONDS_PER_RUN):
            try:
                model = ng.load(data, format="onnx")
                edited = ng.edit.apply(model, [edit], force=True)
                saved = ng.to_bytes(edited.model)
            except ng.NetglassError as error:
                str(error).encode()
                return False
            result = ng.load(saved, format="onnx")
            report = ng.check(model)
            if report.verdict == "error":
                return False
            if any(each.code in ("shape-mismatch", "wrong-declared-shape") for each in report):
                return False  # It breaks the specification, so a kernel may give anything.
            is_unsure = any(
                each.code in ("not-verified", "low-accuracy") for each in edited.findings
            )
            if not self._compare(model, result, edit, rng, has_same_values=not is_unsure):
                return False
        self._running[data] = None
        return True

    def _compare(
        self, model: ng.Model, result: ng.Model, edit: Edit, rng: Random, *, has_same_values: bool
    ) -> bool:
        try:
            # float16 is tuned to the usual made-up inputs. The others must hold for any.
            symbols = () if isinstance(edit, ng.edit.Float16) else ng.infer(model).symbols
            feeds = make_feeds(model, dims={name: rng.choice([1, 2, 5, 7]) for name in symbols})
            expected = run_model(model, feeds, optimize=False)
        except (ng.NetglassError, MemoryError):
            return False
        for finding in ng.check(result):
            if finding.severity is ng.Severity.ERROR:
                raise WrongResultError(f"{finding.code} {_lost(model, result)}", (edit, finding))
        try:
            found = run_model(result, feeds, optimize=False)
        except ng.RunError as error:
            if isinstance(error, AbortedError) and error.timed_out:
                return False
            raise WrongResultError(f"fails {_lost(model, result)}", (edit, error)) from None
        # In training, onnxruntime's BatchNormalization writes over the statistics that it is fed.
        nodes = (node for body in bodies(model) for node in body.nodes)
        varies = any(is_random(node) or node.get("training_mode") for node in nodes)
        for name in expected if has_same_values and not varies else ():
            if not (self._agree(expected[name], found[name]) or _ranks_nan(model, feeds)):
                detail = edit, name, expected[name], found[name]
                raise WrongResultError(f"differs {_lost(model, result)}", detail)
        return True

    def _agree(self, expected: Any, found: Any) -> bool:
        olds, news = list(arrays_in(expected)), list(arrays_in(found))
        if getattr(expected, "shape", len(olds)) != getattr(found, "shape", len(news)):
            return False
        return all(map(self._are_close, olds, news))

    def _are_close(self, old: Any, new: Any) -> bool:
        if (old.dtype, old.shape) != (new.dtype, new.shape):
            return False
        if ng.DType.of(old.dtype).kind != "float":
            return bool(np.array_equal(old, new))
        share = max(self._tolerance, _TOLERANCE_BY_BYTES.get(old.dtype.itemsize, 0))
        # What a kernel makes of a NaN or an infinity is its own affair.
        old, new = (each[np.isfinite(old)].astype(float) for each in (old, new))
        return bool((np.abs(new - old) <= share * np.abs(old).max(initial=1)).all())


def _ranks_nan(model: ng.Model, feeds: dict[str, Any]) -> bool:
    """Where a NaN stands among numbers is left open, so any index is right."""
    nodes = model.graph.nodes if model.graph else ()
    ranked = [node.inputs[0] for node in nodes if node.op in ("ArgMax", "ArgMin", "TopK")]
    values = run_model(exposing(model, ranked), feeds, optimize=False)
    return any(np.isnan(values[name]).any() for name in ranked)


def _lost(model: ng.Model, result: ng.Model) -> str:
    """The operators that the edit took away, or else all: they tell one fault from another."""
    before, after = (
        Counter(node.op_type for body in bodies(each) for node in body.nodes)
        for each in (model, result)
    )
    return " ".join(sorted(before - after or before))
