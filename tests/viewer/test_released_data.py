"""Own data and colour rules as release 0.1.0 took them, in each way that it could search."""

import json
import re

from playwright.sync_api import expect

import netglass as ng
from tests.support.paths import ROOT

OWN_DATA = ROOT / "tests/formats/released/own-data.json"
MODEL = b"""<ir_version: 8, opset_import: ["" : 17]> g (float[1,4,8,8] image) => (int8[1,256] y)
<float[4,2,1,1] w = {1, 2, 3, 4, 5, 6, 7, 8}, float[1] offset = {1}> {
    [q_proj] a = Conv<group = 2>(image, w)
    b = Relu(a)
    [squash] c = Sigmoid(b)
    [shift] d = Sub(c, offset)
    [flat] e = Flatten(d)
    [narrow] y = Cast<to = 3>(e)
}"""
BY_COLOUR = ["q_proj", "graph.node[1]", "flat", "squash", "shift", "narrow"]


def test_every_part_of_the_file_shows(view):
    page = view(ng.load(MODEL))

    page.drop(OWN_DATA)

    expect(page.locator(".edge.overlay")).to_have_count(2)
    assert page.rows("Metadata") == {"board": "devkit"}
    page.push("q_proj", within=page.tab("Data"))
    assert page.rows("Your data") == {"ms": "1.5", "unit": "npu"}
    page.push("graph.node[1]", within=page.tab("Data"))
    assert page.rows("Your data") == {"value": "4"}


def test_each_rule_colours_what_it_did(view, tmp_path):
    content = json.loads(OWN_DATA.read_bytes())
    (tmp_path / "rules.json").write_text(json.dumps({"rules": content["rules"]}))
    page = view(ng.load(MODEL))

    page.drop(tmp_path / "rules.json")

    for colour, name in enumerate(BY_COLOUR):
        expect(page.node(name)).to_have_class(re.compile(f"tint-{colour}"))
