"""One use of an operator, as a rule sees it: a node, its signature and the types of its values."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, partial

from netglass.analysis.infer.engine import Frame
from netglass.analysis.infer.settings import plain_settings
from netglass.checks.locations import at_node
from netglass.checks.subject import Subject
from netglass.graph.scope import Scope
from netglass.model.attribute import Attribute
from netglass.model.dtypes import DType
from netglass.model.graph import Node, canonical_domain
from netglass.model.types import MapType, OptionalType, SequenceType, TensorType, Type
from netglass.operators.facts import OTHER, TENSOR, Fact
from netglass.operators.runtime import runtime_schema
from netglass.operators.schemas import Port, Schema, port_at


class Use:
    def __init__(
        self, subject: Subject, scope: Scope, position: int, frame: Frame | None = None
    ) -> None:
        self.subject = subject
        self.scope = scope
        self.frame = frame
        self.position = position
        self.at = partial(at_node, scope, position)
        self.node = node = scope.nodes[position]
        # onnxruntime makes a weight of any node called Constant, whatever its domain.
        self.domain = "" if node.op_type == "Constant" else canonical_domain(node.domain)
        callee = scope.tree.callee(node)
        self.function = callee.function if callee else None
        """The model's own function, if the node calls one."""
        # onnxruntime takes the newest version of a domain that it knows and that is not imported.
        self.opset = scope.opsets.get(self.domain, subject.release.opsets.get(self.domain))
        self.schema: Schema | None = None
        """None for a function, and for an operator that does not exist at this opset."""
        if self.opset is not None and self.function is None:
            schema = runtime_schema(self.domain, node.op_type, self.opset)
            is_known = schema and not subject.release.is_withdrawn(schema)
            self.schema = schema if is_known else None
        self.attributes = self._resolved_attributes()
        """With references to the function's attributes followed, where the call is known."""

    def _resolved_attributes(self) -> dict[str, Attribute]:
        found = {each.name: each for each in self.node.attributes}
        if self.frame is None or self.scope.function is None:
            return found
        given = self.frame.attributes
        return {
            name: given[each.reference] if each.reference else each
            for name, each in found.items()
            if not each.reference or each.reference in given
        }

    @property
    def title(self) -> str:
        return f"{self.node.op} (opset {self.opset})" if self.function is None else self.node.op

    @property
    def becomes_weight(self) -> bool:
        """onnxruntime makes a weight of such a Constant, without holding it to its signature."""
        return self.node.op == "Constant" and self.scope.is_main

    def type_of(self, name: str) -> str:
        """As signatures write it, or empty if it is unknown."""
        return type_name(self.frame.fact(name)) if self.frame and name else ""

    def typed(self, side: str) -> Iterator[tuple[int, Port, str]]:
        """The position, port and type of each input, or each output, whose type is known."""
        for index, name in enumerate(getattr(self.node, side)) if self.schema else ():
            port = port_at(getattr(self.schema, side), index)
            if port is not None and (found := self.type_of(name)):
                yield index, port, found


def likeness(node: Node, frame: Frame | None) -> tuple[object, ...]:
    """Equal for two nodes of a scope only if all rules about uses say the same of them."""
    settings = plain_settings(node, rough=True) if node.attributes else ()
    is_constant = node.op_type == "Constant" and not (frame and frame.scope.function)
    if settings is None or is_constant:
        settings = tuple([(each.name, each.type) for each in node.attributes])
        settings += () if is_constant else (id(node), id(frame))
    names = (*node.inputs, *node.outputs)
    types = [type_name(frame.fact(name)) if frame and name else bool(name) for name in names]
    return node.op_type, node.domain, node.overload, settings, len(node.inputs), *types


def type_name(fact: Fact) -> str:
    """`float32` or `sequence<int64>`, or empty if any part is unknown."""
    if fact.kind == TENSOR:
        return _dtype_name(fact.dtype)
    if fact.kind == OTHER:
        return declared_name(fact.other)
    inner = type_name(fact.element) if fact.element else ""
    return inner and f"{fact.kind}<{inner}>"


def declared_name(declared: Type | None) -> str:
    """The same for a declared type."""
    match declared:
        case TensorType():
            return _dtype_name(declared.dtype)
        case SequenceType() | OptionalType():
            kind = "sequence" if isinstance(declared, SequenceType) else "optional"
            return (inner := declared_name(declared.element)) and f"{kind}<{inner}>"
        case MapType():
            return (inner := declared_name(declared.value)) and f"map<{declared.key},{inner}>"
    return ""


@cache
def _dtype_name(dtype: DType) -> str:
    return str(dtype) if dtype.known else ""
