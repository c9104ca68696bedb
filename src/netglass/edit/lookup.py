"""Finding the node or value that a user means, at any depth."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from netglass.errors import UsageError
from netglass.graph.address import MAIN_GRAPH, Address
from netglass.graph.scope import Scope
from netglass.model.graph import Node
from netglass.rewrite.editor import Editor
from netglass.rewrite.graph_editor import GraphEditor
from netglass.text import lines_of, printable, quoted, suggestion


class FoundValue(NamedTuple):
    graph: GraphEditor
    """The one that defines it."""
    name: str


def spelled(name: str, known: Collection[str]) -> str | None:
    """The known name that is `name`, or that is printed so, with escapes."""
    if not isinstance(name, str):
        raise UsageError(f"expected a name, not a {type(name).__name__}")
    if name in known or "\\" not in name:
        return name if name in known else None
    return next((each for each in known if printable(each) == printable(name)), None)


def unknown(noun: str, name: str, known: Iterable[str], otherwise: str) -> UsageError:
    names = list(known)
    advice = suggestion(name, names) or otherwise
    if any(each.startswith((f"{name}=", f"{name},")) for each in names):
        advice = r"within a name, write \= for = and \, for a comma"
    return UsageError(f"there is no {noun} named {quoted(name)}", help=advice)


def value_names(editor: Editor) -> list[str]:
    return [name for scope in editor.tree.walk() for name in scope.defined_names]


def node_names(editor: Editor) -> list[str]:
    return [node.name for scope in editor.tree.walk() for node in scope.nodes if node.name]


def values_named(editor: Editor, name: str) -> list[FoundValue]:
    """The main graph's value of that name, or else all others. `PATH:NAME` names one graph's."""

    def within(graphs: Iterable[GraphEditor], name: str) -> list[FoundValue]:
        found = (
            (g, spelled(name, g.scope.given) or spelled(name, g.scope.producer)) for g in graphs
        )
        return [FoundValue(graph, own) for graph, own in found if own]

    if found := within([editor.main], name) or within(editor.graphs(), name):
        return found
    path, _, rest = name.partition(":")
    return within((each for each in editor.graphs() if str(address_of(each)) == path), rest)


def find_values(editor: Editor, name: str) -> list[FoundValue]:
    if found := values_named(editor, name):
        return found
    if node := next((each for _, each in editor.nodes_named(name) if each.outputs), None):
        advice = f"that is a node; its output is {quoted(node.outputs[0])}"
        raise UsageError(f"there is no value named {quoted(name)}", help=advice)
    raise unknown("value", name, value_names(editor), "`netglass profile --all` lists the values")


def find_value(editor: Editor, name: str) -> FoundValue:
    found = find_values(editor, name)
    if found[1:]:
        raise _ambiguous("values", name, [f"{address_of(graph)}:{own}" for graph, own in found])
    return found[0]


def nodes_meant(editor: Editor, name: str) -> list[tuple[GraphEditor, Node]]:
    """By name or by path. Of equal names in several graphs, the main graph's counts."""
    if spelled(name, ()) is None and "\\" in name:
        name = spelled(name, node_names(editor)) or name
    named = editor.nodes_named(name)
    in_main = [each for each in named if each[0].scope.is_main]
    if len(in_main) == 1:
        return in_main
    path = re.fullmatch(r"(.+)\.node\[(0|[1-9][0-9]{0,9})\]", name)
    for graph in editor.graphs() if path else ():
        if path and str(address_of(graph)) == path[1] and int(path[2]) < len(graph.order()):
            return [(graph, graph.scope.nodes[graph.order()[int(path[2])]])]
    return named


def find_node(editor: Editor, name: str) -> tuple[GraphEditor, Node]:
    found = nodes_meant(editor, name)
    if found[1:]:
        raise _ambiguous("nodes", name, [str(address_of(*each)) for each in found])
    if found:
        return found[0]
    for graph in editor.graphs():
        if node := graph.producer(name):
            advice = f"that is a value; the node that makes it is {address_of(graph, node)}"
            raise UsageError(f"there is no node named {quoted(name)}", help=advice)
    advice = "a node also goes by its path, as graph.node[0]"
    raise unknown("node", name, node_names(editor), advice)


def address_of(graph: GraphEditor, node: Node | None = None) -> Address:
    """Where a graph, or a node in it, would be in a file that was saved now."""
    address = graph.scope.address
    if (holder := graph.scope.holder) and (attribute := address.parent):
        outer = address_of(graph.editor.graph(holder.scope), holder.node)
        address = address._replace(parent=attribute._replace(parent=outer))
    return address if node is None else address.node(graph.order().index(graph.position(node)))


def within(scope: Scope) -> str:
    """For the end of a sentence. The main graph goes without saying."""
    return "" if scope.address == MAIN_GRAPH else f" in {scope.address}"


def node_label(node: Node) -> str:
    if node.name or not node.outputs:
        return f"{printable(node.op_type)} {quoted(node.name)}"
    return f"the {printable(node.op_type)} that makes {quoted(node.outputs[0])}"


def _ambiguous(nouns: str, name: str, paths: list[str]) -> UsageError:
    message = f"{len(paths):,} {nouns} are named {quoted(name)}"
    return UsageError(message, detail=lines_of(paths), help="give one of these instead")


def name_list(names: Iterable[str]) -> list[str]:
    """A lone name is one name, and not its letters."""
    return [names] if isinstance(names, str) else list(names)
