"""Each text form against the onnx package's reader and writer of it."""

import numpy as np
import onnx
import pytest
from google.protobuf import json_format
from hypothesis import given
from hypothesis import strategies as st
from onnx import helper, numpy_helper

import netglass as ng
from netglass.formats.onnx.text import form as text_form
from tests.support.command import run
from tests.support.models import dense_model, onnx_bytes, save_external, weights_of
from tests.support.random_protos import random_model

FORMS = ["textproto", "json", "onnxtxt"]
pytestmark = pytest.mark.filterwarnings("ignore:The onnxtxt format is experimental")


def they_write(proto, form):
    return onnx.serialization.registry.get(form).serialize_proto(proto)


def they_read(data, form):
    return onnx.load_model_from_string(data, form)


def as_proto(model):
    return onnx.load_from_string(ng.to_bytes(model))


def content(proto, form):
    return onnx.printer.to_text(proto) if form == "onnxtxt" else proto.SerializeToString()


@pytest.mark.filterwarnings("ignore::netglass.NetglassWarning")
@pytest.mark.parametrize("form", FORMS)
def test_node_test_models_go_both_ways(form, node_cases):
    for case in node_cases:
        expected = content(case.model, form)

        assert content(as_proto(ng.load(they_write(case.model, form))), form) == expected, case.name
        ours = ng.to_bytes(ng.load(case.model), format=form)
        assert content(they_read(ours, form), form) == expected, case.name


@pytest.mark.parametrize("form", ["textproto", "json"])
def test_random_models_with_every_field_go_both_ways(form):
    for seed in range(80):
        proto = random_model(seed)
        expected = proto.SerializeToString()

        assert ng.to_bytes(ng.load(they_write(proto, form), format=form)) == expected, seed
        assert (
            they_read(ng.to_bytes(ng.load(proto), format=form), form).SerializeToString()
            == expected
        )


@pytest.mark.filterwarnings("ignore::netglass.NetglassWarning")
def test_any_model_in_the_textual_syntax_parses_and_is_stable():
    for seed in range(150):
        text = ng.to_bytes(ng.load(random_model(seed)), format="onnxtxt")

        assert they_read(text.decode(errors="replace"), "onnxtxt").HasField("graph")
        assert ng.to_bytes(ng.load(text), format="onnxtxt") == text, seed


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("dtype", [dtype for dtype in ng.DType if dtype.bits], ids=str)
def test_values_of_every_type_survive(form, dtype):
    values = np.array([0.5, 1, 1, 1, 1] if dtype.kind == "float" else [1, 0, 1, 1, 1]).astype(
        dtype.numpy()
    )
    model = ng.load(onnx_bytes(initializers=[numpy_helper.from_array(values, "w")]))

    text = ng.to_bytes(model, format=form)

    assert weights_of(they_read(text, form)) == {"w": values.tobytes()}
    assert ng.load(text).graph.initializers[0].numpy().tobytes() == values.tobytes()


@pytest.mark.parametrize("form", FORMS)
def test_floats_keep_every_bit(form):
    patterns = np.random.default_rng(0).integers(0, 0x7F800000, 5000, np.uint32)
    values = np.append(patterns, np.uint32([0x7F7FFFFF, 0x15AE43FD, 1, 2**31])).view(np.float32)
    model = ng.load(onnx_bytes(initializers=[helper.make_tensor("w", 1, values.shape, values)]))

    text = ng.to_bytes(model, format=form)

    assert weights_of(they_read(text, form)) == weights_of(as_proto(ng.load(text)))
    assert weights_of(they_read(text, form)) == {"w": values.tobytes()}


def test_json_keys_may_be_camel_case():
    proto = random_model(3)

    assert as_proto(ng.load(json_format.MessageToJson(proto).encode())).SerializeToString() == (
        proto.SerializeToString()
    )


def test_protobuf_text_in_all_its_spellings():
    text = r"""# a comment
        ir_version: 0x7; producer_name: 'a' "b\x41\101\u00e9\?", model_version: 010
        graph: < node { input: ["x", ""] op_type: "Op"
          attribute [{ name: "f" floats: [1.5f, -inf, .5, 1e2, 3] type: 6 }] } >"""

    model = ng.load(text.encode())

    assert (model.ir_version, model.producer_name, model.model_version) == (7, "abAAé?", 8)
    assert model.graph.nodes[0].inputs == ["x", ""]
    assert model.graph.nodes[0].get("f") == (1.5, -np.inf, 0.5, 100, 3)


HAND_WRITTEN = """
<ir_version: 10, opset_import: ["" : 18, "local" : 1], doc_string: "two
lines", metadata_props: ["k": "v"]>
main (float[N, ?, 3] x, float s = {2}, seq(map(int64, float[])) m, bare) => (float[] y)
   <float16[2] h = {15360, 49152}, int64[1] "a/b" = ["location": "w.bin"], opaque(a.b, c) o>
{
   ["/a/b"] y, , z = local.F:v2 <alpha = 0.1, n = -3, names = ["a\\"b"], f: float = 2> (x, , s)
   c = Constant <value = int64[2] {1, -2}> ()  # a comment
   r = If (c) <then_branch = t () => (q) { q = Identity (x) }, p = seq(float[1]), i = -inf>
}
<domain: "local", overload: "v2", opset_import: ["" : 18], doc_string: "d">
F <n, alpha: float = 1.0> (float[1] a, b) => (c) { c = Elu <alpha: float = @alpha> (a) }
"""


def test_hand_written_syntax_reads_as_in_onnx():
    model = ng.load(HAND_WRITTEN.encode())

    assert model == ng.load(onnx.parser.parse_model(HAND_WRITTEN))
    assert ng.load(ng.to_bytes(model, format="onnxtxt")) == model


VARIANTS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: text.encode("utf-16-be"),
    "comments": lambda text: f"\n# a {{title}}\n{text}\n# the end".encode(),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("variant", VARIANTS)
def test_files_as_people_save_them_read_the_same(form, variant, tmp_path):
    proto = dense_model(width=2)
    proto.doc_string = "é # not a comment\nsecond line"
    clean = they_write(proto, form)
    (tmp_path / "wrong.onnx").write_bytes(VARIANTS[variant](clean.decode()))

    assert ng.load(tmp_path / "wrong.onnx") == ng.load(clean)
    assert ng.load(clean).doc_string == proto.doc_string


@pytest.mark.parametrize(
    ("text", "line", "column", "words"),
    [
        ('ir_version: 8\ngraph {\n  node { optype: "A" }\n}', 3, 10, "did you mean 'op_type'"),
        ("ir_version: 8\ngraph {\n", 3, 1, "cut short"),
        ('ir_version: 8\ndomain: "a\ndoc_string: "b"', 2, 9, "not closed"),
        ("ir_version: 8 ir_version: 9", 1, 15, "already has"),
        ("ir_version: 99999999999999999999", 1, 13, "does not fit"),
        ('{"ir_version": 8,\n "graph": {]}', 2, 12, "expecting property name"),
        ("<ir_version: 8>\ng (flaot[1] x) => (y) {}", 2, 4, "expected a type"),
        ("<ir_version: 8>\ng () => (y) {\n  y = Relu (x\n}", 4, 1, "expected ')'"),
        ('<ir_version: 8>\ng () => () { = Op <a: int = "s"> () }', 2, 29, "declared as int"),
        ("<ir_version: 8>\ng () => () <float[2] w = {1, x}> {}", 2, 30, "expected a number"),
    ],
)
def test_a_syntax_error_gives_line_and_column(text, line, column, words):
    with pytest.raises(ng.TextSyntaxError) as raised:
        ng.load(text.encode())

    assert (raised.value.line, raised.value.column) == (line, column)
    assert f"line {line}, column {column}" in str(raised.value)
    assert words in str(raised.value)


def test_a_wrong_value_in_json_gives_its_path():
    with pytest.raises(ng.DecodeError, match="expected string, found 3") as raised:
        ng.load(b'{"graph": {"node": [{}, {"input": ["a", 3]}]}}')

    assert raised.value.where == "graph.node[1].input[1]"


@pytest.mark.parametrize(
    ("text", "what"),
    [
        ('name: "net"\nop { input: "x" type: "Conv" }', "Caffe2"),
        ('name: "net"\nlayer { name: "c" bottom: "x" }', "Caffe"),
        ('node { name: "x" op: "Placeholder" }', "TensorFlow"),
        ('{"model_type": "bert", "graph": 1}', "JSON of another kind"),
        ("Dear reader, this is a letter.", "it is text"),
    ],
)
def test_other_text_is_named(text, what):
    with pytest.raises(ng.NotAModelError, match=what):
        ng.load(text.encode())


def test_what_a_form_cannot_carry_is_named():
    proto = dense_model(width=2)
    proto.graph.node[0].doc_string = "note"
    proto.graph.input[0].type.denotation = "IMAGE"
    proto.graph.sparse_initializer.add(dims=[1])
    proto.training_info.add()
    model = ng.load(proto.SerializeToString() + ng.wire.encode_varint_field(99, 1))

    for form in ("textproto", "json"):
        with pytest.warns(ng.NetglassWarning, match="can't hold them: unknown fields$"):
            ng.to_bytes(model, format=form)
    lost = "denotations, doc strings .*, sparse initializers, training info and unknown fields"
    with pytest.warns(ng.NetglassWarning, match=lost):
        ng.to_bytes(model, format="onnxtxt")


@pytest.mark.parametrize("suffix", [".pbtxt", ".prototxt", ".txtpb", ".json", ".onnxtext"])
def test_the_extension_chooses_the_form_and_external_data_goes_along(suffix, tmp_path):
    source = save_external(dense_model(), tmp_path / "from" / "model.onnx")
    text, back = tmp_path / f"model{suffix}", tmp_path / "back.onnx"

    assert run("convert", source, text).exit_code == 0
    assert run("convert", text, back, "--inline").exit_code == 0

    assert text.stat().st_size < 3000
    assert weights_of(text) == weights_of(back) == weights_of(dense_model())


@pytest.mark.parametrize("form", ["protobuf", "textproto", "json"])
def test_a_lone_graph_is_a_model_and_a_lone_tensor_a_tensor(form):
    graph = dense_model(width=2).graph

    assert as_proto(ng.load(they_write(graph, form))).graph == graph
    assert (
        ng.load_tensor(they_write(graph.initializer[0], form)).tobytes()
        == graph.initializer[0].raw_data
    )


def test_text_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(text_form, "MAX_TEXT_BYTES", 2048)

    with pytest.raises(ng.LimitError, match=r"limit of 2\.00 KiB"):
        ng.load(b"ir_version: 8" + b" " * 3000)


@pytest.mark.parametrize(
    "text",
    [
        "graph { " + "node { attribute { g { " * 5000,
        '{"graph": ' + '{"node": [{"attribute": [{"g": ' * 5000,
        "<ir_version: 8> g () => () {" + "= If <b = g () => () {" * 5000,
        "<ir_version: 8> g (" + "seq(" * 5000,
    ],
    ids=["textproto", "json", "graphs", "types"],
)
def test_deep_nesting_is_refused(text):
    with pytest.raises(ng.LimitError, match="64"):
        ng.load(text.encode())


@given(st.text() | st.text('"\\\n:(){}<>=# /*\x00\x08'))
def test_the_syntax_is_recognised_by_a_graph_of_any_name_alone(name):
    model = ng.Model(ng.Graph(name))

    assert ng.load(ng.to_bytes(model, format="onnxtxt")) == model
