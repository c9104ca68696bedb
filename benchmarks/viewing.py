"""The viewer beside Netron, in a browser that is already running. Exits with 1 on a miss."""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from playwright.sync_api import Browser, Page, ViewportSize, sync_playwright

from benchmarks import netron_show
from benchmarks.__main__ import model_path, print_row
from benchmarks.browser import launch, wait_until_drawn
from benchmarks.measure import Measurement, median_of, peak_mib
from benchmarks.suite import netglass, python
from benchmarks.wheel import use_wheel

_SCREEN = ViewportSize(width=1280, height=720)
_NETRON = (
    "import netron; at = netron.start(sys.argv[1], address=('127.0.0.1', 0), browse=False); "
    "print('http://%s:%d/' % at, flush=True); netron.wait()"
)
_OURS, _THEIRS = "netglass", "Netron"


class ViewingTarget(NamedTuple):
    model: str
    peer: tuple[str, str] | None = None
    """A viewer, and the model that it shows."""
    ratio: float = 0
    """The most time, as a multiple of the peer's."""
    megabytes: int = 0


_TARGETS = (
    ViewingTarget("minilm", (_THEIRS, "minilm"), 1 / 2),
    ViewingTarget("kokoro", (_THEIRS, "kokoro"), 1 / 5),
    ViewingTarget("piper", (_THEIRS, "piper"), 1 / 20),
    ViewingTarget("deep-100k", (_THEIRS, "minilm"), 1),
    ViewingTarget("varied-100k", (_THEIRS, "minilm"), 1),
    ViewingTarget("deep-1m", (_OURS, "deep-100k"), 12, megabytes=2000),
    ViewingTarget("external-4g", megabytes=200),
)
_LEAST_SHARE_OF_FRAMES = 0.5
_PAN = """async () => {
    const canvas = document.querySelector(".canvas"), start = performance.now();
    let frames = 0;
    for (; performance.now() - start < 3000; frames++) {
        const deltaY = (performance.now() - start) % 1500 < 750 ? 14 : -14;
        canvas.dispatchEvent(new WheelEvent("wheel", { deltaY }));
        await new Promise(requestAnimationFrame);
    }
    return frames * 1000 / (performance.now() - start);
}"""


@contextmanager
def _serving(command: list[str]) -> Iterator[tuple[str, list[float]]]:
    """The address that a server prints, and a list that gets its peak memory once it has ended."""
    process = subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    )
    assert process.stdout is not None
    peak: list[float] = []
    try:
        yield next(line.strip() for line in process.stdout if line.startswith("http")), peak
    finally:
        process.kill()
        peak.append(peak_mib(os.wait4(process.pid, 0)[2].ru_maxrss))


def _show(page: Page, url: str) -> None:
    page.goto(url, wait_until="commit")
    wait_until_drawn(page, "body[data-state=ready] [data-node]")


def _view(model: Path) -> list[str]:
    return netglass("view", model, "--no-browser", "--port", 0)


def _first_graph(browser: Browser, viewer: str, model: Path) -> Measurement:
    command = _view(model) if viewer == _OURS else python(_NETRON, model)
    show = _show if viewer == _OURS else netron_show.show
    with browser.new_context(viewport=_SCREEN) as context:
        page = context.new_page()
        page.wait_for_timeout(1500)  # The browser is still busy closing the last page.
        start = time.perf_counter()
        with _serving(command) as (url, peak):
            show(page, url)
            seconds = time.perf_counter() - start
            page.wait_for_timeout(1000)  # The memory counts what follows the first picture.
    return Measurement(seconds, peak[0])


def _race(browser: Browser, targets: Sequence[ViewingTarget], folder: Path, rounds: int) -> bool:
    entrants = (x for target in targets for x in ((_OURS, target.model), target.peer) if x)
    runs: dict[tuple[str, str], list[Measurement]] = {entrant: [] for entrant in entrants}
    for _ in range(rounds):
        for (viewer, model), found in runs.items():
            found.append(_first_graph(browser, viewer, model_path(folder, model)))
    medians = {entrant: median_of(found) for entrant, found in runs.items()}
    print_row("model", "netglass", "beside", "ratio of times", "target")
    print_row(*["---"] * 5)
    verdicts = [_report(target, medians) for target in targets]
    return all(verdicts)


def _report(target: ViewingTarget, medians: dict[tuple[str, str], Measurement]) -> bool:
    ours = medians[_OURS, target.model]
    cells, goals = ["", ""], {}
    if target.peer:
        seconds = medians[target.peer].seconds
        cells = [f"{', '.join(target.peer)}: {seconds:.2f} s", f"{ours.seconds / seconds:.3f}"]
        goals[f"{target.ratio:.3g}"] = ours.seconds <= target.ratio * seconds
    if target.megabytes:
        goals[f"{target.megabytes:,} MB"] = ours.peak_mib * 2**20 < target.megabytes * 1e6
    verdicts = (f"{goal}: {'met' if is_met else 'MISSED'}" for goal, is_met in goals.items())
    print_row(target.model, ours, *cells, "; ".join(verdicts))
    return all(goals.values())


def _frame_rates(browser: Browser, model: Path, *keys: str) -> Iterator[float]:
    """Panning at actual size, and then ever farther out, as far as the whole graph."""
    with browser.new_context(viewport=_SCREEN) as context, _serving(_view(model)) as (url, _):
        _show(page := context.new_page(), url)
        for presses in ([*keys, "Space", "Shift+Backspace"], ["-"] * 5, ["-"] * 5, ["Space"]):
            for key in presses:
                page.keyboard.press(key)
                page.wait_for_timeout(300)
                page.wait_for_selector("body[data-state=ready]", timeout=180_000)
            yield page.evaluate(_PAN)


def _pan(browser: Browser, folder: Path, scratch: Path) -> bool:
    example = scratch / "example.onnx"
    subprocess.run([sys.executable, "-m", "netglass.build.example", example], check=True)
    usual = max(_frame_rates(browser, example))
    rates = list(_frame_rates(browser, model_path(folder, "piper"), "e"))
    share = min(rates) / usual
    is_met = share >= _LEAST_SHARE_OF_FRAMES
    print()
    print_row("example", "piper at 100%", "27%", "7%", "whole", "least / example", "target")
    print_row(*["---"] * 7)
    verdict = f"{_LEAST_SHARE_OF_FRAMES}: {'met' if is_met else 'MISSED'}"
    print_row(*(f"{rate:.0f} fps" for rate in (usual, *rates)), f"{share:.2f}", verdict)
    return is_met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", help="By default all, and then the frame rates.")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--folder", type=Path, default=Path.home() / ".cache/netglass/models")
    arguments = parser.parse_args()
    if unknown := set(arguments.models) - {target.model for target in _TARGETS}:
        parser.error(f"there is no target for {', '.join(sorted(unknown))}")
    targets = [x for x in _TARGETS if x.model in arguments.models or not arguments.models]
    arguments.folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        use_wheel(Path(scratch), compiled=True)
        browser = launch(playwright)
        print("\n### view\n")
        met = [_race(browser, targets, arguments.folder, arguments.rounds)]
        if not arguments.models:
            met.append(_pan(browser, arguments.folder, Path(scratch)))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
