"""Holding a call against an operator's schema, with errors that say what was meant."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Any

from netglass.build.attributes import make_attribute
from netglass.build.values import Value
from netglass.errors import UsageError
from netglass.limits import MAX_NODES
from netglass.model.attribute import Attribute
from netglass.model.dtypes import DType
from netglass.model.graph import Node
from netglass.ops import schemas
from netglass.ops.schemas import Port, Schema, arity, port_at
from netglass.text import listing, plural, quoted, suggestion


@cache
def signature_of(domain: str, op_type: str, opset: int) -> Signature:
    schema = schemas.find_schema(domain, op_type, opset)
    if schema is not None and not schema.deprecated:
        return Signature(schema, opset)
    title = f"{domain or 'ai.onnx'} v{opset}"
    usable = [each.since for each in schemas.versions_of(domain, op_type) if not each.deprecated]
    if later := [since for since in usable if since > opset]:
        advice = f"it is there from version {later[0]}: build with that opset or a later one"
    elif schema is not None:
        advice = f"it was withdrawn in version {schema.since}: use its successor, or an older opset"
    else:
        advice = suggestion(op_type, schemas.operator_names(domain))
        advice = advice or "for an operator of your own, use g.domain('your.domain')"
    raise UsageError(f"{title} has no operator {quoted(op_type)}", help=advice)


class Signature:
    def __init__(self, schema: Schema, opset: int) -> None:
        self.schema = schema
        self._title = f"{schema.name} (opset {opset})"
        self._fewest, most_inputs = arity(schema.inputs)
        self._outputs = fewest, most = arity(schema.outputs)
        self._most_inputs = MAX_NODES if most_inputs is None else most_inputs
        self.has_one_output = most is not None and fewest <= 1
        """Unless more are asked for."""
        self._required = [each.name for each in schema.attributes.values() if each.required]
        counts = range(max(self._fewest, 1), self._most_inputs + 1)
        self.plain_input_counts = () if self._required else counts
        """With this many inputs and no attributes, a call needs no `bind`."""
        self._input_positions = {port.name: index for index, port in enumerate(schema.inputs)}
        first = schema.outputs[0] if schema.outputs else None
        self._fixed_dtype = first and _only_dtype(first)
        tied = (i for i, port in enumerate(schema.inputs) if first and _tied(port, first))
        self._dtype_input = next(tied, None)

    def bind(self, inputs: list[Any], keywords: dict[str, Any]) -> list[Attribute]:
        """Make the attributes. Keywords that name an input are moved into `inputs`."""
        attributes = []
        for name, value in keywords.items():
            if value is None and (name in self.schema.attributes or name in self._input_positions):
                continue
            if known := self.schema.attributes.get(name):
                attributes.append(make_attribute(name, value, known.type))
            elif name in self._input_positions:
                self._place(inputs, self._input_positions[name], value)
            else:
                raise self._unknown_attribute(name)
        for name in self._required:
            if keywords.get(name) is None:
                raise UsageError(f"{self._title} needs the attribute {quoted(name)}")
        while inputs and inputs[-1] is None:
            inputs.pop()
        if not self._fewest <= len(inputs) <= self._most_inputs:
            raise self._wrong_count("input", self.schema.inputs, len(inputs))
        return attributes

    def check_skipped(self, position: int) -> None:
        port = port_at(self.schema.inputs, position)
        if port is not None and port.option != "optional":
            raise UsageError(f"{self._title} needs its input {port.name}, and was given None")

    def literal_dtype(self, position: int, inputs: Sequence[Any]) -> DType | None:
        """The type for plain Python numbers at an input: the only one, or that of a tied input."""
        port = port_at(self.schema.inputs, position)
        if port is None:
            return None
        for index, other in enumerate(inputs):
            other_port = port_at(self.schema.inputs, index)
            if isinstance(other, Value) and other.dtype and other_port and _tied(port, other_port):
                return other.dtype
        return _only_dtype(port)

    def output_count(
        self, inputs: Sequence[Any], attributes: Sequence[Attribute], wanted: int | None
    ) -> int:
        fewest, most = self._outputs
        if wanted is None:
            node = Node(self.schema.name, attributes=list(attributes))
            return max(fewest, 1) if most is not None else _variadic_count(node, inputs)
        if wanted < fewest or (most is not None and wanted > most):
            raise self._wrong_count("output", self.schema.outputs, wanted)
        return wanted

    def first_dtype(
        self, inputs: Sequence[Value | None], attributes: Sequence[Attribute]
    ) -> DType | None:
        if self._dtype_input is not None and self._dtype_input < len(inputs):
            source = inputs[self._dtype_input]
            return source.dtype if source else None
        for attribute in attributes:
            if attribute.name == "to" and isinstance(attribute.stored, int):
                return DType(attribute.stored)
        return self._fixed_dtype

    def _place(self, inputs: list[Any], position: int, value: Any) -> None:
        inputs += [None] * (position + 1 - len(inputs))
        if inputs[position] is not None:
            port = self.schema.inputs[position]
            raise UsageError(f"{self._title} was given its input {port.name} twice")
        inputs[position] = value

    def _unknown_attribute(self, name: str) -> UsageError:
        schema = self.schema
        versions = schemas.versions_of(schema.domain, schema.name)
        if others := [str(each.since) for each in versions if name in each.attributes]:
            advice = f"it has that one in version {listing(others, last='or')}"
        else:
            advice = suggestion(name, [*schema.attributes, *self._input_positions])
        advice = advice or f"it has {listing(list(schema.attributes), most=20) or 'none'}"
        return UsageError(f"{self._title} has no attribute {quoted(name)}", help=advice)

    def _wrong_count(self, side: str, ports: Sequence[Port], count: int) -> UsageError:
        marks = {"single": "", "optional": "?", "variadic": "..."}
        names = ", ".join(port.name + marks[port.option] for port in ports) or "none"
        message = f"{self._title} can't have {plural(count, side)}"
        return UsageError(message, help=f"its {side}s are: {names}")


def _tied(first: Port, second: Port) -> bool:
    return bool(first.variable) and first.variable == second.variable


def _only_dtype(port: Port) -> DType | None:
    [name, *others] = port.types
    return None if others or "<" in name else DType.of(name)


def _variadic_count(node: Node, inputs: Sequence[Any]) -> int:
    """How many outputs a node has by its attributes and constant inputs."""
    if (body := node.get("body") or node.get("then_branch")) is not None:
        return len(body.outputs) - (node.op_type == "Loop")  # Less the condition.
    sizes = inputs[1] if node.op_type == "Split" and inputs[1:] else node.get("split", ())
    if count := node.get("num_outputs") or (0 if isinstance(sizes, Value | str) else len(sizes)):
        return int(count)
    raise UsageError(f"{node.op_type} has any number of outputs", help="say how many: outputs=2")
