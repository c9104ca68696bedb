"""Making inner values outputs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from netglass.edit.declarations import declaration, declarations_of, described
from netglass.edit.draft import Draft, Edit
from netglass.edit.lookup import find_value, find_values, name_list, node_label, values_named
from netglass.errors import UsageError
from netglass.graph.constants import constant_node
from netglass.graph.scope import Scope, output_names
from netglass.model.graph import Graph, Node, ValueInfo
from netglass.model.tensor import Tensor
from netglass.model.types import TensorType
from netglass.text import plural, quoted

_EVERY = ("*", "all")


@dataclass(frozen=True)
class AddOutputs(Edit):
    """Add values to the outputs, with their inferred types. `*` is all of the main graph.

    A value of a Loop's or Scan's body comes out stacked, turn by turn. One of an If's branch is
    empty when the other branch runs, unless that has a value of the same name.
    """

    names: Sequence[str]

    def run(self, draft: Draft) -> None:
        for given in name_list(self.names):
            if given in _EVERY and not values_named(draft.editor, given):
                _add_all(draft)
                continue
            found = find_values(draft.editor, given)
            holders = {id(h.node) if (h := graph.scope.holder) else graph for graph, _ in found}
            graph, name = found[0] if len(holders) == 1 else find_value(draft.editor, given)
            scope = graph.scope
            while not scope.is_main:
                scope, name = _lift(draft, scope, name)
            if name not in output_names(draft.graph):
                draft.graph.outputs.append(value := declaration(draft.analysis, scope, name))
                draft.say(f"added the output {described(value)}")


def _add_all(draft: Draft) -> None:
    scope, outputs = draft.editor.tree.main, draft.graph.outputs
    present = set(output_names(draft.graph))
    names = [name for name in scope.producer if name not in present and not scope.stored(name)]
    values = declarations_of(draft.analysis, scope, names)
    typed = [value for value in values if value.type and getattr(value.type, "dtype", True)]
    outputs += typed
    if typed:
        draft.say(f"added {plural(len(typed), 'output')}")
    if untyped := len(values) - len(typed):
        draft.say(f"left out {plural(untyped, 'value')} of unknown type")


def _lift(draft: Draft, scope: Scope, name: str) -> tuple[Scope, str]:
    """Make a subgraph's value an output of the node that holds it. Gives its scope and name."""
    if scope.holder is None or scope.function:
        advice = "add an output of a node that calls it"
        raise UsageError(f"{quoted(name)} has a value in each call of its function", help=advice)
    editor, holder, outer = draft.editor, scope.holder.node, scope.holder.scope
    value = declaration(draft.analysis, scope, name)
    if holder.op not in ("If", "Loop", "Scan") or not isinstance(value.type, TensorType):
        raise UsageError(
            f"can't bring {quoted(name)} out of {node_label(holder)}",
            help="only a tensor of known type can leave an If, Loop or Scan",
        )
    branches = editor.graph(outer).subgraphs(holder)
    skipped = len(branches[0].scope.outputs) - (holder.op == "Loop") - len(holder.outputs)
    for branch in branches:
        result, body = editor.fresh_name(f"{name}_out"), branch.scope.body
        assert isinstance(body, Graph)
        if branch.scope.defines(name):
            declared = declaration(draft.analysis, branch.scope, name).type
            branch.insert(Node("Identity", [name], [result]))
            branch.rename(name, editor.fresh_name(name))
        else:
            declared = (empty := _nothing_like(value.type)).type
            branch.insert(constant_node(result, empty))
        body.outputs.append(ValueInfo(result, declared))
    for each in holder.attributes:
        if each.name in ("scan_output_axes", "scan_output_directions"):
            each.value = (*each.items, 0)
    is_taken = any(each.defines(name) for each in editor.tree.walk())
    holder.outputs += [*[""] * skipped, editor.fresh_name(name) if is_taken else name]
    draft.commit()
    return next(each for each in editor.tree.walk() if each.body is outer.body), holder.outputs[-1]


def _nothing_like(like: TensorType) -> Tensor:
    """A tensor of the same rank without elements; for a scalar, a zero."""
    empty = Tensor("", like.dtype, (0,) * len(like.shape) if like.shape is not None else (0,))
    return replace(empty, raw_data=bytes(empty.nbytes) or None)
