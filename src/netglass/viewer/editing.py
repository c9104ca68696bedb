"""From what the user does in the page to the flags of `netglass edit`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from netglass.analysis.infer.inputs import sizes_for
from netglass.drawing.scene.items import Item
from netglass.drawing.scene.sites import Site
from netglass.edit.applying import Edited, apply
from netglass.edit.draft import EditError
from netglass.edit.steps import Step
from netglass.errors import UsageError
from netglass.graph.scope import Scope, ScopeTree
from netglass.model.model import Model
from netglass.page.payloads import TensorId
from netglass.text import quoted
from netglass.viewer.documents import Document
from netglass.viewer.landmarks import Survey
from netglass.viewer.payloads import EditRequestData
from netglass.viewer.study import Study
from netglass.viewer.versions import Amendment, Intent

# Not all flags: some would read a file on this machine.
_OFFERED = (
    *("--rename", "--rename-node", "--set-attribute", "--set-input", "--set-type"),
    *("--insert", "--replace", "--remove-node", "--extract-nodes", "--add-outputs"),
    *("--simplify", "--inline-functions", "--freeze-weights", "--merge-weights", "--prune"),
    *("--batch", "--set-dim", "--opset", "--float16", "--fit", "--fix"),
    *("--remove-attribute", "--strip-docs"),
)
_JOINS = ("--prepend", "--append")
"""They read only a model that was dropped on the page."""
_SETTINGS = ("--connect", "--skip-pass", "--keep-float32", "--no-run", "--lossy")


def intent_of(
    study: Study, request: EditRequestData, other: Document | None, samples: Sequence[Path]
) -> Intent:
    flag, parts = request["flag"], request.get("parts", [])
    if flag in _JOINS and other is not None and other.is_upload:
        parts = [str(other.source)]
    else:
        _require_offered(flag, _OFFERED)
    for setting, *_ in request.get("settings", []):
        _require_offered(setting, _SETTINGS)
    survey = Survey(study.diagram.analysis.tree)
    chosen = list(map(study.diagram.item, request.get("ids", [])))
    if flag == "--extract-nodes":
        sites = [_outer_site(leaf) for item in chosen for leaf in item.leaves() if leaf.site]
    elif "tensor" in request:
        sites, parts = [], [_weight_name(study, survey.tree, request["tensor"]), *parts[1:]]
    elif flag == "--rename" and (frame := chosen[0].frame):
        sites, parts = [], [_within(frame.scope, parts[0]), *parts[1:]]
    else:
        sites = list(map(_site, chosen))
    nodes = dict.fromkeys((site.frame.scope, site.position) for site in sites)
    landmarks = [survey.landmark(scope, position) for scope, position in nodes]
    settings = [Step.of(*setting) for setting in request.get("settings", [])]
    settings += [Step.of("--samples", str(path)) for path in samples]
    target, force = request.get("target") or None, request.get("force", False)
    dims, shapes = (study.analysis.dims, study.analysis.shapes) if flag == "--fit" else ({}, {})
    return Intent(flag, landmarks, parts, settings, target, force, dims, shapes)


def _require_offered(flag: str, offered: Sequence[str]) -> None:
    if flag not in offered:
        raise UsageError(f"the viewer has no edit {quoted(flag)}", help="use `netglass edit`")


def amend(
    model: Model, intent: Intent, progress: Callable[[str], None], *, is_new_export: bool = False
) -> tuple[Model, Amendment]:
    """Make an edit on the nodes that were meant, or raise."""
    survey, nodes = Survey(ScopeTree(model)), []
    for landmark in intent.nodes:
        if (found := survey.find(landmark, is_same_export=not is_new_export)) is None:
            raise UsageError(f"{landmark.label} is gone, or can't be told from its like")
        nodes.append(found)
    steps = [_step(intent, nodes), *intent.settings]
    try:
        edited = _apply(model, steps, intent, progress)
    except EditError as error:
        error.help = error.findings[0].fix  # Without the flag, for which the page has a button.
        raise
    return edited.model, Amendment(
        intent, steps, edited.changes, [*edited.remaining, *edited.findings]
    )


def redo(model: Model, edits: Iterable[Amendment]) -> Model:
    for edit in edits:
        model = _apply(model, edit.steps, edit.intent._replace(force=True)).model
    return model


def _apply(
    model: Model, steps: list[Step], intent: Intent, progress: Callable[[str], None] | None = None
) -> Edited:
    dims, shapes = sizes_for(model, intent.dims, intent.shapes)
    return apply(
        model,
        steps,
        target=intent.target,
        force=intent.force,
        dims=dims,
        shapes=shapes,
        progress=progress,
    )


def values_before(item: Item) -> Iterator[str]:
    """Those that the node's graph defines before it, the nearest first."""
    site = _site(item)
    scope = site.frame.scope
    for node in reversed(scope.nodes[: site.position]):
        yield from filter(None, node.outputs)
    yield from dict.fromkeys([*scope.inputs, *scope.initializers])


def _step(intent: Intent, nodes: list[tuple[Scope, int]]) -> Step:
    if intent.flag != "--rename" or not nodes:
        names = (scope.node_id(position) for scope, position in nodes)
        return Step.of(intent.flag, *names, *intent.parts)
    [(scope, position)], [old, new] = nodes, intent.parts
    if old not in scope.nodes[position].outputs:
        raise UsageError(f"{intent.nodes[0].label} no longer makes {quoted(old)}")
    return Step.of(intent.flag, _within(scope, old), new)


def _site(item: Item) -> Site:
    if item.site is None:
        raise UsageError("that is not a node")
    return item.site


def _outer_site(leaf: Item) -> Site:
    """A function's nodes can't be taken out of it, so their call stands for them."""
    site = _site(leaf)
    return site.caller or site


def _weight_name(study: Study, tree: ScopeTree, tensor_id: TensorId) -> str:
    name, tensor = study.details.tensors.find(tensor_id)
    homes = (scope for scope in tree.walk() if scope.initializers.get(tensor.name) is tensor)
    return next((_within(scope, tensor.name) for scope in homes), name)


def _within(scope: Scope, name: str) -> str:
    """With the address of its graph, since sibling graphs may each have a value of that name."""
    return name if scope.is_main else f"{scope.address}:{name}"
