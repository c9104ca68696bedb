"""Colours. Red and amber are kept for findings."""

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
    heat: tuple[str, ...]
    """One hue, from least to most, under which `text` stays readable."""
    changes: dict[str, str]


THEMES = {
    "light": Theme(
        *("#f7f8fa", "#ffffff", "#e9eef6", "#c9cfd9", "#1b2028", "#565f6d", "#858e9c", "#2563eb"),
        heat=("#f3effb", "#e2d8f6", "#cebdf0", "#b9a0e8", "#a383e0"),
        changes={"added": "#1a7f45", "removed": "#a03a8c", "changed": "#0e7490"},
    ),
    "dark": Theme(
        *("#14171c", "#1e232b", "#252e3c", "#3c4553", "#e4e8ee", "#a3adbb", "#717c8c", "#6ea0ff"),
        heat=("#272540", "#362e5c", "#473878", "#584394", "#6a4fb0"),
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
