"""A model at a URL, in the page."""

import shlex
import zipfile

from tests.support.models import dense_model, export, weights_of
from tests.support.serving import FileServer


def test_it_is_drawn_without_its_data_and_edited_without_showing_its_token(view, tmp_path):
    export(dense_model(), tmp_path / "m.onnx")
    with FileServer(tmp_path) as server:
        page = view(f"{server.url}/m.onnx?token=s3cr3t")
        assert server.bytes_sent("m.onnx.data") == 0

        page.push("Rename", page.pick("input:x"))
        page.answer("in")
        file = page.download(lambda: page.push("Download"))
        command = shlex.split(page.push("Copy the command").clipboard())

    assert command[2] == f"{server.url}/m.onnx"
    zipfile.ZipFile(file.path()).extractall(tmp_path / "out")
    assert weights_of(tmp_path / "out/m-edited.onnx") == weights_of(dense_model())
