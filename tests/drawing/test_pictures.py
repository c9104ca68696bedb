"""SVG, PNG and JSON, from Python and from the command."""

import json
import os
import struct
import subprocess
from xml.etree import ElementTree

import pytest
from onnx import helper

import netglass as ng
from tests.support.command import command_line, run
from tests.support.models import dense_model, onnx_bytes, value
from tests.support.random_protos import random_model


def one_node(op="Relu", name="x"):
    return ng.load(onnx_bytes([helper.make_node(op, [name], ["y"], name)], [value(name)]))


def words_of(picture):
    return " ".join(ElementTree.fromstring(picture.svg()).itertext())


@pytest.fixture
def model(tmp_path):
    path = tmp_path / "model.onnx"
    path.write_bytes(dense_model().SerializeToString())
    return path


@pytest.mark.parametrize("text", ["<script>a</script>", '"><g onload="a', "a&b]]>", "\0\x1b\uffff"])
def test_text_from_a_model_stays_text(text):
    plain, odd = (ng.draw(one_node(each, each)).svg() for each in ("plain", text))

    def structure(svg):
        return [(each.tag, sorted(each.attrib)) for each in ElementTree.fromstring(svg).iter()]

    assert structure(odd) == structure(plain)


def test_jupyter_gets_the_svg():
    picture = ng.draw(one_node())

    assert picture._repr_svg_() == picture.svg()
    assert "Relu" in words_of(picture)


def test_the_png_has_its_text_from_our_own_font():
    # Both titles fit the smallest box, so only their letters can tell the pictures apart.
    first, second = (ng.draw(one_node(op)) for op in ("Aa", "Bb"))

    assert first.to_dict()["width"] == second.to_dict()["width"]
    assert first.png() != second.png()
    assert struct.unpack(">I", first.png()[16:20])[0] >= first.to_dict()["width"]


def test_a_picture_too_large_for_png_says_what_to_do(tmp_path):
    nodes = [helper.make_node("Relu", [f"v{n}"], [f"v{n + 1}"]) for n in range(2000)]

    with pytest.raises(ng.LimitError, match=r"\.svg instead"):
        ng.draw(ng.load(onnx_bytes(nodes, [value("v0")])), tmp_path / "a.png", flat=True)

    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("color", "word"), [("macs", "MACs"), ("parameters", "parameters"), ("memory", "memory")]
)
def test_colouring_has_a_legend(model, color, word):
    plain, coloured = (words_of(ng.draw(ng.load(model), color=c)) for c in (None, color))

    assert coloured.lower().count(word.lower()) > plain.lower().count(word.lower())


def test_a_model_without_nodes_is_an_empty_picture():
    picture = ng.draw(ng.load(onnx_bytes()))

    assert picture.to_dict()["nodes"] == []
    assert picture.png().startswith(b"\x89PNG")


def test_the_command_writes_what_python_gives(model, tmp_path):
    picture = ng.draw(ng.load(model), direction="right", theme="dark")

    for name in ("a.svg", "a.png", "a.json"):
        flags = ["--direction", "right", "--theme", "dark"]
        assert run("draw", model, "-o", tmp_path / name, *flags).exit_code == 0

    assert (tmp_path / "a.svg").read_text("utf-8") == picture.svg()
    assert (tmp_path / "a.png").read_bytes() == picture.png()
    assert json.loads((tmp_path / "a.json").read_text()) == picture.to_dict()


def test_an_unknown_extension_is_refused(model, tmp_path):
    result = run("draw", model, "-o", tmp_path / "a.pdf")

    assert result.exit_code == 2
    assert ".svg, .png, .html or .json" in result.stderr


@pytest.mark.parametrize("flags", [[], ["--flat"], ["--expand", "all"]], ids=str)
def test_each_process_draws_the_same_bytes(real_model, tmp_path, flags):
    for seed in "12":
        command = command_line("draw", real_model("minilm_q"), "-o", tmp_path / f"{seed}.svg")
        subprocess.run(command + flags, env=os.environ | {"PYTHONHASHSEED": seed}, check=True)

    assert (tmp_path / "1.svg").read_bytes() == (tmp_path / "2.svg").read_bytes()


@pytest.mark.parametrize("view", [{"color": "memory"}, {"expand": "all", "color": "macs"}], ids=str)
def test_any_model_that_loads_gives_well_formed_svg(view):
    for seed in range(250):
        assert ElementTree.fromstring(ng.draw(ng.load(random_model(seed)), **view).svg()).get(
            "width"
        )
