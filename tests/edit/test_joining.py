"""A joined model gives what its parts give, run one after another in onnxruntime."""

import numpy as np
import onnx
import pytest

import netglass as ng
from netglass.edit import Append, Prepend, Step
from tests.edit.support import NESTED, declared, edited, feeds_for, parsed, results
from tests.support.command import run
from tests.support.models import dense_model, save_external, session

MODEL = """m (float[batch,3] x) => (float[batch,3] y) <float[3] w = {1, 2, 3}>
    { [first] t = Mul(x, w) [last] y = Softmax <axis = 1> (t) }"""
SCALE = """pre (uint8[n,3] x) => (float[n,3] y) <float w = {255}>
    { [first] t = Cast <to = 1> (x) [last] y = Div(t, w) }"""
BEST = """post (float[rows,3] x) => (int64[rows] y)
    { [first] t = ArgMax <axis = 1> (x) [last] y = Squeeze <axes = [1]> (t) }"""


def loaded(text, **versions):
    return ng.load(parsed(text, **versions))


def test_three_models_with_the_same_names_run_as_one():
    parts = parsed(SCALE, opset=18), parsed(MODEL), parsed(BEST, opset=11, ir_version=6)
    edits = Prepend(ng.load(parts[0])), Append(ng.load(parts[2]))

    joined = edited(parts[1], *edits, verify=True)

    assert declared([*joined.graph.input, *joined.graph.output]) == {
        "x": "uint8[batch,3]",
        "y": "int64[batch]",
    }
    value = pixels = np.array([[250, 9, 30], [1, 2, 200]], np.uint8)
    for part in parts:
        value = results(part, {"x": value})["y"]
    assert results(joined, {"x": pixels})["y"].tolist() == value.tolist() == [0, 2]
    assert (joined.opset_import[0].version, len(joined.graph.node)) == (18, 6)
    assert len({node.name for node in joined.graph.node}) == 6


def test_verify_compares_with_the_parts():
    edits = [Prepend(loaded(SCALE)), Append(loaded(BEST, opset=11))]

    [same] = ng.edit.apply(loaded(MODEL), edits, verify=True).outputs
    spoil = ng.edit.Replace("first", "Neg(x_inner)")
    [changed] = ng.edit.apply(loaded(MODEL), [edits[0], spoil], verify=True).outputs

    assert (same.is_equal, changed.is_compared, changed.agrees) == (True, True, False)


def test_subgraphs_and_functions_of_one_name_stay_apart():
    first, second = parsed(NESTED), parsed(NESTED.replace("Relu(half)", "Sigmoid(half)"))

    joined = edited(first, Append(ng.load(second)), verify=True)

    assert list(declared(joined.graph.input)) == ["x", "flag", "after/flag"]
    feeds = feeds_for(first, seed=1)
    expected = results(second, feeds | {"x": results(first, feeds)["y"]})["y"]
    assert results(joined, feeds | {"after/flag": feeds["flag"]})["y"].tolist() == expected.tolist()
    assert [len(each.functions) for each in (joined, edited(first, Append(ng.load(first))))] == [
        2,
        1,
    ]


TWO_OUT = "m (float[n,2] x) => (float[n,2] a, float[n,2] b) { a = Neg(x) b = Abs(x) }"
TWO_IN = "m (float[n,2] p, float[k,2] q) => (float[m,2] y) { y = Concat <axis = 0> (p, q) }"


@pytest.mark.parametrize(
    ("connect", "inputs", "outputs", "rows"),
    [
        ([("b", "p"), ("a", "q")], ["x"], ["y"], [[1, 2], [-1, 2]]),
        ([("a", "p"), ("a", "q")], ["x"], ["b", "y"], [[-1, 2], [-1, 2]]),
        ({"b": "q"}, ["x", "p"], ["a", "y"], [[7, 7], [1, 2]]),
    ],
)
@pytest.mark.parametrize("side", [Append, Prepend])
def test_what_is_not_connected_stays_an_input_or_output(side, connect, inputs, outputs, rows):
    own, other = (TWO_OUT, TWO_IN) if side is Append else (TWO_IN, TWO_OUT)

    joined = edited(parsed(own), side(loaded(other), connect), verify=True)

    assert [list(declared(each)) for each in (joined.graph.input, joined.graph.output)] == [
        inputs,
        outputs,
    ]
    feeds = {"x": np.float32([[1, -2]]), "p": np.float32([[7, 7]])}
    assert results(joined, {name: feeds[name] for name in inputs})["y"].tolist() == rows


def test_dimensions_of_one_name_are_equal_only_where_connected():
    joined = edited(parsed(TWO_OUT), Append(loaded(TWO_IN), {"b": "q"}))

    assert declared(joined.graph.input) == {"x": "float32[n,2]", "p": "float32[after_n,2]"}


def test_a_fixed_size_is_asked_of_the_input_that_it_comes_from():
    fixed = "m (float[4,3] x) => (float[4,3] y) { y = Neg(x) }"

    assert declared(edited(parsed(fixed), Prepend(loaded(SCALE))).graph.input) == {
        "x": "uint8[4,3]"
    }


@pytest.mark.parametrize(
    ("taken", "cause", "advice"),
    [
        ("double[n,3]", "element types differ", "--set-type"),
        ("float[n,3,1]", "2 axes, and 3", "--insert"),
        ("float[n,4]", "axis 1 has the size 3, and 4", "--set-dim"),
        ("seq(float)", "kinds of value", "--insert"),
    ],
)
def test_a_connection_that_does_not_fit_is_explained(taken, cause, advice):
    other = loaded(f"m ({taken} v) => ({taken} z) {{ z = Identity(v) }}")

    with pytest.raises(ng.UsageError, match=cause) as refusal:
        edited(parsed(MODEL), Append(other))

    assert advice in refusal.value.help


def test_several_pairs_that_fit_are_listed():
    with pytest.raises(ng.UsageError, match="4 pairs") as refusal:
        edited(parsed(TWO_OUT), Append(loaded(TWO_IN)))

    assert "--connect b=q" in refusal.value.detail


def test_weights_listed_as_inputs_of_old_do_not_become_defaults():
    old = """m (float[n,3] v, float[3] k) => (float[n,3] z) <float[3] k = {1, 2, 3}>
        { s = Slice <starts = [0], ends = [3]> (k) z = Add(v, s) }"""

    joined = edited(parsed(MODEL), Append(loaded(old, opset=8, ir_version=3)), verify=True)

    assert list(declared(joined.graph.input)) == ["x"]


@pytest.mark.parametrize("output", ["a/m.onnx", "joined.onnx"])
def test_the_result_owns_the_external_data_of_both(tmp_path, output):
    parts = dense_model(seed=1), dense_model(seed=2)
    first = save_external(parts[0], tmp_path / "a/m.onnx", "m.onnx.data")
    second = save_external(parts[1], tmp_path / "a/post.onnx", "post.onnx.data")
    steps = [Step("--connect", "y=x"), Step("--append", str(second))]

    joined = ng.edit.apply(ng.load(first), steps).model
    with pytest.raises(ng.UsageError, match="one of the inputs"):
        ng.save(joined, second)
    ng.save(joined, tmp_path / output)

    feeds = feeds_for(parts[0])
    expected = results(parts[1], {"x": results(parts[0], feeds)["y"]})["y"]
    assert results(onnx.load(second), feeds)["y"].tolist() == results(parts[1], feeds)["y"].tolist()
    (tmp_path / "a/post.onnx.data").unlink()
    np.testing.assert_allclose(session(tmp_path / output).run(None, feeds)[0], expected, atol=1e-5)


def test_the_command_finds_the_other_model_s_data_in_the_data_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    parts = dense_model(seed=1), dense_model(seed=2), dense_model(seed=3)
    for name, part in zip("abc", parts, strict=True):
        save_external(part, tmp_path / f"{name}.onnx", f"{name}.data")
    (tmp_path / "store").mkdir()
    for name in ("a.data", "b.data"):
        (tmp_path / name).rename(tmp_path / "store" / name)

    joins = "--append", "b.onnx", "--append", "c.onnx"
    run("edit", "a.onnx", "-o", "whole.onnx", "--data-dir", "store", *joins)

    value = (feeds := feeds_for(parts[0]))["x"]
    for part in parts:
        value = results(part, {"x": value})["y"]
    np.testing.assert_allclose(session("whole.onnx").run(None, feeds)[0], value, atol=1e-5)


@pytest.mark.parametrize("flags", [[], [Step("--float16")], [Step("--rename", "pixels=image")]])
def test_samples_are_for_the_model_that_was_put_before(tmp_path, flags):
    pixels = np.full((5, 3), 7, np.uint8)
    np.savez(tmp_path / "good.npz", **{"image" if "--rename" in str(flags) else "pixels": pixels})
    np.savez(tmp_path / "stale.npz", x=pixels.astype(np.float32))
    steps = [Prepend(loaded(SCALE.replace("x)", "pixels)"))), *flags]

    def verified(name):
        samples = Step("--samples", str(tmp_path / name))
        return ng.edit.apply(loaded(MODEL), [*steps, samples], verify=True)

    assert verified("good.npz").sizes[0] == {"batch": 5}
    with pytest.raises(ng.UsageError, match="no longer takes"):
        verified("stale.npz")


def test_connect_alone_is_refused():
    with pytest.raises(ng.UsageError, match="--connect"):
        ng.edit.apply(loaded(MODEL), [Step("--connect", "y=x")])
