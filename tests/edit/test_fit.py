"""`--fit`: remedies, their search, and the real targets."""

from importlib.util import find_spec

import numpy as np
import onnx
import pytest

import netglass as ng
from netglass.edit import Fit
from netglass.edit.draft import Draft
from netglass.operators.opsets.site import APPROXIMATIONS, DEQUANTIZATIONS, EXPANSIONS, RESTATEMENTS
from netglass.placement.asking import kept_ready
from netglass.rewrite.opsets import rewrite_node
from netglass.targets import registry
from netglass.targets.onnxruntime import release_of
from tests.edit.support import feeds_for, results
from tests.support import vendors
from tests.support.checking import findings, parse
from tests.support.command import run, run_json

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


def assert_equal_after(recipes, proto, atol=2e-5):
    draft = Draft(ng.load(proto))
    node = draft.graph.nodes[0]
    made = rewrite_node(draft.editor.main, node, recipes[node.op], release_of().runs)
    draft.commit()
    after, feeds = onnx.load_from_string(ng.to_bytes(draft.model)), feeds_for(proto)
    expected, found = (results(each, feeds, optimise=False) for each in (proto, after))
    for name, value in expected.items():
        np.testing.assert_allclose(
            found[name].astype(float), value.astype(float), rtol=2e-4, atol=atol, strict=True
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


_OCTETS = "uint8[2,3] a = {0, 9, 255, 130, 7, 64}, float s = {0.05}, uint8 z = {120}"
_MATRIX = "uint8[3,2] w = {1, 200, 30, 4, 150, 6}, float[2] t = {0.01, 0.02}, uint8[2] v = {99, 7}"
_FILTERS = (
    "uint8[1,1,2,3] a = {0, 9, 255, 130, 7, 64}, float s = {0.05}, uint8 z = {120}, "
    "uint8[2,1,1,2] w = {1, 200, 30, 4}, float[2] t = {0.01, 0.02}, uint8[2] v = {99, 99}"
)
_NIBBLES = (
    f"uint8[2,2,8] w = {{{', '.join(str(k * 37 % 256) for k in range(32))}}}, "
    "float[4] t = {0.1, 0.2, 0.3, 0.4}, uint8[2] v = {59, 130}"
)
_GATES = (
    "int8[1,2,4] w = {9, -80, 33, 127, -5, 60, 14, -99}, int8[1,1,4] r = {70, -20, 45, 3}, "
    "float[1,4] t = {0.01, 0.02, 0.005, 0.01}, int8[1,4] v = {0, 0, 0, 0}"
)


@pytest.mark.parametrize(
    ("inputs", "constants", "call", "atol"),
    [
        ("", f"{_OCTETS}, {_MATRIX}", "MatMulInteger (a, w, z, v)", 0),
        ("", _FILTERS, "ConvInteger <pads = [1, 0, 0, 1]> (a, w, z, z)", 0),
        ("float[4,9] x", "", "y, s, z = DynamicQuantizeLinear (x)", 0),
        ("", f"{_OCTETS}, {_MATRIX}", "QLinearMatMul (a, s, z, w, t, v, s, z)", 1),
        ("", f"{_FILTERS}, int32[2] b = {{900, -5}}", "QLinearConv (a, s, z, w, t, v, s, z, b)", 1),
        ("", _OCTETS, "ms.QLinearAdd (a, s, z, a, s, z, s, z)", 1),
        ("", _OCTETS, "ms.QLinearMul (a, s, z, a, s, z, s, z)", 1),
        ("float[2] b", f"{_OCTETS}, {_MATRIX}", "ms.MatMulIntegerToFloat (a, w, s, t, z, v, b)", 0),
        ("float[2,3] x, float[2] b", _MATRIX, "ms.DynamicQuantizeMatMul (x, w, t, v, b)", 0.05),
        (
            "float[3,20] x",
            _NIBBLES,
            "ms.MatMulNBits <K = 20, N = 2, bits = 4, block_size = 16> (x, w, t, v)",
            1e-4,
        ),
        (
            "float[3,32] x",
            _NIBBLES,
            "ms.MatMulNBits <K = 32, N = 2, bits = 4, block_size = 16> (x, w, t)",
            1e-4,
        ),
        (
            "float[3,1,2] x",
            _GATES,
            'ms.DynamicQuantizeLSTM <hidden_size = 1> (x, w, r, "", "", "", "", "", t, v, t, v)',
            0.01,
        ),
    ],
)
def test_a_quantised_node_is_computed_in_floats(inputs, constants, call, atol):
    node, made = assert_equal_after(DEQUANTIZATIONS, one_node(inputs, constants, call), atol)

    assert all(each.op != node.op and not each.domain for each in made)


@pytest.mark.parametrize("call", ["Erf (x)", "Gelu (x)", "ms.BiasGelu (x, x)"])
def test_an_approximation_is_near(call):
    points = ", ".join(map(str, np.linspace(-6, 6, 49)))
    proto = one_node("", f"float[49] x = {{{points}}}", call, 20)

    assert_equal_after(APPROXIMATIONS, proto, atol=5e-4)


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


def fitted(text, target, opset=18, imports="", lossy=False, **options):
    edited = ng.edit.apply(
        ng.load(parse(text, opset, imports)), [Fit(target, lossy=lossy)], **options
    )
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
    assert edited.outputs[0].snr_db > 80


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
    assert [(f.code, f.severity, f.node) for f in edited.remaining] == [
        ("target-refuses", "error", "stubborn")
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
    placement = ng.check(edited.model, target=target).placement
    assert (placement.elsewhere, placement.partitions) == ([], 1)
    assert min(each.snr_db for each in edited.outputs) > 80
    assert edited.model.graph.inputs[0].type.shape[0] == (2 if target == "qnn" else "n")


def test_open_sizes_are_asked_for_where_the_target_needs_fixed_ones():
    with pytest.raises(ng.UsageError, match="qnn needs a size for 'n'"):
        fitted(_GUARDED, "qnn")


@pytest.mark.parametrize("sizes", [{"dims": {"n": 1, "x_dim1": 4}}, {"shapes": {"x": [1, 4]}}])
def test_a_chip_gets_fixed_sizes(sizes):
    edited = fitted("g (float[n,?] x) => (float[n,?] y) { y = Relu (x) }", "esp32s3", **sizes)

    assert (edited.model.graph.inputs[0].type.shape, edited.remaining) == ((1, 4), [])


def test_a_spelled_out_gelu_is_fused_for_a_target_that_lacks_erf():
    text = """g (float[1,4] x) => (float[1,4] y)
    <float r = {1.4142135}, float o = {1}, float h = {0.5}> {
        a = Div (x, r) b = Erf (a) c = Add (b, o) d = Mul (x, c) y = Mul (d, h)
    }"""

    assert operators(fitted(text, "esp32s3")) == ["Gelu"]


def test_a_later_edit_that_spoils_the_fit_is_told():
    model = ng.load(parse("g (float[1,4] x) => (float[1,4] y) { [act] y = Relu (x) }"))

    edited = ng.edit.apply(model, [Fit("esp32s3"), ("--replace", "act=Erf(x)")])

    assert [each.code for each in edited.remaining] == ["espdl-operator"]


_CROPPING = "g (float[3] x{}) => (float[1] y) {} {{ y = Pad (x, p) }}"


def test_a_defect_of_a_release_is_a_fault_where_it_is_sure_and_else_a_caveat():
    sure = _CROPPING.format("", "<int64[2] p = {-4, 2}>")
    fed = ng.load(parse(_CROPPING.format(", int64[2] p", "")))

    assert [each.code for each in fitted(sure, "onnxruntime:1.23").remaining] == ["release-defect"]
    assert not fitted(sure, "onnxruntime:1.24").remaining
    assert len(ng.check(fed, target="onnxruntime:1.23").caveats) == len(ng.check(fed).caveats) + 1


_ERF = "g (float[1,4] x) => (float[1,4] y) { a = Abs (x) [odd] y = Erf (a) }"


def test_the_command_writes_the_model_and_exits_with_1_while_faults_remain(tmp_path):
    onnx.save(parse(_ERF), source := tmp_path / "in.onnx")
    command = "edit", source, "--fit", "esp32s3", "-o", tmp_path / "out.onnx"

    text, exact = run(*command), run_json(*command, status=1)
    [fault] = exact["remaining"]

    assert (text.exit_code, exact["written"]) == (1, [str(tmp_path / "out.onnx")])
    assert "error[espdl-operator]" in text.output
    assert (fault["node"], "--lossy" in fault["fix"]) == ("odd", True)
    assert run_json(*command, "--lossy")["remaining"] == []


def test_the_flag_is_not_named_where_it_would_not_help():
    [fault] = fitted(_ERF.replace("Erf", "Atanh"), "esp32s3").remaining

    assert "--lossy" not in fault.fix


_DOUBLES = """g (float[2,4] x) => (float[2,4] y) <double[4] w = {1, 2, -1e300, 4}> {
    a = Cast <to = 11> (x) b = Sin (a) c = Max (b, w) d = Neg (c) y = Cast <to = 1> (d)
}"""
_LONGS = """g (int32[2,4] i) => (int32[2,4] y) <int64 k = {LARGE}> {
    a = Cast <to = 7> (i) b = Mul (a, k) c = Sign (b) y = Cast <to = 6> (c)
}"""
_QUANTISED = f"""g (float[2,3] x) => (float[2,2] y, float[2,2] u)
<{_MATRIX}, float g = {{0.05}}, uint8 o = {{0}}, int32[2] bias = {{500, -900}}> {{
    q, s, z = DynamicQuantizeLinear (x)
    st = Mul (s, t)
    p = MatMulInteger (q, w, z, v) f = Cast <to = 1> (p) m = Mul (f, st)
    p2 = MatMulInteger (q, w, z, v) b2 = Add (p2, bias) f2 = Cast <to = 1> (b2) u = Mul (f2, st)
    r = QuantizeLinear (m, g, o) y = DequantizeLinear (r, g, o)
}}"""


@pytest.fixture
def narrow(monkeypatch):
    monkeypatch.setattr(registry, "TARGETS", [*registry.TARGETS, vendors.Narrow])
    with kept_ready(vendors.Narrow()):
        yield


@pytest.mark.slow
@pytest.mark.usefixtures("narrow")
def test_what_loses_range_or_accuracy_is_done_only_on_request():
    for text, expected in (
        (_DOUBLES, ["Sin", "Max", "Neg"]),
        (_LONGS.replace("LARGE", "7"), ["Mul", "Sign"]),
    ):
        assert any("--lossy" in each.fix for each in fitted(text, "narrow").remaining)
        assert operators(fitted(text, "narrow", lossy=True)) == expected
    with pytest.raises(ng.edit.EditError, match="'y' has changed"):
        fitted(_LONGS.replace("LARGE", str(2**32)), "narrow", lossy=True)

    floats = fitted(_QUANTISED, "narrow", lossy=True)

    assert not floats.remaining
    assert min(each.snr_db for each in floats.outputs) > 25
