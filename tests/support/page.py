"""The viewer's page, as a user meets it."""

import base64
import re
from contextlib import contextmanager

from playwright.sync_api import expect

from netglass.text import printable
from tests.support.firefox import take_download

_DROP = """files => {
    const transfer = new DataTransfer();
    for (const [name, text] of files) {
        transfer.items.add(new File([Uint8Array.from(atob(text), c => c.charCodeAt(0))], name));
    }
    return transfer;
}"""


class Page:
    """A Playwright page, with the parts of the viewer by name."""

    def __init__(self, page, downloads=None):
        self.page, self.downloads = page, downloads
        self.panel = page.get_by_role("complementary")
        self.canvas = page.get_by_role("application")
        self.alert = page.locator("#notices").get_by_role("alert")
        self.notices = page.locator("#notices")
        self.nodes = page.locator("#stage [data-node]")
        self.picked = page.locator("#stage .picked")

    def __getattr__(self, name):
        return getattr(self.page, name)

    def settle(self):
        """Wait until nothing is loading or moving."""
        self.page.wait_for_selector("body:not([data-state=loading])")
        self.page.locator("[aria-busy]").first.wait_for(state="detached")
        self.page.evaluate("Promise.allSettled(document.getAnimations().map(a => a.finished))")
        return self

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.settle()

    def node(self, name):
        return self.page.locator(f'#stage [data-node="{printable(name)}"]')

    def frame(self, name):
        return self.page.locator(f'#stage [data-group="{name}"]')

    def ids(self, selector="[data-node]"):
        found = self.settle().page.locator(f"#stage {selector}")
        return found.evaluate_all("all => all.map(each => each.dataset.node)")

    def push(self, name, within=None):
        (within or self.page).get_by_role("button", name=name, exact=True).first.click()
        return self.settle()

    def choose(self, menu, item):
        self.push(menu).push(item)

    def tab(self, name):
        self.page.get_by_role("tab", name=name).click()
        return self.settle().page.locator("#page")

    def pick(self, name):
        self.node(name).click()
        expect(self.picked).to_have_attribute("data-node", printable(name))
        return self.settle().panel

    def find(self, query):
        """Search, and take the first result."""
        self.results(query)
        self.page.keyboard.press("Enter")
        expect(self.canvas).to_be_focused()
        return self.settle().panel

    def results(self, query):
        self.page.get_by_role("combobox", name="Search").fill(query)
        expect(self.page.locator(".results footer")).to_contain_text("result")
        return self.page.locator("[role=option] > span").all_text_contents()

    def section(self, title):
        return self.settle().panel.get_by_role("region", name=title, exact=True)

    def rows(self, title=None):
        """The labelled rows of a section of the panel, or those above the first, as words."""
        within = self.section(title) if title else self.settle().panel.locator("> dl")
        cells = within.locator("dt, dd").all_inner_texts()
        words = [re.sub(r"\s+", " ", cell).strip() for cell in cells]
        return dict(zip(words[::2], words[1::2], strict=True))

    def zoom(self):
        return int(self.page.get_by_role("button", name="Actual size").inner_text().strip("<%"))

    def drop(self, *paths):
        files = [(path.name, base64.b64encode(path.read_bytes()).decode()) for path in paths]
        transfer = self.page.evaluate_handle(_DROP, files)
        self.page.dispatch_event("body", "drop", {"dataTransfer": transfer})

    def give_files(self, action, *paths):
        with self.page.expect_file_chooser() as chooser:
            action()
        chooser.value.set_files(paths)

    def download(self, action):
        if self.downloads:
            action()
            return take_download(self.page, self.downloads)
        with self.page.expect_download() as download:
            action()
        return download.value

    def answer(self, *texts):
        """Fill in a dialog, and send it."""
        dialog = self.page.get_by_role("dialog")
        dialog.wait_for()
        for field, text in zip(dialog.locator("input, textarea").all(), texts, strict=True):
            field.fill(text)
        dialog.get_by_role("button", name="Apply").click()
        expect(dialog).to_have_count(0)
        return self.settle()

    @contextmanager
    def slow(self, route):
        """The server gets the first request to a route only when the block ends."""
        held = []
        self.page.route(f"**/{route}", lambda request: held.append(request), times=1)
        with self.page.expect_request(f"**/{route}"):
            yield
        while not held:
            self.page.wait_for_timeout(10)
        held[0].continue_()

    def clipboard(self):
        expect(self.page.locator(".toast")).to_contain_text("Copied")
        return self.page.evaluate("navigator.clipboard.readText()")

    def shows(self, name):
        expect(self.page).to_have_title(f"{name} · netglass")
        return self.settle()
