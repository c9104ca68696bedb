"""Cutting a model around a selection of nodes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from netglass.edit.cutting import cut
from netglass.edit.draft import Draft, Edit
from netglass.edit.lookup import FoundValue, find_node, name_list, nodes_meant
from netglass.edit.plumbing import Shapes, read_shapes_inside, without_plumbing
from netglass.errors import UsageError
from netglass.graph.modules import DEEPEST_MODULE, modules_in
from netglass.graph.scope import Scope
from netglass.rewrite.editor import Editor
from netglass.text import lines_of, quoted


@dataclass(frozen=True)
class ExtractNodes(Edit):
    """Keep some nodes or whole scopes, with the weights and Constants that they read.

    What else they read becomes an input, unless it follows from weights or from the sizes of the
    other inputs. What they make is an output, unless only they read it.
    """

    nodes: Sequence[str]

    def run(self, draft: Draft) -> None:
        scope, chosen = _in_one_graph(list(nodes_or_modules(draft.editor, name_list(self.nodes))))
        graph, inside = draft.editor.graph(scope), [scope.nodes[at] for at in sorted(chosen)]
        made = dict.fromkeys(name for node in inside for name in node.outputs if name)
        read = dict.fromkeys(name for at in sorted(chosen) for name in scope.reads[at])
        inputs = [name for name in read if name not in made and scope.stored(name) is None]
        outputs = {
            name
            for name in made
            if name in scope.output_set or not chosen.issuperset(scope.consumers.get(name, ()))
            if scope.stored(name) is None
        }
        for node in inside:  # One that would otherwise lead to no output.
            if not any(name in read or name in outputs for name in node.outputs):
                outputs.update(node.outputs)
        shapes = Shapes()
        if scope.is_main and not scope.tree.dialect.is_compiled:
            inputs, shapes = without_plumbing(draft.analysis.main, inputs)
        starts = [FoundValue(graph.home(name), name) for name in (*inputs, *shapes)]
        ends = [FoundValue(graph, name) for name in made if name in outputs]
        cut(draft, scope, starts, ends, lambda: read_shapes_inside(draft.editor.main, shapes))


def nodes_or_modules(editor: Editor, names: list[str]) -> Iterator[tuple[Scope, int]]:
    """A name that is no node's may be that of a module of the main graph, or its last part."""
    main = editor.tree.main
    modules = {} if all(nodes_meant(editor, name) for name in names) else _modules(main)
    for name in names:
        short = name.strip("/")
        whole = [short] if short in modules else [m for m in modules if m.endswith(f"/{short}")]
        if nodes_meant(editor, name) or not whole:
            graph, node = find_node(editor, name)
            yield graph.scope, graph.position(node)
        elif whole[1:]:
            message = f"{len(whole):,} scopes end in {quoted(name)}"
            raise UsageError(message, detail=lines_of(whole), help="give one of these instead")
        else:
            yield from ((main, position) for position in modules[whole[0]])


def _modules(scope: Scope) -> dict[str, list[int]]:
    members: dict[str, list[int]] = {}
    for position, module in enumerate(modules_in(scope)):
        for depth in range(min(len(module), DEEPEST_MODULE)):
            members.setdefault("/".join(module[: depth + 1]), []).append(position)
    return members


def _in_one_graph(found: list[tuple[Scope, int]]) -> tuple[Scope, set[int]]:
    """The innermost graph that has all the nodes. One in a subgraph brings the node around it."""
    if not found:
        raise UsageError("name at least one node to extract")
    chains = [set(scope.outwards()) for scope in dict(found)]
    shared = next((s for s in found[0][0].outwards() if all(s in each for each in chains)), None)
    if shared is None:
        advice = "choose the node that calls a function, and not those inside it"
        raise UsageError("the nodes lie in graphs that have nothing in common", help=advice)
    return shared, {_position_in(shared, *each) for each in found}


def _position_in(outer: Scope, scope: Scope, position: int) -> int:
    while scope is not outer and scope.holder:
        scope, position, *_ = scope.holder
    return position
