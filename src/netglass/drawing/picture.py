"""From a model to a picture, and the picture's forms."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from netglass.analysis.infer.inference import infer
from netglass.drawing import svg
from netglass.drawing.heat import MEASURES, Heat
from netglass.drawing.png import to_png
from netglass.drawing.scene import items, opening
from netglass.drawing.scene.chains import mark_chains
from netglass.drawing.scene.gather import gather
from netglass.drawing.scene.grouping import group
from netglass.drawing.scene.items import Item, Scene
from netglass.drawing.sheet import Placed, Sheet, compose
from netglass.drawing.themes import THEMES, Theme
from netglass.errors import UsageError
from netglass.formats.collector import collector_paused
from netglass.model.model import Model
from netglass.text import listing, quoted, unicode_safe
from netglass.wire.atomic import replacing

DIRECTIONS = ("down", "right")
SUFFIXES = (".svg", ".png", ".json")

_MOST_FLAT_WITHOUT_STUBS = 5000


@dataclass(frozen=True, repr=False)
class Picture:
    """A drawn model. Jupyter shows it."""

    _sheet: Sheet
    _theme: Theme
    _heat: Heat | None
    _focus: Item | None

    def svg(self) -> str:
        return svg.paint(self._sheet, self._theme, self._heat, self._focus)

    def png(self) -> bytes:
        return to_png(self.svg(), *svg.size_of(self._sheet, self._heat))

    def to_dict(self) -> dict[str, Any]:
        """The layout, with the keys of `netglass draw -o FILE.json`."""
        sheet = self._sheet
        edges = [_describe_flow(flow) | {"points": list(map(list, at))} for flow, at in sheet.edges]
        return {
            "width": round(sheet.width, 1),
            "height": round(sheet.height, 1),
            "nodes": list(map(_describe_box, sheet.boxes)),
            "groups": list(map(_describe_box, sheet.frames)),
            "edges": edges,
            "stubs": list(map(_describe_flow, sheet.stubs)),
        }

    def save(self, path: str | os.PathLike[str]) -> None:
        with collector_paused():
            suffix = _suffix(path)
            if suffix == ".png":
                data = self.png()
            else:
                data = (self.svg() if suffix == ".svg" else json.dumps(self.to_dict())).encode()
        with replacing(Path(path)) as file:
            file.write(data)

    def _repr_svg_(self) -> str:
        return self.svg()

    def __repr__(self) -> str:
        return f"<Picture of {len(self._sheet.boxes):,} boxes>"


def draw(
    model: Model,
    path: str | os.PathLike[str] | None = None,
    *,
    expand: str | Sequence[str] = (),
    flat: bool = False,
    around: str | None = None,
    radius: int = 3,
    direction: str = "down",
    theme: str = "light",
    color: str | None = None,
    dims: Mapping[str, int] | None = None,
    shapes: Mapping[str, Sequence[int]] | None = None,
) -> Picture:
    """Draw a model, and with a `path`, save that as .svg, .png or .json.

    A small model is drawn flat and a large one as an overview. `expand` opens scopes, or `"all"`.
    `flat` draws every operator without groups, and `around` those within `radius` steps of one.
    `color` is `"macs"`, `"parameters"` or `"memory"`.
    """
    scopes = [expand] if isinstance(expand, str) else list(expand)
    _check_choice("direction", direction, DIRECTIONS)
    _check_choice("theme", theme, THEMES)
    _check_choice("color", color or "macs", MEASURES)
    if scopes and (flat or around is not None):
        raise UsageError("--expand opens groups, and there are none with --flat or --around")
    if path is not None:
        _suffix(path)
    with collector_paused():
        inference = infer(model, dims=dims, shapes=shapes)
        assumed = inference.symbols if color in ("macs", "memory") else []
        if assumed:
            inference = infer(
                model, dims={**dict.fromkeys(assumed, 1), **(dims or {})}, shapes=shapes
            )
        scene = gather(model, inference.frame, open_functions=not flat, with_macs=color == "macs")
        scene, focus = (
            (scene, None) if around is None else opening.neighbourhood(scene, around, radius)
        )
        is_flat = flat or around is not None
        root, opened = (
            (Item("", items.SCOPE, "", children=scene.leaves), set())
            if is_flat
            else _tree(scene, scopes)
        )
        shown = [
            child for each in (root, *opened) for child in each.children if child not in opened
        ]
        heat = Heat(color, shown, assumed) if color else None
        if heat:
            for item in shown:
                item.lines += filter(None, [heat.note(item)])
        stubs = not is_flat or len(scene.leaves) > _MOST_FLAT_WITHOUT_STUBS
        sheet = compose(root, opened, scene.flows, sideways=direction == "right", stubs=stubs)
    picture = Picture(sheet, THEMES[theme], heat, focus)
    if path is not None:
        picture.save(path)
    return picture


def _tree(scene: Scene, scopes: list[str]) -> tuple[Item, set[Item]]:
    """The groups, and those of them that are open."""
    if sum(leaf.operators for leaf in scene.leaves) <= opening.SMALL_MODEL and not scopes:
        for leaf in scene.leaves:
            leaf.path = tuple(step for step in leaf.path if step.kind != items.SCOPE)
        root = group(scene)
        return root, set(root.groups())
    mark_chains(scene)
    root = group(scene)
    return root, opening.overview(root) | opening.expanded(root, scopes)


def _check_choice(name: str, value: str, choices: Iterable[str]) -> None:
    if value not in choices:
        advice = f"use {listing(list(map(quoted, choices)), last='or')}"
        raise UsageError(f"{value!r} is not a {name}", help=advice)


def _suffix(path: str | os.PathLike[str]) -> str:
    if (suffix := Path(path).suffix.lower()) not in SUFFIXES:
        advice = f"end the name in {listing(SUFFIXES, last='or')}"
        raise UsageError(
            f"can't tell which kind of picture {os.fspath(path)} should be", help=advice
        )
    return suffix


def _describe_box(box: Placed) -> dict[str, Any]:
    place = zip(("x", "y", "width", "height"), box[2:], strict=True)
    words = {"id": box.item.id, "kind": box.item.kind, "label": box.item.title}
    return {k: unicode_safe(v) for k, v in words.items()} | {k: round(v, 1) for k, v in place}


def _describe_flow(flow: items.Flow) -> dict[str, Any]:
    words = {"from": flow.source.id, "to": flow.target.id, "value": flow.value, "type": flow.type}
    return {key: unicode_safe(value) for key, value in words.items()}
