"""Running a model so that its inner values can be seen, and so that a run can be repeated."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from netglass.analysis.infer.inference import infer
from netglass.errors import RunError, warn
from netglass.model.graph import Graph, Node, Opset, ValueInfo
from netglass.model.model import Model
from netglass.model.types import TensorType
from netglass.run.seeds import seeded
from netglass.run.session import run_model

_PASS_ON_WEIGHTS = {"Constant", "Cast", "DequantizeLinear"}
_MOST_ELEMENTS_HELD = 1 << 27


class Probe:
    """One run of a model. Inner values too large to hold at once are had by running it again."""

    def __init__(self, model: Model, inputs: Mapping[str, Any]) -> None:
        self._model = seeded(model)
        self._graph = self._model.graph or Graph()
        self._inputs = inputs
        outputs = [value.name for value in self._graph.outputs]
        size_names = {name: f"size of\t{name}" for name in _inner_tensors(model)}
        counters = [Node("Size", [name], [size]) for name, size in size_names.items()]
        try:
            found = self._run(size_names.values(), counters)
        except RunError:
            found, size_names = run_model(self._model, inputs, optimize=False), {}
            warn("onnxruntime can't give a model's inner values, so only its outputs are compared")
        self.outputs = {name: found[name] for name in outputs}
        self.sizes = dict.fromkeys(outputs, 0) | {n: int(found[s]) for n, s in size_names.items()}
        """The values that can be asked for, and the elements that each would add to those held."""
        self.holds_all = sum(self.sizes.values()) <= _MOST_ELEMENTS_HELD
        self._held = self.outputs
        if self.holds_all:
            self._held = self.values(self.sizes)

    def values(self, names: Iterable[str]) -> dict[str, Any]:
        wanted = dict.fromkeys(names)
        missing = [name for name in wanted if name not in self._held]
        found = (self._run(missing) if missing else {}) | self._held
        return {name: found[name] for name in wanted}

    def batches(self, names: Iterable[str]) -> Iterator[list[str]]:
        """Those of the names that can be asked for, in lots that fit in memory."""
        batch: list[str] = []
        size = 0
        for name in filter(self.sizes.__contains__, names):
            if batch and size + self.sizes[name] > _MOST_ELEMENTS_HELD:
                yield batch
                batch, size = [], 0
            batch.append(name)
            size += self.sizes[name]
        yield batch

    def _run(self, names: Iterable[str], nodes: Iterable[Node] = ()) -> dict[str, Any]:
        graph = self._graph
        outputs = [*graph.outputs, *map(ValueInfo, names)]
        graph = replace(graph, nodes=[*graph.nodes, *nodes], outputs=outputs)
        # Models of classical operators alone may not import the domain of Size.
        opsets = self._model.opsets + [Opset("", 13)] * ("" not in self._model.opset_versions)
        model = replace(self._model, graph=graph, opsets=opsets)
        return run_model(model, self._inputs, optimize=False)


def _inner_tensors(model: Model) -> Iterator[str]:
    """Leaves out what onnxruntime can't hand to numpy, and the weights that nodes only pass on."""
    graph, types = model.graph or Graph(), infer(model)
    fixed = {"", *(weight.name for weight in graph.weights)}
    outputs = {value.name for value in graph.outputs}
    for node in graph.nodes:
        if node.op_type in _PASS_ON_WEIGHTS and fixed.issuperset(node.inputs):
            fixed.update(node.outputs)
        for name in node.outputs:
            found = types.get(name) or TensorType()
            is_plain = isinstance(found, TensorType) and not found.dtype.ml_dtypes_name
            if is_plain and name not in fixed and name not in outputs:
                yield name
