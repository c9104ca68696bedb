"""How often `diff --run` names the node in which a fault was planted at random.

    python -m tools.plant_faults MODEL... [--copy float16] [--trials 10] [--seed 0]

Each model is compared with its float32, float16 and int8 copies, which onnxruntime's tools make.
A trial counts if the fault costs an output at least 6 dB more than the copy alone loses.
"""

from __future__ import annotations

import argparse
import logging
import os
import random
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import netglass as ng
from netglass.graph.scope import Scope, ScopeTree
from netglass.run.comparator import compare_values
from netglass.run.feeds import make_feeds
from netglass.run.stepping.stepwise import run_as_written

COPIES = ("float32", "float16", "int8", "qdq")

_SHOWING_DB = 6
_ATTEMPTS_PER_TRIAL = 12
_ORDERED = {"Sub", "Div", "Pow", "MatMul", "Concat", "Where", "Less", "Greater"}
_CONVERSIONS = {"Cast", "DequantizeLinear", "QuantizeLinear"}


class Planted(NamedTuple):
    model: ng.Model
    node: str
    kind: str


def make_copy(source: Path, kind: str, folder: Path) -> Path:
    import onnx
    from onnxruntime import quantization
    from onnxruntime.transformers import float16

    target = folder / f"{source.stem}.{kind}.onnx"
    if kind == "float32" or target.exists():
        return source if kind == "float32" else target
    if kind == "float16":
        # The sums of squares in a norm would overflow, and hide any other fault.
        blocked = [*float16.DEFAULT_OP_BLOCK_LIST, "Pow", "ReduceMean", "Sqrt"]
        half = float16.convert_float_to_float16(
            onnx.load(source), keep_io_types=True, op_block_list=blocked
        )
        onnx.save(half, target)
    elif kind == "int8":
        quantization.quantize_dynamic(
            onnx.load(source), target, op_types_to_quantize=["MatMul", "Gemm", "Gather"]
        )
    else:
        samples = iter([make_feeds(ng.load(source), seed=seed) for seed in range(2)])

        class Samples:
            def get_next(self) -> dict[str, Any] | None:
                return next(samples, None)

        operators = ["Conv", "MatMul", "Gemm"]
        quantization.quantize_static(
            onnx.load(source), target, Samples(), op_types_to_quantize=operators
        )
    return target


def _other_axis(scope: Scope, node: ng.Node, rng: random.Random) -> tuple[ng.Node, None] | None:
    for at, old in enumerate(node.attributes):
        if old.name == "axis":
            value: Any = rng.choice([each for each in (-2, -1, 0, 1, 2) if each != old.value])
        elif old.name == "axes" and len(old.value) == 1:
            value = (rng.choice([each for each in (-2, -1, 0, 1) if each != old.value[0]]),)
        elif old.name == "perm":
            value = tuple(rng.sample(old.value, len(old.value)))
        else:
            continue
        attributes = [*node.attributes]
        attributes[at] = ng.Attribute(old.name, old.type, value)
        return replace(node, attributes=attributes), None
    return None


def _swapped(scope: Scope, node: ng.Node, rng: random.Random) -> tuple[ng.Node, None] | None:
    if node.op_type not in _ORDERED or len(set(node.inputs[-2:])) < 2:
        return None
    return replace(node, inputs=[*node.inputs[:-2], node.inputs[-1], node.inputs[-2]]), None


def _other_weight(
    scope: Scope, node: ng.Node, rng: random.Random
) -> tuple[ng.Node, ng.Tensor] | None:
    """The node gets a weight of its own, shuffled, in part zeroed, or scaled."""
    weights = [(at, t) for at, name in enumerate(node.inputs) if (t := scope.stored(name))]
    weights = [(at, t) for at, t in weights if t.size > 1 and t.dtype is not ng.DType.INT64]
    if not weights:
        return None
    slot, tensor = rng.choice(weights)
    values, numbers = tensor.numpy().copy(), np.random.default_rng(rng.getrandbits(32))
    how = rng.choice(["shuffle", "zero", "scale"][: 3 if tensor.dtype.kind == "float" else 2])
    if how == "shuffle":
        values = numbers.permutation(values.ravel()).reshape(values.shape)
    elif how == "zero":
        values[numbers.random(values.shape) < 0.3] = 0
    else:
        values *= rng.choice([-1, 0.5, 1.5])
    inputs = [*node.inputs]
    inputs[slot] = f"{inputs[slot]}_planted"
    return replace(node, inputs=inputs), ng.Tensor.from_numpy(values, inputs[slot])


FAULTS: dict[str, Callable[..., tuple[ng.Node, ng.Tensor | None] | None]] = {
    "axis": _other_axis,
    "weight": _other_weight,
    "swap": _swapped,
}


def plant(model: ng.Model, rng: random.Random) -> Iterator[Planted]:
    """Endless copies, each with one fault. A dequantised weight's is that of its consumer."""
    scope, graph = ScopeTree(model).main, model.graph or ng.Graph()
    while True:
        kind = rng.choice(list(FAULTS))
        for position in rng.sample(range(len(graph.nodes)), len(graph.nodes)):
            node = graph.nodes[position]
            is_of_weight = node.op_type in _CONVERSIONS and scope.stored(node.inputs[0])
            consumers = scope.consumers.get(node.outputs[0], [])
            if node.op_type in _CONVERSIONS and not (is_of_weight and len(consumers) == 1):
                continue
            if fault := FAULTS[kind](scope, node, rng):
                nodes = [*graph.nodes[:position], fault[0], *graph.nodes[position + 1 :]]
                weights = [*graph.initializers, *filter(None, fault[1:])]
                faulty = replace(model, graph=replace(graph, nodes=nodes, initializers=weights))
                yield Planted(
                    faulty, scope.node_id(consumers[0] if is_of_weight else position), kind
                )
                break


def trials(
    original: ng.Model, copy: ng.Model, count: int, seed: int
) -> Iterator[tuple[Planted, Any]]:
    """Those in which the outputs show the fault, each with its accuracy report."""
    feeds = make_feeds(original)
    exact = run_as_written(original, feeds)

    def lowest_snr(model: ng.Model) -> float:
        found = run_as_written(model, feeds)
        outputs = (compare_values(name, exact[name], found[name]) for name in exact)
        return min((each.snr_db for each in outputs if not each.agrees), default=np.inf)

    limit, faults = lowest_snr(copy) - _SHOWING_DB, plant(copy, random.Random(seed))
    for _ in range(count * _ATTEMPTS_PER_TRIAL if limit > 0 else 0):
        planted = next(faults)
        try:
            if lowest_snr(planted.model) >= limit:
                continue
        except ng.RunError:
            continue
        yield planted, ng.diff(original, planted.model, weights=False, inputs=feeds).run
        if not (count := count - 1):
            return


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--copy", action="append", choices=COPIES)
    parser.add_argument("--trials", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--folder", type=Path, help="keep the copies here")
    arguments = parser.parse_args()
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    logging.disable(logging.WARNING)
    total = Counter[bool]()
    with tempfile.TemporaryDirectory() as scratch:
        for path in arguments.models:
            for kind in arguments.copy or COPIES:
                copy = ng.load(make_copy(path, kind, arguments.folder or Path(scratch)))
                hits = Counter[bool]()
                for planted, run in trials(ng.load(path), copy, arguments.trials, arguments.seed):
                    hits[is_hit := bool(run.culprit and run.culprit.node == planted.node)] += 1
                    if not is_hit:
                        print(
                            f"  {planted.kind} in {planted.node}, {run.snr_db:.1f} dB:", run.culprit
                        )
                print(f"{path.stem} {kind}: {hits[True]} of {hits.total()}", flush=True)
                total += hits
    print(f"in all: {total[True]} of {total.total()}")


if __name__ == "__main__":
    main()
