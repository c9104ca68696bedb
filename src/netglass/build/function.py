"""Building a local function: an operator that the model defines for itself."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from netglass.build.body import BodyBuilder
from netglass.build.values import Value
from netglass.errors import UsageError
from netglass.model.attribute import Attribute, AttributeType
from netglass.model.attribute_values import AttributeReference, make_attribute
from netglass.model.graph import Function, Opset
from netglass.model.tensor import Tensor
from netglass.text import plural, quoted, suggestion

_TYPES = {str(kind): kind for kind in AttributeType if kind}


class FunctionBuilder(BodyBuilder):
    """Build it as a graph, then call it: `g.call(function, x, alpha=2.0)`."""

    def __init__(self, name: str, domain: str, model_opsets: dict[str, int]) -> None:
        # One table of imports for all, since a function's must agree with the model's.
        super().__init__(name, model_opsets)
        self._domain = domain
        self._parameters: dict[str, Attribute] = {}

    def attribute(self, name: str, default: Any = None, *, type: str = "") -> AttributeReference:
        """Declare an attribute, by its default or by its type: `float32`, `int64[]` and so on."""
        if name in self._parameters:
            raise UsageError(f"the function already has an attribute {quoted(name)}")
        if (type or default is None) and type not in _TYPES:
            advice = f"give a default, or a type: {', '.join(_TYPES)}"
            raise UsageError(f"attribute {quoted(name)} has no known type", help=advice)
        if default is None:
            self._parameters[name] = Attribute(name, _TYPES[type])
        else:
            self._parameters[name] = make_attribute(name, default, _TYPES.get(type))
        return AttributeReference(name, self._parameters[name].type)

    def _bind(self, inputs: Sequence[Any], attributes: Mapping[str, Any]) -> tuple[Attribute, ...]:
        """The attributes of a node that calls this function."""
        title, graph = self._graph.name, self._graph
        if not graph.outputs:
            raise UsageError(f"{title} has no outputs yet", help="finish it before you call it")
        if len(inputs) != len(graph.inputs):
            names = ", ".join(each.name for each in graph.inputs) or "none"
            raise UsageError(
                f"{title} takes {plural(len(graph.inputs), 'input')}, not {len(inputs)}",
                help=f"its inputs are: {names}. Pass None to skip an optional one",
            )
        for name in attributes.keys() - self._parameters.keys():
            advice = suggestion(name, self._parameters)
            raise UsageError(f"{title} has no attribute {quoted(name)}", help=advice)
        return tuple(
            make_attribute(name, value, self._parameters[name].type)
            for name, value in attributes.items()
            if value is not None
        )

    def _hold(self, tensor: Tensor, value: Value) -> Value:
        """A function has no initializers, so its weights are Constant nodes."""
        attribute = Attribute("value", AttributeType.TENSOR, tensor)
        self._calls.append(("", "Constant", "", (), (value.name,), (attribute,)))
        return value

    def _may_return(self, value: Value) -> bool:
        return all(value.name != each.name for each in self._graph.inputs)

    def _function(self) -> Function:
        self._make_nodes()
        graph, parameters = self._graph, self._parameters.values()
        return Function(
            graph.name,
            self._domain,
            inputs=[value.name for value in graph.inputs],
            outputs=[value.name for value in graph.outputs],
            attribute_names=[each.name for each in parameters if each.stored is None],
            attribute_defaults=[each for each in parameters if each.stored is not None],
            nodes=graph.nodes,
            opsets=[Opset(*imported) for imported in self._opsets.items()],
            value_info=[value for value in graph.inputs + graph.outputs if value.type],
        )
