"""Running a model before and after its edits."""

import pytest

import netglass as ng
from netglass import edit
from netglass.edit.draft import Edit
from tests.compare.support import model_of
from tests.support.command import run

DOUBLING = "g (float[n,{w}] x) => (float[n,{w}] y) <float two = {{2}}> {{ y = Mul (x, two) }}"


class Becomes(Edit):
    """Stands for a faulty edit, whose fault no static check sees."""

    def __init__(self, text):
        self.graph = model_of(text).graph

    def run(self, draft):
        for field in ("nodes", "inputs", "outputs", "initializers"):
            setattr(draft.graph, field, getattr(self.graph, field))


def faults(model, *edits, **sizes):
    edited = edit.apply(model, edits, verify=True, force=True, **sizes)
    own = ("does-not-run", "changed-output", "not-verified")
    return [(each.code, each.severity) for each in edited.findings if each.code in own]


@pytest.mark.parametrize("width", ["w", "?"])
def test_a_change_that_shows_only_at_a_second_size_is_found(width):
    by_size = f"""g (float[n,{width}] x) => (float[n,{width}] y) <float quarter = {{0.25}}> {{
        s = Shape <start = 1> (x) f = Cast <to = 1> (s) k = Mul (f, quarter) y = Mul (x, k) }}"""
    model = model_of(DOUBLING.format(w=width))

    assert faults(model, Becomes(by_size)) == [("changed-output", "error")]
    assert faults(model, Becomes(by_size), shapes={"x": [1, 8]}) == []


def test_a_dimension_that_was_opened_in_vain_is_found():
    text = """g (float[1,{w}] x) => (float[1,{w}] y) <float[4] b = {{1, 2, 3, 4}}>
        {{ y = Add (x, b) }}"""

    found = faults(model_of(text.format(w=4)), Becomes(text.format(w="w")))

    assert found == [("does-not-run", "error")]


def test_an_opened_dimension_may_have_an_upper_limit():
    text = """g (float[{w}] x) => (float[{w}] y)
        <float[4] b = {{1, 2, 3, 4}}, int64[1] zero = {{0}}>
        {{ s = Shape (x) c = Slice (b, zero, s) y = Add (x, c) }}"""

    assert faults(model_of(text.format(w=4)), Becomes(text.format(w="w"))) == []


def test_a_dimension_that_the_original_can_t_vary_blames_no_edit_and_hides_no_other():
    text = "g (float[n,w] x) => (float[n,w] y) <float[8] b = {1,2,3,4,5,6,7,8}> { y = Add (x, b) }"

    edited = edit.apply(model_of(text), [edit.Rename("x", "data")], verify=True)

    assert edited.sizes == [{"n": 1, "w": 8}, {"n": 2, "w": 8}]
    assert [(each.code, each.severity) for each in edited.findings] == [("not-verified", "note")]


def test_an_empty_cache_is_tried_filled():
    text = """g (float[1,past] past_key, float[1,s] x) => (float[1,t] y)
        {{ y = Concat <axis = 1> ({}) }}"""

    found = faults(model_of(text.format("past_key, x")), Becomes(text.format("x, past_key")))

    assert found == [("changed-output", "error")]


def test_an_edit_is_not_blamed_for_an_input_that_is_too_short(shared):
    model = ng.load(shared / "faults/edits/verify-made-up-input-too-short.onnx")
    rename = edit.Rename("x", "audio")

    [finding] = edit.apply(model, [rename], verify=True).findings
    sized = edit.apply(model, [rename], verify=True, dims={"sequence": 4000})

    assert (finding.code, finding.severity, "--dim" in finding.fix) == (
        "not-verified",
        "warning",
        True,
    )
    assert (sized.findings, sized.outputs[0].agrees) == ([], True)


def test_many_equal_outputs_take_one_line(tmp_path):
    names = [f"y{at}" for at in range(85)]
    outputs, nodes = ", ".join(f"float[2] {n}" for n in names), (f"{n} = Abs (x)" for n in names)
    ng.save(model_of(f"g (float[2] x) => ({outputs}) {{ {' '.join(nodes)} }}"), tmp_path / "m.onnx")

    result = run("edit", tmp_path / "m.onnx", "-o", tmp_path / "o.onnx", "--rename=x=a", "--verify")

    assert [line.split() for line in result.stdout.splitlines() if "equal" in line] == [
        ["85", "outputs", "equal"]
    ]
