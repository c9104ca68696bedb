"""Passes, and running them until none changes anything."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from netglass.errors import LimitError
from netglass.rewrite.editor import Editor
from netglass.rewrite.graph_editor import GraphEditor
from netglass.text import listing, plural

_MOST_ROUNDS = 100
_MOST_GROWTH = 100
"""Passes that multiply the nodes by more, and go on after two rounds, feed on their results."""

PassProgress: TypeAlias = Callable[[str], None]
"""Is told the name of each pass as it starts."""


@dataclass(frozen=True)
class Pass:
    """One kind of change, made wherever it applies. The editor notes whether there was any."""

    name: str
    run: Callable[[Editor], object]
    summary: str = ""
    enables: Collection[str] | None = None
    """The only passes that its changes can give more to do. None stands for all."""


@dataclass
class Effect:
    """What one run of a pass did, or all its runs."""

    name: str
    nodes: int = 0
    """How many more the model has; mostly negative."""
    weights: int = 0

    def __str__(self) -> str:
        counts = ((self.nodes, "node"), (self.weights, "weight"))
        parts = [f"{'+' if n > 0 else '-'}{plural(abs(n), noun)}" for n, noun in counts if n]
        return ", ".join(parts) or "rewired"


def graph_pass(name: str, *, since: int = 0) -> Callable[[Callable[[GraphEditor], None]], Pass]:
    """Make a pass of a function that changes one graph. `since` is the lowest opset it suits."""

    def make(change: Callable[[GraphEditor], None]) -> Pass:
        def run(editor: Editor) -> None:
            for graph in editor.graphs():
                if graph.opset >= since and _is_understood(graph):
                    graph.memo.clear()
                    change(graph)

        return Pass(name, run, summary_of(change))

    return make


def summary_of(function: object) -> str:
    return (inspect.getdoc(function) or "").partition("\n")[0]


def _is_understood(graph: GraphEditor) -> bool:
    """Not within an unknown operator, which may mean anything by its subgraph."""
    holders = (scope.holder for scope in graph.scope.outwards() if scope.holder)
    return all(graph.editor.graph(each.scope).schema(each.node) for each in holders)


def run_passes(
    editor: Editor,
    passes: Sequence[Pass],
    *,
    progress: PassProgress | None = None,
    most_effects: int | None = None,
) -> list[Effect]:
    """Run the passes in turn, again and again, until each has found nothing more to do.

    Gives an effect for each run that changed something, and stops early after `most_effects`.
    """
    effects: list[Effect] = []
    due, start = set(range(len(passes))), editor.node_balance
    most_added = _MOST_GROWTH * sum(len(scope.nodes) + 10 for scope in editor.tree.walk())
    for turn in range(_MOST_ROUNDS * len(passes) + 1):
        if not due or len(effects) == most_effects:
            return effects
        if (index := turn % len(passes)) not in due:
            continue
        due.remove(index)
        current = passes[index]
        if progress:
            progress(current.name)
        changes, nodes, weights = editor.changes, editor.node_balance, editor.weight_balance
        current.run(editor)
        if editor.changes > changes:
            due.update(at for at, each in enumerate(passes) if _follows(each, current))
            balance = editor.node_balance - nodes, editor.weight_balance - weights
            effects.append(Effect(current.name, *balance))
        if turn >= 2 * len(passes) and editor.node_balance - start > most_added:
            break
    restless = listing(list(dict.fromkeys(each.name for each in effects[-len(passes) :])))
    raise LimitError(
        f"{restless} would go on changing the model for ever",
        help="a replacement must not match its own pattern, nor undo another's",
    )


def _follows(later: Pass, earlier: Pass) -> bool:
    return earlier.enables is None or later.name in earlier.enables


def totals(effects: Sequence[Effect]) -> list[Effect]:
    """One for each pass, in the order in which they first did something."""
    by_name: dict[str, Effect] = {}
    for effect in effects:
        total = by_name.setdefault(effect.name, Effect(effect.name))
        total.nodes += effect.nodes
        total.weights += effect.weights
    return list(by_name.values())
