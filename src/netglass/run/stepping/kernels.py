"""One node as a model of its own in onnxruntime. This runs in the child process.

A float16 result leaves such a model as float16, so it is rounded and overflows as on a GPU. In a
whole model, the CPU would hand it to the next node as float32.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from netglass.analysis.analysis import Analysis
from netglass.errors import RunError
from netglass.formats.saving import to_bytes
from netglass.graph.scope import Scope, ScopeTree
from netglass.model.dtypes import DType
from netglass.model.graph import Graph, Node, Opset, ValueInfo
from netglass.model.model import Model
from netglass.model.tensor import Tensor
from netglass.model.types import OptionalType, SequenceType, TensorType, Type
from netglass.model.walk import GRAPH_TYPES
from netglass.run.runtime import LoadedModel, Settings
from netglass.run.seeds import is_random

HALF_TYPES = frozenset({DType.FLOAT16, DType.BFLOAT16})

_FIRST_IR_WITH_OVERLOADS = 10
_FEWEST_ELEMENTS_FOR_THREADS = 1 << 16
_MOST_ELEMENTS_INLINE = 1 << 20


class Kernels:
    """Nodes that differ only in their names share a kernel."""

    def __init__(self, tree: ScopeTree) -> None:
        self._tree = tree
        self._by_node: dict[Hashable, LoadedModel] = {}
        self._by_content: dict[Hashable, LoadedModel] = {}

    def run(self, scope: Scope, position: int, node: Node, values: Mapping[str, Any]) -> list[Any]:
        """A result for each of the node's outputs. `node` has a call's attributes filled in."""
        try:
            return self._run(scope, position, node, values)
        except RunError as error:
            first_error = error
        # Some kernels must know their shapes or constants ahead, and few take bfloat16.
        for attempt in (self._run_specialised, self._run_widened):
            try:
                return attempt(scope, position, node, values)
            except RunError:
                continue
        raise first_error

    def _run(self, scope: Scope, position: int, node: Node, values: Mapping[str, Any]) -> list[Any]:
        names = _neutral_names(node, values)
        size = sum(getattr(value, "size", 0) for value in values.values())
        threads = 0 if size >= _FEWEST_ELEMENTS_FOR_THREADS else 1
        kinds = (getattr(value, "dtype", None) for value in values.values())
        key: Hashable = scope, position, threads, tuple(kinds)
        # A call's attributes vary, and so do the items of lists. A generator must start anew.
        is_lasting = node is scope.nodes[position] and all(map(_is_array, values.values()))
        if (kernel := self._by_node.get(key) if is_lasting else None) is None:
            types = {name: self._type_of(scope, name, value) for name, value in values.items()}
            source = self._model(scope, node, names, types)
            if (kernel := self._by_content.get((source, threads))) is None:
                kernel = _load(source, threads)
            if not is_random(node):
                self._by_content[source, threads] = self._by_node[key] = kernel
        return _results(kernel, node, names, values)

    def _run_specialised(
        self, scope: Scope, position: int, node: Node, values: Mapping[str, Any]
    ) -> list[Any]:
        names = _neutral_names(node, values)
        fixed = [
            Tensor.from_numpy(value, names[name])
            for name, value in values.items()
            if scope.stored(name) and value.size <= _MOST_ELEMENTS_INLINE
        ]
        inline = {tensor.name for tensor in fixed}
        fed = {name: value for name, value in values.items() if names[name] not in inline}
        types = {
            name: TensorType(DType.of(value.dtype), value.shape)
            if _is_array(value)
            else self._type_of(scope, name, value)
            for name, value in fed.items()
        }
        return _results(_load(self._model(scope, node, names, types, fixed), 0), node, names, fed)

    def _run_widened(
        self, scope: Scope, position: int, node: Node, values: Mapping[str, Any]
    ) -> list[Any]:
        wide = {
            name: value.astype(np.float32)
            for name, value in values.items()
            if _is_array(value) and DType.of(value.dtype) in HALF_TYPES
        }
        if not wide:
            raise RunError("nothing to widen")
        results = self._run(scope, position, node, {**values, **wide})
        usual = DType.of(values[next(iter(wide))].dtype)
        for slot, result in enumerate(results):
            if _is_array(result) and result.dtype == np.float32:
                dtype = self._analysis.fact(scope, node.outputs[slot]).dtype
                with np.errstate(over="ignore"):
                    results[slot] = result.astype((dtype if dtype.known else usual).numpy())
        return results

    @cached_property
    def _analysis(self) -> Analysis:
        return Analysis(self._tree)

    def _type_of(self, scope: Scope, name: str, value: Any) -> Type | None:
        """An optional is held as its content, so only inference can tell it, or a map's type."""
        if _is_array(value) and not self._has_optionals:
            return TensorType(DType.of(value.dtype))
        inferred = self._analysis.fact(scope, name).to_type()
        own: Type | None = None
        if _is_array(value):
            own = TensorType(DType.of(value.dtype))
        elif isinstance(value, list) and value and _is_array(value[0]):
            own = SequenceType(TensorType(DType.of(value[0].dtype)))
        return OptionalType(own) if own and isinstance(inferred, OptionalType) else own or inferred

    @cached_property
    def _has_optionals(self) -> bool:
        nodes = (node for scope in self._tree.walk() for node in scope.nodes)
        return any(node.op_type.startswith("Optional") for node in nodes)

    def _model(
        self,
        scope: Scope,
        node: Node,
        names: Mapping[str, str],
        types: Mapping[str, Type | None],
        weights: Sequence[Tensor] = (),
    ) -> bytes:
        inputs, outputs = ([names[name] for name in each] for each in (node.inputs, node.outputs))
        bare = Node(node.op_type, inputs, outputs, "", node.attributes, domain=node.domain)
        graph = Graph(
            "node",
            [replace(bare, overload=node.overload)],
            [ValueInfo(names[name], declared) for name, declared in types.items()],
            [ValueInfo(name) for name in outputs if name],
            list(weights),
        )
        model = self._tree.model
        opsets = [Opset(domain, version) for domain, version in scope.opsets.items()]
        version = max(model.ir_version, _FIRST_IR_WITH_OVERLOADS)
        functions = model.functions if _has_graphs(node) else []
        return to_bytes(Model(graph, opsets, version, functions=functions), inline=True)


def _neutral_names(node: Node, values: Mapping[str, Any]) -> dict[str, str]:
    """A subgraph refers to outer values by name, so its node keeps them."""
    names, has_graphs = [*values, *filter(None, node.outputs)], _has_graphs(node)
    return {"": ""} | {name: name if has_graphs else f"\t{at}" for at, name in enumerate(names)}


def _load(source: bytes, threads: int) -> LoadedModel:
    return LoadedModel(source, Settings(optimize=False, threads=threads, is_one_of_many=True))


def _results(
    kernel: LoadedModel, node: Node, names: Mapping[str, str], values: Mapping[str, Any]
) -> list[Any]:
    found = kernel.run({names[name]: value for name, value in values.items() if value is not None})
    return [found.get(names[name]) for name in node.outputs]


def _has_graphs(node: Node) -> bool:
    return any(attribute.type in GRAPH_TYPES for attribute in node.attributes)


def _is_array(value: Any) -> bool:
    return isinstance(value, np.ndarray)
