"""A model at another opset gives in onnxruntime what it gave, and passes onnx's full check."""

import warnings
from collections import Counter
from random import Random

import numpy as np
import onnx
import pytest

import netglass as ng
from netglass.edit import SetOpset
from netglass.operators.opsets.site import EXPANSIONS
from netglass.rewrite.editor import Editor
from netglass.rewrite.opsets import rewrite_node
from netglass.targets.onnxruntime import release_of
from tests.edit.support import NESTED, declared, edited, feeds_for, parsed, results
from tests.support.opset_mutations import outcomes_of
from tests.support.opsets import agreements, outcome, runnable
from tools.limits.seeds import seeds_by_operator


def assert_agree(before, after, **sizes):
    for seed in (0, 1):
        feeds = feeds_for(before, seed, **sizes)
        for old, new in zip(*(results(m, feeds).values() for m in (before, after)), strict=True):
            np.testing.assert_allclose(new, old, rtol=1e-5, atol=1e-5, strict=True)


def one(nodes, opset, constants="", x="float[2,4,6,6]", y="float[?,?,?,?]"):
    text = f"m ({x} x) => ({y} y) {f'<{constants}>' if constants else ''} {{ {nodes} }}"
    return parsed(text, opset=opset, ir_version=10 if opset > 20 else 8)


CHANGES_OF_MEANING = {
    "softmax over trailing axes": one("y = Softmax(x)", 11),
    "softmax over one axis": one("y = LogSoftmax <axis = 1> (x)", 13),
    "upsample": one("y = Upsample <scales = [1.0, 1.0, 1.5, 2.5]> (x)", 7),
    "linear resize of old": one(
        'y = Resize <mode = "linear"> (x, s)', 10, "float[4] s = {1, 1, 1.7, 0.6}"
    ),
    "nearest resize of old": one("y = Resize(x, s)", 10, "float[4] s = {1, 1, 1.7, 0.6}"),
    "nearest by computed scales": one(
        "z = Mul(x, zero) m = ReduceMax <keepdims = 0> (z) c = Add(s, m) y = Resize(x, c)",
        10,
        "float[4] s = {1, 1, 1.7, 0.6}, float zero = {0}",
    ),
    "half pixel for nearest": one(
        'y = Resize <coordinate_transformation_mode = "tf_half_pixel_for_nn",'
        ' nearest_mode = "floor"> (x, e, e, s)',
        11,
        "float[0] e = {}, int64[4] s = {2, 4, 9, 4}",
    ),
    "resize of some axes": one(
        'y = Resize <axes = [3, 2]> (x, "", "", s)', 18, "int64[2] s = {9, 4}", "float[n,4,6,6]"
    ),
    "a scale for each group": one(
        "y = GroupNormalization <num_groups = 2> (x, s, b)",
        18,
        "float[2] s = {2, 3}, float[2] b = {1, -1}",
    ),
    "a scale for each channel": one(
        "q = QuantizeLinear(x, s, z) y = DequantizeLinear(q, s, z)",
        13,
        "float[4] s = {0.1, 0.01, 0.2, 0.5}, int8[4] z = {0, 3, -4, 1}",
    ),
    "attributes of old": one(
        "c = Clip <min = -0.5> (x) p = Pad <pads = [0, 0, 1, 0, 0, 0, 0, 2], value = 3.0> (c)"
        " s = Slice <starts = [1], ends = [-1], axes = [3]> (p) y, i = TopK <k = 2> (s)",
        9,
    ),
    "uneven split": one("a, y = Split <num_outputs = 2> (x)", 18, x="float[n,4,6,6]"),
    "einsum": one('y = Einsum <equation = "b...ij,bckj->b...ki"> (x, x)', 14),
}


@pytest.mark.parametrize("opset", [11, 13, 17, 21])
@pytest.mark.parametrize("name", CHANGES_OF_MEANING)
def test_what_a_node_means_is_kept(name, opset):
    before = CHANGES_OF_MEANING[name]

    assert_agree(before, edited(before, SetOpset(opset)), n=5)


@pytest.mark.parametrize("opset", [9, 10])
def test_upsample_goes_to_the_opsets_between(opset):
    before = CHANGES_OF_MEANING["upsample"]

    assert_agree(before, edited(before, SetOpset(opset)))


@pytest.mark.parametrize(("block", "scales"), [(0, "float s = {2}"), (3, "float[2] s = {2, 3}")])
def test_weights_of_four_bits_are_widened(block, scales):
    nodes = f"d = DequantizeLinear <axis = 0, block_size = {block}> (w, s) y = Add(x, d)"
    before = one(nodes, 21, scales)
    weight = onnx.helper.make_tensor("w", onnx.TensorProto.INT4, [6], [1, -2, 7, -8, 0, 3])
    before.graph.initializer.append(weight)

    after = edited(before, SetOpset(13))

    assert after.ir_version == 7
    assert_agree(before, after)


def test_a_transform_that_becomes_a_product_gets_a_warning():
    before = one("y = DFT <axis = 2> (x)", 17, x="float[2,4,6,1]")

    [finding] = ng.edit.apply(ng.load(before), [SetOpset(13)]).findings

    assert finding.code == "not-verified"
    assert_agree(before, edited(before, SetOpset(13)))


def test_a_size_of_zero_survives_the_loss_of_allowzero():
    text = """m (float[2,past,4] x) => (float[past,8] y) <int64[1] width = {8}>
        { n = Shape <start = 1, end = 2> (x) s = Concat <axis = 0> (n, width)
          y = Reshape <allowzero = 1> (x, s) }"""

    after = edited(parsed(text), SetOpset(13))

    for past in (0, 3):
        assert_agree(parsed(text), after, past=past)


@pytest.mark.parametrize("mode", ["bilinear", "nearest"])
def test_a_sample_from_outside_an_image_is_zero_beside_a_nan(mode):
    grid = "float[1,1,2,2] grid = {5, 5, 0, 0}"
    before = one(f'y = GridSample <mode = "{mode}"> (x, grid)', 16, grid, "float[1,1,2,2]")
    x = np.array([[[[3, 3], [3, np.nan]]]], np.float32)

    assert results(edited(before, SetOpset(13)), {"x": x})["y"][0, 0, 0, 0] == 0


def test_integers_that_no_float_holds_stay_exact():
    before = one("m = Max(x, k) y = Clip(m, k)", 13, "int64 k = {5}", "int64[2]", "int64[2]")

    found = results(edited(before, SetOpset(11)), {"x": np.array([2**62 + 1, -1])})["y"]

    assert found.tolist() == [2**62 + 1, 5]


def test_a_type_that_the_old_version_lacks_is_cast():
    after = edited(one("y = Add(x, x)", 14, x="uint8[1]", y="uint8[1]"), SetOpset(13))

    assert results(after, {"x": np.uint8([200])})["y"].tolist() == [144]


@pytest.mark.parametrize("opset", [11, 21])
def test_subgraphs_and_functions_are_converted(opset):
    text = NESTED.replace("Relu(half)", "HardSwish(half)").replace(
        "Tanh(sum)", "Softmax <axis = 0> (sum)"
    )
    before = parsed(text.replace("Abs(active)", "LayerNormalization(active, w)"))

    after = edited(before, SetOpset(opset))

    assert [each.version for each in after.functions[0].opset_import] == [opset]
    assert_agree(before, after)


def test_a_function_whose_calls_need_different_nodes_is_inlined():
    text = """m (float[2,3,4] x) => (float[2,3,4] y)
        { a = local.Soft <along = 0> (x) b = local.Soft <along = 2> (a) y = local.Same(b) }
        <domain: "local", opset_import: ["": 17]>
        Soft <along> (p) => (q) { q = Softmax <axis: int = @along> (p) }
        <domain: "local", opset_import: ["": 17]>
        Same (p) => (q) { q = Identity(p) }"""

    after = edited(parsed(text), SetOpset(11))

    assert [each.name for each in after.functions] == ["Same"]
    assert_agree(parsed(text), after)


def test_the_ir_version_follows_and_old_weights_stay_constant():
    text = "m (float[2] x, float[2] w) => (float[2] y) <float[2] w = {1, 2}> { y = Add(x, w) }"

    up = edited(parsed(text, opset=8, ir_version=3), SetOpset(21))
    down = edited(up, SetOpset(13))

    assert (up.ir_version, down.ir_version, list(declared(up.graph.input))) == (10, 7, ["x"])


def test_new_nodes_stay_in_their_module():
    before = one('["/block/norm/LN"] y = LayerNormalization(x, s)', 17, "float[1] s = {2}")

    names = [node.name for node in edited(before, SetOpset(13)).graph.node]

    assert names[-1] == "/block/norm/LN"
    assert {name.rpartition("/")[0] for name in names} == {"/block/norm"}


def test_every_node_that_cannot_be_converted_is_named_with_the_nearest_opset():
    nodes = " ".join(f"[n{at}] v{at + 1} = BitwiseXor(v{at}, x)" for at in range(8))
    model = one(f"v0 = Neg(x) {nodes} y = Neg(v8)", 21, x="int32[2]", y="int32[2]")

    with pytest.raises(ng.edit.EditError) as refusal:
        edited(model, SetOpset(13), force=True)

    assert [each.node for each in refusal.value.findings] == [f"n{at}" for at in range(8)]
    assert "n7" in str(refusal.value)
    assert refusal.value.help.endswith(" 18")


@pytest.mark.parametrize("opset", [10, 99, "new"])
def test_an_opset_out_of_reach_is_refused(opset):
    with pytest.raises(ng.UsageError):
        edited(parsed(NESTED), SetOpset(opset))


def test_one_node_can_be_expanded_within_its_opset():
    before = one("g = Gelu(x) y = LayerNormalization <axis = 2> (g, s)", 20, "float[1] s = {2}")
    model = ng.load(before)

    with Editor(model) as editor:
        for node in editor.main.nodes("Gelu", "LayerNormalization"):
            rewrite_node(editor.main, node, EXPANSIONS[node.op], release_of().runs)

    assert {"Gelu", "LayerNormalization"}.isdisjoint(node.op_type for node in model.graph.nodes)
    assert_agree(before, onnx.load_from_string(ng.to_bytes(model)))


@pytest.fixture(scope="module")
def some_node_cases(node_cases):
    return list(runnable(Random(0).sample(node_cases, 500)))


@pytest.mark.parametrize(("opset", "share"), [(11, 0.8), (13, 0.85), (17, 0.88), (23, 0.95)])
def test_node_tests_give_their_values_or_are_refused(some_node_cases, opset, share):
    outcomes = {case.name: outcome(case, opset) for case in some_node_cases}

    assert {name: why for name, (how, why) in outcomes.items() if how == "wrong"} == {}
    assert [how for how, _ in outcomes.values()].count("right") >= share * len(outcomes)


def test_changed_node_tests_agree_with_onnxruntime(node_cases):
    with warnings.catch_warnings(action="ignore"):
        seeds = seeds_by_operator(node_cases)
    op_types = "Resize", "Softmax", "Pad", "ReduceMean", "Split", "LayerNormalization", "Einsum"

    found = [each for op_type in op_types for each in outcomes_of(seeds["", op_type], 30, seed=1)]

    assert [case for how, case in found if how in ("wrong", "fails")] == []
    assert Counter(how for how, _ in found)["right"] > 40


@pytest.mark.parametrize(("name", "opset"), [("minilm", 21), ("piper", 11)])
def test_real_models_agree(real_model, tmp_path, name, opset):
    assert min(agreements(real_model(name), [opset], tmp_path)) > 80


@pytest.mark.parametrize(
    "node",
    [
        "y, more = Mish (x)",
        "y = CenterCropPad (x, three)",
        "u = Unknown () y = GridSample (x, u)",
        "y = Softmax <axis = 3> (x)",
        "a = Constant <value = float[1,2,3] {1, 2, 3, 4, 5, 6}> () y = DFT (a)",
        "y = GatherND <batch_dims = 99999999999> (x, three)",
        'a = Constant <value_ints = [0]> () y = Pad (x, three, "", a)',
    ],
)
def test_a_node_that_does_not_fit_its_operator_is_refused(node):
    text = f"""<ir_version: 8, opset_import: ["" : 18]> g (float[9] x) => (float[?] y)
        <int64[3] three = {{1, 2, 3}}> {{ {node} }}"""

    with pytest.raises(ng.edit.EditError) as raised:
        ng.edit.apply(ng.load(text.encode()), [ng.edit.SetOpset(11)])

    assert {each.code for each in raised.value.findings} == {"not-convertible"}


@pytest.mark.parametrize("setting", ["softcap = -1.0", "qk_matmul_output_mode = 7"])
def test_attention_with_a_setting_that_has_no_agreed_meaning_is_refused(setting):
    text = f"""<ir_version: 11, opset_import: ["" : 25]> g (float[1,2,4,8] x) => (float[1,2,4,8] y)
        {{ y = Attention <left_window_size = 2, {setting}> (x, x, x) }}"""

    with pytest.raises(ng.edit.EditError, match=setting.split()[0]):
        ng.edit.apply(ng.load(text.encode()), [ng.edit.SetOpset(20)])
