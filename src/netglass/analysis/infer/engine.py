"""Running the rules over graphs, subgraphs and function bodies."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import netglass.analysis.infer.rules  # noqa: F401 (registers them)
from netglass.analysis.infer.call import (
    RULES,
    Call,
    NotKnownError,
    Result,
    Rule,
    ShapeConflictError,
)
from netglass.analysis.infer.dtypes import output_dtype
from netglass.analysis.infer.facts import TENSOR, UNKNOWN, Fact, from_tensor, from_type, show_shape
from netglass.analysis.infer.rules.espdl import ESPDL_OPSET, ESPDL_RULES
from netglass.analysis.infer.sizes import Size, symbol
from netglass.errors import LimitError
from netglass.limits import MAX_INFERRED_NODES, MAX_NESTING, MAX_RANK
from netglass.model.attribute import Attribute
from netglass.model.graph import Body, Function, Graph, Node, canonical_domain, opset_versions
from netglass.model.index import GraphIndex, output_names
from netglass.model.model import Model
from netglass.model.types import Dim, TensorType, Type, known_dim
from netglass.ops.schemas import Schema, find_schema

# A rule trusts its node to have the attributes and ranks of its operator. One that doesn't is for
# `check` to report; here its outputs are merely unknown.
MALFORMED = (NotKnownError, ArithmeticError, LookupError, TypeError, ValueError)
_FIRST_IR_WITH_DEFAULTS = 4


class Conflict(NamedTuple):
    """A node whose inputs, or whose declared outputs, contradict it."""

    where: str
    node: str
    """Its name."""
    message: str


class Engine:
    """One inference over one model."""

    def __init__(self, model: Model, *, trust_declared_shapes: bool) -> None:
        self.model = model
        self.symbols: dict[str, Size] = {}
        """The size of each of the inputs' symbols."""
        self.trust_declared_shapes = trust_declared_shapes
        self.functions = {
            function.key: (index, function) for index, function in enumerate(model.functions)
        }
        self.fresh_names: set[str] = set()
        self.calling: set[int] = set()
        self.calls: dict[object, tuple[Frame, list[Fact]]] = {}
        """Function calls already inferred, by function, inputs and attributes."""
        self._numbers = itertools.count()
        self._budget = MAX_INFERRED_NODES + len(model.graph.nodes if model.graph else ())
        self._operators: dict[tuple[str, str, int], tuple[Schema | None, Rule | None]] = {}

    def fresh(self) -> Size:
        while (name := f"unk{next(self._numbers)}") in self.symbols:
            pass
        self.fresh_names.add(name)
        return symbol(name, low=0)

    def declared(self, declared: Type | None) -> Fact:
        """A declaration, as far as it can be relied on."""

        def size_of(dim: Dim, axis: int) -> Size:
            dim = known_dim(dim) if self.trust_declared_shapes else None
            if isinstance(dim, str) and dim in self.symbols:
                return self.symbols[dim]
            return dim if isinstance(dim, int) else self.fresh()

        return from_type(declared, size_of)

    def operator(self, domain: str, op_type: str, opset: int) -> tuple[Schema | None, Rule | None]:
        key = domain, op_type, opset
        if key not in self._operators:
            own = ESPDL_RULES.get(op_type) if self.model.format == "espdl" else None
            self._operators[key] = find_schema(*key), own or RULES.get((domain, op_type))
        return self._operators[key]

    def spend(self, nodes: int) -> None:
        self._budget -= nodes + 1
        if self._budget < 0:
            raise LimitError(
                f"its functions and loops expand past the limit of {MAX_INFERRED_NODES:,} nodes"
            )


class Frame:
    """One run through a graph or a function's body, and what it found."""

    def __init__(
        self,
        engine: Engine,
        body: Body,
        path: str,
        *,
        outer: Frame | None = None,
        caller: Frame | None = None,
        attributes: Mapping[str, Attribute] | None = None,
    ) -> None:
        self.engine = engine
        self.body = body
        self.path = path
        self.outer = outer
        """The graph whose values this one sees."""
        above = outer or caller
        self.depth: int = above.depth + 1 if above else 0
        if self.depth > MAX_NESTING:
            raise LimitError(f"subgraphs and calls nest past the limit of {MAX_NESTING} levels")
        self.attributes: Mapping[str, Attribute] = outer.attributes if outer else attributes or {}
        self.opsets: dict[str, int] = outer.opsets if outer else self._imports()
        self.facts: dict[str, Fact] = {}
        self.conflicts: dict[Conflict, None] = {}
        """In order, and each once."""
        self.children: dict[int, list[Frame]] = {}
        """By the node's position: its branches, or its body."""
        self.repeats: dict[int, Size | None] = {}
        """How often the body of the node at a position runs, if that is not once."""
        self.unknown_operators: set[int] = set()

    def _imports(self) -> dict[str, int]:
        model = self.engine.model
        own = opset_versions(self.body.opsets) if isinstance(self.body, Function) else {}
        return {"": ESPDL_OPSET} if model.format == "espdl" else model.opset_versions | own

    def fact(self, name: str) -> Fact:
        found = self.facts.get(name)
        return found or (self.outer.fact(name) if self.outer else UNKNOWN)

    def call_at(self, position: int) -> Call:
        node = self.body.nodes[position]
        domain = node.domain and canonical_domain(node.domain)
        opset = self.opsets.get(domain, 1)
        inputs = [self.fact(name) if name else None for name in node.inputs]
        schema, _ = self.engine.operator(domain, node.op_type, opset)
        return Call(self, position, node, inputs, schema, opset)

    def run(self, inputs: Sequence[Fact | None]) -> list[Fact]:
        """Infer every value from the inputs, and give the outputs."""
        body = self.body
        self.engine.spend(len(body.nodes))
        self._enter(inputs)
        values = body.value_info + (body.outputs if isinstance(body, Graph) else [])
        declared = {value.name: value.type for value in values if value.type is not None}
        for position in self._order():
            call = self.call_at(position)
            for name, fact in zip(call.node.outputs, self._outputs(call), strict=False):
                if name:
                    self.facts[name] = self._settled(call, name, fact, declared.get(name))
        return [self.fact(name) for name in output_names(body)]

    def _enter(self, inputs: Sequence[Fact | None]) -> None:
        body = self.body
        if isinstance(body, Function):
            pairs = zip(body.inputs, inputs, strict=False)
            self.facts = {name: fact for name, fact in pairs if fact is not None}
            return
        self.facts = {weight.name: from_tensor(weight) for weight in body.weights}
        overridable = self.engine.model.ir_version >= _FIRST_IR_WITH_DEFAULTS
        for value, given in itertools.zip_longest(body.inputs, inputs[: len(body.inputs)]):
            if value.name in self.facts and not overridable:
                continue
            if given is None or given == UNKNOWN:
                given = self.engine.declared(value.type)
            self.facts[value.name] = given

    def _order(self) -> Sequence[int]:
        index = GraphIndex(self.body)
        order = index.run_order()
        return [*order, *sorted(set(range(len(self.body.nodes))).difference(order))]

    def _outputs(self, call: Call) -> list[Fact]:
        node = call.node
        domain = node.domain and canonical_domain(node.domain)
        if (domain, node.op_type, node.overload) in self.engine.functions:
            return self._call_function(call, (domain, node.op_type, node.overload))
        if isinstance(self.body, Function):  # The caller may have left optional inputs out.
            for index, name in enumerate(node.inputs):
                if name in self.body.inputs and name not in self.facts:
                    call.inputs[index] = None
        _, rule = self.engine.operator(domain, node.op_type, call.opset)
        results: Result | list[Result] = None
        if rule is None:
            self.unknown_operators.add(call.position)
        try:
            results = rule(call) if rule else None
        except ShapeConflictError as conflict:
            self._record(call, str(conflict))
        except MALFORMED:
            pass
        listed = results if isinstance(results, list) else [results]
        listed += [None] * (len(node.outputs) - len(listed))
        return [self._as_fact(call, index, result) for index, result in enumerate(listed)]

    def _as_fact(self, call: Call, position: int, result: Result) -> Fact:
        fact = result if isinstance(result, Fact) else UNKNOWN.with_shape(result)
        if fact.shape and (len(fact.shape) > MAX_RANK or any(map(_is_impossible, fact.shape))):
            self._record(call, f"its output would have the shape {show_shape(fact.shape[:8])}")
            fact = Fact(fact.dtype)
        if fact.dtype or fact.kind != TENSOR:
            return fact
        try:
            return Fact(output_dtype(call, position), fact.shape, fact.values)
        except MALFORMED:
            return fact

    def _call_function(self, call: Call, key: tuple[str, str, str]) -> list[Fact]:
        index, function = self.engine.functions[key]
        if index in self.engine.calling:
            self._record(call, "the function calls itself")
            return [UNKNOWN] * len(call.node.outputs)
        attributes = {each.name: each for each in function.attribute_defaults}
        for each in call.node.attributes:
            if (given := call.attribute(each.name)) is not None:
                attributes[each.name] = given
        signature = index, tuple(call.inputs), tuple(map(id, attributes.values()))
        if (known := self.engine.calls.get(signature)) is None:
            path, fresh_before = f"functions[{index}]", len(self.engine.fresh_names)
            frame = Frame(self.engine, function, path, caller=self, attributes=attributes)
            self.engine.calling.add(index)
            known = frame, frame.run(call.inputs)
            self.engine.calling.remove(index)
            if len(self.engine.fresh_names) == fresh_before:  # Each call has sizes of its own.
                self.engine.calls[signature] = known
        frame, outputs = known
        self.adopt(call, [frame])
        return outputs + [UNKNOWN] * (len(call.node.outputs) - len(outputs))

    def subgraph(self, call: Call, name: str) -> Frame:
        """A frame, not yet run, for the graph in an attribute."""
        attribute = call.attribute(name)
        if attribute is None or not isinstance(attribute.stored, Graph):
            raise NotKnownError
        index = [each.name for each in call.node.attributes].index(name)
        path = f"{self.path}.node[{call.position}].attribute[{index}].g"
        return Frame(self.engine, attribute.stored, path, outer=self)

    def adopt(self, call: Call, frames: list[Frame]) -> None:
        """Keep the frames that show what a node does inside."""
        self.children[call.position] = frames
        for frame in frames:
            self.conflicts |= frame.conflicts

    def _settled(self, call: Call, name: str, fact: Fact, declared: Type | None) -> Fact:
        """What was inferred, with what is declared filling the gaps."""
        if declared is None:
            return fact
        if self.engine.model.format == "espdl":  # Its types are reliable, and its shapes are not.
            return fact._replace(dtype=getattr(declared, "dtype", fact.dtype))
        if fact.kind != TENSOR:
            return fact
        if fact.shape is None and call.position in self.unknown_operators:
            return self.engine.declared(declared)
        if isinstance(declared, TensorType) and self._contradicts(fact, declared):
            self._record(call, f"{name!r} is declared as {declared}, but it is {fact}")
        return fact._replace(dtype=fact.dtype or getattr(declared, "dtype", fact.dtype))

    def _contradicts(self, fact: Fact, declared: TensorType) -> bool:
        if fact.dtype and declared.dtype and fact.dtype != declared.dtype:
            return True
        if fact.shape is None or declared.shape is None or not self.engine.trust_declared_shapes:
            return False
        return len(fact.shape) != len(declared.shape) or any(
            isinstance(size, int) and isinstance(dim, int) and 0 <= dim != size
            for size, dim in zip(fact.shape, declared.shape, strict=True)
        )

    def _record(self, call: Call, message: str) -> None:
        node: Node = call.node
        where = f"{self.path}.node[{call.position}]"
        self.conflicts[Conflict(where, node.name, f"{node.op_type}: {message}")] = None


def _is_impossible(size: Size) -> bool:
    return isinstance(size, int) and not 0 <= size < 2**63
