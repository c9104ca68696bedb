"""Where ESP-DL's conventions differ from ONNX's."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from netglass.espdl.hints import chips_by_weights, espdl_facts
from netglass.espdl.operators import rewritten_weights
from netglass.formats.espdl.layouts import laid_out_weights
from netglass.graph.dialect import Dialect
from netglass.model.attribute import Attribute, AttributeType
from netglass.model.graph import Graph, Node, Opset
from netglass.model.model import Model
from netglass.targets.espressif import Chips

if TYPE_CHECKING:
    from netglass.operators.call import Rule

OPSET = 18


class EspdlDialect(Dialect):
    """What needs numpy or inference is imported on use, to keep `info` quick."""

    title = "ESP-DL"
    own_attributes = ("quant_type", "lut")
    is_compiled = True
    has_channels_last = True

    def imports(self, model: Model) -> Sequence[Opset]:
        """Its files import none."""
        return [Opset("", OPSET)]

    def value_attributes(self, node: Node) -> Sequence[Attribute]:
        """A node names its look-up table in an attribute, and not among its inputs."""
        table = node.attribute("lut")
        return [table] if table is not None and table.type is AttributeType.STRING else ()

    def shape_rules(self) -> Mapping[str, Rule]:
        from netglass.espdl.shapes import ESPDL_RULES

        return ESPDL_RULES

    def storage_keys(self, graph: Graph) -> Mapping[str, Hashable]:
        """A weight's layout. One that the runtime rewrites is equal to no other."""
        layouts = {weight.name: layout for weight, layout in laid_out_weights(graph)}
        keys = {each.name: (each.doc_string, layouts.get(each.name)) for each in graph.initializers}
        return keys | {name: name for node in graph.nodes for name in rewritten_weights(node)}

    def usual_target(self, model: Model) -> Chips:
        return Chips(*chips_by_weights(model.graph or Graph()).chips)

    def runnable(self, model: Model, target: str | None = None) -> Model:
        from netglass.espdl.lower import lower

        return lower(model, target=target)

    def facts(self, model: Model) -> dict[str, Any]:
        return espdl_facts(model)


DIALECT = EspdlDialect()
