"""Whether a node is written as its operator's signature demands."""

from __future__ import annotations

from netglass.model.graph import Node
from netglass.operators.schemas import Schema, arity, port_at


def conforms(node: Node, schema: Schema) -> bool:
    """A pass may then take its inputs and attributes for granted. `check` reports the others."""
    for names, ports in ((node.inputs, schema.inputs), (node.outputs, schema.outputs)):
        fewest, most = arity(ports)
        if not fewest <= len(names) <= (len(names) if most is None else most):
            return False
        for slot in (at for at, name in enumerate(names) if not name) if "" in names else ():
            if (port := port_at(ports, slot)) and port.option != "optional":
                return False
    given = {each.name: each.type for each in node.attributes if each.stored is not None}
    known = schema.attributes
    return (
        len(given) == len(node.attributes)
        and all(name in known and known[name].type is kind for name, kind in given.items())
        and all(name in given for name, each in known.items() if each.required)
    )
