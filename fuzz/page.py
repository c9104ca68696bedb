"""Fuzz what the viewer's page parses, in a browser: its address, searches and files of own data.

`python -m fuzz.page [--minutes N]`. The requests that follow from them reach a real server.
"""

from __future__ import annotations

import argparse
import json
import re
import sys
import time
from collections import Counter
from random import Random
from typing import Any
from urllib.parse import urlencode

from playwright.sync_api import Page, TimeoutError, sync_playwright

import netglass as ng
from benchmarks.browser import launch
from fuzz.mutations import damaged
from netglass.build.example import example_model

_NODE, _GROUP, _WEIGHT = "/stem/conv/Conv", "stage.0", "stem.conv.weight"
_VIEWS: list[dict[str, Any]] = [
    {"pick": {"item": _NODE}, "also": ["/stem/Relu"], "trace": "down", "at": [90, 200, 1.5]},
    {"pick": {"value": [_NODE, f"{_NODE}_output_0"]}, "trace": "up", "edges": "names"},
    {"pick": {"operator": ["", "Conv", 11]}, "sideways": True, "filter": "pads", "ports": True},
    {"pick": {"tensor": ["input", _NODE, 1]}, "hidden": ["Relu"], "grouping": "flat"},
    {
        "pick": {"tensor": ["named", _WEIGHT]},
        "controls": {
            "Values": {
                "of": json.dumps([["named", _WEIGHT], [16, 3, 3, 3]], separators=(",", ":")),
                "state": {"corner": [1, 0, 0, 0], "rows": "128", "real": True, "asText": False},
            }
        },
    },
    {"grouping": "scopes", "start": "none", "open": [_GROUP], "shut": ["stem"], "inside": _GROUP},
    {"color": "macs", "dims": {"batch": 2}, "body": "graph", "names": True},
    {"tab": "weights", "controls": {"Weights": {"filter": "conv", "sort": "Name", "sign": -1}}},
    {"tab": "findings", "target": "onnxruntime:1.17", "scan": True},
    {"tab": "compare", "other": 0, "reversed": True},
    {"tab": "data", "color": "data:ms"},
]
_SEARCHES = [
    'op=Conv pads=1,1,1,1 "/stem/Relu"',
    r"/block\.[01].*(Add|Relu)$/ type=float32",
    "batch×16 1x3 weight=bias layer=stem",  # noqa: RUF001
    r"name=/^(?<n>\w)\p{L}{2,}\u0041[^]/",
]
_FILES: list[Any] = [
    {"metadata": {"by": "me"}, "nodes": {_NODE: {"ms": 1.5, "note": "a"}, "/stem/Relu": 2}},
    {"overlays": {"path": [f"{_NODE}_output_0"]}, "rules": [{"query": "op=Add", "color": 2}]},
    [
        {"name": "model_run", "ts": 0, "dur": 90},
        {
            "cat": "Node",
            "name": f"{_NODE}_kernel_time",
            "ts": 1,
            "dur": 9,
            "args": {"op_name": "Conv"},
        },
    ],
]
_ODD_VALUES: list[Any] = [None, True, 0, -1, 0.5, 1e300, 2**53, "", "x", "__proto__", [], [[]], {}]

# What is shown when the page or the server fails by a bug of its own.
_BUG = re.compile(r".*(could not do that|is not a? ?(function|iterable)|Cannot |Invalid \w+).*")
_SETTLED = (
    "() => document.body.dataset.state !== 'loading' && !document.querySelector('[aria-busy]')"
)
_DROP = """text => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], "own.json"));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""
_PATIENCE_MS = 20_000


def _changed(value: Any, rng: Random) -> Any:
    """With one part, at any depth, damaged, left out or replaced by something else."""
    if isinstance(value, dict | list) and value and rng.random() < 0.85:
        copy = value.copy()
        key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
        if rng.random() < 0.15:
            del copy[key]
        else:
            copy[key] = _changed(value[key], rng)
        return copy
    if isinstance(value, str) and value and rng.random() < 0.6:
        return damaged(value.encode(), rng).decode(errors="replace")
    return rng.choice(_ODD_VALUES)


class PageFuzzer:
    def __init__(self, page: Page, url: str, seed: int) -> None:
        self._page, self._url, self._rng = page, url, Random(seed)
        self._errors: list[str] = []
        page.on("pageerror", lambda error: self._errors.append(error.message))

    def trial(self) -> dict[str, str]:
        """Give the page an address, then a search or a file. Gives each fault with its input."""
        page, rng = self._page, self._rng
        view = rng.choice(_VIEWS)
        view = {"model": 0} | {
            key: rng.choice([each, _changed(each, rng)]) for key, each in view.items()
        }
        given = [urlencode({key: json.dumps(each) for key, each in view.items()})]
        self._errors.clear()
        try:
            page.goto("about:blank")
            page.goto(f"{self._url}#{given[0]}")
            self._settle()
            search = page.get_by_role("combobox", name="Search")
            if rng.random() < 0.5 and search.is_visible() and search.is_enabled():
                given.append(str(_changed(rng.choice(_SEARCHES), rng)))
                search.fill(given[1], timeout=_PATIENCE_MS)
            else:
                given.append(json.dumps(_changed(rng.choice(_FILES), rng)))
                page.evaluate(_DROP, given[1])
            self._settle()
            page.evaluate("sessionStorage.clear(), localStorage.clear()")
        except TimeoutError:
            self._errors.append("the page did not come to rest")
        return dict.fromkeys(self._errors, f"{json.dumps(view)} {' '.join(given[1:])}"[:600])

    def _settle(self) -> None:
        self._page.wait_for_timeout(60)
        self._page.wait_for_function(_SETTLED, timeout=_PATIENCE_MS)
        self._errors += (found[0] for found in _BUG.finditer(self._page.inner_text("body")))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    faults, trials = Counter[str](), 0
    with sync_playwright() as playwright, ng.view(example_model(), port=0, browser=False) as viewer:
        fuzzer = PageFuzzer(launch(playwright).new_page(), viewer.url, arguments.seed)
        end = time.monotonic() + 60 * arguments.minutes
        while time.monotonic() < end:
            trials += 1
            for fault, given in fuzzer.trial().items():
                faults[fault] += 1
                if faults[fault] == 1:
                    print(f"{fault[:200]}\n  from {given}", flush=True)
    print(f"{trials:,} trials, {len(faults)} faults")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
