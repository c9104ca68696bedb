"""Rewiring one input of a node."""

from __future__ import annotations

from dataclasses import dataclass

from netglass.edit.draft import Draft, Edit
from netglass.edit.lookup import find_node, node_label, spelled, unknown, within
from netglass.errors import UsageError
from netglass.operators.schemas import arity
from netglass.text import plural, quoted


@dataclass(frozen=True)
class SetInput(Edit):
    """Have a node read another value at a position, counted from 0. An empty name skips it."""

    node: str
    position: int | str
    value: str
    keeps_results = False
    is_local = True

    def run(self, draft: Draft) -> None:
        draft.expect_new_types()
        graph, node = find_node(draft.editor, self.node)
        schema, text = graph.schema(node), str(self.position)
        count = max(len(node.inputs), (schema and arity(schema.inputs)[1]) or len(node.inputs) + 1)
        if not text.isdecimal() or len(text) > 9 or int(text) >= count:
            message = f"{node_label(node)} has no input {quoted(text)}"
            raise UsageError(message, help=f"it takes {plural(count, 'input')}, counted from 0")
        scopes = graph.scope.outwards()
        known = {name: None for scope in scopes for name in scope.defined_names}
        if (value := self.value and spelled(self.value, known)) is None:
            advice = "`netglass profile --all` lists the values"
            raise unknown(f"value{within(graph.scope)}", self.value, known, advice)
        if node.inputs[(slot := int(text)) : slot + 1] != [value]:
            now = f"reads {quoted(value)}" if value else "is skipped"
            draft.say(f"input {slot} of {node_label(node)}{within(graph.scope)} now {now}")
            graph.set_input(node, slot, value)
            draft.drop_test_vectors()
