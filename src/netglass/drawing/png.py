"""SVG to PNG, with a font of our own choosing, so that a machine without fonts draws the text."""

from __future__ import annotations

import os
import re

from netglass.errors import LimitError
from netglass.limits import MAX_PNG_PIXELS, MAX_PNG_SIDE


def to_png(svg: str, width: float, height: float) -> bytes:
    """At twice the size where that fits, for sharp text."""
    fitting = (
        zoom
        for zoom in (2, 1)
        if zoom * max(width, height) <= MAX_PNG_SIDE and zoom**2 * width * height <= MAX_PNG_PIXELS
    )
    if (zoom := next(fitting, None)) is None:
        raise LimitError(
            f"the picture is {width:,.0f} by {height:,.0f} pixels, past the limit for PNG of "
            f"{MAX_PNG_SIDE:,} a side and {MAX_PNG_PIXELS:,} in all",
            help="write .svg instead, or draw less: the overview, --expand SCOPE or --around NODE",
        )
    import font_roboto
    import resvg_py

    paths = [font_roboto.font_files[name] for name in ("Roboto", "RobotoMedium")]
    # resvg takes paths as UTF-8, whatever the locale.
    fonts = [os.fsencode(path).decode(errors="replace") for path in paths]
    # Our font has Latin, Greek and Cyrillic. Only for other scripts is the system searched.
    is_covered = not re.search("[^\0-\u052f\u2013\u2026]", svg)
    png = resvg_py.svg_to_bytes(
        svg_string=svg, zoom=zoom, font_files=fonts, skip_system_fonts=is_covered
    )
    return bytes(png)
