import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

import netglass as ng
from benchmarks.browser import launch
from netglass.build.example import example_model
from tests.support.page import Page

expect.set_options(timeout=6_000)


@pytest.fixture(scope="package")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def visit(browser):
    """Opens an address. The test fails on any console error, and on a request to anywhere else."""
    contexts, complaints = [], []

    def open_page(url, **options):
        options = {"reduced_motion": "reduce", "viewport": {"width": 1280, "height": 900}} | options
        contexts.append(browser.new_context(**options))
        contexts[-1].grant_permissions(["clipboard-read", "clipboard-write"])
        page, own = contexts[-1].new_page(), ("/".join(url.split("/")[:3]), "data:", "blob:")
        page.set_default_timeout(6_000)
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.on("dialog", complaints.append)
        page.on("request", lambda sent: sent.url.startswith(own) or complaints.append(sent.url))
        page.goto(url)
        return Page(page).settle()

    open_page.complaints, open_page.contexts = complaints, contexts
    yield open_page
    for context in contexts:
        context.close()
    assert not complaints


@pytest.fixture
def view(visit):
    """Starts a viewer for some models, and opens its page."""
    with ExitStack() as viewers:

        def open_viewer(*models, page=None, **settings):
            viewer = viewers.enter_context(ng.view(*models, port=0, browser=False, **settings))
            return visit(viewer.url, **(page or {}))

        yield open_viewer
        for context in visit.contexts:  # Or a page would miss its server.
            context.close()


@pytest.fixture(scope="session")
def example():
    return example_model()


@pytest.fixture(scope="session")
def towers():
    """Too large to show whole: eight blocks of two parts, and a side input that joins at the end."""
    g = ng.GraphBuilder("towers")
    y, side = (g.input(name, "float32", ["n", 4]) for name in ("x", "side"))
    for block in range(8):
        with g.scope(f"block.{block}"):
            with g.scope("mix"):
                weight = g.weight("weight", [[block + 0.5] * 4] * 4, "float32")
                hidden = g.op.Tanh(g.op.Relu(g.op.MatMul(y, weight)))
            with g.scope("gate"):
                y = g.op.Add(y, g.op.Mul(hidden, g.op.Softmax(g.op.Neg(hidden), axis=0)))
    g.output(g.op.Sub(y, g.op.Abs(side)), "float32", ["n", 4], name="y")
    return g.build()
