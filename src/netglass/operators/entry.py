"""All that is known of one operator beyond its schema."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from enum import Flag, auto
from types import MappingProxyType
from typing import Concatenate, NamedTuple, ParamSpec

from netglass.model.dtypes import DType
from netglass.operators.call import Call, Demand, NotKnownError, Rule
from netglass.operators.categories import Category
from netglass.operators.choices import Allowed
from netglass.operators.lanes import LaneRule
from netglass.operators.sizes import Size

_Fields = ParamSpec("_Fields")
_DOMAINS = {
    "ml": "ai.onnx.ml",
    "preview": "ai.onnx.preview",
    "training": "ai.onnx.preview.training",
    "ms": "com.microsoft",
    "nchwc": "com.microsoft.nchwc",
}


class Trait(Flag):
    NONE = 0
    CONVERTS = auto()
    """It gives its first input again, at most in another type."""
    RESHAPES = auto()
    """It gives the elements of its first input in their order, in another shape."""
    REORDERS = auto()
    """It gives them in another order."""
    PICKS = auto()
    """It gives some of them, or some more than once."""
    RANDOM = auto()
    """Its result may differ from run to run."""
    KEEPS_WEIGHT = CONVERTS | RESHAPES | REORDERS
    """With any of these, what it makes of a weight is still that weight."""


class Operator(NamedTuple):
    category: Category
    shapes: Rule | None = None
    """Gives the outputs. It raises ShapeConflictError where inputs leave no shape to give."""
    accepts: Mapping[str, Allowed] = MappingProxyType({})
    """The values of attributes; a key may name several. No rule sees a node that has others."""
    demands: Sequence[Demand] = ()
    """What it asks of its inputs in any runtime. Each may rely on those before it."""
    limits: Sequence[Demand] = ()
    """What onnxruntime's CPU kernel asks besides. These see the outputs too."""
    tolerated: Sequence[Demand] = ()
    """What the specification asks, and onnxruntime does not."""
    dtype: Callable[[Call, int], DType] | None = None
    """The element type of the output at a position, where the schema leaves it open."""
    macs: Callable[[Call], Size] | None = None
    """Multiply-adds, for convolutions, matrix products and their relatives, without bias."""
    traits: Trait = Trait.NONE
    inline: str = ""
    """The inputs whose values onnxruntime's inference reads, which it can't from a data file."""
    lanes: LaneRule | None = None
    """The axes along which it treats each index by itself. Without any, it can't carry a batch."""

    def allowed(self, attribute: str) -> Allowed | None:
        found = (each for names, each in self.accepts.items() if attribute in names.split())
        return next(found, None)


def unknown_macs(call: Call) -> Size:
    """For work that depends on data, or lies in a subgraph that could not be followed."""
    raise NotKnownError


OPERATORS: dict[tuple[str, str], Operator] = {}
"""By domain and name. Importing `families` fills it."""


def _entering(make: Callable[_Fields, Operator]) -> Callable[Concatenate[str, _Fields], Operator]:
    def define(names: str, /, *arguments: _Fields.args, **fields: _Fields.kwargs) -> Operator:
        operator = make(*arguments, **fields)
        for name in names.split():
            prefix, _, op_type = name.rpartition(":")
            key = _DOMAINS.get(prefix, prefix), op_type
            assert key not in OPERATORS, f"{name} is defined twice"
            OPERATORS[key] = operator
        return operator

    return define


define = _entering(Operator)
"""Takes names, then an Operator's fields. A name may follow its domain, as in `ms:FusedConv`."""
