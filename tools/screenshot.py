"""Take the picture of the viewer for the README: MiniLM, with a weight in the panel."""

from __future__ import annotations

import tempfile
from pathlib import Path

from huggingface_hub import hf_hub_download
from playwright.sync_api import ViewportSize, sync_playwright

import netglass as ng
from benchmarks.browser import launch
from benchmarks.make_models import REAL

_PICTURE = Path(__file__).parents[1] / "docs" / "viewer.png"
_SCREEN = ViewportSize(width=1280, height=760)
_LAYER = "encoder/layer.0"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        (model := Path(folder, "minilm.onnx")).symlink_to(hf_hub_download(*REAL["minilm"]))
        sizes = {"batch_size": 1, "sequence_length": 128}
        with ng.view(model, port=0, browser=False, dims=sizes) as viewer:
            page = launch(playwright).new_page(viewport=_SCREEN, device_scale_factor=1.5)
            page.goto(viewer.url)
            for group in (_LAYER, f"{_LAYER}/intermediate", f"{_LAYER}/intermediate/dense"):
                page.locator(f'[data-node="{group}"]').dblclick()
            page.locator(f'[data-node="/{_LAYER}/intermediate/dense/MatMul"]').click()
            page.get_by_role("button", name="onnx::MatMul_798", exact=True).click()
            page.get_by_role("table", name="Values").wait_for()
            page.mouse.move(0, 0)
            page.wait_for_timeout(1000)
            page.screenshot(path=_PICTURE)


if __name__ == "__main__":
    main()
