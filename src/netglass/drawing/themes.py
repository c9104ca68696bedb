"""The colours of pictures and of the page. Red and amber are kept for findings."""

from __future__ import annotations

from typing import NamedTuple

from netglass.operators.categories import Category


class Theme(NamedTuple):
    canvas: str
    card: str
    group: str
    border: str
    text: str
    muted: str
    edge: str
    accent: str
    error: str
    warning: str
    rule: str
    hover: str
    heat: tuple[str, ...]
    """One hue, from least to most, under which `text` stays readable."""
    tints: tuple[str, ...]
    """For the user's own colour rules."""
    changes: dict[str, str]


THEMES = {
    "light": Theme(
        canvas="#f7f8fa",
        card="#ffffff",
        group="#e9eef6",
        border="#c9cfd9",
        text="#1b2028",
        muted="#565f6d",
        edge="#858e9c",
        accent="#2563eb",
        error="#c62828",
        warning="#9a6200",
        rule="#e3e6ec",
        hover="#eef1f6",
        heat=("#f3effb", "#e2d8f6", "#cebdf0", "#b9a0e8", "#a383e0"),
        tints=("#d3ecdd", "#d5e4fb", "#f4dcec", "#d0edf1", "#e6ebc8", "#e3dcf6"),
        changes={"added": "#1a7f45", "removed": "#a03a8c", "changed": "#0e7490"},
    ),
    "dark": Theme(
        canvas="#14171c",
        card="#1e232b",
        group="#252e3c",
        border="#3c4553",
        text="#e4e8ee",
        muted="#a3adbb",
        edge="#717c8c",
        accent="#6ea0ff",
        error="#ff8a80",
        warning="#f0b849",
        rule="#2d343f",
        hover="#29303b",
        heat=("#272540", "#362e5c", "#473878", "#584394", "#6a4fb0"),
        tints=("#1f4434", "#223a61", "#512c47", "#1b434b", "#3d431f", "#3a305f"),
        changes={"added": "#5fd08c", "removed": "#e592d6", "changed": "#5ccbe6"},
    ),
}

CATEGORY_COLOURS = {
    Category.LAYER: "#4c7bd1",
    Category.ACTIVATION: "#c0699b",
    Category.NORMALIZATION: "#4f9e7a",
    Category.REDUCTION: "#3f9fb3",
    Category.MATH: "#8873c9",
    Category.SHAPE: "#9a948a",
    Category.QUANTIZATION: "#8ea04a",
    Category.CONTROL: "#5b6b8c",
    Category.OTHER: "#a9b0bb",
}

TINT_HUES = (
    Category.NORMALIZATION,
    Category.LAYER,
    Category.ACTIVATION,
    Category.REDUCTION,
    Category.QUANTIZATION,
    Category.MATH,
)
"""The category whose colour is each tint at full strength, as an edge needs it."""
