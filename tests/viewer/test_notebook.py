"""The widget, in a real JupyterLab."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import suppress
from urllib.request import urlopen

import onnx
import pytest
from playwright.sync_api import expect

from tests.support.models import dense_model, weights_of

CELL = """import netglass as ng
from netglass.viewer import showing
viewer = ng.view("m.onnx")
print(f"{len(showing._open)} open, {len(showing._shared)} ports")
viewer"""


@pytest.fixture
def lab(tmp_path):
    """The address of a notebook that has the one cell."""
    for package in ("anywidget", "jupyterlab"):
        labs = pytest.importorskip(package)
    cell = {"cell_type": "code", "id": "a", "source": CELL, "metadata": {}, "outputs": []}
    kernel = {"name": "python3", "display_name": "Python 3"}
    notebook = {"nbformat": 4, "nbformat_minor": 5, "metadata": {"kernelspec": kernel}}
    notebook["cells"] = [cell | {"execution_count": None}]
    (tmp_path / "n.ipynb").write_text(json.dumps(notebook))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    shared = os.path.join(labs.__path__[0].partition(f"{os.sep}lib{os.sep}")[0], "share", "jupyter")
    own = {f"JUPYTER_{kind}_DIR": str(tmp_path / kind) for kind in ("CONFIG", "DATA", "RUNTIME")}
    own |= {"JUPYTER_PATH": shared, "JUPYTERLAB_DIR": f"{shared}/lab", "IPYTHONDIR": str(tmp_path)}
    flags = [f"--port={port}", "--ip=127.0.0.1", "--IdentityProvider.token=t", "--allow-root"]
    flags += ["--no-browser", "--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
    flags += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    command = [sys.executable, "-m", "jupyterlab", *flags]
    with subprocess.Popen(command, cwd=tmp_path, env=os.environ | own) as server:
        try:
            for _ in range(600):
                with suppress(OSError), urlopen(f"http://127.0.0.1:{port}/api"):
                    break
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}/lab/tree/n.ipynb?token=t"
        finally:
            server.terminate()


@pytest.mark.slow
def test_the_widget_shows_uploads_and_downloads_without_a_port(browser, lab, tmp_path):
    onnx.save(dense_model(), tmp_path / "m.onnx")
    onnx.save(large := dense_model(width=1200), tmp_path / "large.onnx")  # Past a message's limit.
    with browser.new_context(viewport={"width": 1500, "height": 1100}) as context:
        notebook = context.new_page()
        notebook.goto(lab, wait_until="commit")
        frame = notebook.frame_locator("iframe[title=netglass]")
        expect(notebook.get_by_text("| Idle")).to_be_visible(timeout=120_000)

        for run in (1, 2):
            notebook.locator(".jp-Cell .cm-content").click()
            notebook.keyboard.press("Control+Enter")
            expect(notebook.locator(".jp-InputPrompt")).to_have_text(f"[{run}]:")
            expect(frame.locator("[data-node]")).to_have_count(4)
        expect(notebook.locator(".jp-OutputArea")).to_contain_text("1 open, 0 ports")

        frame.get_by_role("button", name="File").click()
        with notebook.expect_file_chooser() as chooser:
            frame.get_by_role("button", name="Open…").click()
        chooser.value.set_files(tmp_path / "large.onnx")
        expect(frame.get_by_role("button", name="File")).to_have_text("large.onnx")
        frame.locator('[data-node="graph.node[0]"]').click()
        frame.get_by_role("button", name="Rename").click()
        frame.get_by_role("textbox", name="Name").fill("first")
        frame.get_by_role("button", name="Apply").click()
        with notebook.expect_download() as download:
            frame.get_by_role("button", name="Download").click()

        edited = onnx.load(download.value.path())
        assert download.value.suggested_filename == "large-edited.onnx"
        assert (edited.graph.node[0].name, weights_of(edited)) == ("first", weights_of(large))
