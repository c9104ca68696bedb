"""From a model to a picture, and the picture's forms."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from netglass.analysis.analysis import Analysis
from netglass.drawing import svg
from netglass.drawing.diagram import AUTO, FLAT, SCOPES, Diagram, Look
from netglass.drawing.heat import COSTS, MEASURES
from netglass.drawing.png import to_png
from netglass.drawing.scene import items, opening
from netglass.drawing.sheet import Placed, Sheet
from netglass.drawing.themes import THEMES
from netglass.errors import UsageError
from netglass.formats.inputs import Input
from netglass.formats.loading import load
from netglass.model.model import Model
from netglass.text import listing, quoted, unicode_safe
from netglass.wire.atomic import replacing

DIRECTIONS = ("down", "right")
SUFFIXES = (".svg", ".png", ".html", ".json")


@dataclass(frozen=True, repr=False)
class Picture:
    """A drawn model. Jupyter shows it."""

    _sheet: Sheet
    _diagram: Diagram
    _look: Look
    _theme: str

    def svg(self) -> str:
        return svg.paint(self._sheet, THEMES[self._theme], self._diagram.focus)

    def png(self) -> bytes:
        return to_png(self.svg(), *svg.size_of(self._sheet))

    def html(self) -> str:
        """One interactive page that needs no server. It holds no weights."""
        from netglass.page.standalone import standalone_page

        return standalone_page(self._diagram, self._sheet, self._look, self._theme)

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
        suffix = _suffix(path)
        if suffix == ".png":
            data = self.png()
        elif suffix == ".json":
            data = json.dumps(self.to_dict()).encode()
        else:
            data = (self.svg() if suffix == ".svg" else self.html()).encode()
        with replacing(Path(path), self._diagram.latest.input_files) as file:
            file.write(data)

    def _repr_svg_(self) -> str:
        return self.svg()

    def __repr__(self) -> str:
        return f"<Picture of {len(self._sheet.boxes):,} boxes>"


def draw(
    model: Model | Input,
    path: str | os.PathLike[str] | None = None,
    *,
    other: Model | Input | None = None,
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
    """Draw a model or its file, and with a `path`, save that as .svg, .png, .html or .json.

    A small model is drawn flat and a large one as an overview. `expand` opens scopes, or `"all"`.
    `flat` draws every operator without groups, and `around` those within `radius` steps of one.
    `color` is `"macs"`, `"parameters"` or `"memory"`. With `other`, the two models are drawn as
    one, with what changed marked.
    """
    scopes = [expand] if isinstance(expand, str) else list(expand)
    _check_choice("direction", direction, DIRECTIONS)
    _check_choice("theme", theme, THEMES)
    _check_choice("color", color or "macs", MEASURES)
    if scopes and (flat or around is not None):
        raise UsageError("--expand opens groups, and there are none with --flat or --around")
    if path is not None:
        _suffix(path)
    model = _loaded(model)
    compared = None
    if other is not None:
        from netglass.drawing.scene.changes import compared_models

        compared = compared_models(model, _loaded(other))
    diagram = Diagram(
        Analysis(
            compared.merged.model if compared else model, dims, shapes, read_external_data=False
        ),
        compared=compared,
        costed=color in COSTS,
        grouping=FLAT if flat else SCOPES if scopes else AUTO,
        around=None if around is None else (around, radius),
    )
    expanded = opening.expanded(diagram.root, scopes)
    modules = {group for group in expanded if group.kind == items.SCOPE and not group.only_operator}
    look = Look(direction == "right", color)
    picture = Picture(
        diagram.sheet(diagram.overview | expanded, look, framed=modules), diagram, look, theme
    )
    if path is not None:
        picture.save(path)
    return picture


def _loaded(model: Model | Input) -> Model:
    return model if isinstance(model, Model) else load(model)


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
    words |= {"change": box.item.change} if box.item.change else {}
    return {k: unicode_safe(v) for k, v in words.items()} | {k: round(v, 1) for k, v in place}


def _describe_flow(flow: items.Flow) -> dict[str, Any]:
    words = {"from": flow.source.id, "to": flow.target.id, "value": flow.value, "type": flow.type}
    return {key: unicode_safe(value) for key, value in words.items()}
