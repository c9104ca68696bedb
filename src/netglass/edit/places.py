"""Finding the graph, node or value that a name stands for, at any depth."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from netglass.analysis.naming import node_ids
from netglass.analysis.weights import constants_of
from netglass.errors import UsageError
from netglass.model.graph import Body, Function, Graph, Node
from netglass.model.index import given_names
from netglass.model.model import Model
from netglass.model.walk import subgraphs
from netglass.text import lines_of, printable, quoted, suggestion


@dataclass(eq=False)
class Place:
    """A graph or function, and what surrounds it. A snapshot, like an index."""

    body: Body
    path: str
    outer: Place | None = None
    holder: Node | None = None
    """The node of `outer` that has this graph as an attribute."""

    @cached_property
    def defined(self) -> dict[str, None]:
        return defined_names(self.body)

    @cached_property
    def constant_names(self) -> set[str]:
        """Of its initializers and Constants."""
        weights = self.body.weights if isinstance(self.body, Graph) else []
        return {weight.name for weight in weights}.union(dict(constants_of(self.body)))

    @property
    def chain(self) -> list[Place]:
        """From the main graph or a function down to here."""
        return [*self.outer.chain, self] if self.outer else [self]

    @property
    def in_function(self) -> bool:
        return isinstance(self.chain[0].body, Function)

    @property
    def mention(self) -> str:
        """For the end of a sentence. The main graph goes without saying."""
        return "" if self.path == "graph" else f" in {self.path}"

    def home_of(self, name: str) -> Place | None:
        """Where the value that this graph knows by `name` is defined."""
        return next((place for place in reversed(self.chain) if name in place.defined), None)

    def with_nested(self) -> Iterator[Place]:
        yield self
        for position, node in enumerate(self.body.nodes):
            for step, _, graph in subgraphs(node) if node.attributes else ():
                path = f"{self.path}.node[{position}].{step}"
                yield from Place(graph, path, self, node).with_nested()


def places(model: Model) -> list[Place]:
    """The main graph first."""
    roots = [Place(model.graph, "graph")] if model.graph else []
    roots += (Place(body, f"functions[{at}]") for at, body in enumerate(model.functions))
    return [place for root in roots for place in root.with_nested()]


def defined_names(body: Body) -> dict[str, None]:
    made = (name for node in body.nodes for name in node.outputs if name)
    return dict.fromkeys([*given_names(body), *made])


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


def values_named(everywhere: list[Place], name: str) -> list[tuple[Place, str]]:
    """The main graph's value of that name, or else all others. `PATH:NAME` names one graph's."""
    found = [(place, own) for place in everywhere if (own := spelled(name, place.defined))]
    if found:
        return found[:1] if found[0][0] is everywhere[0] else found
    path, _, rest = name.partition(":")
    chosen = (place for place in everywhere if place.path == path)
    return [(place, own) for place in chosen if (own := spelled(rest, place.defined))]


def find_values(everywhere: list[Place], name: str) -> list[tuple[Place, str]]:
    if found := values_named(everywhere, name):
        return found
    nodes = (node for place in everywhere for node in place.body.nodes)
    if node := next((each for each in nodes if each.name == name and each.outputs), None):
        advice = f"that is a node; its output is {quoted(node.outputs[0])}"
        raise UsageError(f"there is no value named {quoted(name)}", help=advice)
    known = (each for place in everywhere for each in place.defined)
    raise unknown("value", name, known, "`netglass profile --all` lists the values")


def find_value(everywhere: list[Place], name: str) -> tuple[Place, str]:
    found = find_values(everywhere, name)
    if found[1:]:
        raise _ambiguous("values", name, [f"{place.path}:{own}" for place, own in found])
    return found[0]


class NodeFinder:
    """Takes a node's id, or its path. Of equal ids in several graphs, the main graph's counts."""

    def __init__(self, everywhere: list[Place]) -> None:
        self._by_path: dict[str, tuple[Place, Node]] = {}
        self._paths_by_name: dict[str, list[str]] = {}
        for place in everywhere:
            for position, node in enumerate(place.body.nodes):
                path = f"{place.path}.node[{position}]"
                self._by_path[path] = place, node
                self._paths_by_name.setdefault(node.name, []).append(path)
        self._paths_by_name.pop("", None)
        main = everywhere[0]
        uses = Counter(node.name for node in main.body.nodes)
        pairs = zip(node_ids(main.body, main.path, uses), main.body.nodes, strict=True)
        self._by_id = {node_id: (main, node) for node_id, node in pairs}

    @property
    def names(self) -> Collection[str]:
        return self._paths_by_name.keys()

    def has(self, name: str) -> bool:
        return name in self._by_path or spelled(name, self.names) is not None

    def find(self, name: str) -> tuple[Place, Node]:
        own = spelled(name, self.names) or name
        if found := self._by_id.get(own) or self._by_path.get(own):
            return found
        paths = self._paths_by_name.get(own, [])
        if paths[1:]:
            raise _ambiguous("nodes", name, paths)
        if paths:
            return self._by_path[paths[0]]
        makers = [path for path, (_, node) in self._by_path.items() if name in node.outputs]
        if makers:
            advice = f"that is a value; the node that makes it is {makers[0]}"
            raise UsageError(f"there is no node named {quoted(name)}", help=advice)
        raise unknown("node", name, self.names, "a node also goes by its path, as graph.node[0]")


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
