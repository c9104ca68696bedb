"""One run of one scope, a node at a time and on demand. This runs in the child process."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from netglass.errors import RunError
from netglass.formats.loading import load
from netglass.graph.address import Address
from netglass.graph.constants import constant_value
from netglass.graph.scope import Scope, ScopeTree
from netglass.model.attribute import Attribute, AttributeType
from netglass.model.dtypes import DType
from netglass.model.graph import Node
from netglass.model.tensor import AnyTensor
from netglass.model.walk import all_tensors
from netglass.run.stepping.control_flow import CONTROL_FLOW, FIRST_OPSET_OF_PLAIN_SCAN, Runs
from netglass.run.stepping.kernels import HALF_TYPES, Kernels

UNKNOWN = object()
"""Stands for a value that a tolerant run could not compute."""

_MOST_ITERATIONS = 256
"""A longer Loop is left to onnxruntime, unless it needs rounding."""


class NodeError(RunError):
    """One node failed."""

    node: Address
    model_id = 0
    """The `id` of its SteppedModel."""


class SteppedModel:
    """What all the runs of a model share: its kernels, and the weights that are in use."""

    def __init__(self, source: bytes | str) -> None:
        self.tree = ScopeTree(load(source))
        self._kernels = Kernels(self.tree)
        self._weights = WeakValueDictionary[int, Any]()
        self._latest: tuple[Node, list[Any], list[Any]] | None = None

    @cached_property
    def half_types(self) -> frozenset[DType]:
        return half_types(self.tree)

    def weight(self, tensor: AnyTensor) -> Any:
        if (values := self._weights.get(id(tensor))) is None:
            self._weights[id(tensor)] = values = tensor.numpy()
        return values

    def compute(
        self, scope: Scope, position: int, node: Node, values: Mapping[str, Any]
    ) -> list[Any]:
        """If another run has just computed the node from the same arrays, it gives its results."""
        if self._latest and self._latest[0] is node:
            _, inputs, results = self._latest
            if all(old is new for old, new in zip(inputs, values.values(), strict=True)):
                return results
        self._latest = None
        if (tensor := constant_value(node)) is not None:
            results = [tensor.numpy()]
        else:
            results = self._kernels.run(scope, position, node, values)
        self._latest = node, list(values.values()), results
        return results


def half_types(tree: ScopeTree) -> frozenset[DType]:
    """Of float16 and bfloat16, those that an input, a weight or a conversion's result has."""
    inputs = tree.model.graph.inputs if tree.model.graph else []
    types = {getattr(value.type, "dtype", None) for value in inputs}
    types.update(tensor.dtype for tensor in all_tensors(tree.model))
    attributes = (each for s in tree.walk() for node in s.nodes for each in node.attributes)
    types.update(
        DType(each.value)
        for each in attributes
        if each.name in ("to", "dtype", "output_dtype")
        and each.type is AttributeType.INT
        and each.stored is not None
    )
    return HALF_TYPES.intersection(types)


@dataclass
class Interpreter:
    """Starts runs of a model, and says how they go."""

    model: SteppedModel
    inverted: Collection[Address] = ()
    """The Ifs that take the branch that their condition does not ask for."""
    is_tolerant: bool = False
    """If so, a node that fails gives UNKNOWN."""
    before_node: Callable[[Execution, int], None] | None = None
    after_node: Callable[[Execution, int], None] | None = None
    """It sees the node's inputs and outputs in `values`, and may replace the latter."""
    entered: set[Address] = field(default_factory=set)
    """It collects the scopes that ran."""

    def start(self, feeds: Mapping[str, Any]) -> Execution:
        return Execution(self, self.model.tree.main, feeds)


class Execution:
    """A value is dropped once its consumers have run, unless it is held."""

    def __init__(
        self,
        interpreter: Interpreter,
        scope: Scope,
        inputs: Mapping[str, Any],
        outer: Execution | None = None,
        attributes: Mapping[str, Attribute] | None = None,
        path: tuple[int, ...] = (),
    ) -> None:
        self.interpreter = interpreter
        self.scope = scope
        self.values = dict(inputs)
        self.path = path
        """Tells this run of the scope from others: a position and a count for each level."""
        self._outer = outer
        self._attributes = attributes or {}
        self._done: set[int] = set()
        self._uses = Counter({name: len(each) for name, each in scope.consumers.items()})
        self._uses.update(scope.outputs)
        interpreter.entered.add(scope.address)

    def hold(self, name: str) -> None:
        self._uses[name] += 1

    def release(self, name: str) -> None:
        self._uses[name] -= 1
        if self._uses[name] <= 0:
            self.values.pop(name, None)

    def has_run(self, position: int) -> bool:
        return position in self._done

    def value(self, name: str) -> Any:
        """It runs the nodes that the value needs, if they have not run."""
        if name not in self.values:
            if name in self.scope.producer:
                self.step(self.scope.producer[name])
            elif name in self.scope.initializers:
                self.values[name] = self.interpreter.model.weight(self.scope.initializers[name])
            elif self._outer and name:
                return self._outer.value(name)
        return self.values.get(name)

    def outputs(self) -> list[Any]:
        return [self.value(name) for name in self.scope.outputs]

    def step(self, position: int) -> None:
        for _ in self.enter(position):
            pass

    def enter(self, position: int) -> Iterator[Execution]:
        """Run a node. Each run of its subgraph or function is yielded before it starts."""
        self._run_sources(position)
        if self.interpreter.before_node:
            self.interpreter.before_node(self, position)
        node = self._resolved(self.scope.nodes[position])
        values = {
            name: self.value(name)
            for name in self.scope.reads[position]
            if not self._is_omitted(name)
        }
        results: Sequence[Any] | None = None
        try:
            if any(value is UNKNOWN for value in values.values()):
                results = [UNKNOWN] * len(node.outputs)
            else:
                results = yield from self._nested_runs(position, node, values)
            if results is None:
                results = self.interpreter.model.compute(self.scope, position, node, values)
        except (RunError, ValueError) as error:  # numpy raises the latter, in control flow.
            if not self.interpreter.is_tolerant:
                raise self._failure(position, error) from None
            results = [UNKNOWN] * len(node.outputs)
        self._finish(position, results)

    def _run_sources(self, position: int) -> None:
        """Depth first, without recursion, since chains are long."""
        stack = [(position, iter(self.scope.predecessors(position)))]
        entered = {position}
        while stack:
            source = next((each for each in stack[-1][1] if each not in self._done), None)
            if source in entered:
                raise self._failure(position, RunError("it depends on a cycle"))
            if source is not None:
                entered.add(source)
                stack.append((source, iter(self.scope.predecessors(source))))
            elif (ready := stack.pop()[0]) != position:
                self.step(ready)

    def _finish(self, position: int, results: Sequence[Any]) -> None:
        names = self.scope.nodes[position].outputs
        self.values.update((n, result) for n, result in zip(names, results, strict=False) if n)
        self._done.add(position)
        if self.interpreter.after_node:
            self.interpreter.after_node(self, position)
        for name in self.scope.reads[position]:
            self.release(name)
        for name in names:
            if self._uses[name] <= 0:
                self.values.pop(name, None)

    def _nested_runs(self, position: int, node: Node, values: Mapping[str, Any]) -> NestedRuns:
        inputs = [values.get(name) for name in node.inputs]
        if function := self.scope.tree.callee(node):
            return (yield from self._call(function, position, node, inputs))
        if (runs := self._control_flow(position, node, inputs)) is None:
            return None
        children = {c.holder.label: c for c in self.scope.children[position] if c.holder}
        count, outputs = 0, None
        while count < _MOST_ITERATIONS or self.interpreter.model.half_types:
            try:
                label, given = next(runs) if outputs is None else runs.send(outputs)
                scope, path = children[label], (*self.path, position, count)
            except StopIteration as end:
                results: list[Any] | None = end.value
                return results
            except (AttributeError, LookupError, TypeError):
                return None  # The node is malformed, and its kernel says how.
            named = dict(zip(scope.inputs, given, strict=False))
            child = Execution(self.interpreter, scope, named, self, self._attributes, path)
            yield child
            count, outputs = count + 1, child.outputs()
            if any(value is UNKNOWN for value in outputs):
                return [UNKNOWN] * len(node.outputs)
        return None

    def _control_flow(self, position: int, node: Node, inputs: list[Any]) -> Runs | None:
        is_old_scan = node.op == "Scan" and self.scope.opsets.get("", 0) < FIRST_OPSET_OF_PLAIN_SCAN
        if node.op not in CONTROL_FLOW or position not in self.scope.children or is_old_scan:
            return None
        if self.scope.address.node(position) in self.interpreter.inverted:
            inputs = [np.logical_not(inputs[0])]
        return CONTROL_FLOW[node.op](node, inputs)

    def _call(self, function: Scope, position: int, node: Node, inputs: list[Any]) -> NestedRuns:
        assert function.function is not None
        attributes = {a.name: a for a in (*function.function.attribute_defaults, *node.attributes)}
        named = dict(zip(function.inputs, inputs, strict=False))
        child = Execution(
            self.interpreter, function, named, None, attributes, (*self.path, position, 0)
        )
        yield child
        return child.outputs()

    def _resolved(self, node: Node) -> Node:
        """Within a function: with the call's attributes, and without the inputs that it omits."""
        if self.scope.function is None:
            return node
        is_absent = [self._is_omitted(name) for name in node.inputs]
        if not any(is_absent) and not any(each.reference for each in node.attributes):
            return node
        attributes = [
            Attribute(each.name, given.type, given.stored) if each.reference else each
            for each in node.attributes
            if (given := self._attributes.get(each.reference) if each.reference else each)
        ]
        inputs = ["" if absent else n for n, absent in zip(node.inputs, is_absent, strict=True)]
        return replace(node, inputs=inputs, attributes=attributes)

    def _is_omitted(self, name: str) -> bool:
        root = self.scope.root
        if self.scope.function is None:
            return False
        return name in root.given and self.scope.definer(name) is root and self.value(name) is None

    def _failure(self, position: int, error: Exception) -> NodeError:
        if isinstance(error, NodeError):
            return error
        failure = NodeError(
            f"onnxruntime can't run the node {self.scope.node_id(position)}",
            detail=getattr(error, "detail", "") or str(error),
        )
        failure.node = self.scope.address.node(position)
        failure.model_id = id(self.interpreter.model)
        return failure


NestedRuns = Generator[Execution, None, list[Any] | None]
"""It returns the node's outputs, or None if they are its kernel's to give."""
