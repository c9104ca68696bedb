"""From what the reader does in the page to the flags of `netglass edit`."""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import TYPE_CHECKING

from netglass.drawing.diagram import Diagram
from netglass.drawing.scene import items
from netglass.drawing.scene.items import Item
from netglass.drawing.scene.sites import Site
from netglass.edit.applying import Edited, apply
from netglass.edit.places import places
from netglass.edit.steps import Step
from netglass.errors import UsageError
from netglass.model.model import Model
from netglass.page import Data
from netglass.page.tensors import Address
from netglass.text import quoted
from netglass.viewer.documents import Document

if TYPE_CHECKING:
    from netglass.viewer.study import Study

# Not all flags: `--set-weight` would read a file on this machine.
_OFFERED = (
    "--rename",
    "--rename-node",
    "--set-attribute",
    "--remove-node",
    "--extract-nodes",
    "--fix",
)


def apply_steps(model: Model, steps: list[tuple[str, str]]) -> Edited:
    for flag, _ in steps:
        if flag not in _OFFERED:
            raise UsageError(f"the viewer has no edit {quoted(flag)}", help="use `netglass edit`")
    return apply(model, steps)


def step_for(study: Study, request: Data) -> Step:
    diagram = study.diagram
    chosen, flag, parts = list(map(diagram.item, request["ids"])), request["flag"], request["parts"]
    if flag == "--extract-nodes":
        if request["subject"]["hidden"]:
            message = "the hidden operators would be left out"
            raise UsageError(message, help="clear Hide operators in the View menu first")
        leaves = (leaf for item in chosen for leaf in item.leaves() if leaf.site)
        return Step.of(flag, *dict.fromkeys(_node_name(diagram, _outer_site(x)) for x in leaves))
    if flag == "--rename" and "tensor" in request:
        return Step.of(flag, _weight_name(study, request["tensor"]), parts[1])
    if flag == "--rename":
        return Step.of(flag, _value_name(chosen, parts[0]), parts[1])
    return Step.of(flag, *(_node_name(diagram, item.site) for item in chosen), *parts)


def output_name(document: Document) -> str:
    return f"{Path(document.name).stem}-edited.{document.model().format}"


def command_line(document: Document, steps: list[Step]) -> str:
    """It never holds the key."""
    is_named = isinstance(document.source, Path) and not document.is_upload
    source = str(document.source) if is_named else document.name
    reading = {
        "--member": document.reading.get("member"),
        "--data-dir": is_named and document.reading.get("data_dir"),
        "--key": document.reading.get("key") and "KEY",
    }
    options = (word for flag, text in reading.items() if text for word in (flag, str(text)))
    edits = (word for step in steps for word in step.arguments)
    return shlex.join(["netglass", "edit", source, "-o", output_name(document), *options, *edits])


def _node_name(diagram: Diagram, site: Site | None) -> str:
    """Its name where that is unique, which reads better in a command than its path."""
    if site is None:
        raise UsageError("that is not a node")
    named = diagram.by_id.get(site.node.name)
    return site.node.name if named and named.site and named.site.node is site.node else site.address


def _outer_site(leaf: Item) -> Site | None:
    """A function's nodes can't be taken out of it, so their call stands for them."""
    calls = (step.key for step in leaf.path if step.kind == items.FUNCTION)
    return next((call for call in calls if isinstance(call, Site)), leaf.site)


def _value_name(makers: list[Item], name: str) -> str:
    homes = (maker.site.place if maker.site else maker.place for maker in makers)
    return _within(next((place.address for place in homes if place), "graph"), name)


def _weight_name(study: Study, address: Address) -> str:
    name, tensor = study.details.tensors.find(address)
    for place in places(study.diagram.model):
        if any(weight is tensor for weight in getattr(place.body, "weights", ())):
            return _within(place.path, tensor.name)
    return name


def _within(path: str, name: str) -> str:
    """With the path of its graph, since sibling graphs may each have a value of that name."""
    return name if path == "graph" else f"{path}:{name}"
