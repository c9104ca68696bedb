"""Setting or removing an attribute."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from netglass.analysis.display import attribute_text
from netglass.build.attributes import make_attribute
from netglass.edit.attribute_text import read_value
from netglass.edit.copying import copied
from netglass.edit.declarations import declarations_follow
from netglass.edit.draft import Draft, Edit
from netglass.edit.liveness import leftovers_removed
from netglass.edit.places import NodeFinder, Place, node_label, places, unknown
from netglass.model.attribute import Attribute, AttributeType
from netglass.model.graph import Function, Node, canonical_domain, opset_versions
from netglass.model.model import Model
from netglass.operators.schemas import find_schema
from netglass.operators.versions import ESPDL_OPSET
from netglass.text import listing, printable, quoted


@dataclass(frozen=True)
class SetAttribute(Edit):
    """Set an attribute of a node, or with None remove it. Declared shapes follow.

    `value` is what GraphBuilder takes, or text such as `0.5` or `1,1`, read as its type.
    """

    node: str
    name: str
    value: Any
    keeps_results = False

    def run(self, draft: Draft) -> None:
        place, node = NodeFinder(places(draft.model)).find(self.node)
        old = node.attribute(self.name)
        new = None if self.value is None else self._attribute(draft.model, place, node)
        if old is None and new is None:
            raise self._unknown(node, [each.name for each in node.attributes])
        if new == old:
            return
        what = f"{quoted(self.name)} of {node_label(node)}{place.mention}"
        was = f" (it was {_shown(old)})" if old else ""
        draft.say(f"set {what} to {_shown(new)}{was}" if new else f"removed {what}{was}")
        with declarations_follow(draft), leftovers_removed(draft.model, draft.changes):
            slots = (new if each is old else each for each in node.attributes)
            node.attributes = [each for each in (*slots, None if old else new) if each]
        draft.drop_test_vectors()

    def _attribute(self, model: Model, place: Place, node: Node) -> Attribute:
        types, old = _known_types(model, place, node), node.attribute(self.name)
        if types is not None and self.name not in types and old is None:
            raise self._unknown(node, list(types))
        kind = (types or {}).get(self.name) or (old.type if old else None)
        value = self.value
        if isinstance(value, str):
            value = read_value(self.name, value, kind, old)
        new = copied(make_attribute(self.name, value, kind))
        new.doc_string = old.doc_string if old else ""
        return new

    def _unknown(self, node: Node, known: list[str]) -> Exception:
        advice = f"it has {listing(known, most=20) or 'none'}"
        return unknown(f"attribute of {node_label(node)}", self.name, known, advice)


def _known_types(model: Model, place: Place, node: Node) -> dict[str, AttributeType | None] | None:
    """The attributes that the node's operator takes, or None if that is not known."""
    domain, root = canonical_domain(node.domain), place.chain[0].body
    for function in model.functions:
        if function.key == node.key:
            defaults = {each.name: each.type for each in function.attribute_defaults}
            bodies = (each.body for each in Place(function, "").with_nested())
            given = (each for body in bodies for inner in body.nodes for each in inner.attributes)
            used = {each.reference: each.type for each in given}
            return {name: used.get(name) for name in function.attribute_names} | defaults
    opsets = model.opset_versions | opset_versions(
        root.opsets if isinstance(root, Function) else []
    )
    is_espdl = model.format == "espdl"
    schema = find_schema(domain, node.op_type, ESPDL_OPSET if is_espdl else opsets.get(domain, 1))
    if schema is None:
        return None
    own: list[Any] = node.attributes if is_espdl else []  # It adds some to those of ONNX.
    return {each.name: each.type for each in (*schema.attributes.values(), *own)}


def _shown(attribute: Attribute) -> str:
    return printable(attribute_text(attribute))
