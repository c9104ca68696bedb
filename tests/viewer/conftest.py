import shutil
from collections import defaultdict
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

import netglass as ng
from benchmarks.browser import launch
from netglass.build.example import example_model
from tests.support.firefox import launch_firefox
from tests.support.page import Page

PATIENCE_MS = 30_000

expect.set_options(timeout=PATIENCE_MS)


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("also_in_firefox"):
        browsers = ["chromium", pytest.param("firefox", marks=pytest.mark.slow)]
        metafunc.parametrize("browser", browsers, indirect=True)


@pytest.fixture(scope="package")
def playwright():
    with sync_playwright() as driver:
        yield driver


@pytest.fixture(scope="package")
def chromium(playwright):
    if not shutil.which("chromium"):
        pytest.skip("needs chromium on the PATH")
    return launch(playwright)


@pytest.fixture(scope="package")
def firefox_downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="package")
def firefox(playwright, firefox_downloads):
    if not shutil.which("firefox-esr"):
        pytest.skip("needs firefox-esr on the PATH")
    return launch_firefox(playwright, firefox_downloads)


@pytest.fixture
def browser(request):
    return request.getfixturevalue(getattr(request, "param", "chromium"))


@pytest.fixture(scope="package")
def spare_tabs():
    """By their options. A new window costs more than a test, and each port has its own storage."""
    return defaultdict(list)


class Visits:
    """Opens addresses. It notes each console message, and each request to anywhere else."""

    def __init__(self, browser, spare_tabs, firefox_downloads):
        self.browser, self.spare_tabs = browser, spare_tabs
        self.is_firefox = browser.browser_type.name == "firefox"
        self.downloads = firefox_downloads if self.is_firefox else None
        self.complaints, self.closing = [], ExitStack()

    def __call__(self, url, **options):
        spare = self.spare_tabs[self.browser, repr(options)]
        tab = spare.pop() if spare else self._new_tab(options)
        own = "/".join(url.split("/")[:3]), "data:", "blob:"
        listeners = {
            "console": lambda message: self.complaints.append(message.text),
            "pageerror": lambda error: self.complaints.append(error),
            "dialog": lambda dialog: self.complaints.append(dialog),
            "request": lambda sent: sent.url.startswith(own) or self.complaints.append(sent.url),
        }
        self.closing.callback(spare.append, tab)
        for event, listener in listeners.items():
            tab.on(event, listener)
            self.closing.callback(tab.remove_listener, event, listener)
        self.closing.callback(tab.goto, "about:blank")
        self.closing.callback(tab.unroute_all)
        tab.bring_to_front()  # In Firefox, only one window has the focus.
        tab.goto(url)
        return Page(tab, self.downloads).settle()

    def leave(self):
        self.closing.close()

    def _new_tab(self, options):
        usual = {"reduced_motion": "reduce", "viewport": {"width": 1280, "height": 900}}
        context = self.browser.new_context(**usual | options)
        if not self.is_firefox:
            context.grant_permissions(["clipboard-read", "clipboard-write"])
        context.set_default_timeout(PATIENCE_MS)
        return context.new_page()


@pytest.fixture
def visit(browser, spare_tabs, firefox_downloads):
    yield (visits := Visits(browser, spare_tabs, firefox_downloads))
    visits.leave()
    assert not visits.complaints


@pytest.fixture
def view(visit):
    """Starts a viewer for some models, and opens its page."""
    with ExitStack() as viewers:

        def open_viewer(*models, page=None, **settings):
            viewer = viewers.enter_context(ng.view(*models, port=0, browser=False, **settings))
            return visit(viewer.url, **(page or {}))

        yield open_viewer
        visit.leave()  # Or a page would miss its server.


@pytest.fixture(scope="session")
def example():
    return example_model()


@pytest.fixture(scope="session")
def towers():
    """Too large to show whole: eight blocks of two parts, and a side input that joins last."""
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


@pytest.fixture
def path(towers, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ng.save(towers, tmp_path / "my model.onnx")
    return tmp_path / "my model.onnx"
