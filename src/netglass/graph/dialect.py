"""What a model's format means beyond what its fields say."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any

from netglass.model.attribute import Attribute
from netglass.model.graph import Graph, Node, Opset
from netglass.model.model import Model

if TYPE_CHECKING:
    from netglass.operators.call import Rule
    from netglass.targets.target import Target


class Dialect:
    """ONNX's own conventions. Another format overrides those in which it differs."""

    title = "ONNX"
    own_attributes: tuple[str, ...] = ()
    """Those that it adds to operators to say how values are stored."""
    is_compiled = False
    """Whether a tool has fixed it for its runtime: no size or weight's shape can change, every
    node has a name and every value a declared type, and declared inner shapes mean nothing."""
    has_channels_last = False
    """Whether an image may be held with its channels last, with nothing to say so."""

    def imports(self, model: Model) -> Sequence[Opset]:
        return model.opsets

    def value_attributes(self, node: Node) -> Sequence[Attribute]:
        """The string attributes that name a value, which the node reads like an input."""
        return ()

    def implicit_inputs(self, node: Node) -> list[str]:
        return [str(each.value, "utf-8", "surrogateescape") for each in self.value_attributes(node)]

    def shape_rules(self) -> Mapping[str, Rule]:
        """For the operators whose shapes are not ONNX's."""
        return {}

    def storage_keys(self, graph: Graph) -> Mapping[str, Hashable]:
        """By name, what must be equal beside the values for one weight to stand for another."""
        return {}

    def usual_target(self, model: Model) -> Target | None:
        """What to check it for if the user names nothing. None is the newest onnxruntime."""
        return None

    def runnable(self, model: Model, target: str | None = None) -> Model:
        """A model of standard ONNX that computes what this one would on the target."""
        return model

    def facts(self, model: Model) -> dict[str, Any]:
        """The keys that it adds to `info --json`."""
        return {}


ONNX = Dialect()

# Dialects build on the layers above this one, so they are found by name and loaded on first use.
_MODULES = {"espdl": "netglass.espdl.dialect"}


def dialect_of(model: Model) -> Dialect:
    return import_module(_MODULES[model.format]).DIALECT if model.format in _MODULES else ONNX
