"""The headless browser that benchmarks, tests and the screenshot share."""

from __future__ import annotations

import shutil

from playwright.sync_api import Browser, Page, Playwright

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
# Without a graphics card, an emulated one is far slower than none.
_SOFTWARE = "--disable-gpu"
_DRAWN = """selector => new Promise((resolve, reject) => {
    setTimeout(() => reject(new Error(`${selector} did not appear`)), 600_000);
    const look = () => document.querySelector(selector)
        ? requestAnimationFrame(() => setTimeout(resolve))
        : setTimeout(look, 10);
    look();
})"""


def launch(playwright: Playwright) -> Browser:
    if (chromium := shutil.which("chromium")) is None:
        raise SystemExit("this needs a browser: put chromium on the PATH")
    return playwright.chromium.launch(executable_path=chromium, args=[*_QUIET, _SOFTWARE])


def wait_until_drawn(page: Page, selector: str) -> None:
    """`wait_for_selector` looks only twice a second, and doesn't wait for the paint."""
    page.evaluate(_DRAWN, selector)
