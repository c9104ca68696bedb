"""Where ESP-DL's conventions differ from ONNX's."""

from __future__ import annotations

from collections.abc import Sequence

from netglass.graph.dialect import Dialect
from netglass.model.attribute import Attribute, AttributeType
from netglass.model.graph import Node, Opset
from netglass.model.model import Model

OPSET = 18


class EspdlDialect(Dialect):
    def imports(self, model: Model) -> Sequence[Opset]:
        """Its files import none."""
        return [Opset("", OPSET)]

    def value_attributes(self, node: Node) -> Sequence[Attribute]:
        """A node names its look-up table in an attribute, and not among its inputs."""
        table = node.attribute("lut")
        return [table] if table is not None and table.type is AttributeType.STRING else ()


DIALECT = EspdlDialect()
