"""Removing a node, and closing the gap."""

from __future__ import annotations

from dataclasses import dataclass

from netglass.edit.declarations import Inferred, declarations, declarations_follow
from netglass.edit.draft import Draft, Edit
from netglass.edit.liveness import leftovers_removed
from netglass.edit.places import NodeFinder, Place, node_label, places
from netglass.edit.references import forget_values, rename_values
from netglass.errors import UsageError
from netglass.model.graph import Node
from netglass.model.index import GraphIndex, output_names
from netglass.operators.facts import Fact
from netglass.text import listing, quoted


@dataclass(frozen=True)
class RemoveNode(Edit):
    """Remove a node, and what only it needed. Its readers get its input instead.

    Of several inputs, that is the first that is computed and of the output's type, if one is.
    """

    node: str
    keeps_results = False

    def run(self, draft: Draft) -> None:
        place, node = NodeFinder(places(draft.model)).find(self.node)
        body, index = place.body, GraphIndex(place.body)
        used = [name for name in node.outputs if name in (*index.consumers, *output_names(body))]
        if used[1:] or (used and not any(node.inputs)):
            raise UsageError(
                f"can't remove {node_label(node)}: "
                f"no input of it can stand in for {listing([quoted(name) for name in used])}",
                help="remove their readers first, or cut the model with --inputs or --outputs",
            )
        source = _stand_in(draft, place, node, used[0]) if used else ""
        instead = f"; {quoted(source)} takes the place of {quoted(used[0])}" if used else ""
        draft.say(f"removed {node_label(node)}{place.mention}{instead}")
        with declarations_follow(draft), leftovers_removed(draft.model, draft.changes):
            if used and used[0] in output_names(body):
                _give_output(draft, place, node, source, used[0])
            else:
                _take_out(place, node, set(node.outputs))
                rename_values(draft.model, body, dict.fromkeys(used, source))
        if used:
            draft.drop_test_vectors()


def _stand_in(draft: Draft, place: Place, node: Node, output: str) -> str:
    body, given = place.body, [name for name in node.inputs if name]
    constants = {name for each in place.chain for name in each.constant_names}
    source, *others = candidates = [name for name in given if name not in constants] or given
    if others:
        inferred = Inferred(draft.model)
        wanted = inferred.fact(body, output)
        source = max(candidates, key=lambda name: _likeness(inferred.fact(body, name), wanted))
    scales = {v.name: (getattr(v.type, "dtype", 0), v.exponents) for v in declarations(body)}
    if draft.is_espdl and scales.get(source) != scales.get(output):
        raise UsageError(
            f"can't remove {node_label(node)}: {quoted(source)} and {quoted(output)} are "
            "quantised differently",
            help="remove it from the ONNX source, then export that again with esp-ppq",
        )
    return source


def _likeness(fact: Fact, wanted: Fact) -> tuple[bool, bool]:
    return fact.dtype == wanted.dtype, fact.shape == wanted.shape


def _take_out(place: Place, node: Node, forgotten: set[str]) -> None:
    place.body.nodes = [each for each in place.body.nodes if each is not node]
    forget_values(place.body, forgotten - {""})


def _give_output(draft: Draft, place: Place, node: Node, source: str, output: str) -> None:
    """An output keeps its name, so the value before it takes that name if it is free to."""
    body = place.body
    if source in GraphIndex(body).producer and source not in output_names(body):
        _take_out(place, node, {source, *node.outputs} - {output})
        rename_values(draft.model, body, {source: output})
    elif node.op == "Identity":
        raise UsageError(
            f"can't remove {node_label(node)}: {quoted(source)} and the output {quoted(output)} "
            "both have to keep their names"
        )
    else:
        kept = [each for each in node.attributes if draft.is_espdl and each.name == "quant_type"]
        identity = Node("Identity", [source], [output], node.name, kept)
        body.nodes = [identity if each is node else each for each in body.nodes]
        forget_values(body, set(node.outputs) - {output, ""})
        draft.say(f"an Identity keeps the name of the output {quoted(output)}")
