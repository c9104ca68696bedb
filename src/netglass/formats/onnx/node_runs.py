"""Making nodes from their bytes and templates, once they are asked for.

This module is not compiled: the interpreter fills a slot several times faster than mypyc's code.
"""

from __future__ import annotations

from netglass.formats.onnx.fast_split import split_metadata, split_names
from netglass.model.attribute import Attribute
from netglass.model.graph import Node, NodeRun
from netglass.model.tensor import Tensor, copied_tensor
from netglass.wire.varint import encode_varint

# Filling the slots of a blank object takes half the time of calling `__init__`.
_new = object.__new__


class WireNodes(NodeRun):
    """They have been found sound, so making them can't fail."""

    def __init__(
        self, window: bytes, extent: slice, templates: list[Node], *, has_metadata: bool
    ) -> None:
        self._window, self._extent = window, extent
        self.templates = templates
        self._has_metadata = has_metadata

    @property
    def data(self) -> bytes:
        return self._window[self._extent]

    def may_mention(self, name: str) -> bool:
        raw = name.encode("utf-8", "surrogateescape")
        return encode_varint(len(raw)) + raw in self.data

    def nodes(self) -> list[Node]:
        columns, nodes = split_names(self.data), []
        for like, inputs, outputs, name in zip(self.templates, *columns, strict=True):
            node = _new(Node)
            node.inputs, node.outputs, node.name = inputs, outputs, name
            node.op_type, node.domain, node.spelling = like.op_type, like.domain, like.spelling
            node.metadata, node.device_configurations = {}, ()
            node.overload = node.doc_string = ""
            node.attributes = attributes = []
            for attribute in like.attributes:
                attributes.append(copy_attribute(attribute))
            nodes.append(node)
        if self._has_metadata:
            for node, metadata in zip(nodes, split_metadata(self.data), strict=True):
                node.metadata = metadata
        return nodes


def copy_attribute(like: Attribute) -> Attribute:
    copy, value = _new(Attribute), like.stored
    copy.name, copy.type, copy.spelling = like.name, like.type, like.spelling
    copy.reference, copy.doc_string = like.reference, like.doc_string
    copy.stored = copied_tensor(value) if type(value) is Tensor else value
    return copy
