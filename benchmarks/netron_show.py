"""Open a model in Netron, in a headless Chromium, and end once its graph is on the page."""

from __future__ import annotations

import argparse
import shutil

import netron
from playwright.sync_api import sync_playwright

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--screenshot", metavar="PNG")
    arguments = parser.parse_args()
    if (chromium := shutil.which("chromium")) is None:
        raise SystemExit("Netron needs a browser: put chromium on the PATH")
    host, port = netron.start(arguments.model, address=("127.0.0.1", 0), browse=False)
    origin = f"http://{host}:{port}/"
    try:
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=chromium, args=_QUIET).new_page()
            page.route(lambda url: not url.startswith(origin), lambda route: route.abort())
            # Netron asks for consent to its telemetry, which can't leave this page.
            page.context.add_cookies([{"name": "consent", "value": "1", "url": origin}])
            page.goto(origin)
            page.wait_for_selector("body.default .graph-node", state="attached", timeout=120_000)
            if arguments.screenshot:
                page.wait_for_timeout(500)
                page.screenshot(path=arguments.screenshot)
    finally:
        netron.stop()


if __name__ == "__main__":
    main()
