"""What the page says of a model, of its nodes and of its values."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from playwright.sync_api import expect

from tests.support.models import onnx_model, value

ONE = np.ones(1, np.float32)


def node(op, inputs=("x",), outputs=("y",), **attributes):
    return helper.make_node(op, inputs, outputs, attributes.pop("name", "n"), **attributes)


def weight(name, values=ONE):
    return numpy_helper.from_array(values, name)


def model_of(*nodes, weights=(), **fields):
    return onnx_model(nodes, [value("x")], [value("y")], weights, **fields)


def imports(*pairs):
    return [helper.make_opsetid(*pair) for pair in pairs]


def test_properties_show_and_empty_ones_are_hidden(view):
    fields = {"producer_name": "maker", "producer_version": "2.1", "domain": "org.x"}
    opsets = imports(("", 17), ("ai.onnx", 17), ("local", 1))
    full = model_of(node("Relu"), opset_imports=opsets, model_version=7, doc_string="Hi", **fields)
    full.graph.doc_string = "Notes"

    page, bare = view(full), view(model_of(node("Relu")))

    expect(page.panel.locator("header")).to_contain_text("ONNX v8")
    assert list(page.rows("Properties").items())[1:] == [
        *(("producer", "maker 2.1"), ("opsets", "ai.onnx v17, local v1"), ("domain", "org.x")),
        *(("version", "7"), ("description", "Hi"), ("graph", "main"), ("graph notes", "Notes")),
    ]
    assert list(bare.rows("Properties")) == ["file size", "opsets", "graph"]


@pytest.mark.parametrize(
    ("url", "is_link"),
    [('https://example.org/a?b="><i>', True), ("javascript:alert(1)", False), ("file:///x", False)],
)
def test_known_metadata_gets_rows_and_only_a_web_address_is_a_link(view, url, is_link):
    model = model_of(node("Relu"))
    known = {"model_author": "A", "company": "C", "converted_from": "S", "model_license": "MIT"}
    helper.set_model_props(model, {"z": "1", **known, "license_url": url, "a": "2"})

    page = view(model)

    shown = {"author": "A", "company": "C", "source": "S", "license": "MIT", "license url": url}
    assert shown.items() <= page.rows("Properties").items()
    assert list(page.rows("Metadata").items()) == [("z", "1"), ("a", "2")]
    links = page.panel.get_by_role("link")
    assert [link.get_attribute("href") for link in links.all()] == [url] * is_link


def test_denotations_read_as_words(view):
    inputs = [value(name) for name in ("TENSOR", "IMAGE", "AUDIO", "TEXT")]
    for each in inputs:
        each.type.denotation = each.name
    model = onnx_model([], inputs, [])
    image = {"Image.ColorSpaceGamma": "Linear", "Image.BitmapPixelFormat": "Rgb8"}
    helper.set_model_props(model, image)

    page = view(model)

    notes = page.section("Inputs").locator("small")
    expect(notes).to_have_text(["Tensor", "Image(Rgb8,Linear)", "Audio", "Text"])
    page.pick("input:IMAGE")
    assert page.rows()["denotation"] == "Image(Rgb8,Linear)"


@pytest.mark.parametrize(
    ("opsets", "op", "domain", "ports"),
    [
        ([("", 10)], "Clip", "", ["input", "1"]),
        ([("", 6), ("", 13), ("", 7)], "Clip", "", ["input", "min"]),
        ([("", 13), ("mine", 1)], "Clip", "mine", ["0", "1"]),
        ([], "Add", "", ["A", "B"]),
        ([], "ArrayFeatureExtractor", "ai.onnx.ml", ["X", "Y"]),
        ([], "Where", "", ["0", "1"]),
    ],
)
def test_the_schema_is_chosen_by_domain_and_version(view, opsets, op, domain, ports):
    call = node(op, ["x", "w"], domain=domain)
    page = view(model_of(call, weights=[weight("w")], opset_imports=imports(*opsets)))

    page.pick("n")

    assert list(page.rows("Inputs")) == ports
    assert page.rows("Inputs")[ports[1]] == "w float32[1] = [1] Initializer"


def test_variadic_ports_take_the_rest_and_absent_ones_are_hidden(view):
    nodes = node("Sum", "xxx", "s", name="sum"), node("Clip", ["s", "", "x"], name="clip")
    page = view(model_of(*nodes))

    page.pick("sum")
    assert page.rows("Inputs") == {"data_0": " ".join(["x float32[1]"] * 3)}
    page.pick("clip")
    assert list(page.rows("Inputs")) == ["input", "max"]


def test_a_value_has_one_identity_and_an_initializer_is_no_input(view):
    model = model_of(node("Add", "xw", "h"), node("Relu", "h", name="m"), weights=[weight("w")])
    model.graph.input.append(value("w"))
    model.graph.value_info.append(helper.make_tensor_value_info("h", 1, [1], "Hidden"))
    model.graph.initializer[0].doc_string = "A bias"
    page = view(model)
    assert page.ids() == ["input:x", "n", "m", "output:y"]
    expect(page.section("Inputs").get_by_role("button")).to_have_text(["x"])

    for end in ("n", "m"):
        page.push("h", page.pick(end))
        assert page.rows() == {"type": "float32[1]", "description": "Hidden"}
    page.push("w", page.pick("n"))

    expect(page.panel.locator("header")).to_contain_text("Initializer")
    assert page.rows("Storage")["description"] == "A bias"


def test_a_constant_folds_only_into_its_one_reader(view):
    constants = [node("Constant", [], [name], name=name, value_float=2.5) for name in "abcd"]
    branch = helper.make_graph([node("Neg", "c", "o", name="")], "branch", [], [value("o")])
    nodes = node("Sum", "abcd"), node("Neg", "d", "z", name="neg")
    holder = node("If", "x", "i", name="if", then_branch=branch, else_branch=branch)
    model = model_of(*constants, *nodes, holder)
    model.graph.output.append(value("b"))

    page = view(model)

    assert {*"abcd"} & {*page.ids()} == {*"bcd"}
    expect(page.pick("n")).to_contain_text("afloat32[] = 2.5Constant")
    expect(page.push("a").get_by_role("cell")).to_have_text("2.5")
    assert "a" in page.results("op=Constant")


def test_a_node_shows_its_names_and_each_kind_of_attribute(view):
    empty = helper.make_graph([], "inner", [], [])
    values = {"f": 0.1, "i": 0, "s": "", "words": "a b", "raw": b"\xff\x00", "t": weight("")}
    values |= {"g": empty, "fs": [1.5], "is": [2**62 + 1], "ss": ["a"], "ts": [weight("")]}
    call = node("Thing", domain="mine", doc_string="Does it", gs=[empty], **values)
    call.attribute.append(helper.make_attribute("none", [], "Empty", onnx.AttributeProto.INTS))
    call.attribute.append(onnx.AttributeProto(name="untyped", f=2))
    call.attribute.append(onnx.AttributeProto(name="typed", type="INT", i=1, f=2))
    page = view(model_of(call, opset_imports=imports(("mine", 3))))

    expect(page.pick("n").get_by_role("heading", level=2)).to_have_text("Thing")

    assert list(page.rows().values())[:3] == ["n", "mine v3", "Does it"]
    assert page.rows("Attributes") == {
        "f": "0.1 float32",
        "i": "0 int64",
        "s": '"" string',
        "words": '"a b" string',
        "raw": "bytes ff 00 string",
        "t": "float32[1] tensor Values",
        "g": "inner graph",
        "fs": "[1.5] float32[]",
        "is": f"[{2**62 + 1}] int64[]",
        "ss": '["a"] string[]',
        "ts": "[float32[1]] tensor[] Values",
        "gs": "[inner] graph[]",
        "none": "[] int64[] Empty",
        "untyped": "2.0 float32",
        "typed": "1 int64",
    }


def test_an_attribute_with_no_type_and_no_value_takes_its_schemas_type(view):
    call = node("Transpose")
    call.attribute.add(name="perm")
    page = view(model_of(call))

    page.pick("n")

    assert page.rows("Attributes") == {"perm": "int64[]"}


def test_defaults_are_hidden_on_the_node_and_marked_in_the_details(view):
    leaky = node("LeakyRelu", "x", "h", name="leaky", alpha=0.01)
    page = view(model_of(leaky, node("Gemm", "hh", transA=0, transB=1)))

    expect(page.node("leaky").locator(".line")).to_have_count(0)
    expect(page.node("n").locator(".line")).to_have_text(["transB = 1"])
    page.pick("leaky")
    assert page.rows("Attributes") == {"alpha": "0.01 default float32"}
    page.pick("n")
    assert page.rows("Attributes") == {
        "transA": "0 default int64",
        "transB": "1 int64 · default 0",
        "alpha": "1.0 default float32",
        "beta": "1.0 default float32",
    }


def test_graph_attributes_open_at_any_depth(view):
    def graph(*nodes):
        return helper.make_graph(nodes, "g", [], [value(nodes[0].output[0])])

    inner = [graph(node(op, "x", [op], name=op)) for op in ("Neg", "Abs")]
    middle = graph(node("Many", [], "m", name="many", domain="mine", cases=inner))
    page = view(model_of(node("One", domain="mine", body=middle)))

    page.push("Enter One body", page.pick("n"))
    page.pick("many").get_by_role("button", name="Enter Many cases").last.click()

    assert set(page.ids()) == {"input:x", "Abs", "output:Abs"}
    expect(page.get_by_role("navigation", name="Path")).to_have_text("graphOne bodyMany cases")


def test_type_strings(view):
    tensor = helper.make_tensor_type_proto(TensorProto.FLOAT, [2])
    types = {
        "float32[batch,3,?]": helper.make_tensor_type_proto(1, ["batch", 3, None]),
        "float32[]": helper.make_tensor_type_proto(1, []),
        "float32": helper.make_tensor_type_proto(1, None),
        "sequence<float32[2]>": helper.make_sequence_type_proto(tensor),
        "map<int64,float32[2]>": helper.make_map_type_proto(TensorProto.INT64, tensor),
        "optional<float32[2]>": helper.make_optional_type_proto(tensor),
        "sparse<float32[2]>": helper.make_sparse_tensor_type_proto(1, [2]),
        "opaque<a.b>": onnx.TypeProto(opaque_type={"domain": "a", "name": "b"}),
    }
    inputs = [helper.make_value_info(f"x{at}", each) for at, each in enumerate(types.values())]

    page = view(onnx_model([], inputs, []))

    expect(page.section("Inputs").locator("code")).to_have_text(list(types))


def test_the_operators_reference(view, example):
    page = view(example)
    page.pick("/stem/conv/Conv")

    page.push("Reference")

    link = page.panel.get_by_role("link", name="Specification")
    expect(link).to_have_attribute("href", "https://onnx.ai/onnx/operators/onnx__Conv.html")
    expect(page.panel).to_contain_text(onnx.defs.get_schema("Conv", 17).doc.split("\n")[1])
    assert page.rows("Inputs")["B"].startswith("T · optional")
    assert page.rows("Type constraints") == {"T": "float16, float32, float64"}
    expect(page.section("Examples")).to_contain_text("make_node")
