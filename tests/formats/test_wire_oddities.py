"""Messages written by hand, in the ways that protobuf allows and libraries seldom use."""

import struct

import onnx
import pytest

import netglass as ng
from netglass.wire import encode_bytes_field as field
from netglass.wire import encode_fixed32_field as fixed32
from netglass.wire import encode_varint
from netglass.wire import encode_varint_field as number
from tests.support.agreement import Agreement

UNKNOWN = number(100, 5) + fixed32(101, 1.0) + field(102, b"new") + b"\xbb\x06\x08\x01\xbc\x06"


def in_graph(*fields):
    return number(1, 8) + field(7, b"".join(fields)) + field(8, number(2, 17))


def in_node(*fields):
    return in_graph(field(1, field(4, "Op") + b"".join(fields)))


def in_attribute(*fields):
    return in_node(field(5, field(1, "a") + b"".join(fields)))


def in_type(*fields):
    return in_graph(field(11, field(1, "x") + field(2, b"".join(fields))))


def attribute_of(data):
    return ng.load(data).graph.nodes[0].attributes[0]


@pytest.mark.parametrize(
    "data",
    [
        pytest.param(in_graph() + UNKNOWN, id="unknown in the model"),
        pytest.param(in_node(UNKNOWN), id="unknown in a node"),
        pytest.param(in_attribute(number(3, 1), number(20, 2), UNKNOWN), id="in an attribute"),
        pytest.param(in_type(field(1, field(2, field(1, UNKNOWN)))), id="in a dimension"),
        pytest.param(in_graph() + field(14, field(1, "k") + UNKNOWN), id="in an entry"),
        pytest.param(in_graph(field(2, "g"), field(3, "?"), field(10, "d")), id="between known"),
        pytest.param(in_graph(number(2, 5)), id="known number, wrong wire type"),
        pytest.param(in_graph() + number(2, 5), id="wrong wire type at the top"),
        pytest.param(in_attribute(number(3, 1), number(20, 77)), id="unknown enum value"),
        pytest.param(in_graph(field(5, number(2, 99) + field(9, b"??"))), id="unknown data type"),
        pytest.param(in_node(field(1, "x")), id="input after op_type"),
        pytest.param(in_type(field(6, "TEXT"), field(1, number(1, 1))), id="oneof last, as in Go"),
        pytest.param(in_node(field(6, ""), field(7, "")), id="explicit defaults"),
        pytest.param(in_graph() + 2 * field(14, field(1, "k") + field(2, "v")), id="key twice"),
        pytest.param(in_attribute(fixed32(2, 0x7FA00001), number(20, 1)), id="signalling NaN"),
        pytest.param(in_attribute(fixed32(7, 0xFF800001), number(20, 6)), id="list of such"),
        pytest.param(in_attribute(fixed32(2, 1.0), number(20, 2)), id="value of another type"),
        pytest.param(in_attribute(number(3, 4)), id="no declared type"),
        pytest.param(in_graph(field(5, number(2, 1) + 3 * fixed32(4, 2.0))), id="unpacked data"),
    ],
)
def test_oddities_read_as_in_onnx_and_keep_their_bytes(data):
    model = ng.load(data)

    Agreement(values=False).model(model, onnx.ModelProto.FromString(data))
    assert ng.to_bytes(model) == data


@pytest.mark.parametrize(
    "data",
    [
        pytest.param(in_graph(field(2, "a"), field(2, "b")), id="the last scalar wins"),
        pytest.param(in_node() + in_graph(field(1, field(4, "Second"))), id="graphs merge"),
        pytest.param(in_type(field(1, number(1, 1)), field(1, field(2, ""))), id="types merge"),
        pytest.param(in_type(field(1, number(1, 1)), field(4, "")), id="a oneof keeps its last"),
        pytest.param(in_type(field(1, field(2, field(1, number(1, 3) + field(2, "n"))))), id="dim"),
        pytest.param(
            in_attribute(number(8, 1), field(8, b"\x02\x03"), number(8, -4), number(20, 7)),
            id="packed and unpacked runs join",
        ),
        pytest.param(in_graph(field(5, number(2, 2**32 + 1))), id="int32 is cut to 32 bits"),
        pytest.param(in_attribute(b"\x18\x81\x80\x00", number(20, 2)), id="padded varint"),
        pytest.param(in_attribute(b"\xc0\x00\x05", number(8, 6), number(20, 7)), id="padded tag"),
    ],
)
def test_redundant_writing_keeps_its_meaning(data):
    expected = onnx.ModelProto.FromString(data)
    model = ng.load(data)

    Agreement(values=False).model(model, expected)
    assert onnx.ModelProto.FromString(ng.to_bytes(model)) == expected


def test_five_numbers_that_are_often_mistyped():
    tensor = field(5, number(2, 2) + field(8, "w") + field(9, b"\x07"))
    attributes = field(5, fixed32(2, 0.5)) + field(5, field(4, b"text"))
    model = ng.load(field(4, "org.example") + field(7, field(1, attributes) + tensor))

    assert model.domain == "org.example"
    assert [attribute.value for attribute in model.graph.nodes[0].attributes] == [0.5, b"text"]
    assert [(t.name, t.numpy().item()) for t in model.graph.initializers] == [("w", 7)]


def test_an_omitted_zero_is_a_value_and_can_be_changed():
    model = ng.load(in_attribute(number(20, 2)))
    [attribute] = model.graph.nodes[0].attributes
    assert attribute.value == 0

    attribute.value = 3

    assert ng.to_bytes(model) == in_attribute(number(3, 3), number(20, 2))


def test_long_lists_read_whole_in_both_forms():
    numbers = [(-1) ** n * n**3 for n in range(50_000)]
    unpacked = b"".join(number(8, each) for each in numbers)
    packed = field(8, b"".join(map(encode_varint, numbers)))

    for form in (unpacked, packed):
        assert attribute_of(in_attribute(form, number(20, 7))).value == tuple(numbers)


def test_packed_floats_with_leftover_bytes_are_an_error():
    with pytest.raises(ng.DecodeError, match="left over") as raised:
        ng.load(in_attribute(field(7, struct.pack("<f", 1) + b"\0")))

    assert raised.value.where == "graph.node[0].attribute[0].floats"


def test_names_that_are_not_utf8_survive():
    data = in_graph(field(1, field(1, b"caf\xe9") + field(3, "卷积") + field(4, "Relu")))
    model = ng.load(data)

    assert model.graph.nodes[0].inputs == ["caf\udce9"]
    assert model.graph.nodes[0].name == "卷积"
    assert ng.to_bytes(model) == data


def test_a_new_field_goes_in_its_place_among_unknown_ones():
    model = ng.load(in_graph() + UNKNOWN)

    model.doc_string = "d"
    model.metadata["k"] = "v"

    graph_and_opset, entry = in_graph()[2:], field(14, field(1, "k") + field(2, "v"))
    assert ng.to_bytes(model) == number(1, 8) + field(6, "d") + graph_and_opset + entry + UNKNOWN


def test_changing_one_metadata_entry_leaves_the_others_as_written():
    def entry(key, value):
        return field(14, field(1, key) + field(2, value))

    model = ng.load(in_graph() + entry("a", "1") + entry("b", "2") + entry("a", "3"))

    model.metadata["b"] = "new"

    assert ng.to_bytes(model) == in_graph() + entry("a", "1") + entry("b", "new") + entry("a", "3")


def test_fragments_load_when_the_format_is_named(tmp_path):
    assert ng.load(b"", format="onnx") == ng.Model()
    assert ng.load(b"\x08\x07", format="onnx") == ng.Model(ir_version=7)
    (tmp_path / "lone.onnx").write_bytes(field(2, "me"))
    assert ng.load(tmp_path / "lone.onnx") == ng.Model(producer_name="me")
    assert ng.load(in_graph(field(5, ""))).graph.initializers == [ng.Tensor()]
