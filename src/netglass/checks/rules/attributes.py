"""Attributes: each is one that the operator has, of the right type and with a possible value."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from netglass.checks.findings import Severity
from netglass.checks.locations import at_node
from netglass.checks.registry import Problem, node_rule, rule
from netglass.checks.uses import Use
from netglass.graph.scope import Scope
from netglass.model.attribute import Attribute, AttributeType
from netglass.model.dtypes import DType
from netglass.operators.catalog import find_operator
from netglass.operators.choices import DTYPE_ATTRIBUTES
from netglass.operators.schemas import Schema, versions_of
from netglass.text import listing, quoted, suggestion


@node_rule("unknown-attribute", Severity.ERROR)
def unknown_attribute(use: Use) -> Iterator[Problem]:
    """The operator has no such attribute at this opset. Often it has become an input."""
    if (schema := use.schema) is None:
        return
    release = use.subject.release
    for name in use.attributes:
        if name not in schema.attributes and not name.startswith("__"):  # Those are for tools.
            is_tolerated = release.takes_any_attribute(schema) or use.becomes_weight
            yield Problem(
                use.at(attribute=name),
                f"{use.title} has no attribute {quoted(name)}",
                _what_was_meant(schema, name),
                Severity.WARNING if is_tolerated else None,
            )


def _what_was_meant(schema: Schema, name: str) -> str:
    inputs = [port.name for port in schema.inputs]
    if name in inputs:
        return f"at this opset it is input {inputs.index(name)}: give it as a tensor there"
    versions = versions_of(schema.domain, schema.name)
    if having := [each.since for each in versions if name in each.attributes]:
        if having[-1] > schema.since:
            return f"it arrived in opset {next(v for v in having if v > schema.since)}"
        return f"it was dropped in opset {next(v.since for v in versions if v.since > having[-1])}"
    known = list(schema.attributes)
    return suggestion(name, known) or f"remove it; there are {listing(known, most=20) or 'none'}"


@node_rule("missing-attribute", Severity.ERROR)
def missing_attribute(use: Use) -> Iterator[Problem]:
    """A node lacks an attribute that its operator requires."""
    if (schema := use.schema) is None:
        return
    strays = [name for name in use.attributes if name not in schema.attributes]
    for each in schema.attributes.values():
        # If it is there under a misspelt name, that is reported.
        if each.required and each.name not in use.attributes and not suggestion(each.name, strays):
            message = f"{use.title} needs the attribute {quoted(each.name)}"
            yield Problem(use.at(), message, f"add it, as {each.type}")
    if schema.name == "Constant" and not use.node.attributes and len(schema.attributes) > 1:
        yield Problem(use.at(), "the Constant has no value", "add the attribute 'value'")


@node_rule("duplicate-attribute", Severity.ERROR)
def duplicate_attribute(use: Use) -> Iterator[Problem]:
    """A node has two attributes of one name."""
    for name, count in Counter(each.name for each in use.node.attributes).items():
        if count > 1:
            message = f"the attribute {quoted(name)} is given {count} times"
            yield Problem(use.at(attribute=name), message, "keep only one")


@node_rule("attribute-type", Severity.ERROR)
def attribute_type(use: Use) -> Iterator[Problem]:
    """An attribute has another type than the operator takes, such as an integer for a float."""
    for name, given in use.attributes.items() if use.schema else ():
        known = use.schema and use.schema.attributes.get(name)
        if known and given.type is not known.type:
            is_whole = (given.type.item, known.type.item) == (
                AttributeType.INT,
                AttributeType.FLOAT,
            )
            yield Problem(
                use.at(attribute=name),
                f"{quoted(name)} of {use.title} must be {known.type}, not {given.type}",
                "write 1.0 for 1" if is_whole else f"give it as {known.type}",
                Severity.WARNING if use.becomes_weight and given.stored is not None else None,
            )


@rule("untyped-attribute", Severity.ERROR)
def untyped_attribute(scope: Scope) -> Iterator[Problem]:
    """The file gives an attribute's value and not its type, as hand-made protobuf often does."""
    for position, node in enumerate(scope.nodes):
        for each in node.attributes:
            if each.spelling and "type" in each.spelling.omitted:
                message = f"the attribute {quoted(each.name)} does not state its type"
                fix = f"set its field 'type' to {each.type.name}"
                yield Problem(at_node(scope, position, attribute=each.name), message, fix)


@node_rule("attribute-value", Severity.ERROR)
def attribute_value(use: Use) -> Iterator[Problem]:
    """An attribute has a value that the operator rejects, such as an unknown mode or a stride 0."""
    for name, given in use.attributes.items():
        known = use.schema and use.schema.attributes.get(name)
        if known and given.type is known.type and (wanted := _wanted(use, name, given)):
            message = f"{quoted(name)} of {use.title} has a value that it can't take"
            yield Problem(use.at(attribute=name), message, f"it must be {wanted}")


def _wanted(use: Use, name: str, given: Attribute) -> str:
    """What the value should be, or nothing if it is fine."""
    is_dtype = name in DTYPE_ATTRIBUTES and given.type is AttributeType.INT and not use.domain
    if (
        is_dtype
        and given.stored is not None
        and (given.value or name == "to")
        and not DType(given.value).known
    ):
        return "the number of an element type, such as 1 for float32"
    operator = find_operator(use.domain, use.node.op_type)
    allowed = operator and operator.allowed(name)
    if allowed is None or all(item in allowed.values for item in given.items):
        return ""
    return allowed.description
