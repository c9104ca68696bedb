"""Write what the page's JavaScript and CSS share with Python: types, measures and colours."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from types import NoneType, UnionType
from typing import (
    Any,
    Literal,
    NewType,
    NotRequired,
    Union,
    get_args,
    get_origin,
    get_type_hints,
    is_typeddict,
)

from netglass.drawing import heat, svg
from netglass.drawing.themes import CATEGORY_COLOURS, THEMES, TINT_HUES, Theme
from netglass.page import payloads as page_payloads
from netglass.viewer import payloads as viewer_payloads
from netglass.viewer.routes import all_routes

FOLDER = Path(__file__).parents[1] / "src/netglass/page/static/generated"

_PLAIN = {
    str: "string",
    int: "number",
    float: "number",
    bool: "boolean",
    NoneType: "null",
    object: "unknown",
}
_ALIASES = ("Row", "Bounds", "ValueId", "OperatorId", "TensorId", "EdgeLabel", "WeightOrder")


def generate() -> dict[str, str]:
    """The text of each file."""
    files = {
        "payloads.d.ts": ("page/payloads.py, viewer/payloads.py and viewer/routes", _types()),
        "shared.js": ("drawing/heat.py, svg.py and themes.py", _constants()),
        "palette.css": ("drawing/themes.py", _palette()),
        "colours.css": ("drawing/themes.py", _colour_rules()),
    }
    return {
        name: "\n".join([f"/* `make generate` writes this from {source}. */", "", *lines, ""])
        for name, (source, lines) in files.items()
    }


def _types() -> Iterator[str]:
    for name in _ALIASES:
        yield f"type {name} = {_type(getattr(page_payloads, name))};"
    for name, declared in (vars(page_payloads) | vars(viewer_payloads)).items():
        if isinstance(declared, NewType):
            yield f"type {name} = {_type(declared.__supertype__)} & {{ readonly is{name}: true }};"
        elif is_typeddict(declared):
            yield f"type {_type(declared)} = {_fields(declared)};"
    yield "interface Routes {"
    for name, route in sorted(all_routes().items()):
        hints = get_type_hints(route)
        answer, _ = hints.pop("return"), hints.pop("workspace")
        request = "; ".join(f"{key}: {_type(hint)}" for key, hint in hints.items())
        yield f"  {name}: {{ request: {{ {request} }}; answer: {_type(answer)} }};"
    yield "}"


def _fields(declared: Any) -> str:
    lines = ["{"]
    for key, hint in get_type_hints(declared, include_extras=True).items():
        is_optional = get_origin(hint) is NotRequired
        field = f"{key}?: {_type(*get_args(hint))}" if is_optional else f"{key}: {_type(hint)}"
        lines.append(f"  {field};")
    return "\n".join([*lines, "}"])


def _type(hint: Any) -> str:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is None:
        return _PLAIN.get(hint) or str(hint.__name__).removesuffix("Data")
    if origin is Literal:
        return " | ".join(map(json.dumps, arguments))
    parts = list(map(_type, arguments))
    if origin in (Union, UnionType):
        return " | ".join(dict.fromkeys(parts))
    forms = {tuple: "[{}]", list: "Array<{}>", Sequence: "Array<{}>", dict: "Record<{}>"}
    return forms[origin].format(", ".join(parts))


def _constants() -> Iterator[str]:
    constants = {
        "HEAT_SCALE": heat.SCALE,
        "MEASURES": heat.MEASURES,
        "COSTS": heat.COSTS,
        "METRICS": svg.METRICS._asdict(),
        "SIGNS": svg.SIGNS,
        "TINTS": len(TINT_HUES),
    }
    for name, value in constants.items():
        yield f"export const {name} = {json.dumps(value, ensure_ascii=False)};"


def _variables(theme: Theme) -> dict[str, str]:
    plain = {name: colour for name, colour in theme._asdict().items() if isinstance(colour, str)}
    steps = {f"heat-{step}": colour for step, colour in enumerate(theme.heat, 1)}
    tints = {f"tint-{number}": colour for number, colour in enumerate(theme.tints)}
    return plain | theme.changes | steps | tints


def _palette() -> Iterator[str]:
    def block(selector: str, colours: Mapping[Any, str]) -> str:
        lines = (f"  --{name}: {colour};" for name, colour in colours.items())
        return "\n".join([f"{selector} {{", *lines, "}"])

    yield block(":root", CATEGORY_COLOURS)
    yield block(":root", _variables(THEMES["light"]))
    yield block(':root[data-theme="dark"]', _variables(THEMES["dark"]))


def _colour_rules() -> Iterator[str]:
    """A rule for each colour, since an exported SVG can't set a variable on an element."""

    def rule(selectors: str, look: str, paint: str = "fill", colour: str = "") -> str:
        value = f"var(--{colour or look})"
        return f"{selectors}, .swatch.{look} {{ {paint}: {value}; background: {value}; }}"

    theme = THEMES["light"]
    for name in map(str, CATEGORY_COLOURS):
        yield rule(f".stripe.{name}, .crowd .{name} .card", name)
    for number, hue in enumerate(TINT_HUES):
        tint = f"tint-{number}"
        yield rule(f".picture .box.{tint} .card", tint)
        yield rule(f".overlay.{tint} .wire", f"overlay.{tint}", "stroke", hue)
        # Heat has the fill, so a rule's colour then goes around the box.
        yield f'.{tint}[class*="heat-"] .card {{ stroke: var(--{hue}); stroke-width: 3; }}'
    for step, _ in enumerate(theme.heat, 1):
        yield rule(f".picture .box.heat-{step} .card", f"heat-{step}")
    for name in ("warning", "error", *theme.changes):
        yield f".box.{name} .card {{ stroke: var(--{name}); stroke-width: 1.5; }}"
        yield rule(f".{name} .badge circle, .picture .crowd .{name} .card", name)


if __name__ == "__main__":
    for name, text in generate().items():
        (FOLDER / name).write_text(text, encoding="utf-8")
