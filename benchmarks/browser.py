"""The headless browser that benchmarks, tests and the screenshot share."""

from __future__ import annotations

import shutil

from playwright.sync_api import Browser, Playwright

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
# Without a graphics card, an emulated one is far slower than none.
_SOFTWARE = "--disable-gpu"


def launch(playwright: Playwright) -> Browser:
    if (chromium := shutil.which("chromium")) is None:
        raise SystemExit("this needs a browser: put chromium on the PATH")
    return playwright.chromium.launch(executable_path=chromium, args=[*_QUIET, _SOFTWARE])
