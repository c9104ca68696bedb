"""Holding a call against an operator's schema, with errors that say what was meant."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

from netglass.build.values import Value
from netglass.errors import UsageError
from netglass.limits import MAX_NODES
from netglass.model.attribute import Attribute
from netglass.model.attribute_values import make_attribute
from netglass.model.dtypes import DType
from netglass.model.graph import Node
from netglass.model.literals import shared_dtype
from netglass.model.tensor import Tensor
from netglass.operators import schemas
from netglass.operators.choices import DTYPE_ATTRIBUTES
from netglass.operators.schemas import CONSTANT_DTYPES, Port, Schema, arity, port_at
from netglass.text import listing, plural, quoted, suggestion

_MOST_INPUTS_REMEMBERED = 16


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
        self.plain_input_counts = range(0) if self._required else counts
        """With this many inputs and no attributes, a call needs no `bind`."""
        self._input_positions = {port.name: index for index, port in enumerate(schema.inputs)}
        self._tied_inputs: dict[str, list[int]] = {}
        for index, port in enumerate(schema.inputs):
            if port.variable:
                self._tied_inputs.setdefault(port.variable, []).append(index)
        self._ties = [
            variable
            for variable, [first, *others] in self._tied_inputs.items()
            if others or schema.inputs[first].option == "variadic"
        ]
        self._only_dtypes = {
            port: schemas.only_dtype(port) for port in schema.inputs + schema.outputs
        }
        self.first_dtypes: dict[tuple[DType | None, ...], DType | None] = {}
        """By input types that were found to agree: the first output's, if they tell it."""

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
        if self.schema.name == "ConstantOfShape":
            return list(map(_with_one_element, attributes))
        return attributes

    def check_skipped(self, position: int) -> None:
        port = port_at(self.schema.inputs, position)
        if port is not None and port.option != "optional":
            raise UsageError(f"{self._title} needs its input {port.name}, and was given None")

    def literal_dtype(
        self, position: int, inputs: Sequence[Any], attributes: Sequence[Attribute]
    ) -> DType | Value | None:
        """The type for plain Python numbers at an input, or a value whose unknown type it is."""
        port = port_at(self.schema.inputs, position)
        if port is None:
            return None
        tied = self._tied_to(port.variable, inputs) or [inputs[position]]
        if dtype := _known_dtype(tied) or self._only_dtypes[port]:
            return dtype
        if any(map(_tied, [port], self.schema.outputs)) and (
            dtype := self._named_dtype(attributes)
        ):
            return dtype
        untyped = next((each for each in tied if isinstance(each, Value)), None)
        return untyped or shared_dtype([each for each in tied if each is not None], port.dtypes)

    def check_ties(self, inputs: Sequence[Value | Tensor | None]) -> None:
        for variable in self._ties:
            first = None
            for each in self._tied_to(variable, inputs):
                if each is None or not each.dtype or each.dtype is first:
                    continue
                if first:
                    raise UsageError(
                        f"{self._title} needs inputs of one type, not {first} and {each.dtype}",
                        help=f"convert one: g.op.Cast(value, to='{first}'), or an array's astype",
                    )
                first = each.dtype

    def with_split_count(
        self, inputs: Sequence[Any], attributes: tuple[Attribute, ...], count: int
    ) -> tuple[Attribute, ...]:
        """From version 18, Split needs either its sizes or `num_outputs`."""
        given = {each.name: each for each in attributes}
        sizes: Any = inputs[1] if inputs[1:] else given["split"].value if "split" in given else None
        stated = given.get("num_outputs")
        has_sizes = sizes is not None and not (isinstance(sizes, str) and not sizes)
        if stated and has_sizes:
            raise UsageError(f"{self._title} takes split or num_outputs", help="leave one out")
        is_listed = isinstance(sizes, list | tuple) or getattr(sizes, "ndim", 0) == 1
        parts = len(sizes) if is_listed else stated.value if stated else None
        if parts is not None and parts != count:
            message = (
                f"{self._title} can't give {plural(parts, 'part')} as {plural(count, 'output')}"
            )
            raise UsageError(message, help="make the two agree")
        if stated or has_sizes or "num_outputs" not in self.schema.attributes:
            return attributes
        return (*attributes, make_attribute("num_outputs", count))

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
        self,
        dtypes: tuple[DType | None, ...],
        inputs: Sequence[Value | None],
        attributes: Sequence[Attribute],
    ) -> DType | None:
        """Check the inputs, whose types are `dtypes`, and give the type of the first output."""
        if dtypes in self.first_dtypes:
            return self.first_dtypes[dtypes] or self._named_dtype(attributes)
        self.check_ties(inputs)
        dtype = self.output_dtype(0, inputs)
        if len(dtypes) <= _MOST_INPUTS_REMEMBERED:
            self.first_dtypes[dtypes] = dtype
        return dtype or self._named_dtype(attributes)

    def output_dtype(self, position: int, inputs: Sequence[Value | None]) -> DType | None:
        if (port := port_at(self.schema.outputs, position)) is None:
            return None
        return self._only_dtypes[port] or _known_dtype(self._tied_to(port.variable, inputs))

    def _named_dtype(self, attributes: Sequence[Attribute]) -> DType | None:
        """The type that the attributes give the first output."""
        if self.schema.name in ("Constant", "ConstantOfShape"):
            if not attributes:
                return DType.FLOAT32
            held = attributes[0].stored
            is_tensor = isinstance(held, Tensor)
            return held.dtype if is_tensor else CONSTANT_DTYPES.get(attributes[0].type.item)
        for attribute in attributes:
            if attribute.name in DTYPE_ATTRIBUTES and isinstance(attribute.stored, int):
                is_sequence = self.schema.name == "SequenceEmpty"
                return None if is_sequence else _numbered_dtype(attribute.stored)
        return None

    def _tied_to(self, variable: str, inputs: Sequence[Any]) -> list[Any]:
        tied: list[Any] = []
        for index in self._tied_inputs.get(variable, ()):
            is_variadic = self.schema.inputs[index].option == "variadic"
            tied += inputs[index : None if is_variadic else index + 1]
        return tied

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
        message = f"{self._title} can't have {plural(count, side)}"
        return UsageError(message, help=f"its {side}s are: {schemas.port_list(ports)}")


def _tied(first: Port, second: Port) -> bool:
    return bool(first.variable) and first.variable == second.variable


@lru_cache
def _numbered_dtype(number: int) -> DType | None:
    return DType(number) or None


def _known_dtype(inputs: Sequence[Any]) -> DType | None:
    for each in inputs:
        if isinstance(each, (Value, Tensor)) and each.dtype:
            return each.dtype
    return None


def _with_one_element(attribute: Attribute) -> Attribute:
    tensor = attribute.stored
    if not isinstance(tensor, Tensor) or tensor.shape == (1,):
        return attribute
    if tensor.size != 1:
        message = f"ConstantOfShape fills with one value, not {tensor.size}"
        raise UsageError(message, help="to repeat several, use Expand or Tile")
    return Attribute(attribute.name, attribute.type, Tensor.from_numpy(tensor.numpy().reshape(1)))


def _variadic_count(node: Node, inputs: Sequence[Any]) -> int:
    """How many outputs a node has by its attributes and constant inputs."""
    if (body := node.get("body") or node.get("then_branch")) is not None:
        return len(body.outputs) - (node.op_type == "Loop")  # Less the condition.
    sizes = inputs[1] if node.op_type == "Split" and inputs[1:] else node.get("split", ())
    if count := node.get("num_outputs") or (0 if isinstance(sizes, Value | str) else len(sizes)):
        return int(count)
    raise UsageError(f"{node.op_type} has any number of outputs", help="say how many: outputs=2")
