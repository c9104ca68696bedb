"""Changing a file: as bytes, for the parser, and as a model, for all that comes after it."""

from __future__ import annotations

import copy
import math
import warnings
from collections.abc import Sequence
from dataclasses import replace
from random import Random
from typing import Any

import netglass as ng
from netglass.model.attribute import AttributeType
from netglass.model.graph import Body
from netglass.model.walk import all_tensors, bodies
from netglass.operators.schemas import operator_names, versions_of

_INTEGERS = (0, 1, 2, 3, 4, 7, 64, -1, -2, -5, 2**31 - 1, -(2**31), 2**40, 2**63 - 1, -(2**63))
_FLOATS = (0.0, -1.0, 0.5, 1e-30, 3e38, math.inf, math.nan)
_TEXTS = ("", "n", "/", "/a/b.0/c", "a+b", "SAME_UPPER", "ij,jk->ik", "<&\x1b\udcff", "9" * 30)
_DOMAINS = ("", "", "", "com.microsoft", "ai.onnx.ml")
_EDGE_BYTES = b"\0\1\x7f\x80\xff{}[]<>(),:=\"'\\-@#.0x"


def damaged(data: bytes, rng: Random) -> bytes:
    """The file with a few bytes replaced: at random, by others of its own, or by edge cases."""
    for _ in range(rng.choice([1, 1, 1, 2, 8])):
        at, other = rng.randrange(len(data)), rng.randrange(len(data))
        own = data[other : other + rng.choice([1, 4, 12])]
        edge = bytes([rng.choice(_EDGE_BYTES)])
        patch = rng.choice([own, edge, edge, rng.randbytes(1), b"", b"null", b"9" * 5000])
        end = at + rng.choice([len(patch), len(patch), 0, 1, 9])
        data = data[:at] + patch + data[end:] or edge
    return data


def mutated(data: bytes, form: str, rng: Random) -> bytes | None:
    """The file with a few changes, or None if it holds no model or can't hold the changes."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ng.NetglassWarning)
            model = ng.load(data, format=form)
            for _ in range(rng.randint(1, 3)):
                _change(model, rng)
            return ng.to_bytes(model, format=form)
    except ng.NetglassError:
        return None


def _change(model: ng.Model, rng: Random) -> None:
    everywhere = bodies(model)
    nodes = [(body, node) for body in everywhere for node in body.nodes]
    attributes = [attribute for _, node in nodes for attribute in node.attributes]
    graphs = [body for body in everywhere if isinstance(body, ng.Graph)]
    values = [value for g in graphs for value in (*g.inputs, *g.outputs, *g.value_info)]
    kinds: list[Sequence[Any]] = [nodes, nodes, attributes, values, all_tensors(model)]
    match rng.choice(rng.choice(kinds) or [None]):
        case (body, node):
            _change_node(body, node, model, rng)
        case ng.Attribute() as attribute:
            _change_attribute(attribute, rng)
        case ng.Tensor() as tensor:
            _change_tensor(tensor, rng)
        case ng.ValueInfo() as value:
            value.type = _changed_type(value.type, rng)
    if model.opsets and rng.random() < 0.1:
        rng.choice(model.opsets).version = rng.randint(-1, 30)


def _change_node(body: Body, node: ng.Node, model: ng.Model, rng: Random) -> None:
    other = rng.choice(body.nodes)
    names = [*other.inputs, *other.outputs, ""]
    match rng.randrange(8):
        case 0:
            node.inputs = _changed(node.inputs, names, rng)
        case 1:
            node.outputs = _changed(node.outputs, [*names, "new"], rng)
        case 2:
            node.name = rng.choice([*_TEXTS, other.name])
        case 3:
            body.nodes = _changed(body.nodes, [copy.deepcopy(node)], rng)
        case 4 if model.functions:
            node.domain, node.op_type, node.overload = rng.choice(model.functions).key
        case 5:
            node.domain = rng.choice(_DOMAINS)
            node.op_type = rng.choice(operator_names(node.domain))
        case _:
            versions = versions_of(node.domain, node.op_type)
            known = [(a.name, a.type) for schema in versions for a in schema.attributes.values()]
            added = ng.Attribute(*rng.choice(known or [("axis", AttributeType.INT)]))
            _change_attribute(added, rng)
            node.attributes = _changed(node.attributes, [added], rng)


def _change_attribute(attribute: ng.Attribute, rng: Random) -> None:
    choices: dict[AttributeType, Sequence[Any]] = {
        AttributeType.INT: _INTEGERS,
        AttributeType.FLOAT: _FLOATS,
        AttributeType.STRING: [text.encode(errors="surrogateescape") for text in _TEXTS],
        AttributeType.TENSOR: [ng.Tensor.from_numpy([1])],
        AttributeType.GRAPH: [ng.Graph()],
    }
    if attribute.type.item not in choices or rng.random() < 0.15:
        item = rng.choices(list(choices), weights=[6, 1, 1, 1, 1])[0]
        attribute.type, attribute.value = AttributeType[item.name + rng.choice(["", "S"])], None
    among = choices[attribute.type.item]
    is_list = attribute.type.is_list
    attribute.value = tuple(_changed(attribute.items, among, rng)) if is_list else rng.choice(among)


def _change_tensor(tensor: ng.Tensor, rng: Random) -> None:
    match rng.randrange(5):
        case 0:
            tensor.dtype = ng.DType(rng.randrange(31))
        case 1:
            tensor.shape = tuple(_changed(tensor.shape, _INTEGERS, rng))
        case 2:
            tensor.set_values(rng.choices(_FLOATS, k=rng.randrange(5)), dtype="float32")
        case _:
            count = tensor.size if 0 < tensor.size <= 8 else rng.randrange(5)
            tensor.set_values(rng.choices(_INTEGERS, k=count), dtype="int64")
            tensor.shape = () if count == 1 and rng.random() < 0.5 else tensor.shape


def _changed_type(declared: ng.Type | None, rng: Random) -> ng.Type | None:
    if not isinstance(declared, ng.TensorType):
        return ng.TensorType(ng.DType.FLOAT32, (2,))
    if rng.random() < 0.7:
        return declared.with_shape(_changed(declared.shape or (), [*_INTEGERS, *_TEXTS, None], rng))
    retyped = replace(declared, dtype=ng.DType(rng.randrange(31)))
    wrapped = ng.SequenceType(declared), ng.OptionalType(declared)
    return rng.choice([None, retyped, retyped, declared.with_shape(None), *wrapped])


def _changed(items: Sequence[Any], among: Sequence[Any], rng: Random) -> list[Any]:
    """The items with one replaced, added or removed."""
    at = rng.randrange(len(items) + 1)
    added, removed = rng.choice([(1, 1), (1, 1), (1, 0), (0, 1)])
    return [*items[:at], *rng.choices(among, k=added), *items[at + removed :]]
