"""Each model has one fault. It gives one finding, whose severity is onnxruntime's verdict."""

import pytest

import netglass as ng
from tests.support.checking import findings, parse

ONE = "g (float[2] x) => (float[2] y) "
LOCAL = {"imports": '"l" : 1'}
CALL = ONE + "{ y = l.F (x) }"


def function(body, head="F (a) => (b)", opset=17):
    return f'\n<domain: "l", opset_import: ["" : {opset}, "l" : 1]> {head} {{ {body} }}'


def branches(output, body):
    return f"""g (float[2] x, bool c) => (float[2] y) {{ y = If (c) <
        then_branch = a () => (float[2] t) {{ t = Neg (x) }},
        else_branch = b () => ({output}) {{ {body} }}> }}"""


def loop(inputs="int64 i, bool c, float[2] s", body="t = Neg (s)", output="float[2] t"):
    return f"""{ONE} <int64 n = {{2}}> {{ y = Loop (n, "", x) <
        body = b ({inputs}) => (bool d, {output}) {{ d = Identity (c) {body} }}> }}"""


FAULTS = [
    ("ir-version-too-new", ONE + "{ y = Neg (x) }", {"ir_version": 99}),
    ("ir-version-too-low", ONE + "<float w = {1}> { y = Add (x, w) }", {"ir_version": 3}),
    ("opset-too-new", ONE + "{ y = Neg (x) }", {"opset": 99}),
    ("opset-too-new", ONE + "{ y = Neg (x) }", {"imports": '"com.microsoft" : 2'}),
    ("opset-too-new", CALL + function("b = Neg (a)", opset=99), LOCAL),
    ("missing-import", ONE + "{ y = com.microsoft.Gelu (x) }", {}),
    ("missing-import", CALL + function("b = Neg (a)"), {}),
    ("duplicate-import", ONE + "{ y = Gelu (x) }", {"imports": '"ai.onnx" : 20'}),
    ("negative-dimension", "g (float[-1] x) => (float[n] y) { y = Neg (x) }", {}),
    ("duplicate-output", "g (float[2] x) => (float[2] y, float[2] y) { y = Neg (x) }", {}),
    (
        "duplicate-node-name",
        ONE + "{ [n] c = Constant <value_float = 1.0> () [n] y = Add (x, c) }",
        {},
    ),
    ("unsorted-nodes", branches("float[2] u", "u = Neg (v) v = Neg (x)"), {}),
    ("unsorted-nodes", CALL + function("b = Neg (c) c = Neg (a)"), LOCAL),
    ("duplicate-function", CALL + function("b = Neg (a)") * 2, LOCAL),
    ("recursive-function", CALL + function("b = l.F (a)"), LOCAL),
    ("function-call", ONE + "{ y = l.F (x, x) }" + function("b = Neg (a)"), LOCAL),
    ("function-call", CALL + function("b = Add (a, c)", "F (a, c) => (b)"), LOCAL),
    ("function-call", ONE + "{ y = l.F <k = 1> (x) }" + function("b = Neg (a)"), LOCAL),
    (
        "function-opset",
        CALL.replace("[2]", "[2, 2]") + function("b = Softmax (a)", opset=11),
        LOCAL,
    ),
    ("undefined-attribute", CALL + function("b = Elu <alpha: float = @k> (a)"), LOCAL),
    (
        "missing-attribute",
        CALL + function("b = Cast <to: int = @k> (a)", "F <k> (a) => (b)"),
        LOCAL,
    ),
    ("unknown-operator", ONE + "{ y = Neg (x) }" + function("b = Nope (a)"), LOCAL),
    ("subgraph-interface", branches("float[2] u, float[2] v", "u = Neg (x) v = Neg (x)"), {}),
    ("subgraph-interface", loop("int64 i, bool c, float[2] s, float[2] more"), {}),
    ("subgraph-types", branches("int64[2] u", "u = Cast <to = 7> (x)"), {}),
    ("subgraph-types", loop(body="t = Cast <to = 7> (s)", output="int64[2] t"), {}),
    (
        "subgraph-shapes",
        """g (float[2] x, float[3, 2] r) => (float[2] y) { y = Scan (x, r) <num_scan_inputs = 1,
           body = b (float[2] s, float[5] e) => (float[2] t) { t = Add (s, e) }> }""",
        {},
    ),
    ("loop-input-undeclared", loop("int64[] i, bool c, float[2] s"), {}),
    ("loop-input-undeclared", loop("int64 i, bool[] c, float[2] s"), {}),
    ("function-call", CALL + function("b = Neg (a) c = Abs (a)", "F (a) => (b, c)"), LOCAL),
    (
        "runtime-only-operator",
        ONE + "{ c = com.microsoft.Constant <value_float = 1.0> () y = Add (x, c) }",
        {"imports": '"com.microsoft" : 1'},
    ),
    ("outer-value-as-output", branches("float[2] x", ""), {}),
    ("unknown-operator", ONE + "{ y = relu (x) }", {}),
    ("unknown-operator", ONE + "{ y = Mish (x) }", {}),
    ("unknown-operator", ONE + "<float[1] s = {1}> { y = Upsample (x, s) }", {}),
    ("runtime-only-operator", ONE + "{ y = LayerNormalization (x, x) }", {"opset": 11}),
    ("wrong-arity", ONE + "{ y = Add (x) }", {}),
    ("wrong-arity", ONE + "{ y, z = Neg (x) }", {}),
    ("wrong-arity", ONE + '{ y = Add (x, "") }', {}),
    (
        "unknown-attribute",
        "g (float[2] x) => (float[1, 2] y) { y = Unsqueeze <axes = [0]> (x) }",
        {},
    ),
    ("unknown-attribute", ONE + "{ y = Cast <too = 1> (x) }", {}),
    ("unknown-attribute", ONE + "{ y = LayerNormalization <extra = 1> (x, x) }", {}),
    ("missing-attribute", ONE + "{ c = Constant () y = Add (x, c) }", {}),
    ("duplicate-attribute", ONE + "{ y = Elu <alpha = 1.0, alpha = 2.0> (x) }", {}),
    ("attribute-type", ONE + "{ y = Elu <alpha = 1> (x) }", {}),
    ("attribute-value", ONE + '{ y = Gelu <approximate = "fast"> (x) }', {"opset": 20}),
    ("attribute-value", ONE + "{ y = Cast <to = 99> (x) }", {}),
    (
        "attribute-value",
        "g (float[1, 1, 4] x) => (float[1, 1, n] y) { y = Conv <strides = [0]> (x, x) }",
        {},
    ),
    ("type-not-allowed", "g (int64[2] x) => (int64[2] y) { h = Sqrt (x) y = Exp (h) }", {}),
    (
        "type-not-allowed",
        "g (float[2] x) => (float[2] y) <int32[1] s = {2}> { y = Reshape (x, s) }",
        {},
    ),
    ("mixed-types", ONE + "<double w = {1}> { y = Mul (x, w) }", {}),
    ("mixed-types", CALL + function("c = Constant <value_int = 1> () b = Add (a, c)"), LOCAL),
    ("no-kernel", "g (double[2] x) => (double[2] y) { y = Tan (x) }", {}),
    ("no-kernel", "g (double[2] x) => (double[2] y) { y = HardSwish (x) }", {}),
    ("no-kernel", ONE + "{ y = Add (x, x) }", {"opset": 6}),
    (
        "no-kernel",
        """g (int4[2] x, bool c) => (int4[2] y) { y = If (c) <
        then_branch = a () => (int4[2] t) { t = Transpose (x) },
        else_branch = b () => (int4[2] e) { e = Transpose (x) }> }""",
        {"opset": 21, "ir_version": 10},
    ),
    ("unsupported-input", "g (float[2] x, complex64[2] z) => (float[2] y) { y = Neg (x) }", {}),
    (
        "kernel-limit",
        """g (float[1, 1, 1] x) => (float[1, 1, 1, 1] y)
           { y = RNN <hidden_size = 1, layout = 1> (x, x, x) }""",
        {},
    ),
    ("wrong-declared-type", ONE + "<int64[2] h> { h = Neg (x) y = Neg (h) }", {}),
    ("wrong-declared-type", "g (float[2] x) => (seq(float[2]) y) { y = Neg (x) }", {}),
    ("wrong-declared-type", ONE + "<int64[2] x> { y = Neg (x) }", {}),
    ("wrong-declared-shape", ONE + "<float[2, 3] h> { h = Neg (x) y = Neg (h) }", {}),
    ("wrong-declared-shape", "g (float[n] x) => (float[1] y) { y = Neg (x) }", {}),
    (
        "default-mismatch",
        "g (float[2] x, float[1] w) => (float[2] y) <float[2] w = {1, 2}> { y = Add (x, w) }",
        {},
    ),
    ("tensor-size", ONE + "<float[2] w = {1, 2, 3}> { y = Add (x, w) }", {}),
    ("tensor-size", ONE + "<int64[2] w = {-300}> { y = Gather (x, w) }", {}),
    ("dead-node", ONE + "<float w = {1}> { a = Add (x, w) b = Exp (a) y = Neg (x) }", {}),
    ("unused-weight", ONE + "<float w = {1}> { y = Neg (x) }", {}),
]

SOUND = [
    ("g (float16[2] x) => (float16[2] y) { y = Tan (x) }", {}),
    (ONE + "{ y = HardSwish (x) }", {}),
    ("g (double[2] x) => (double[2] y) { y = Elu (x) }", {"opset": 18}),
    ('g (double[2] x) => (double[2] y) { y = Gelu <approximate = "tanh"> (x) }', {"opset": 20}),
    (ONE + '{ y = Neg <__note = "for a tool"> (x) }', {}),
    (ONE + "{ y, mask = Dropout (x) }", {}),
    (CALL + function("b = Clip (a, low)", "F (a, low) => (b)"), LOCAL),
    (CALL + function("b = Elu <alpha: float = @k> (a)", "F <k> (a) => (b)"), LOCAL),
    (CALL + function("b = Relu (a)", opset=13), LOCAL),
    (loop(), {}),
]


@pytest.mark.parametrize(("code", "graph", "header"), FAULTS, ids=[each[0] for each in FAULTS])
def test_a_fault_gives_one_finding_with_onnxruntimes_verdict(code, graph, header, oracles):
    proto = parse(graph, **header)

    [finding] = findings(proto)

    assert finding.code == code
    assert finding.fix
    assert finding.severity == (
        "error" if oracles.runtime(proto.SerializeToString()) else "warning"
    )


@pytest.mark.parametrize(("graph", "header"), SOUND)
def test_what_is_unusual_but_sound_gives_none(graph, header, oracles):
    proto = parse(graph, **header)

    assert oracles.runtime(proto.SerializeToString()) == ""
    assert findings(proto) == []


def weight(model):
    return model.graph.initializer[0]


DAMAGE = {
    "no-ir-version": lambda model: model.ClearField("ir_version"),
    "no-graph": lambda model: model.ClearField("graph"),
    "no-graph-name": lambda model: model.graph.ClearField("name"),
    "untyped-attribute": lambda model: model.graph.node[0].attribute[0].ClearField("type"),
    "invalid-tensor": lambda model: setattr(weight(model), "data_type", 99),
    "data-given-twice": lambda model: setattr(weight(model), "raw_data", bytes(8)),
}


@pytest.mark.parametrize("code", DAMAGE)
def test_so_does_a_fault_that_text_cannot_spell(code, oracles):
    proto = parse(ONE + "<float[2] w = {1, 2}> { h = Elu <alpha = 2.0> (x) y = Add (h, w) }")
    DAMAGE[code](proto)

    [finding] = findings(proto)

    assert finding.code == code
    assert finding.severity == (
        "error" if oracles.runtime(proto.SerializeToString()) else "warning"
    )


@pytest.mark.parametrize(("levels", "expected"), [(20, []), (33, ["protobuf-limit"])])
def test_subgraphs_may_nest_only_as_deep_as_protobuf_reads(levels, expected, oracles):
    body = "float[2] y0) { y0 = Neg (x) }"
    for level in range(1, levels + 1):
        other = f"b () => (float[2] e{level}) {{ e{level} = Neg (x) }}"
        branch = f"If (c) <then_branch = a () => ({body}, else_branch = {other}>"
        body = f"float[2] y{level}) {{ y{level} = {branch} }}"
    text = f'<ir_version: 8, opset_import: ["" : 17]> g (float[2] x, bool c) => ({body}'
    model = ng.load(text.encode())

    assert [each.code for each in findings(model)] == expected
    assert bool(oracles.runtime(ng.to_bytes(model))) == bool(expected)
