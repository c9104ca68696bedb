"""Keeping the names of two models apart: those of values, nodes, functions and dimensions."""

from __future__ import annotations

from collections.abc import Collection

from netglass.edit.declarations import declarations, symbols_of
from netglass.edit.dims import dims_of, replace_symbol
from netglass.edit.draft import Draft
from netglass.edit.joining.connecting import Connection
from netglass.model.graph import ValueInfo
from netglass.model.types import Dim
from netglass.model.walk import bodies
from netglass.text import printable, quoted


def keep_apart(
    own: Draft,
    other: Draft,
    connections: list[Connection],
    kept: Collection[ValueInfo],
    prefix: str,
) -> None:
    """`kept` are the result's inputs and outputs. A name of `other` that clashes gets `prefix`."""
    _relate_dims(own, other, connections, prefix)
    _separate_values(own, other, kept, prefix)
    _separate_functions(own, other)  # Before their nodes get other names, and so differ.
    _separate_nodes(own, other, prefix)


def _separate_values(own: Draft, other: Draft, kept: Collection[ValueInfo], prefix: str) -> None:
    """An input or output of the result, one of `kept`, keeps its name. Else `own`'s value does."""
    ours, theirs = _names(own), _names(other)
    is_kept = set(map(id, kept)).__contains__
    outer = [
        {v.name for v in (*d.graph.inputs, *d.graph.outputs) if is_kept(id(v))}
        for d in (own, other)
    ]
    taken = ours | theirs
    for name in sorted(ours & theirs):
        is_theirs = name in outer[1] and name not in outer[0]
        loser = own if is_theirs else other
        taken.add(
            new := _unused(f"{name}_inner" if is_theirs else f"{prefix}/{name.lstrip('/')}", taken)
        )
        for graph in list(loser.editor.main.walk()):
            if graph.scope.defines(name):
                graph.rename(name, new)
        if loser.editor.tree.main.defines(new):
            loser.former_names[new] = loser.former_names.pop(name, name)
        if name in outer[0] & outer[1]:
            own.say(f"both models have a {quoted(name)}, so the new one's is now {quoted(new)}")
    own.commit()
    other.commit()


def _names(draft: Draft) -> set[str]:
    scopes = list(draft.editor.tree.main.walk())
    return {name for scope in scopes for name in scope.defined_names}


def _separate_nodes(own: Draft, other: Draft, prefix: str) -> None:
    ours, nodes = ([n for body in bodies(d.model) for n in body.nodes] for d in (own, other))
    clashing = {node.name for node in ours if node.name}
    taken = clashing | {node.name for node in nodes}
    for node in (each for each in nodes if each.name in clashing):
        node.name = _unused(f"/{prefix}/{node.name.lstrip('/')}", taken)
        taken.add(node.name)


def _separate_functions(own: Draft, other: Draft) -> None:
    """One that both have alike is shared. Renaming one changes its callers, so this repeats."""
    ours = {function.key: function for function in own.model.functions}
    taken = {function.name for function in (*own.model.functions, *other.model.functions)}
    while function := next((f for f in other.model.functions if ours.get(f.key, f) != f), None):
        taken.add(name := _unused(function.name, taken))
        for node in (n for body in bodies(other.model) for n in body.nodes):
            node.op_type = name if node.key == function.key else node.op_type
        own.say(
            f"both models have a function {quoted(function.name)}, so one is now {quoted(name)}"
        )
        function.name = name
    other.model.functions = [each for each in other.model.functions if each.key not in ours]


def _relate_dims(own: Draft, other: Draft, connections: list[Connection], prefix: str) -> None:
    """Dimensions that a connection makes equal get one name or size. The others stay apart."""
    ours, theirs = _symbols(own), _symbols(other)
    apart = {name: _unused(f"{prefix}_{name}", ours | theirs) for name in ours & theirs}
    for name, new in apart.items():
        replace_symbol(other.model, name, new)
    for output, value in connections:
        for axis in range(min(len(dims_of(output.type)), len(dims_of(value.type)))):
            ends = [dims_of(each.type) for each in (output, value)]
            # `[n,3,size,size]` promises no square.
            if all(isinstance(d[axis], int) or d.count(d[axis]) == 1 for d in ends):
                _equate(own, other, ours, ends[0][axis], ends[1][axis])


def _equate(own: Draft, other: Draft, ours: set[str], *dims: Dim) -> None:
    """A number wins over a name, and a name of `own` over one of `other`."""
    winner, loser = sorted(dims, key=lambda dim: (not isinstance(dim, int), dim not in ours))
    if winner is not None and isinstance(loser, str) and winner != loser:
        for draft in (own, other):
            replace_symbol(draft.model, loser, winner)
        if loser in ours:
            own.say(f"set {quoted(loser)} to {printable(str(winner))}, as the connection needs")


def _symbols(draft: Draft) -> set[str]:
    values = (value for body in bodies(draft.model) for value in declarations(body))
    return {name for value in values for name in symbols_of(value.type)}


def _unused(base: str, taken: Collection[str]) -> str:
    names = (base if number == 1 else f"{base}_{number}" for number in range(1, len(taken) + 2))
    return next(name for name in names if name not in taken)
