"""Running the rules over graphs, subgraphs and function bodies."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from netglass.analysis.infer.settings import content_key, plain_settings
from netglass.errors import LimitError
from netglass.graph.constants import is_constant
from netglass.graph.order import run_order
from netglass.graph.scope import Scope, ScopeTree
from netglass.graph.tables import name_table
from netglass.limits import MAX_INFERRED_NODES, MAX_NESTING
from netglass.model.attribute import Attribute
from netglass.model.dtypes import DType
from netglass.model.graph import Function, Graph, Node, canonical_domain
from netglass.model.tensor import AnyTensor, Tensor
from netglass.model.types import Dim, TensorType, Type, known_dim
from netglass.operators.call import Call, NotKnownError, ShapeConflictError
from netglass.operators.catalog import find_operator
from netglass.operators.categories import Category
from netglass.operators.entry import Operator
from netglass.operators.evaluation import Evaluation, evaluate
from netglass.operators.facts import TENSOR, UNKNOWN, Fact, from_tensor, from_type
from netglass.operators.runtime import runtime_schema
from netglass.operators.schemas import Schema, versions_of
from netglass.operators.sizes import Expr, Size, symbol

_MOST_SCALES = 5  # Floats give sizes only as a factor for each axis.
_APPLYING_WEIGHTS = frozenset(
    {"Add", "Mul", "MatMul", "Gemm", "Conv", "BatchNormalization", "LayerNormalization"}
)
_LONGEST_KEY_BYTES = 256
_NODES_PER_FRAME = 10  # Entering a body costs about as much.
_VISITS_ALLOWED = 4  # Per stored node, beyond the limit: a loop's body takes a few turns to settle.


class Conflict(NamedTuple):
    """A node whose inputs, or whose declared outputs, contradict it."""

    where: str
    node: str
    """Its name."""
    message: str


class Engine:
    """One inference over one model."""

    def __init__(
        self, tree: ScopeTree, *, trust_declared_shapes: bool, read_external_data: bool = True
    ) -> None:
        self.tree = tree
        self.model = tree.model
        self.symbols: dict[str, Size] = {}
        """The size of each of the inputs' symbols."""
        self.trust_declared_shapes = trust_declared_shapes
        self.read_external_data = read_external_data
        self.fresh_names: set[str] = set()
        self.calling: set[Scope] = set()
        self.calls: dict[object, tuple[Frame, list[Fact]]] = {}
        """Function calls already inferred, by function, inputs and attributes."""
        self._numbers = itertools.count()
        self._budget = MAX_INFERRED_NODES
        self._has_allowance = False
        self._operators: dict[tuple[str, str, int], tuple[Schema | None, Operator | None]] = {}

    def fresh(self) -> Size:
        while (name := f"unk{next(self._numbers)}") in self.symbols:
            pass
        self.fresh_names.add(name)
        return symbol(name, low=0)

    def stored(self, tensor: AnyTensor) -> Fact:
        fact = from_tensor(tensor)
        return Fact(fact.dtype, fact.shape) if self._withholds(tensor) else fact

    def _withholds(self, value: object) -> bool:
        return not self.read_external_data and isinstance(value, Tensor) and value.is_external

    def declared(self, declared: Type | None) -> Fact:
        """A declaration, as far as it can be relied on."""

        def size_of(dim: Dim, axis: int) -> Size:
            dim = known_dim(dim) if self.trust_declared_shapes else None
            if isinstance(dim, str) and dim in self.symbols:
                return self.symbols[dim]
            return dim if isinstance(dim, int) else self.fresh()

        return from_type(declared, size_of)

    def operator(
        self, domain: str, op_type: str, opset: int
    ) -> tuple[Schema | None, Operator | None]:
        key = domain, op_type, opset
        if key not in self._operators:
            if op_type == "Constant":  # onnxruntime takes it for that in any domain.
                domain, opset = "", self.tree.opsets.get("", opset)
            # One that the opset is too old for is for `check` to report, and still has its shapes.
            schema = runtime_schema(domain, op_type, opset) or next(
                iter(versions_of(domain, op_type)), None
            )
            self._operators[key] = schema, self._in_dialect(op_type, find_operator(domain, op_type))
        return self._operators[key]

    def _in_dialect(self, op_type: str, operator: Operator | None) -> Operator | None:
        dialect = self.tree.dialect
        if rule := dialect.shape_rules().get(op_type):
            operator = (operator or Operator(Category.OTHER))._replace(shapes=rule)
        if operator and dialect.is_compiled:  # Its runtime has demands of its own.
            operator = operator._replace(demands=(), limits=(), tolerated=())
        return operator

    def evaluate(self, operator: Operator | None, call: Call) -> Evaluation:
        """Every node but the call of a function comes through here."""
        evaluation = evaluate(operator, call)
        if not self.read_external_data:
            given = filter(None, (call.attribute(each.name) for each in call.node.attributes))
            if any(self._withholds(attribute.stored) for attribute in given):
                facts = [Fact(fact.dtype, fact.shape) for fact in evaluation.outputs]
                return evaluation._replace(outputs=facts)
        return evaluation

    def spend(self, nodes: int) -> None:
        self._budget -= nodes + _NODES_PER_FRAME
        if self._budget < 0 and not self._has_allowance:  # Few models get here, and need the walk.
            self._has_allowance = True
            stored = sum(len(scope.nodes) + _NODES_PER_FRAME for scope in self.tree.walk())
            self._budget += _VISITS_ALLOWED * stored
        if self._budget < 0:
            raise LimitError(
                f"its functions and loops expand past the limit of {MAX_INFERRED_NODES:,} nodes"
            )


class Frame:
    """One run through a graph or a function's body, and what it found."""

    def __init__(
        self,
        engine: Engine,
        scope: Scope,
        *,
        outer: Frame | None = None,
        caller: Frame | None = None,
        attributes: Mapping[str, Attribute] | None = None,
    ) -> None:
        self.engine = engine
        self.scope = scope
        self.outer = outer
        """The graph whose values this one sees."""
        above = outer or caller
        self.depth: int = above.depth + 1 if above else 0
        if self.depth > MAX_NESTING:
            raise LimitError(f"subgraphs and calls nest past the limit of {MAX_NESTING} levels")
        self.attributes: Mapping[str, Attribute] = outer.attributes if outer else attributes or {}
        self.facts: dict[str, Fact] = {}
        self.conflicts: dict[Conflict, None] = {}
        """In order, and each once."""
        self.objections: dict[int, ShapeConflictError] = {}
        """By the node's position: why it can't run on its inputs, or not at all sizes."""
        self.children: dict[int, list[Frame]] = {}
        """By the node's position: its branches, or its body."""
        self.repeats: dict[int, Size | None] = {}
        """How often the body of the node at a position runs, if that is not once."""
        self.unknown_operators: set[int] = set()
        self.distinct_facts: dict[Fact, Fact] = {}
        """Equal facts are one object, so that a call is known by the ids of its inputs."""
        self._results: dict[object, tuple[list[Fact], int]] = {}
        self.twins: list[int] = []
        """For each node, the first with the same operator, attributes and types of values.

        They may differ in a scale or an epsilon, and Constants in their values. Networks repeat
        their layers, so what follows from the rest is worked out for few nodes.
        """
        self._constant_twins: dict[object, int] = {}
        self._agreeing: dict[tuple[int, int], Type] = {}
        """The declared types that a fact has been found to fit, by the ids of both."""
        body = scope.body
        values = body.value_info + (body.outputs if isinstance(body, Graph) else [])
        self._declared = {value.name: value.type for value in values if value.type is not None}

    def fact(self, name: str) -> Fact:
        found = self.facts.get(name)
        return found or (self.outer.fact(name) if self.outer else UNKNOWN)

    def values_where(self, test: Callable[[Fact], bool]) -> list[str]:
        """Of its own. Equal facts are one object, so few are tested."""
        chosen = set(map(id, filter(test, self.distinct_facts)))
        return [name for name, fact in self.facts.items() if id(fact) in chosen] if chosen else []

    def fresh(self) -> Size:
        return self.engine.fresh()

    def is_fresh(self, size: Size) -> bool:
        return isinstance(size, Expr) and not size.symbols <= self.engine.symbols.keys()

    def declared(self, declared: Type | None) -> Fact:
        return self.engine.declared(declared)

    def _operator_key(self, node: Node) -> tuple[str, str, int]:
        domain = node.domain and canonical_domain(node.domain)
        return domain, node.op_type, self.scope.opsets.get(domain, 1)

    def operator_at(self, position: int) -> Operator | None:
        return self.engine.operator(*self._operator_key(self.scope.nodes[position]))[1]

    def call_at(self, position: int) -> Call:
        node = self.scope.nodes[position]
        inputs = [self.fact(name) if name else None for name in node.inputs]
        if isinstance(self.scope.body, Function):  # The caller may have left optional inputs out.
            for index, name in enumerate(node.inputs):
                if name in self.scope.inputs and name not in self.facts:
                    inputs[index] = None
        key = self._operator_key(node)
        return Call(self, position, node, inputs, self.engine.operator(*key)[0], key[2])

    def run(self, inputs: Sequence[Fact | None]) -> list[Fact]:
        """Infer every value from the inputs, and give the outputs."""
        self.engine.spend(len(self.scope.nodes))
        self.enter(inputs)
        self.infer_nodes(run_order(self.scope).positions)
        self._results.clear()
        return [self.fact(name) for name in self.scope.outputs]

    def infer_nodes(self, positions: Iterable[int]) -> None:
        """Work out the outputs of some nodes in turn, from what is known of their inputs."""
        nodes, facts, twins = self.scope.nodes, self.facts, self.twins
        known, recall, declared = facts.get, self._results.get, self._declared
        twins += range(len(twins), len(nodes))
        for position in positions:
            node = nodes[position]
            names = node.outputs
            settings: object = ()
            if node.attributes:  # No rule for those operators reads an epsilon or an alpha.
                is_rough = node.op_type in _APPLYING_WEIGHTS and not node.domain
                settings = plain_settings(node, rough=is_rough)
            given = len(names) if all(names) else tuple(map(bool, names))
            key = [node.op_type, node.domain, node.overload, settings, given]
            for name in node.inputs:
                key.append(id(known(name)))
            outputs, twins[position] = recall(tuple(key)) or self._worked_out(position, key[:5])
            if given == 1:
                name, fact = names[0], outputs[0]
                if name in declared and (id(fact), id(declared[name])) not in self._agreeing:
                    fact = self._as_declared(position, outputs)[0]
                facts[name] = fact
            else:
                outputs = self._as_declared(position, outputs)
                facts.update(pair for pair in zip(names, outputs, strict=False) if pair[0])

    def originals(self) -> list[int]:
        """The nodes that are their own twins."""
        return sorted(set(self.twins))

    def _shared(self, fact: Fact) -> Fact:
        return self.distinct_facts.setdefault(fact, fact)

    def _worked_out(self, position: int, call: Sequence[object]) -> tuple[list[Fact], int]:
        """A node's outputs and its twin, where its inputs are new or not all this frame's."""
        node = self.scope.nodes[position]
        inputs = [id(self.fact(name)) if name else 0 for name in node.inputs]
        if recalled := self._results.get(key := (*call, *inputs)):
            return recalled
        fresh_before, rough_key = len(self.engine.fresh_names), self._without_factors(node, call)
        if (result := self._results.get(rough_key)) is None:
            result = list(map(self._shared, self._outputs(self.call_at(position)))), position
        is_special = (
            None in call
            or position in self.objections
            or position in self.children
            or self.engine.tree.callee(node) is not None
            or position in self.unknown_operators
            or len(self.engine.fresh_names) > fresh_before
            or (id(UNKNOWN) in inputs and self.scope.function)  # An input may be left out.
            or self._as_declared(position, result[0]) is not result[0]
        )
        if is_special:
            return result[0], position
        if rough_key:
            self._results.setdefault(rough_key, result)
        elif is_constant(node) and len(node.attributes) == len(result[0]) == 1 and not inputs:
            [held], [fact] = node.attributes, result[0]
            kind = node.domain, node.overload, held.name, held.type, fact.dtype, fact.shape
            result = result[0], self._constant_twins.setdefault(kind, position)
        self._results[key] = result
        return result

    def _without_factors(self, node: Node, call: Sequence[object]) -> tuple[object, ...] | None:
        """A key for a node that works on data, whose shapes no scale that it reads can change."""
        facts = [self.fact(name) for name in node.inputs] if node.op in _APPLYING_WEIGHTS else []
        if not facts or facts[0].values is not None or not all([*node.inputs, *node.outputs]):
            return None
        inputs = [
            (fact.dtype, fact.shape) if fact.values and fact.dtype.kind == "float" else id(fact)
            for fact in facts
        ]
        return "without factors", *call, *inputs

    def enter(self, inputs: Sequence[Fact | None]) -> None:
        """Start from the weights and the inputs. One that is not given is as declared."""
        body = self.scope.body
        if isinstance(body, Function):
            pairs = zip(body.inputs, inputs, strict=False)
            self.facts = {name: self._shared(fact) for name, fact in pairs if fact is not None}
            return
        self.facts = self._weights(body.weights)
        for value, given in itertools.zip_longest(body.inputs, inputs[: len(body.inputs)]):
            if value.name in self.facts and value.name not in self.scope.defaults:
                continue
            if given is None or given == UNKNOWN:
                given = self.engine.declared(value.type)
            self.facts[value.name] = self._shared(given)

    def _weights(self, weights: Iterable[AnyTensor]) -> dict[str, Fact]:
        """A learnt weight says nothing of sizes, and its values would make each layer unique."""

        @cache
        def without_values(dtype: DType, shape: tuple[int, ...]) -> Fact | None:
            is_learnt = dtype.kind == "float" and math.prod(shape) > _MOST_SCALES and min(shape) > 0
            return self._shared(Fact(dtype, shape)) if is_learnt else None

        nodes, consumers = self.scope.nodes, self.scope.consumers
        facts: dict[str, Fact] = name_table()
        by_content: dict[object, Fact] = {}
        for weight in weights:
            fact = without_values(weight.dtype, tuple(weight.shape))
            for position in consumers.get(weight.name, ()) if fact else ():
                if nodes[position].op_type not in _APPLYING_WEIGHTS:
                    fact = None
            if fact is None:
                key = _content(weight)
                if (fact := by_content.get(key)) is None:
                    fact = by_content[key] = self._shared(self.engine.stored(weight))
            facts[weight.name] = fact
        return facts

    def _outputs(self, call: Call) -> list[Fact]:
        if callee := self.engine.tree.callee(call.node):
            return self._call_function(call, callee)
        operator = self.operator_at(call.position)
        if operator is None or operator.shapes is None:
            self.unknown_operators.add(call.position)
        outputs, objection, conflict = self.engine.evaluate(operator, call)
        if objection:
            self.objections[call.position] = objection
        if conflict:
            self._record(call.position, str(conflict))
        return outputs

    def _call_function(self, call: Call, callee: Scope) -> list[Fact]:
        function = callee.function
        assert function is not None
        if callee in self.engine.calling:
            self._record(call.position, "the function calls itself")
            return [UNKNOWN] * len(call.node.outputs)
        attributes = {each.name: each for each in function.attribute_defaults}
        for each in call.node.attributes:
            if (given := call.attribute(each.name)) is not None:
                attributes[each.name] = given
        signature = callee, tuple(call.inputs), tuple(map(id, attributes.values()))
        if (known := self.engine.calls.get(signature)) is None:
            fresh_before = len(self.engine.fresh_names)
            frame = Frame(self.engine, callee, caller=self, attributes=attributes)
            self.engine.calling.add(callee)
            known = frame, frame.run(call.inputs)
            self.engine.calling.remove(callee)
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
        children = self.scope.children.get(call.position, ())
        scope = next((each for each in children if each.body is attribute.stored), None)
        if scope is None:  # The graph is one that the function's caller gave.
            slot = [each.name for each in call.node.attributes].index(name)
            [scope] = self.scope.subgraphs_in(call.position, slot, attribute)
        return Frame(self.engine, scope, outer=self)

    def adopt(self, call: Call, frames: Sequence[Frame], repeats: Size | None = 1) -> None:
        """Keep the frames that show what a node does inside, and how often it does that."""
        self.children[call.position] = list(frames)
        if repeats != 1:
            self.repeats[call.position] = repeats
        for frame in frames:
            self.conflicts |= frame.conflicts

    def _as_declared(self, position: int, outputs: list[Fact]) -> list[Fact]:
        """The same list, unless a declaration adds to it."""
        settled, names = outputs, self.scope.nodes[position].outputs
        for slot, (name, fact) in enumerate(zip(names, outputs, strict=False)):
            declared = self._declared.get(name)
            if declared is None or (id(fact), id(declared)) in self._agreeing:
                continue
            if (filled := self._settled(position, name, fact, declared)) != fact:
                settled = [*settled[:slot], self._shared(filled), *settled[slot + 1 :]]
                self.twins[position] = position
        return settled

    def _settled(self, position: int, name: str, fact: Fact, declared: Type) -> Fact:
        """What was inferred, with what is declared filling the gaps."""
        if self.scope.tree.dialect.is_compiled:
            return fact._replace(dtype=getattr(declared, "dtype", fact.dtype))
        if fact.kind != TENSOR:
            return fact
        if fact.shape is None and position in self.unknown_operators:
            return self.engine.declared(declared)
        if isinstance(declared, TensorType) and self._contradicts(fact, declared):
            self._record(position, f"{name!r} is declared as {declared}, but it is {fact}")
        elif fact.dtype and fact.shape is not None:
            self._agreeing[id(fact), id(declared)] = declared
        return fact if fact.dtype else fact._replace(dtype=getattr(declared, "dtype", fact.dtype))

    def _contradicts(self, fact: Fact, declared: TensorType) -> bool:
        if fact.dtype and declared.dtype and fact.dtype != declared.dtype:
            return True
        return self.engine.trust_declared_shapes and fact.contradicts(declared.shape)

    def _record(self, position: int, message: str) -> None:
        node, where = self.scope.nodes[position], str(self.scope.address.node(position))
        self.conflicts[Conflict(where, node.name, f"{node.op_type}: {message}")] = None


def _content(weight: AnyTensor) -> object:
    """Equal for two weights only if all that is known of them is. Most lists of sizes recur."""
    key = content_key(weight) if type(weight) is Tensor else None
    return key if key and 0 < len(key[2]) <= _LONGEST_KEY_BYTES else id(weight)


def frames_within(frame: Frame) -> Iterator[Frame]:
    """Each once, though calls of a function that are alike share theirs."""
    waiting, seen = [frame], {id(frame)}
    while waiting:
        yield (frame := waiting.pop())
        inner = {id(child): child for children in frame.children.values() for child in children}
        waiting += (child for key, child in inner.items() if key not in seen)
        seen.update(inner)
