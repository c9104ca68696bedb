"""Setting or removing an attribute."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from netglass.analysis.display import attribute_text
from netglass.edit.attribute_text import read_value
from netglass.edit.draft import Draft, Edit
from netglass.edit.lookup import find_node, node_label, unknown, within
from netglass.graph.scope import Scope
from netglass.model.attribute import Attribute, AttributeType
from netglass.model.attribute_values import make_attribute
from netglass.model.graph import Node, canonical_domain
from netglass.operators.schemas import find_schema
from netglass.rewrite.copying import copied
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
    is_local = True

    def run(self, draft: Draft) -> None:
        draft.expect_new_types()
        graph, node = find_node(draft.editor, self.node)
        old = node.attribute(self.name)
        new = None if self.value is None else self._attribute(graph.scope, node)
        if old is None and new is None:
            raise self._unknown(node, [each.name for each in node.attributes])
        if new == old:
            return
        what = f"{quoted(self.name)} of {node_label(node)}{within(graph.scope)}"
        was = f" (it was {_shown(old)})" if old else ""
        draft.say(f"set {what} to {_shown(new)}{was}" if new else f"removed {what}{was}")
        slots = (new if each is old else each for each in node.attributes)
        graph.set_attributes(node, [each for each in (*slots, None if old else new) if each])
        draft.drop_test_vectors()

    def _attribute(self, scope: Scope, node: Node) -> Attribute:
        types, old = _known_types(scope, node), node.attribute(self.name)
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


def _known_types(scope: Scope, node: Node) -> dict[str, AttributeType | None] | None:
    """The attributes that the node's operator takes, or None if that is not known."""
    if (callee := scope.tree.callee(node)) and (function := callee.function):
        defaults = {each.name: each.type for each in function.attribute_defaults}
        given = (a for each in callee.walk() for inner in each.nodes for a in inner.attributes)
        used = {each.reference: each.type for each in given}
        return {name: used.get(name) for name in function.attribute_names} | defaults
    schema = find_schema(canonical_domain(node.domain), node.op_type, scope.opset_of(node) or 1)
    if schema is None:
        return None
    # A tool that compiles a model adds attributes to those of ONNX.
    own: list[Any] = node.attributes if scope.tree.dialect.is_compiled else []
    return {each.name: each.type for each in (*schema.attributes.values(), *own)}


def _shown(attribute: Attribute) -> str:
    return printable(attribute_text(attribute))
