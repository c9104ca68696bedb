"""Open a model in Netron, in a headless Chromium, and end once its graph is on the page."""

from __future__ import annotations

import argparse

import netron
from playwright.sync_api import Page, sync_playwright

from benchmarks.browser import launch, wait_until_drawn


def show(page: Page, origin: str) -> None:
    page.route(lambda url: not url.startswith(origin), lambda route: route.abort())
    # Netron asks for consent to its telemetry, which can't leave this page.
    page.context.add_cookies([{"name": "consent", "value": "1", "url": origin}])
    page.goto(origin)
    wait_until_drawn(page, "body.default .graph-node")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    host, port = netron.start(parser.parse_args().model, address=("127.0.0.1", 0), browse=False)
    try:
        with sync_playwright() as playwright:
            show(launch(playwright).new_page(), f"http://{host}:{port}/")
    finally:
        netron.stop()


if __name__ == "__main__":
    main()
