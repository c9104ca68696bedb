"""From what the user does in the page to the flags of `netglass edit`."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from netglass.drawing.scene.items import Item
from netglass.drawing.scene.sites import Site
from netglass.edit.applying import apply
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
from netglass.viewer.versions import Amendment, Intent, Version

# Not all flags: some would read a file on this machine.
_OFFERED = (
    *("--rename", "--rename-node", "--set-attribute", "--set-input", "--set-type"),
    *("--insert", "--replace", "--remove-node", "--extract-nodes", "--add-outputs"),
    *("--simplify", "--inline-functions", "--freeze-weights", "--merge-weights", "--prune"),
    *("--batch", "--set-dim", "--opset", "--float16", "--fit", "--fix"),
)
_JOINS = ("--prepend", "--append")
"""They read only a model that was dropped on the page."""


def intent_of(study: Study, request: EditRequestData, other: Document | None) -> Intent:
    flag, parts = request["flag"], request.get("parts", [])
    if flag in _JOINS and other is not None and other.is_upload:
        parts = [str(other.source)]
    elif flag not in _OFFERED:
        raise UsageError(f"the viewer has no edit {quoted(flag)}", help="use `netglass edit`")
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
    settings = [Step.of("--connect", *pair) for pair in request.get("connections", [])]
    target, force = request.get("target") or None, request.get("force", False)
    return Intent(flag, landmarks, parts, settings, target, force)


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
        edited = apply(model, steps, target=intent.target, force=intent.force, progress=progress)
    except EditError as error:
        error.help = error.findings[0].fix  # Without the flag, for which the page has a button.
        raise
    return edited.model, Amendment(intent, steps, edited.changes, edited.findings)


def redo(model: Model, edits: Iterable[Amendment]) -> Model:
    for edit in edits:
        model = apply(model, edit.steps, target=edit.intent.target, force=True).model
    return model


def values_before(item: Item) -> Iterator[str]:
    """Those that the node's graph defines before it, the nearest first."""
    site = _site(item)
    scope = site.frame.scope
    for node in reversed(scope.nodes[: site.position]):
        yield from filter(None, node.outputs)
    yield from dict.fromkeys([*scope.inputs, *scope.initializers])


def output_name(version: Version) -> str:
    document = version.document
    stem = Path(document.reading.get("member") or document.name).stem
    return f"{stem}-edited.{version.revision.model().format}"


def command_line(version: Version) -> str:
    """It never holds the key."""
    document = version.document
    is_named = isinstance(document.source, Path) and not document.is_upload
    source = str(document.source) if is_named else document.name
    if (origin := version.revision.model().origin) and origin.sources[0].is_remote:
        source = origin.sources[0].name
    reading = {
        "--member": document.reading.get("member"),
        "--data-dir": is_named and document.reading.get("data_dir"),
        "--key": document.reading.get("key") and "KEY",
    }
    words = ["netglass", "edit", source, "-o", output_name(version)]
    words += [word for flag, text in reading.items() if text for word in (flag, str(text))]
    words += [word for edit in version.edits for step in edit.steps for word in step.arguments]
    if targets := [edit.intent.target for edit in version.edits if edit.intent.target]:
        words += ["--target", targets[-1]]
    if document.reading.get("allow_hidden_data"):
        words.append("--allow-hidden-data")
    if any(edit.intent.force for edit in version.edits):
        words.append("--force")
    return shlex.join(words)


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
