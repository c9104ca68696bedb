"""What differs between two models, for the Compare tab."""

from __future__ import annotations

import math

from netglass.compare.comparison import Diff
from netglass.compare.report.story import headline, story
from netglass.drawing.diagram import Diagram
from netglass.page.payloads import ComparisonData
from netglass.text import non_finite_name


def describe_comparison(diagram: Diagram, found: Diff) -> ComparisonData:
    """The changes come in the order of the picture, so that stepping through them flows."""
    return {
        "headline": headline(found),
        "story": list(story(found).items()),
        "changes": [
            {"id": item.id, "title": item.title, "change": item.change, "lines": item.mark.lines}
            for item in diagram.root.within()
            if item.mark
        ],
        "weights": [
            {
                "name": each.name,
                "twin": each.twin,
                "layer": each.module,
                "types": " → ".join(dict.fromkeys(map(str, (each.before, each.after)))),
                "figures": list(map(_figure, (each.max_abs, each.cosine, each.snr_db))),
            }
            for each in found.weights
        ],
    }


def _figure(number: float | None) -> float | str | None:
    return number if number is None or math.isfinite(number) else non_finite_name(number)
