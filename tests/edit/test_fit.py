"""`--fit`: remedies, their search, and the real targets."""

from importlib.util import find_spec

import numpy as np
import onnx
import pytest

import netglass as ng
from netglass.edit import Fit
from netglass.edit.draft import Draft
from netglass.operators.opsets.site import EXPANSIONS, RESTATEMENTS
from netglass.rewrite.opsets import rewrite_node
from netglass.targets import registry
from netglass.targets.onnxruntime import release_of
from tests.edit.support import feeds_for, results
from tests.support import vendors
from tests.support.checking import findings, parse
from tests.support.command import run

_MICROSOFT = '"com.microsoft" : 1'
_ROWS = "float[2,3,8] x, float[2,3,8] s, float[8] g, float[8] b, float[8] c"
_PACKED = "float[2,3,8] x, float[8,24] w, float[24] b"
_IMAGE = "float[1,2,5,5] x, float[3,2,3,3] w, float[3] b"
_TOKENS = "float[9,4] w, float[5,4] p, float[2,4] s, float[4] g, float[4] b"
_IDS = "int32[1,3] i = {8, 0, 2}, int32[1,3] k = {0, 1, 1}, int32[1,3] m = {1, 1, 0}"


def one_node(inputs, constants, call, opset=18):
    outputs, node = call.split(" = ", 1) if " = " in call.partition("<")[0] else ("y", call)
    node = node.replace("ms.", "com.microsoft.")
    proto = parse(f"g ({inputs}) => () <{constants}> {{ {outputs} = {node} }}", opset, _MICROSOFT)
    names = filter(None, proto.graph.node[0].output)
    proto.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    return proto


def assert_equal_after(recipes, proto):
    draft = Draft(ng.load(proto))
    node = draft.graph.nodes[0]
    made = rewrite_node(draft.editor.main, node, recipes[node.op], release_of().runs)
    draft.commit()
    after, feeds = onnx.load_from_string(ng.to_bytes(draft.model)), feeds_for(proto)
    expected, found = (results(each, feeds, optimise=False) for each in (proto, after))
    for name, value in expected.items():
        np.testing.assert_allclose(
            found[name].astype(float), value.astype(float), rtol=2e-4, atol=2e-5, strict=True
        )
        assert found[name].dtype == value.dtype
    return node, made


@pytest.mark.parametrize("opset", [11, 18])
@pytest.mark.parametrize(
    ("inputs", "constants", "call"),
    [
        (_ROWS, "", "ms.Gelu (x)"),
        (_ROWS, "", "ms.BiasGelu (x, b)"),
        (_ROWS, "", "ms.FastGelu (x, b)"),
        (_ROWS, "", "ms.QuickGelu (x)"),
        (_ROWS, "", "ms.FusedMatMul <alpha = 0.5, transB = 1> (x, s)"),
        (_ROWS, "", "ms.FusedMatMul <transA = 1, transBatchA = 1, transBatchB = 1> (x, s)"),
        (_ROWS, "", "SimplifiedLayerNormalization <epsilon = 0.1> (x, g)"),
        (_ROWS, "", 'y, "", "", t = ms.SkipLayerNormalization (x, s, g, b, c)'),
        (_ROWS, "", "ms.SkipSimplifiedLayerNormalization <epsilon = 0.1> (x, s, g, c)"),
        (
            "float[2,3] x, float[4,3] w, float[4] b",
            "",
            'ms.FusedGemm <transB = 1, activation = "LeakyRelu", activation_alpha = 0.2> (x, w, b)',
        ),
        (_IMAGE, "", 'ms.FusedConv <activation = "Clip", activation_params = [0.0, 1.0]> (x, w)'),
        (
            f"{_IMAGE}, float[1,3,2,2] z",
            "",
            'ms.FusedConv <activation = "Relu", strides = [2, 2]> (x, w, b, z)',
        ),
        (_TOKENS, _IDS, "y, n, t = ms.EmbedLayerNormalization (i, k, w, p, s, g, b, m)"),
        (_TOKENS, _IDS, 'y, n = ms.EmbedLayerNormalization (i, "", w, p, "", g, b, "", k)'),
        (_PACKED, "int32[2] m = {3, 2}", "ms.Attention <num_heads = 2> (x, w, b, m)"),
        (
            f"{_PACKED}, float[1,2,3,3] a",
            "int32[2,3] m = {1, 1, 1, 1, 0, 1}",
            'ms.Attention <num_heads = 2, unidirectional = 1, scale = 0.1> (x, w, b, m, "", a)',
        ),
        (_PACKED, "", "ms.Attention <num_heads = 2, qkv_hidden_sizes = [6, 6, 12]> (x, w, b)"),
        (
            "float[2,3,8] q, float[2,2,8] k, float[2,2,4] v, float[20] b",
            "int32[2,2] m = {1, 1, 0, 1}",
            "ms.MultiHeadAttention <num_heads = 2> (q, k, v, b, m)",
        ),
        (_ROWS, "", "Abs (x)"),
        (_ROWS, "", "Reciprocal (x)"),
        (_ROWS, "", "Sum (x, s, g)"),
        (_ROWS, "", "Mean (x, s, g)"),
        ("", "float[3] x = {-200, 0.5, 200}", "Softplus (x)"),
        ("", "float[3] x = {nan, 0.5, inf}", "IsNaN (x)"),
    ],
)
def test_an_expansion_computes_what_the_node_did(inputs, constants, call, opset):
    node, made = assert_equal_after(EXPANSIONS, one_node(inputs, constants, call, opset))

    assert all(each.op != node.op and not each.domain for each in made)


_AWKWARD_FOR_CHIPS = [
    (18, "", "Transpose (x)"),
    (18, "", "MaxPool <kernel_shape = [2, 2]> (x)"),
    (18, "int64[1] a = {1}", "ReduceMean (x, a)"),
    (18, "int64[2] i = {-1, 0}", "Gather <axis = -1> (x, i)"),
    (18, "int64[3] s = {0, 0, -1}", "Reshape (x, s)"),
    (18, "int64[2] a = {-2, -1}", "Unsqueeze (x, a)"),
    (18, "", "y, z = Split <axis = 2, num_outputs = 2> (x)"),
    (18, "int64[1] s = {-99}, int64[1] e = {3}, int64[1] a = {-1}", "Slice (x, s, e, a)"),
    (18, "int64[2] p = {1, 2}, int64[1] a = {-1}", 'Pad (x, p, "", a)'),
    (11, "", "Softmax (x)"),
]


@pytest.mark.parametrize(("opset", "constants", "call"), _AWKWARD_FOR_CHIPS)
def test_a_restated_node_computes_the_same_and_suits_a_chip(opset, constants, call):
    proto = one_node("float[1,2,5,5] x", constants, call, opset)
    assert_equal_after(RESTATEMENTS, proto)
    model = ng.edit.apply(ng.load(proto), [("--fix", "")], force=True).model

    edited = ng.edit.apply(model, [Fit("esp32s3")])

    assert edited.changes[-1] == "the model suits esp32s3"
    assert any(each.startswith("spelled out the settings of 1 node") for each in edited.changes)


def fitted(text, target, opset=18, imports="", **options):
    edited = ng.edit.apply(ng.load(parse(text, opset, imports)), [Fit(target)], **options)
    assert edited.outputs
    assert all(each.agrees for each in edited.outputs)
    return edited


def operators(edited):
    return [node.op for node in edited.model.graph.nodes]


def test_an_old_release_gets_its_opset_and_ir_version():
    text = "g (float[2,4] x, float[4] s) => (float[2,4] y) { y = RMSNormalization (x, s) }"

    edited = fitted(text, "onnxruntime:1.17", opset=23)

    assert (edited.model.opsets[0].version, edited.model.ir_version) == (20, 9)
    assert not findings(edited.model, target="onnxruntime:1.17")


def test_a_type_without_a_kernel_is_widened():
    edited = fitted("g (uint8[9] x) => (uint8[9] y) { y = Add (x, x) }", "onnxruntime:1.17")

    assert operators(edited) == ["Cast", "Add", "Cast"]


def test_the_opset_is_lowered_where_only_the_latest_version_lacks_a_kernel():
    text = "g (float[4] x) => (uint8[4] y) <float s = {0.1}> { y = QuantizeLinear (x, s) }"

    edited = fitted(text, "onnxruntime:1.23", opset=23)

    assert (edited.model.opsets[0].version, operators(edited)) == (22, ["QuantizeLinear"])


def test_functions_are_inlined_and_an_old_opset_raised_only_where_a_remedy_needs_it():
    text = """g (float[1,4] x) => (float[1,4] y) { y = own.F (x) }
        <domain: "own", opset_import: ["" : 9]> F (p) => (q) { q = Abs (p) }"""

    for_chip, for_cpu = (fitted(text, t, 9, '"own" : 1') for t in ("esp32p4", "onnxruntime"))

    assert sorted(operators(for_chip)) == ["Add", "Neg", "Relu", "Relu"]
    assert (operators(for_cpu), for_cpu.model.opsets[0].version) == (["own::F"], 9)


@pytest.mark.slow
def test_a_remedy_that_does_not_help_is_not_kept_and_the_rest_is_told(monkeypatch):
    monkeypatch.setattr(registry, "TARGETS", [*registry.TARGETS, vendors.Hasty])
    text = """g (float16[2] x) => (float16[2] y, float[1] z) <float[1] w = {1}> {
        [stubborn] y = Tanh (x)
        [constant] z = Tanh (w)
    }"""

    edited = fitted(text, "hasty")

    assert "Cast" not in operators(edited)
    assert "folded 1 node: 1 Tanh" in edited.changes
    assert [(f.code, f.severity, f.node) for f in edited.findings] == [
        ("target-refuses", "warning", "stubborn")
    ]


_OPTIMISED = """g (float[n,4,8] x, float[8] b, bool c) => (float[n,4,4] y) {
    a = If (c) <
        then_branch = t () => (float[n,4,8] p) { p = com.microsoft.BiasGelu (x, b) },
        else_branch = f () => (float[n,4,8] q) { q = Neg (x) }>
    y = com.microsoft.FusedMatMul <alpha = 0.5, transB = 1> (a, x)
}"""
_GUARDED = """g (float[n,8] x) => (float[n,8] y) <float zero = {0}> {
    s = Softmax (x)
    bad = IsNaN (s)
    y = Where (bad, zero, s)
}"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("target", "package", "text"),
    [
        ("tensorrt", "tensorrt_rtx", _OPTIMISED),
        ("webgpu", "onnxruntime_ep_webgpu", _GUARDED),
        ("qnn", "onnxruntime_qnn", _GUARDED),
    ],
    ids=lambda each: each[:8],
)
def test_a_vendor_takes_the_fitted_model(target, package, text):
    if not find_spec(package):
        pytest.skip(f"{package} has no wheel here")

    edited = fitted(text, target, imports=_MICROSOFT, dims={"n": 2})

    assert edited.changes[-1].startswith("the model suits")
    assert not ng.check(edited.model, target=target).placement.elsewhere
    assert edited.model.graph.inputs[0].type.shape[0] == (2 if target == "qnn" else "n")


def test_open_sizes_are_asked_for_where_the_target_needs_fixed_ones():
    with pytest.raises(ng.UsageError, match="qnn needs a size for 'n'"):
        fitted(_GUARDED, "qnn")


def test_the_command_tells_what_changed_how_it_compares_and_what_remains(tmp_path):
    text = "g (float[1,4] x) => (float[1,4] y) { a = Abs (x) [odd] y = Erf (a) }"
    onnx.save(parse(text), source := tmp_path / "in.onnx")

    result = run("edit", source, "--fit", "esp32s3", "-o", tmp_path / "out.onnx")

    assert result.exit_code == 0
    assert "wrote 1 node with other operators: 1 Abs" in result.output
    assert "left 1 finding for esp32s3 without a remedy" in result.output
    assert "warning[espdl-operator]" in result.output
