"""Each row of a larger batch must give what it gave alone, or else the edit is refused."""

import numpy as np
import onnxruntime
import pytest

import netglass as ng
from netglass.edit import SetBatch, SetDim
from tests.edit.support import declared, edited, feeds_for, parsed, results
from tests.support.models import session


def ramp(*shape):
    values = ", ".join(f"{np.sin(each):.3f}" for each in range(1, np.prod(shape) + 1))
    return f"{{{values}}}"


BAKED = {
    "initializer": """m (float[1,2,4] x) => (float[1,8] y) <int64[2] s = {1, 8}>
        { y = Reshape(x, s) }""",
    "constant and -1": """m (float[1,2,4] x) => (float[1,8] y)
        { s = Constant <value = int64[2] {1, -1}> () y = Reshape(x, s) }""",
    "list constant": """m (float[1,2,4] x) => (float[1,8] y)
        { s = Constant <value_ints = [1, 8]> () y = Reshape(x, s) }""",
    "shape shared with a weight": f"""m (float[1,2,2] x) => (float[1,4] y)
        <int64[2] s = {{1, 4}}, float[4] w = {ramp(4)}>
        {{ a = Reshape(x, s) b = Reshape(w, s) y = Mul(a, b) }}""",
    "shape shared by like nodes": """m (float[1,2,2] x) => (float[1,4] y) <int64[2] s = {1, 4}>
        { a = Reshape(x, s) n = Relu(x) b = Reshape(n, s) y = Mul(a, b) }""",
    "shape that is an input too": """m (float[1,2,2] x, int64[2] s) => (float[1,4] y)
        <int64[2] s = {1, 4}> { y = Reshape(x, s) }""",
    "concat chain": """m (float[1,t,4] x) => (float[1,t,2,2] y)
        <int64[1] one = {1}, int64[2] rest = {2, 2}>
        { all = Shape(x) t = Gather(all, one) s = Concat <axis = 0> (one, t, rest)
          y = Reshape(x, s) }""",
    "batch times heads": """m (float[1,3,4] x) => (float[1,3,4] y)
        <int64[4] split = {1, 3, 2, 2}, int64[3] fold = {2, 3, 2}, int64[4] back = {1, 2, 3, 2},
         int64[3] whole = {1, 3, 4}>
        { a = Reshape(x, split) b = Transpose <perm = [0, 2, 1, 3]> (a) q = Reshape(b, fold)
          k = Transpose <perm = [0, 2, 1]> (q) s = MatMul(q, k) p = Softmax(s) v = MatMul(p, q)
          c = Reshape(v, back) d = Transpose <perm = [0, 2, 1, 3]> (c) y = Reshape(d, whole) }""",
    "time first": f"""m (float[1,3,4] x) => (float[1,3,4] y)
        <int64[3] heads = {{3, 2, 2}}, int64[2] flat = {{3, 4}}, int64[3] back = {{3, 1, 4}},
         float[4,4] w = {ramp(4, 4)}, float[2,3,3] mask = {ramp(2, 3, 3)}>
        {{ t = Transpose <perm = [1, 0, 2]> (x) h = Reshape(t, heads)
          q = Transpose <perm = [1, 0, 2]> (h) k = Transpose <perm = [1, 2, 0]> (h)
          s = MatMul(q, k) masked = Add(s, mask) p = Softmax(masked) v = MatMul(p, q)
          u = Transpose <perm = [1, 0, 2]> (v) f = Reshape(u, flat) g = Gemm(f, w)
          r = Reshape(g, back) y = Transpose <perm = [1, 0, 2]> (r) }}""",
    "tokens as rows": f"""m (float[1,t,4] x) => (float[1,t,2] y)
        <int64[2] flat = {{-1, 4}}, int64[3] back = {{1, -1, 2}}, float[4,2] w = {ramp(4, 2)}>
        {{ f = Reshape(x, flat) g = MatMul(f, w) y = Reshape(g, back) }}""",
    "class token": f"""m (float[1,3,2] x) => (float[1,4,2] y) <float[1,1,2] token = {ramp(2)}>
        {{ y = Concat <axis = 1> (token, x) }}""",
    "expanded token": f"""m (float[1,3,2] x) => (float[1,4,2] y)
        <float[2] token = {ramp(2)}, int64[3] s = {{1, 1, 2}}>
        {{ e = Expand(token, s) y = Concat <axis = 1> (e, x) }}""",
    "expanded heads": """m (float[1,2,3] x) => (float[1,2,12] y)
        <int64[3] fold = {2, 1, 3}, int64[3] wide = {2, 4, 3}, int64[3] back = {1, 2, 12}>
        { f = Reshape(x, fold) e = Expand(f, wide) y = Reshape(e, back) }""",
    "resize": """m (float[1,1,2,2] x) => (float[1,1,4,4] y) <int64[4] s = {1, 1, 4, 4}>
        { y = Resize(x, "", "", s) }""",
    "slice": """m (float[1,4] x) => (float[1,2] y) <int32[2] a = {0, 1}, int32[2] b = {1, 3}>
        { y = Slice(x, a, b) }""",
    "squeeze of another axis": """m (float[1,4,1] x) => (float[1,4] y) <int64[1] last = {2}>
        { y = Squeeze(x, last) }""",
    "recurrent state": f"""m (float[1,3,2] x) => (float[1,2] y)
        <float[1,2,2] w = {ramp(4)}, float[1,2,2] r = {ramp(4)}, float[1,1,2] h0 = {ramp(2)},
         int64[2] s = {{1, 2}}>
        {{ t = Transpose <perm = [1, 0, 2]> (x) all, h = RNN <hidden_size = 2> (t, w, r, "", "", h0)
          y = Reshape(h, s) }}""",
    "unlikely reading": """m (float[1,4] x) => (float[1,4] y)
        <int64[3] s = {1, 1, 4}, int64[1] first = {0}>
        { r = Reshape(x, s) y = Squeeze(r, first) }""",
    "branches": """m (float[1,2,2] x, bool flag) => (float[1,4] y) <int64[2] s = {1, 4}>
        { y = If(flag) <then_branch = a () => (float[1,4] p) { p = Reshape(x, s) },
            else_branch = b () => (float[1,4] q)
            { own = Constant <value = int64[2] {1, -1}> () n = Neg(x) q = Reshape(n, own) }> }""",
    "loop state": """m (float[1,2] x) => (float[1,2] y)
        <int64 n = {3}, float[1,2] zero = {0, 0}, int64[3] s = {1, 2, 2}, int64[1] axis = {1}>
        { y = Loop(n, "", zero) <body = b (int64 i, bool go, float[1,2] h)
          => (bool on, float[1,2] o) {
            on = Identity(go) c = Concat <axis = 1> (h, x) r = Reshape(c, s)
            o = ReduceSum <keepdims = 0> (r, axis) }> }""",
    "function": """m (float[1,2,2] x) => (float[1,4] y)
        { a = local.Flat(x) n = Abs(x) b = local.Flat(n) y = Add(a, b) }
        <domain: "local", opset_import: ["": 17]>
        Flat (p) => (q) { s = Constant <value = int64[2] {1, 4}> () q = Reshape(p, s) }""",
    "two inputs and a setting": """m (float[1,3] x, float[1,3] z, float[1] speed) => (float[1,3] y)
        { a = Add(x, z) y = Div(a, speed) }""",
    "batch of two": """m (float[2,2,2] x) => (float[2,5] y)
        <int64[2] s = {2, 4}, int64[2] column = {2, 1}, float[1] pad = {7},
         float[2,4] w = {1, 2, 3, 4, 1, 2, 3, 4}>
        { r = Reshape(x, s) m = Mul(r, w) e = Expand(pad, column) y = Concat <axis = 1> (m, e) }""",
    "declared dynamic": """m (float[n,2,2] x) => (float[n,4] y) <int64[2] s = {1, -1}>
        { y = Reshape(x, s) }""",
}


@pytest.mark.parametrize("size", [4, "rows"])
@pytest.mark.parametrize("name", BAKED)
def test_each_row_gives_what_it_gave_alone(name, size):
    before = parsed(BAKED[name])
    after = edited(before, SetBatch(size), verify=True)

    batched = [each for each, shown in declared(after.graph.input).items() if f"[{size}," in shown]
    runs = [feeds_for(before, seed, n=1) for seed in range(4)]
    runs = [runs[0] | {each: run[each] for each in batched} for run in runs]
    runs = runs[: 4 // len(runs[0]["x"])]
    together = runs[0] | {each: np.concatenate([run[each] for run in runs]) for each in batched}
    expected = np.concatenate([results(before, run)["y"] for run in runs])
    np.testing.assert_allclose(results(after, together)["y"], expected, atol=1e-5, strict=True)
    assert f"[{size}," in declared(after.graph.output)["y"]


@pytest.mark.parametrize("name", BAKED)
def test_the_batch_can_be_changed_back(name):
    before = parsed(BAKED[name])
    feeds = feeds_for(before, n=1)

    after = edited(edited(before, SetBatch(6)), SetBatch(len(feeds["x"])))

    np.testing.assert_allclose(results(after, feeds)["y"], results(before, feeds)["y"], atol=1e-6)


UNSAFE = {
    "y = Softmax <axis = 0> (x)": "works across",
    "y = ReduceMean(x)": "works across",
    "y = CumSum(x, zero)": "works across",
    "y = Gather(x, zero)": "works across",
    "y = Concat <axis = 0> (x, x)": "works across",
    "y = Squeeze(x)": "removes the batch axis",
    "y = Squeeze(x, first)": "removes the batch axis",
    "y = Flatten <axis = 0> (x)": "end to end",
    "t = Transpose(x) y = MatMul(t, x)": "works across",
    "t = Transpose(x) y = MatMul(x, t)": "works across",
    "y = Add(x, column)": "fixed size",
    "n = Size(x) f = Cast <to = 1> (n) y = Div(x, f)": "number of rows",
    "i = NonZero(x) y = Cast <to = 1> (i)": "does not follow",
    "s = Shape(x) y = Reshape(four, s)": "made for one batch size",
    "y = local.Unheard(x)": "does not know",
}


@pytest.mark.parametrize("nodes", UNSAFE)
def test_a_model_that_would_mix_its_rows_is_refused(nodes):
    weights = """<int64 zero = {0}, int64[1] first = {0}, float[3,1] column = {1, 2, 3},
        float[4] four = {1, 2, 3, 4}>"""
    model = ng.load(parsed(f"m (float[1,4] x) => (float[] y) {weights} {{ {nodes} }}"))

    with pytest.raises(ng.edit.EditError, match=UNSAFE[nodes]):
        ng.edit.apply(model, [SetBatch(4)])
    forced = ng.edit.apply(model, [SetBatch(4)], force=True)
    assert forced.model.graph.inputs[0].type.shape == (4, 4)
    assert forced.findings[0].code == "fixed-batch"


def test_rows_that_get_different_constants_are_refused():
    text = "m (float[2,2] x) => (float[2,2] y) <float[2,2] w = {1, 2, 3, 4}> { y = Add(x, w) }"

    with pytest.raises(ng.edit.EditError, match="'w', which may differ from row to row"):
        edited(parsed(text), SetBatch(4))


def test_a_dynamic_model_that_mixes_rows_only_gets_a_warning():
    model = ng.load(parsed("m (float[n,4] x) => (float[n,4] y) { y = Softmax <axis = 0> (x) }"))

    assert [each.code for each in ng.edit.apply(model, [SetBatch(4)]).findings] == ["mixed-rows"]


def indexed_by_row(batch, nodes):
    """`rows` is `arange(batch)[:, None]`, as the masks of transformers use it."""
    return parsed(f"""m (float[{batch},t] x) => (float[{batch},?] y)
        <int64 zero = {{0}}, int64 one = {{1}}, int64 back = {{-1}}, int64[1] last = {{-1}}> {{
        shape = Shape(x) count = Gather(shape, zero) t = Gather(shape, one)
        numbers = Range(zero, count, one) rows = Unsqueeze(numbers, last)
        columns = Range(zero, t, one) flat = Reshape(x, last) starts = Mul(rows, t)
        r = Expand(rows, shape) c = Expand(columns, shape)
        row = Unsqueeze(r, last) column = Unsqueeze(c, last) {nodes} }}""")


@pytest.mark.parametrize("batch", [1, "batch"])
@pytest.mark.parametrize(
    "nodes",
    [
        "at = Add(columns, starts) y = Gather(flat, at)",
        "at = Concat <axis = -1> (row, column) y = GatherND(x, at)",
        "at = Concat <axis = -1> (row, column) n = Neg(x) y = ScatterND(x, at, n)",
        "m = Max(rows, columns) s = Shape(m) y = Expand(x, s)",
    ],
)
def test_rows_may_be_picked_by_their_own_numbers(batch, nodes):
    before = indexed_by_row(batch, nodes)

    result = ng.edit.apply(ng.load(before), [SetBatch(3)])

    x = np.random.default_rng(0).standard_normal((3, 4)).astype(np.float32)
    alone = [results(before, {"x": row[None]})["y"][0].tolist() for row in x]
    assert results(edited(before, SetBatch(3)), {"x": x})["y"].tolist() == alone
    assert result.findings == []


@pytest.mark.parametrize(
    "nodes",
    [
        "at = Add(columns, rows) y = Gather(flat, at)",
        "at = Add(starts, back) y = Gather(flat, at)",
        "at = Add(columns, starts) y = Gather <axis = 1> (x, numbers)",
        "at = Concat <axis = -1> (column, row) y = GatherND(x, at)",
        "n = Mul(row, back) at = Concat <axis = -1> (n, column) y = GatherND(x, at)",
        "n = Add(row, one) at = Concat <axis = -1> (n, column) y = GatherND(x, at)",
        "f = Cast <to = 1> (rows) y = Add(x, f)",
    ],
)
def test_other_uses_of_the_rows_numbers_are_obstacles(nodes):
    with pytest.raises(ng.edit.EditError) as refusal:
        ng.edit.apply(ng.load(indexed_by_row(1, nodes)), [SetBatch(3)])

    assert [each.code for each in refusal.value.findings] == ["fixed-batch"]


def test_a_lone_constant_is_changed_in_place():
    after = edited(parsed(BAKED["initializer"]), SetBatch(4))

    [shape] = ng.load(after).graph.initializers
    assert (shape.name, shape.numpy().tolist(), len(after.graph.node)) == ("s", [4, 8], 1)


def test_weights_stay_inputs_below_ir_4():
    text = """m (float[1,2] x, float[1,2] token) => (float[1,4] y) <float[1,2] token = {1, 2}>
        { y = Concat <axis = 1> (token, x) }"""

    after = edited(parsed(text, opset=8, ir_version=3), SetBatch(2))

    assert results(after, {"x": np.zeros((2, 2), np.float32)})["y"].tolist() == [[1, 2, 0, 0]] * 2


def test_minilm_with_its_shapes_folded_at_batch_one_runs_at_four(real_model, tmp_path):
    sizes = [SetDim("batch_size", 1), SetDim("sequence_length", 8)]
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = baked = str(tmp_path / "baked.onnx")
    fixed = ng.to_bytes(ng.edit.apply(ng.load(real_model("minilm")), sizes).model)
    single = onnxruntime.InferenceSession(fixed, options)
    ids = np.random.default_rng(0).integers(1000, 9000, (4, 8))
    mask = np.tri(4, 8, 3, np.int64)
    feeds = {"input_ids": ids, "attention_mask": mask, "token_type_ids": ids * 0}

    result = ng.edit.apply(ng.load(baked), [SetBatch(4)])

    assert "baked into" in result.changes[0]
    [together] = session(ng.to_bytes(result.model)).run(None, feeds)
    for row in range(4):
        [alone] = single.run(None, {name: each[[row]] for name, each in feeds.items()})
        np.testing.assert_allclose(together[[row]], alone, atol=1e-4)
