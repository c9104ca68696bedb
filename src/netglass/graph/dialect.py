"""What a model's format means beyond what its fields say."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module

from netglass.model.attribute import Attribute
from netglass.model.graph import Node, Opset
from netglass.model.model import Model


class Dialect:
    """ONNX's own conventions. Another format overrides those in which it differs."""

    def imports(self, model: Model) -> Sequence[Opset]:
        return model.opsets

    def value_attributes(self, node: Node) -> Sequence[Attribute]:
        """The string attributes that name a value, which the node reads like an input."""
        return ()

    def implicit_inputs(self, node: Node) -> list[str]:
        return [str(each.value, "utf-8", "surrogateescape") for each in self.value_attributes(node)]


ONNX = Dialect()

# Dialects build on the layers above this one, so they are found by name and loaded on first use.
_MODULES = {"espdl": "netglass.espdl.dialect"}


def dialect_of(model: Model) -> Dialect:
    return import_module(_MODULES[model.format]).DIALECT if model.format in _MODULES else ONNX
