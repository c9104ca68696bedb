"""An edit of a model that was traced at one size gives what a trace at the new size would."""

from collections import Counter

import numpy as np
import onnx
import pytest

import netglass as ng
from netglass.edit import SetBatch, SetDim
from tests.edit.support import declared, edited, feeds_for, parsed, results
from tests.support.resized import batch_trial, dim_trial


def weights(*shape):
    values = ", ".join(f"{np.sin(each):.3f}" for each in range(1, np.prod(shape) + 1))
    return f"{{{values}}}"


def tokens(h, w):
    return f"""m (float[1,2,{h},{w}] x) => (float[1,2,{h},{w}] y)
        <int64[3] flat = {{1, 2, {h * w}}}, int64[4] back = {{-1, {h}, {w}, 2}}>
        {{ f = Reshape(x, flat) t = Transpose <perm = [0, 2, 1]> (f) p = Softmax <axis = 1> (t)
          b = Reshape(p, back) y = Transpose <perm = [0, 3, 1, 2]> (b) }}"""


def shuffle(h, w):
    return f"""m (float[1,4,{h},{w}] x) => (float[1,1,{2 * h},{2 * w}] y)
        <int64[6] six = {{-1, 1, 2, 2, {h}, {w}}}, int64[4] join = {{-1, 1, {2 * h}, {2 * w}}}>
        {{ s = Reshape(x, six) t = Transpose <perm = [0, 1, 4, 2, 5, 3]> (s)
          y = Reshape(t, join) }}"""


def pyramid(h, w):
    return f"""m (float[1,2,{h},{w}] x) => (float[1,2,{h},{w}] y) <int64[4] s = {{1, 2, {h}, {w}}}>
        {{ p = MaxPool <kernel_shape = [2, 2], strides = [2, 2]> (x) u = Resize(p, "", "", s)
          y = Add(x, u) }}"""


def adaptive_pool(h, w):
    return f"""m (float[1,2,{h},{w}] x) => (float[1,3] y)
        <int64[2] flat = {{-1, 2}}, float[2,3] head = {weights(2, 3)}>
        {{ p = AveragePool <kernel_shape = [{h}, {w}]> (x) f = Reshape(p, flat)
          y = MatMul(f, head) }}"""


def masked(h, w):
    return f"""m (float[1,2,{h},{w}] x) => (float[1,3,{h},{w}] y)
        <float[1,1,{h},{w}] ones = {{{", ".join(["1"] * h * w)}}}, int64[4] s = {{1, 2, {h}, {w}}}>
        {{ g = GlobalMaxPool(x) e = Expand(g, s) d = Sub(x, e) y = Concat <axis = 1> (d, ones) }}"""


def positions(h, w):
    return f"""m (float[1,2,{h},{w}] x) => (float[1,2,{h},{w}] y)
        <float[40] table = {weights(40)}, int64[1] zero = {{0}}, int64[1] end = {{{w}}}>
        {{ used = Slice(table, zero, end) y = Add(x, used) }}"""


def grouped(h, w):
    return f"""m (float[1,4,{h},{w}] x) => (float[1,4,{h},{w}] y)
        <int64[3] groups = {{0, 2, -1}}, int64[4] back = {{1, 4, {h}, {w}}}>
        {{ g = Reshape(x, groups) n = Softmax(g) y = Reshape(n, back) }}"""


def stepwise(h, w):
    return f"""m (float[1,2,{h},{w}] x) => (float[1,2,{w}] y)
        <int64 turns = {{{h}}}>
        {{ first = ReduceMax <axes = [2], keepdims = 0> (x) y = Loop(turns, "", first) <body =
          b (int64 i, bool go, float[1,2,{w}] sum) => (bool on, float[1,2,{w}] next)
          {{ on = Identity(go) row = Gather <axis = 2> (x, i) next = Add(sum, row) }}> }}"""


def in_a_function(h, w):
    return f"""m (float[1,2,{h},{w}] x) => (float[2,{h * w}] y) {{ y = local.Flat(x) }}
        <domain: "local", opset_import: ["": 17]>
        Flat (p) => (q) {{ s = Constant <value = int64[2] {{2, {h * w}}}> () q = Reshape(p, s) }}"""


TRACES = [tokens, shuffle, pyramid, adaptive_pool, masked, positions, grouped, in_a_function]


@pytest.mark.parametrize("sizes", [(10, 6), (4, 12), ("h", "w")])
@pytest.mark.parametrize("trace", TRACES)
def test_it_computes_what_a_trace_at_the_new_size_does(trace, sizes):
    result = ng.edit.apply(ng.load(parsed(trace(8, 8))), map(SetDim, ("x:2", "x:3"), sizes))

    assert result.findings == []
    after = onnx.load_from_string(ng.to_bytes(result.model))
    onnx.checker.check_model(after, full_check=True)
    for h, w in [(8, 8), (12, 6), (7, 9)] if "h" in sizes else [sizes]:
        expected = parsed(trace(h, w))
        feeds = feeds_for(expected)
        np.testing.assert_allclose(
            results(after, feeds)["y"], results(expected, feeds)["y"], atol=1e-6, strict=True
        )


def test_a_loop_over_an_axis_takes_a_turn_for_each_index():
    after, expected = edited(parsed(stepwise(5, 3)), SetDim("x:2", 9)), parsed(stepwise(9, 3))

    feeds = feeds_for(expected)
    np.testing.assert_array_equal(results(after, feeds)["y"], results(expected, feeds)["y"])


def test_a_mean_by_a_baked_count_is_reported():
    text = """m (float[1,6] x) => (float[1,1] y) <float count = {6}>
        { total = ReduceSum(x) [mean] y = Div(total, count) }"""

    assert codes(text, SetDim("x:1", 9)) == [("baked-size", "warning", "mean")]


def test_a_height_and_a_width_may_trade_places():
    after, expected = (
        edited(parsed(tokens(4, 6)), SetDim("x:2", 6), SetDim("x:3", 4)),
        parsed(tokens(6, 4)),
    )

    feeds = feeds_for(expected)
    np.testing.assert_array_equal(results(after, feeds)["y"], results(expected, feeds)["y"])


def codes(text, *edits, **options):
    result = ng.edit.apply(ng.load(parsed(text)), edits, **options)
    return [(each.code, str(each.severity), each.node) for each in result.findings]


EMBEDDED = f"""m (float[1,4,2] x) => (float[1,4,2] y) <float[1,4,2] table = {weights(8)}>
    {{ [add] y = Add(x, table) }}"""


@pytest.mark.parametrize(("size", "severity"), [(6, "error"), (1, "error"), ("t", "warning")])
def test_the_node_that_prevents_it_is_named(size, severity):
    assert codes(EMBEDDED, SetDim("x:1", size), force=True)[0] == ("baked-size", severity, "add")


def test_a_vision_transformer_with_a_free_image_has_a_baked_size():
    text = f"""m (float[1,1,4,4] x) => (float[1,5,2] y)
        <float[2,1,2,2] k = {weights(8)}, float[1,1,2] token = {weights(2)}, int64[1] rest = {{-1}},
         float[1,5,2] table = {weights(10)}>
        {{ p = Conv <strides = [2, 2]> (x, k) lead = Shape <end = 2> (p)
          s = Concat <axis = 0> (lead, rest) f = Reshape(p, s) t = Transpose <perm = [0, 2, 1]> (f)
          all = Concat <axis = 1> (token, t) [positions] y = Add(all, table) }}"""
    edits = SetDim("x:2", "h"), SetDim("x:3", "w")

    assert codes(text, *edits) == [("baked-size", "warning", "positions")]
    assert [each.code for each in ng.check(ng.load(edited(parsed(text), *edits)))] == ["baked-size"]
    assert ("does-not-run", "error", "") in codes(text, *edits, verify=True, force=True)


def test_a_small_constant_joined_to_an_open_size_is_a_baked_size():
    text = """m (float[1,n] x) => (float[2,2] y) <float[1,2] token = {1, 2}>
        { all = Concat <axis = 0> (token, x) y = Transpose(all) }"""

    assert [each.code for each in ng.check(ng.load(parsed(text)))] == ["baked-size"]


def test_a_size_that_can_be_read_in_two_ways_is_reported():
    text = """m (float[1,12] x) => (float[1,3,4] y) <int64[3] s = {1, 3, 4}>
        { [frames] y = Reshape(x, s) }"""

    assert codes(text, SetDim("x:1", 24)) == [("guessed-size", "warning", "frames")]
    assert declared(edited(parsed(text), SetDim("x:1", 24)).graph.output) == {"y": "float32[1,6,4]"}


def strided(h, w, padding):
    window = "kernel_shape = [3, 3], strides = [2, 2]"
    nodes = {
        "auto": f'[conv] y = Conv <{window}, auto_pad = "SAME_UPPER"> (x, w)',
        "uneven": f"[conv] y = Conv <{window}, pads = [0, 0, 1, 1]> (x, w)",
        "even": f"[conv] y = Conv <{window}, pads = [1, 1, 1, 1]> (x, w)",
        "node": "[pad] p = Pad(x, zeros) y = Conv <strides = [2, 2]> (p, w)",
    }
    zeros = ", int64[8] zeros = {0, 0, 0, 0, 0, 0, 1, 1}" if padding == "node" else ""
    return f"""m (float[1,1,{h},{w}] x) => (float[1,1,?,?] y)
        <float[1,1,3,3] w = {weights(3, 3)}{zeros}> {{ {nodes[padding]} }}"""


@pytest.mark.parametrize(
    ("padding", "height", "width", "found"),
    [
        ("uneven", 9, 12, [("guessed-size", "warning", "conv")]),
        ("uneven", "h", "w", [("guessed-size", "warning", "conv")]),
        ("node", 9, 12, [("guessed-size", "warning", "pad")]),
        ("uneven", 10, 12, []),
        ("node", 10, 12, []),
    ],
)
def test_pads_that_made_a_window_same_go_on_doing_so(padding, height, width, found):
    text, edits = strided(8, 8, padding), (SetDim("x:2", height), SetDim("x:3", width))

    after = edited(parsed(text), *edits)

    feeds = feeds_for(after, h=9, w=12)
    expected = results(parsed(strided("h", "w", "auto")), feeds)["y"]
    np.testing.assert_allclose(results(after, feeds)["y"], expected, atol=1e-5, strict=True)
    assert codes(text, *edits) == found


@pytest.mark.parametrize(
    ("padding", "former", "height", "found"),
    [
        ("even", 8, 9, []),
        ("even", 8, "h", []),
        ("even", 9, 12, [("guessed-size", "warning", "conv")]),
        ("node", 8, "h", [("baked-size", "warning", "pad")]),
    ],
)
def test_pads_that_stay_are_reported_if_same_explains_them(padding, former, height, found):
    assert codes(strided(former, former, padding), SetDim("x:2", height)) == found


@pytest.mark.parametrize(
    ("scale", "is_derived"), [(2, False), (0.5, False), (1.5, False), (0.33, False), (1.4, True)]
)
def test_a_scale_that_was_worked_out_from_a_size_is_reported(scale, is_derived):
    text = f"""m (float[1,1,10] x) => (float[1,1,?] y) <float[3] s = {{1, 1, {scale}}}>
        {{ [zoom] y = Resize(x, "", s) }}"""

    found = codes(text, SetDim("x:2", 20))

    assert found == ([("baked-size", "warning", "zoom")] if is_derived else [])


def test_a_free_size_that_must_be_even_is_reported():
    text = """m (float[1,1,8] x) => (float[1,1,8] y) <float[3] twice = {1, 1, 2}>
        { p = MaxPool <kernel_shape = [2], strides = [2]> (x) u = Resize(p, "", twice)
          [skip] y = Add(x, u) }"""

    assert codes(text, SetDim("x:2", "t")) == [("baked-size", "warning", "skip")]


def test_inputs_change_together_across_other_edits():
    text = """m (float[1,4] a, float[1,4] b) => (float[4] y) <int64[1] s = {4}>
        { c = Add(a, b) y = Reshape(c, s) }"""
    edits = SetDim("a:1", 6), ng.edit.Rename("a", "ids"), SetDim("b:1", 6)

    assert declared(edited(parsed(text), *edits).graph.output) == {"y": "float32[6]"}


def test_a_size_that_is_called_dynamic_and_is_baked_is_rewritten():
    text = """m (float[1,t,4] x) => (float[1,t,2,2] y) <int64[4] s = {1, 8, -1, 2}>
        { y = Reshape(x, s) }"""

    after = edited(parsed(text), SetDim("t", 16))

    assert results(after, feeds_for(after))["y"].shape == (1, 16, 2, 2)


@pytest.mark.parametrize(
    ("shape", "target", "output", "is_baked"),
    [
        ("n,16,h,w", "-1, 400", "m,400", True),
        ("1,4,h,w", "-1, 1, 2, 2, 4, 4", "m,1,2,2,4,4", True),
        ("n,8,h,w", "0, -1, 4, 4", "n,c,4,4", True),
        ("1,t,8", "1, 6, -1", "1,6,c", True),
        ("n,t,8", "-1, 6, 8", "n,6,8", True),
        ("n,t,8", "-1, 6, 8", "windows,6,8", False),
        ("n,t", "0, -1, 160", "n,frames,160", False),
        ("n,t,8", "-1, 8", "rows,8", False),
        ("n,t,8", "0, -1, 2, 4", "n,t,2,4", False),
        ("1,8,h,w", "1, 2, 4, -1", "1,2,4,pixels", False),
    ],
)
def test_check_finds_a_minus_one_that_absorbs_a_change(shape, target, output, is_baked):
    text = f"""m (float[{shape}] x) => (float[{output}] y)
        <int64[{target.count(",") + 1}] s = {{{target}}}> {{ y = Reshape(x, s) }}"""

    assert ("baked-size" in [each.code for each in ng.check(ng.load(parsed(text)))]) == is_baked


@pytest.mark.slow
@pytest.mark.parametrize("trial", [batch_trial, dim_trial])
def test_no_random_program_is_written_wrong_without_a_finding(trial):
    assert Counter(map(trial, range(120)))["right"] > 40


@pytest.mark.parametrize("seed", [10715, 20816, 21387])
def test_a_length_that_is_or_becomes_one_is_reported(seed):
    assert dim_trial(seed) == "finding"


@pytest.fixture
def fault(shared):
    return lambda name: onnx.load(shared / f"faults/edits/{name}.onnx")


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("size-sqrt", "fixed-batch"),
        ("roi-align", "fixed-batch"),
        ("einsum", "fixed-batch"),
        ("quantized-lstm", "mixed-rows"),
    ],
)
def test_rows_that_mix_are_found(fault, name, code):
    result = ng.edit.apply(ng.load(fault(f"mixes-rows-{name}")), [SetBatch(3)], force=True)

    assert result.findings[0].code == code


@pytest.mark.parametrize(
    ("name", "former", "axes"),
    [
        ("tiled-queries", 2, {}),
        ("unrelated-names", 1, {}),
        ("lstm-state-inputs", 1, dict.fromkeys(("h0", "c0", "hn", "cn"), 1)),
    ],
)
def test_batches_that_are_hard_to_follow_give_the_same_rows(fault, name, former, axes):
    before = fault(f"batch-{name}")
    sizes = dict.fromkeys(("batch", "unk__7", "unk__8"), former)
    runs = [feeds_for(before, seed, **sizes) for seed in range(4 // former)]

    def joined(parts):
        return {n: np.concatenate([each[n] for each in parts], axes.get(n, 0)) for n in parts[0]}

    after = edited(before, SetBatch(4))

    assert len(after.graph.node) == len(before.graph.node)
    found = results(after, joined(runs))
    for output, expected in joined([results(before, run) for run in runs]).items():
        np.testing.assert_allclose(found[output], expected, atol=1e-5, strict=True)


def test_queries_tiled_for_one_batch_size_are_a_baked_size(fault):
    assert [each.code for each in ng.check(ng.load(fault("batch-tiled-queries")))] == ["baked-size"]


def test_only_the_first_axis_of_one_name_is_the_batch(fault):
    after = edited(fault("one-name-for-two-sizes"), SetBatch(1))

    assert declared(after.graph.input) == {"x": "float32[1,3,N,N]"}
    assert results(after, {"x": np.ones((1, 3, 8, 12), np.float32)})["y"].shape == (1, 2, 8, 12)


def test_weights_that_are_listed_as_inputs_still_prevent_a_size(fault):
    with pytest.raises(ng.edit.EditError) as refusal:
        edited(fault("resize-with-listed-weights"), SetDim("x:2", 8))

    assert [(each.code, each.node) for each in refusal.value.findings] == [("baked-size", "y_node")]


def test_an_upsampled_image_grows_with_the_input(fault):
    before = fault("resize-image-baked-upsample")
    small = feeds_for(before)["x"]

    after = edited(before, SetDim("x:2", 16), SetDim("x:3", 16))

    large = results(after, {"x": np.pad(small, [(0, 0), (0, 0), (0, 8), (0, 8)])})["y"]
    assert large.shape == (1, 1, 16, 16)
    np.testing.assert_allclose(large[..., :8, :8], results(before, {"x": small})["y"], atol=1e-6)
