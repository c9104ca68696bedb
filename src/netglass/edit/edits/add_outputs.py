"""Making inner values outputs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from netglass.edit.declarations import Inferred, described
from netglass.edit.draft import Draft, Edit
from netglass.edit.places import Place, find_value, find_values, name_list, node_label, places
from netglass.edit.references import rename_values, unused_names
from netglass.errors import UsageError
from netglass.model.attribute import Attribute, AttributeType
from netglass.model.graph import Graph, Node, ValueInfo
from netglass.model.index import output_names
from netglass.model.tensor import Tensor
from netglass.model.types import TensorType
from netglass.model.walk import subgraphs
from netglass.text import quoted


@dataclass(frozen=True)
class AddOutputs(Edit):
    """Add values to the outputs, with their inferred types.

    A value of a Loop's or Scan's body comes out stacked, turn by turn. One of an If's branch is
    empty when the other branch runs, unless that has a value of the same name.
    """

    names: Sequence[str]

    def run(self, draft: Draft) -> None:
        everywhere, inferred = places(draft.model), Inferred(draft.model)
        for given in name_list(self.names):
            found = find_values(everywhere, given)
            are_branches = len({id(home.holder) for home, _ in found}) == 1
            place, name = found[0] if are_branches else find_value(everywhere, given)
            while place.body is not draft.graph:
                name = _lift(draft, inferred, place, name)
                everywhere, inferred = places(draft.model), Inferred(draft.model)
                place = next(p for p in everywhere if place.outer and p.body is place.outer.body)
            if name not in output_names(draft.graph):
                draft.graph.outputs.append(value := inferred.declaration(place, name))
                draft.say(f"added the output {described(value)}")


def _lift(draft: Draft, inferred: Inferred, place: Place, name: str) -> str:
    """Make a subgraph's value an output of the node that holds it. Gives its name there."""
    holder, outer = place.holder, place.outer
    if holder is None or outer is None or place.in_function:
        advice = "add an output of a node that calls it"
        raise UsageError(f"{quoted(name)} has a value in each call of its function", help=advice)
    value = inferred.declaration(place, name)
    if holder.op not in ("If", "Loop", "Scan") or not isinstance(value.type, TensorType):
        raise UsageError(
            f"can't bring {quoted(name)} out of {node_label(holder)}",
            help="only a tensor of known type can leave an If, Loop or Scan",
        )
    spare = unused_names(draft.model)
    graphs = [graph for _, _, graph in subgraphs(holder)]
    holder.outputs += [""] * (len(graphs[0].outputs) - (holder.op == "Loop") - len(holder.outputs))
    for graph in graphs:
        branch, result = Place(graph, ""), spare.fresh(f"{name}_out")
        if name in branch.defined:
            graph.outputs.append(ValueInfo(result, inferred.declaration(branch, name).type))
            graph.nodes.append(Node("Identity", [name], [result]))
            rename_values(draft.model, graph, {name: spare.fresh(name)})
        else:
            _give_nothing(graph, result, value.type)
    for each in holder.attributes:
        if each.name in ("scan_output_axes", "scan_output_directions"):
            each.value = (*each.items, 0)
    is_taken = any(name in each.defined for each in places(draft.model))
    holder.outputs.append(spare.fresh(name) if is_taken else name)
    return holder.outputs[-1]


def _give_nothing(graph: Graph, name: str, like: TensorType) -> None:
    """A tensor of the same rank without elements; for a scalar, a zero."""
    empty = Tensor("", like.dtype, (0,) * len(like.shape) if like.shape is not None else (0,))
    empty = replace(empty, raw_data=bytes(empty.nbytes) or None)
    value = Attribute("value", AttributeType.TENSOR, empty)
    graph.nodes.append(Node("Constant", [], [name], attributes=[value]))
    graph.outputs.append(ValueInfo(name, empty.type))
