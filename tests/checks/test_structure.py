import onnx
import pytest

import netglass as ng
from tests.support.models import session

HEADER = '<ir_version: 8, opset_import: ["" : 17]>\n'
SOUND = "g (float[1] x) => (float[1] y) "
BRANCHES = """g (float[1] x, bool c) => (float[1] y) {{ h = Neg (x)
    y = If (c) <then_branch = a () => (float[1] {0}) {{ {0} = Neg ({1}) }},
                else_branch = b () => (float[1] t) {{ t = Neg (h) }}> }}"""

FAULTS = {
    "no-outputs": "g (float[1] x) => () { y = Neg (x) }",
    "no-inputs": "g () => (float y) { y = Constant <value_float = 1.0> () }",
    "untyped-input": "g (x) => (float[1] y) { y = Neg (x) }",
    "untyped-output": "g (float[1] x) => (y) { y = Neg (x) }",
    "unknown-rank": "g (float[] x) => (float[1] y) { y = Neg (x) }",
    "missing-import": SOUND + "{ y = org.example.Twist (x) }",
    "undefined-input": BRANCHES.format("t", "hh"),
    "undefined-output": SOUND + "{ z = Neg (x) }",
    "defined-twice": BRANCHES.format("h", "x"),
    "duplicate-initializer": SOUND + "<float w = {1}, float w = {2}> { y = Add (x, w) }",
    "duplicate-node-name": SOUND + "{ [n] h = Neg (x) [n] y = Neg (h) }",
    "cycle": SOUND + "{ a = Add (x, b) b = Neg (a) y = Neg (b) }",
    "unsorted-nodes": SOUND + "{ y = Neg (h) h = Neg (x) }",
}


def runs(data):
    try:
        return bool(session(data).get_outputs())
    except Exception:
        return False


@pytest.mark.parametrize("code", FAULTS)
def test_each_fault_gives_one_finding_with_onnxruntimes_verdict(code):
    proto = onnx.parser.parse_model(HEADER + FAULTS[code])

    [finding] = report = ng.check(ng.load(proto))

    assert finding.code == code
    assert finding.fix
    assert report.verdict == ("warning" if runs(proto.SerializeToString()) else "error")


def test_a_finding_is_placed_through_subgraphs_and_suggests_a_name():
    [finding] = ng.check(ng.load((HEADER + FAULTS["undefined-input"]).encode()))

    assert (finding.where, finding.fix) == (
        "graph.node[1].attribute[0].g.node[0]",
        "did you mean 'h'?",
    )


def test_siblings_may_reuse_a_name():
    assert ng.check(ng.load((HEADER + BRANCHES.format("t", "x")).encode())).verdict == "ok"
