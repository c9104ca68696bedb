"""Running passes: those that simplify, or a caller's own."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from netglass.edit.draft import Draft, Edit
from netglass.edit.edits.sort import sort_nodes
from netglass.edit.lookup import name_list, unknown, within
from netglass.errors import UsageError
from netglass.formats.saving import byte_size
from netglass.graph.order import first_early_read
from netglass.graph.scope import Scope
from netglass.model.graph import Graph, node_templates
from netglass.model.model import Model
from netglass.model.walk import dense_tensors, walk
from netglass.rewrite.editor import Removed
from netglass.rewrite.runner import Pass, run_passes, totals
from netglass.text import human_bytes, listing, plural, quoted


@dataclass(frozen=True)
class Simplify(Edit):
    """Fold, fuse and clean, within the model's opsets. Its interface and its results stay.

    `skip` names passes to leave out.
    """

    skip: Sequence[str] = ()

    def run(self, draft: Draft) -> None:
        from netglass.rewrite.simplifying import PASSES
        from netglass.run.staging import has_runtime

        skipped = name_list(self.skip)
        for name in (each for each in skipped if each not in PASSES):
            raise unknown("pass", name, PASSES, f"they are {listing(list(PASSES), most=50)}")
        draft.require_onnx("be simplified")
        # The original's nodes may still be bytes, which are much quicker to measure.
        former_nodes, former_bytes = _nodes_and_bytes(
            draft.model if draft.changes else draft.original
        )
        if _run(draft, [each for name, each in PASSES.items() if name not in skipped]):
            nodes, size = _nodes_and_bytes(draft.model)
            draft.say(
                f"simplified from {former_nodes:,} to {plural(nodes, 'node')}, "
                f"and from {human_bytes(former_bytes)} to {human_bytes(size)}"
            )
        if draft.editor.unfoldable and not has_runtime():
            left = plural(len(draft.editor.unfoldable), "node")
            draft.say(f"left {left} on constants, which only the `run` extra can fold")


@dataclass(frozen=True)
class Rewrite(Edit):
    """Run passes from `ng.rewrite` until none changes anything more."""

    passes: Sequence[Pass]

    def run(self, draft: Draft) -> None:
        given: Any = self.passes
        passes = list(given) if isinstance(given, Iterable) else [given]
        for each in (each for each in passes if not isinstance(each, Pass)):
            advice = "decorate the function with ng.rewrite.rewrite or ng.rewrite.graph_pass"
            raise UsageError(f"{each!r:.60} is not a pass", help=advice)
        draft.expect_new_types()
        _run(draft, passes)


def _run(draft: Draft, passes: list[Pass]) -> bool:
    """Says what each pass did, and gives whether any did something."""
    editor = draft.editor
    for scope in editor.tree.walk():
        for name in _defined_twice(scope):
            message = f"can't rewrite the model: it defines {quoted(name)} twice{within(scope)}"
            raise UsageError(message, help="`netglass check` shows where")
    if unsorted := [scope for scope in editor.tree.walk() if first_early_read(scope)]:
        for scope in unsorted:
            sort_nodes(draft, scope)
        editor.commit()
    most = None if draft.most_effects is None else draft.most_effects - len(draft.effects)
    effects = run_passes(editor, passes, progress=draft.progress, most_effects=most)
    draft.effects += effects
    draft.rounds_differently |= bool(effects)
    width = max((len(each.name) for each in effects), default=0)
    draft.changes += (f"{each.name:<{width}}  {each}" for each in totals(effects))
    editor.commit()
    editor.leftovers = Removed()  # They are in the passes' counts.
    return bool(effects)


def _defined_twice(scope: Scope) -> list[str]:
    weights = scope.body.weights if isinstance(scope.body, Graph) else []
    if len(weights) == len(scope.initializers):
        return list(scope.redefiners)
    return [name for name, count in Counter(each.name for each in weights).items() if count > 1]


def _nodes_and_bytes(model: Model) -> tuple[int, int]:
    visits = walk(model, training=True, templates=True)
    external = sum(each.nbytes for each in dense_tensors(visits) if each.is_external)
    return sum(len(node_templates(visit.body)) for visit in visits), byte_size(model) + external
