"""Renaming a value."""

from __future__ import annotations

from dataclasses import dataclass

from netglass.edit.draft import Draft, Edit
from netglass.edit.edits.rename_node import RenameNode
from netglass.edit.places import NodeFinder, Place, places, unknown, values_named
from netglass.edit.references import names_within, rename_values, training_graphs
from netglass.errors import UsageError
from netglass.model.index import output_names
from netglass.text import quoted


@dataclass(frozen=True)
class Rename(Edit):
    """Rename a value wherever it is mentioned. If no value is called `old`, rename that node."""

    old: str
    new: str

    def run(self, draft: Draft) -> None:
        if not self.new or not isinstance(self.new, str):
            raise UsageError(f"a value needs a name, and {self.new!r:.60} is none")
        everywhere = places(draft.model)
        if found := values_named(everywhere, self.old):
            for place, old in found:
                self._rename(draft, place, old)
        elif readers := [place for place in everywhere if _reads(place, self.old)]:
            for place in readers:  # Nothing defines it, so this mends a dangling input.
                rename_values(draft.model, place.body, {self.old: self.new})
            draft.say(f"the readers of {quoted(self.old)} now read {quoted(self.new)}")
        elif (nodes := NodeFinder(everywhere)).has(self.old):
            RenameNode(self.old, self.new).run(draft)
        else:
            known = [*nodes.names, *(name for place in everywhere for name in place.defined)]
            raise unknown("value or node", self.old, known, "`netglass info` lists the inputs")

    def _rename(self, draft: Draft, place: Place, old: str) -> None:
        if old == self.new:
            return
        is_main = place.body is draft.graph
        reach = [place.body, *(training_graphs(draft.model) if is_main else ())]
        if place.home_of(self.new) or any(self.new in names_within(body) for body in reach):
            raise UsageError(
                f"can't rename {quoted(old)}: another value is named {quoted(self.new)}",
                help="choose another name, or rename that value first",
            )
        rename_values(draft.model, place.body, {old: self.new})
        if is_main:
            draft.former_names[self.new] = draft.former_names.pop(old, old)
        draft.say(f"renamed {quoted(old)} to {quoted(self.new)}{place.mention}")


def _reads(place: Place, name: str) -> bool:
    read = [*output_names(place.body), *(each for node in place.body.nodes for each in node.inputs)]
    return bool(name) and name in read
