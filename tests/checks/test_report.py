"""What a report holds: every cause, no echo, and each instance with its node."""

import pytest

import netglass as ng
from tests.support.checking import codes, findings, parse

SEVERAL = """g (float[n, 4] x, float[5, 3] w, double[2] d) => (float[n, 3] y, double[2] z) {
    [first] a = Elu <alfa = 0.5> (x)
    [second] b = MatMul (a, w)
    [third] y = Add (b, lost)
    [fourth] z = Tan (d) }"""


def test_faults_along_one_chain_are_all_found():
    assert {(each.node, each.code) for each in findings(parse(SEVERAL))} == {
        ("first", "unknown-attribute"),
        ("second", "shape-mismatch"),
        ("third", "undefined-input"),
        ("fourth", "no-kernel"),
    }


def test_faults_of_one_node_that_do_not_cause_each_other_are_all_found():
    nodes = "[n] h = Neg (x) [n] y = Add (h, w)"
    proto = parse(f"g (float[2] x, double[3] w) => (double[2] y) {{ {nodes} }}")

    assert codes(proto) == ["duplicate-node-name", "mixed-types", "shape-mismatch"]


ECHOING = {
    "mixed-types": "a = Add (half, x) b = Neg (a) c = Mul (b, x) y = Sub (c, x)",
    "shape-mismatch": "t = Concat <axis = 0> (x, x) a = Add (t, x) b = Add (a, x) y = Add (b, t)",
    "undefined-input": "made = Neg (x) a = Neg (mode) b = Add (a, mode) y = Add (b, mode)",
    "unknown-operator": "a = Twist (x) b = MatMul (a, x) y = Add (b, x)",
}


@pytest.mark.parametrize("code", ECHOING)
def test_a_cause_is_reported_without_its_echoes(code):
    proto = parse(f"g (float[2] x, float16[2] half) => (float[2] y) {{ {ECHOING[code]} }}")

    assert codes(proto) == [code]
    assert codes(proto, ignore=code) == []


def test_a_second_clash_of_types_after_a_cast_is_no_echo():
    nodes = "a = Add (half, x) b = Cast <to = 10> (a) y = Add (x, b)"
    proto = parse(f"g (float[2] x, float16[2] half) => (float[2] y) {{ {nodes} }}")

    assert codes(proto) == ["mixed-types"] * 2


@pytest.mark.parametrize(("setting", "fixable"), [("strides", True), ("stride", False)])
def test_a_declaration_is_not_offered_for_repair_behind_a_broken_node(setting, fixable):
    nodes = f"h = MaxPool <kernel_shape = [1], {setting} = [2]> (x) y = Neg (h)"
    proto = parse(f"g (float[1, 1, 8] x) => (float[1, 1, 3] y) {{ {nodes} }}")

    [finding] = findings(proto, select="wrong-declared-shape")

    assert finding.fixable is fixable


def test_many_of_a_kind_are_folded_when_shown_and_each_keeps_its_node():
    nodes = " ".join(f"v{at + 1} = Tan (v{at})" for at in range(50))
    model = ng.load(parse(f"g (double[2] v0) => (double[2] y) {{ {nodes} y = Atan (v50) }}"))

    report = ng.check(model)

    assert [finding.node for finding in report] == [f"graph.node[{at}]" for at in range(51)]
    assert [len(each["repeats"]) for each in report.to_dict()["findings"]] == [0, 0, 47, 0]
    assert str(report).count("error[no-kernel]") == 4
    assert "and 47 more" in str(report)


def test_a_finding_in_a_function_is_placed_there_once_for_all_calls():
    text = """g (double[2] x, double[3] w) => (double[2] y, double[3] z) { y = l.F (x) z = l.F (w) }
        <domain: "l", opset_import: ["" : 17]> F (a) => (b) { c = Neg (a) b = Tan (c) }"""

    [finding] = findings(parse(text, imports='"l" : 1'))

    assert finding.node == "functions[0].node[1]"
    assert finding.where == "functions[0].node[1], in l::F"


def test_select_and_ignore_take_codes():
    proto = parse(SEVERAL)

    assert codes(proto, select="no-kernel, shape-mismatch", ignore=["no-kernel"]) == [
        "shape-mismatch"
    ]
    with pytest.raises(ng.UsageError, match="did you mean 'no-kernel'"):
        codes(proto, select=["no-kernels"])


def test_notes_leave_the_verdict_alone():
    text = """g (float[2] x, float w) => (float[2] y)
        <float w = {1}> { y = Add (x, w) }
        <domain: "l", opset_import: ["" : 17]> F (a) => (b) { b = Neg (a) }"""

    report = ng.check(ng.load(parse(text)))

    assert [each.code for each in report] == [
        "weights-as-inputs",
        "unused-function",
    ]
    assert report.verdict == "ok"


def test_a_model_past_a_limit_of_inference_is_still_checked_and_says_so():
    chain = "".join(
        f'<domain: "l", opset_import: ["l" : 1]> F{at} (a) => (b) {{ b = l.F{at + 1} (a) }}'
        for at in range(70)
    )
    proto = parse("g (float[2] x) => (float[2] y) { y = l.F0 (x) }" + chain, imports='"l" : 1')

    assert codes(proto) == ["custom-operator", "not-inferred"]
