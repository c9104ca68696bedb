"""Writing what a node computes with the operators and the types of one opset."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

import netglass.operators.opsets  # noqa: F401 (registers the adapters)
from netglass.model.attribute_values import make_attribute
from netglass.model.dtypes import DType
from netglass.model.graph import Node
from netglass.model.tensor import Tensor
from netglass.operators.call import Context, NotKnownError, ShapeConflictError
from netglass.operators.catalog import find_operator
from netglass.operators.categories import Category
from netglass.operators.entry import Operator
from netglass.operators.evaluation import ask, evaluate, validate
from netglass.operators.facts import UNKNOWN, Fact, from_tensor
from netglass.operators.opsets.casting import KernelTest, suitable_types, would_run
from netglass.operators.opsets.operand import (
    PLAIN_OPSET,
    NotConvertibleError,
    TensorRef,
    Vocabulary,
)
from netglass.operators.opsets.site import (
    DOWNGRADES,
    EXPANSIONS,
    UPGRADES,
    Expansion,
    OpsetSite,
    Results,
)
from netglass.operators.runtime import runtime_schema
from netglass.operators.schemas import Schema, arity, find_schema, port_at, versions_of

_Outputs: TypeAlias = list[TensorRef | None]
_FLAGS = (
    "align_corners allowzero interleaved inverse is_causal keepdims layout noop_with_empty_axes "
    "onesided periodic select_last_index training_mode upper"
)
_ANY = Operator(Category.OTHER)


class Surroundings(NamedTuple):
    """What a writer needs of the graph that the node is in."""

    frame: Context
    fact: Callable[[str], Fact]
    stored: Callable[[str], Tensor | None]
    has_kernel: KernelTest


class Written(NamedTuple):
    """The last word on a node. Values that are new have temporary names, which start with NUL."""

    nodes: list[Node]
    constants: dict[str, Tensor]
    outputs: list[str]
    """For each of the node's outputs, the value that stands for it, or an empty name."""


class NodeWriter:
    """Writes one node for the opset `target`. Each node that it adds is converted in turn."""

    def __init__(self, surroundings: Surroundings, target: int, *, insists: bool = False) -> None:
        """Unless it `insists`, the new nodes need kernels only if the old one has one."""
        self._insists = insists
        self._around = surroundings
        self._target = target
        self._nodes: list[Node] = []
        self._constants: dict[str, Tensor] = {}
        self._numbers = itertools.count()
        self._expanding: set[str] = set()
        self._shared: dict[object, Any] = {}
        self._needs_kernels = True

    def write(self, node: Node, opset: int, *, by: Expansion | None = None) -> Written:
        """Raises NotConvertibleError. `opset` is that of the node's domain, and `by` a recipe."""
        fact = self._around.fact
        operands = [TensorRef(name, fact(name), self) if name else None for name in node.inputs]
        while operands and operands[-1] is None:
            operands.pop()
        copy = replace(node, outputs=list(node.outputs), attributes=list(node.attributes))
        site = self._site(copy, operands, opset)
        site.outputs = [fact(name) if name else UNKNOWN for name in node.outputs]
        if not _has_known_ports(site) or not validate(_operator_of(node), site):
            raise NotConvertibleError("is malformed, as `netglass check` shows")
        self._needs_kernels = self._insists or would_run(site, self._around.has_kernel)
        try:
            results = self._expanded(site, by) if by else self._converted(site)
        except ShapeConflictError as conflict:
            raise NotConvertibleError(f"can't run: {conflict}") from None
        except NotKnownError:
            raise NotConvertibleError("depends on a shape or a setting that is not known") from None
        outputs: list[str] = []
        for at, name in enumerate(node.outputs):
            outputs.append(self._own_value(results[at], outputs) if name else "")
        return self._without_dead_nodes(outputs)

    def _own_value(self, result: TensorRef | None, taken: list[str]) -> str:
        """Each output is made by a new node, so that it keeps its name."""
        assert result is not None
        if result.name in taken or all(result.name not in node.outputs for node in self._nodes):
            self._nodes.append(Node("Identity", [result.name], [self._name()]))
            return self._nodes[-1].outputs[0]
        return result.name

    def _without_dead_nodes(self, outputs: list[str]) -> Written:
        needed, nodes = set(outputs) - {""}, []
        for node in reversed(self._nodes):
            if not needed.isdisjoint(node.outputs):
                nodes.append(node)
                needed.update(filter(None, node.inputs))
        constants = {name: tensor for name, tensor in self._constants.items() if name in needed}
        return Written(nodes[::-1], constants, outputs)

    # What adapters and expansions call

    def add(
        self,
        opset: int,
        op_type: str,
        inputs: Sequence[Any],
        count: int,
        settings: Mapping[str, Any],
    ) -> list[TensorRef]:
        schema = find_schema("", op_type, opset)
        assert schema is not None, f"opset {opset} has no {op_type}"
        operands = [self._operand(schema, inputs, position) for position in range(len(inputs))]
        while operands and operands[-1] is None:
            operands.pop()
        attributes = [
            make_attribute(name, value, schema.attributes[name].type)
            for name, value in settings.items()
            if value is not None
        ]
        names = [each.name if each else "" for each in operands]
        key = op_type, opset, count, repr(settings), *names
        if key not in self._shared:
            site = self._site(Node(op_type, names, ["?"] * count, "", attributes), operands, opset)
            site.outputs = evaluate(find_operator("", op_type), site).outputs
            try:
                self._shared[key] = self._converted(site)
            except NotConvertibleError as error:
                raise NotConvertibleError(f"needs {op_type}, which {error}") from None
        return list(self._shared[key])

    def _operand(self, schema: Schema, inputs: Sequence[Any], position: int) -> TensorRef | None:
        given, port = inputs[position], port_at(schema.inputs, position)
        if given is None or isinstance(given, TensorRef):
            return given
        assert port is not None
        for at, fellow in enumerate(inputs) if port.variable else ():
            tied = port_at(schema.inputs, at)
            if isinstance(fellow, TensorRef) and tied and tied.variable == port.variable:
                return self.constant(given, fellow.dtype)
        is_float = isinstance(given, float) or DType.INT64 not in port.dtypes
        return self.constant(given, DType.FLOAT32 if is_float else DType.INT64)

    def constant(self, values: Any, dtype: DType | None = None) -> TensorRef:
        import numpy as np

        with np.errstate(over="ignore"):
            tensor = (
                values if isinstance(values, Tensor) else Tensor.from_numpy(values, dtype=dtype)
            )
        fact = from_tensor(tensor)
        key = (fact.dtype, fact.shape, repr(fact.values)) if fact.values is not None else object()
        if key not in self._shared:
            self._constants[name := self._name()] = tensor
            self._shared[key] = TensorRef(name, fact, self)
        operand: TensorRef = self._shared[key]
        return operand

    def cast(self, operand: TensorRef, dtype: DType) -> TensorRef:
        """A weight that is small, or whose type this opset can't cast, is stored anew."""
        tensor = self._constants.get(operand.name) or self._around.stored(operand.name)
        schema = find_schema("", "Cast", self._target)
        can_cast = schema is not None and operand.fact.dtype in schema.inputs[0].dtypes
        if tensor is None or (can_cast and operand.fact.values is None):
            return Vocabulary(self).at(max(self._target, PLAIN_OPSET)).Cast(operand, to=dtype)

        def blocks() -> Iterator[Any]:
            return (_cast(block, dtype) for block in tensor.blocks())

        if operand.fact.values is not None:
            return self.constant(_cast(tensor.numpy(), dtype))
        return self.constant(Tensor.computed("", dtype, tensor.shape, blocks))

    # Converting

    def _site(self, node: Node, operands: _Outputs, opset: int) -> OpsetSite:
        schema = runtime_schema(*node.key[:2], opset)
        return OpsetSite(self._around.frame, self, node, operands, schema, opset)

    def _converted(self, site: OpsetSite) -> _Outputs:
        op_type = site.node.op_type
        try:
            final = find_schema("", op_type, self._target)
            if final is None or final.deprecated:
                since = min((each.since for each in versions_of("", op_type)), default=0)
                raise NotConvertibleError(
                    f"came with opset {since}" if not final else "is withdrawn"
                )
            for before, after in itertools.pairwise(_path(site, final)):
                if (results := _step(site, before, after)) is not None:
                    return _listed(results)
            site.schema, site.opset = final, self._target
            return self._placed(site)
        except NotConvertibleError:
            if op_type not in EXPANSIONS or op_type in self._expanding:
                raise
        return self._expanded(site, EXPANSIONS[op_type])

    def _expanded(self, site: OpsetSite, recipe: Expansion) -> _Outputs:
        _require_clear_settings(site)
        operator = _operator_of(site.node)
        for rule in (*operator.demands, operator.shapes):  # A recipe relies on a node that can run.
            ask(rule, site)
        self._expanding.add(site.node.op)
        try:
            return _listed(recipe(site))
        finally:
            self._expanding.remove(site.node.op)

    def _placed(self, site: OpsetSite) -> _Outputs:
        """Add the node itself, between casts if its types need them."""
        has_kernel = self._around.has_kernel if self._needs_kernels else None
        inputs, outputs = suitable_types(site, has_kernel)
        operands = [
            each.cast(inputs[at]) if each and at in inputs else each
            for at, each in enumerate(site.operands)
        ]
        node = site.node
        node.inputs = [each.name if each else "" for each in operands]
        node.outputs = [name and self._name() for name in node.outputs]
        self._nodes.append(node)
        results: _Outputs = []
        for at, (name, fact) in enumerate(zip(node.outputs, site.outputs, strict=False)):
            made = TensorRef(name, Fact(outputs[at], fact.shape) if at in outputs else fact, self)
            results.append((made.cast(fact.dtype) if at in outputs else made) if name else None)
        return results

    def _name(self) -> str:
        return f"\0{next(self._numbers)}"


def _cast(array: Any, dtype: DType) -> Any:
    """As quiet as a Cast node is about what does not fit."""
    import numpy as np

    with np.errstate(all="ignore"):
        return array.astype(dtype.numpy())


def _operator_of(node: Node) -> Operator:
    return find_operator(*node.key[:2]) or _ANY


def _has_known_ports(site: OpsetSite) -> bool:
    """Whether it gives something, and its schema has a place for each value."""
    node, schema = site.node, site.schema
    sides = [(node.inputs, schema.inputs), (node.outputs, schema.outputs)] if schema else []
    named = ((ports, at) for names, ports in sides for at, name in enumerate(names) if name)
    return any(node.outputs) and all(port_at(ports, at) for ports, at in named)


def _listed(results: Results) -> _Outputs:
    return [results] if isinstance(results, TensorRef) else list(results)


def _path(site: OpsetSite, final: Schema) -> list[Schema]:
    """The operator's versions, from the node's to the final one."""
    versions = [each for each in versions_of("", final.name) if not each.deprecated]
    own = find_schema("", final.name, site.opset) or versions[0]
    low, high = sorted((own.since, final.since))
    between = {each.since: each for each in (own, *versions) if low <= each.since <= high}
    return [between[since] for since in sorted(between, reverse=own.since > low)]


def _step(site: OpsetSite, before: Schema, after: Schema) -> Results | None:
    """Take a node to the next version. If this raises, the node still means what it did."""
    is_up, op_type = after.since > before.since, before.name
    adapter = (
        UPGRADES.get((op_type, after.since)) if is_up else DOWNGRADES.get((op_type, before.since))
    )
    if adapter is not None:
        _require_clear_settings(site)
        if (results := adapter(site)) is not None:
            return results
    extra = [each for each in site.node.attributes if each.name not in after.attributes]
    for attribute in extra:
        known = before.attributes.get(attribute.name)
        if known is None or attribute.reference or attribute.value != known.default:
            raise NotConvertibleError(f"has the attribute {attribute.name}")
    used = {"input": list(map(bool, site.operands)), "output": list(map(bool, site.node.outputs))}
    for side, given in used.items():
        ports, most = getattr(before, f"{side}s"), arity(getattr(after, f"{side}s"))[1]
        if most is not None and any(given[most:]):
            port = port_at(ports, given.index(True, most))
            raise NotConvertibleError(f"has the {side} {port.name if port else most}")
    site.set(**{attribute.name: None for attribute in extra})
    del site.operands[arity(after.inputs)[1] or len(site.operands) :]
    del site.node.outputs[arity(after.outputs)[1] or len(site.node.outputs) :]
    site.schema, site.opset = after, after.since
    return None


def _require_clear_settings(site: OpsetSite) -> None:
    if any(each.reference for each in site.node.attributes):
        raise NotConvertibleError("takes an attribute from the call of its function")
    for each in site.node.attributes:
        if each.name in _FLAGS.split() and each.value not in (0, 1):
            raise NotConvertibleError(
                f"has {each.name}={each.value}, which runtimes read differently"
            )
