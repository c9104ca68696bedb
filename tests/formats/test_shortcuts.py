"""The shortcuts give what the general reader and writer give, compiled or not."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import netglass as ng
from netglass.formats.onnx.messages import MODEL, NODE
from netglass.formats.onnx.node_runs import WireNodes
from netglass.formats.onnx.reader import Reader
from netglass.formats.onnx.writer import Writer
from netglass.graph.modules import weight_modules
from netglass.rewrite.copying import copied
from netglass.wire import encode_bytes_field as field
from netglass.wire import windows
from netglass.wire.sources import Source, read_blob
from tests.support.models import dense_model, onnx_model, value
from tests.support.random_protos import random_model


def written(model, *, fast):
    return b"".join(map(read_blob, Writer(fast=fast).encode(MODEL, model)))


def assert_no_difference(data):
    fast, slow = (Reader(Source(data), fast=each).read_all(MODEL) for each in (True, False))

    assert written(fast, fast=True) == data
    assert fast == slow
    assert written(fast, fast=False) == written(slow, fast=True) == written(slow, fast=False)
    return written(fast, fast=True)


def exported_model(name):
    """What exporters usually write, with `name` wherever one can stand."""
    weight = numpy_helper.from_array(np.arange(66, dtype=np.int8), name)
    attributes = {"i": -1, "f": -0.0, "s": name, "ints": [1, 300], "t": weight}
    nodes = [
        helper.make_node("Op", [name, ""], [name], name, domain=domain, **{key: attributes[key]})
        for domain in (None, "", name)
        for key in attributes
    ]
    for node in nodes[::2]:
        helper.set_metadata_props(node, {"namespace": name, "stack_trace": "line\n" * 99})
    external = onnx.TensorProto(name=name, dims=[300], data_type=1, data_location=1)
    external.external_data.add(key="location", value=name)
    inputs = [value(name), value("x", [name, None, 0, 128, 2**40])]
    return onnx_model(nodes, inputs, [], [weight, external, weight])


@pytest.mark.parametrize("window", [24, 100, 8192])
def test_shortcuts_and_windows_change_no_result(window, monkeypatch):
    monkeypatch.setattr(windows, "SMALLEST_WINDOW_BYTES", window)
    monkeypatch.setattr(windows, "LARGEST_WINDOW_BYTES", 4 * window)
    names = ["", "x", "é卷", "B" * 127, "n" * 128, "long" * 5000]
    for proto in [*map(random_model, range(60)), *map(exported_model, names)]:
        data = proto.SerializeToString()

        assert assert_no_difference(data) == data


def test_the_usual_node_never_reaches_the_general_code(monkeypatch):
    data = exported_model("é").SerializeToString()
    build, general = NODE.build, []
    monkeypatch.setattr(NODE, "build", lambda record: general.append(record) or build(record))
    monkeypatch.setattr(NODE, "split", None)

    assert ng.to_bytes(ng.load(data)) == data
    assert not any("input" in record for record in general)  # It made only templates.


ENTRY = field(1, "k") + field(2, "v")


@pytest.mark.parametrize(
    "node",
    [
        field(2, "y") + field(1, "x") + field(4, "Op"),
        field(3, "") + field(4, "Op"),
        field(1, b"\xff") + field(4, "Op"),
        field(4, "Op") + field(1, "x"),
        field(4, "Op") + field(9, ENTRY) + field(9, ENTRY),
        field(4, "Op") + field(9, ENTRY) + field(7, ENTRY),
        field(4, "Op") + field(9, field(1, "k")),
        field(4, "Op") + field(99, field(9, ENTRY)),
        field(4, "Op") + field(9, field(1, b"\xff") + field(2, b"\xfe")),
        field(4, "Op") + b"".join(field(9, field(1, str(n)) + field(2, "")) for n in range(40)),
        field(1, "x"),
    ],
)
def test_an_odd_node_among_usual_ones(node):
    usual = field(1, field(1, "a") + field(4, "Op"))
    data = field(7, usual + field(1, node) + usual + field(1, field(4, "Op") + field(9, ENTRY)))

    assert assert_no_difference(data) == data


FLOAT32 = b"\x08\x01"


@pytest.mark.parametrize(
    "tensor_type",
    [
        b"",
        FLOAT32,
        b"\x08\x00",
        b"\x08\x7f",
        field(2, b""),
        field(2, b"") + FLOAT32,
        *(
            FLOAT32 + field(2, field(1, dim) + field(1, b"\x08\x02"))
            for dim in (
                *(b"", b"\x08\x00", b"\x08\x80\x01", b"\x08" + b"\xff" * 9 + b"\x01"),
                *(field(2, ""), field(2, b"\xff"), field(2, "n" * 120), field(2, "n" * 200)),
                field(2, "n") + field(3, "DATA_BATCH"),
                b"\x08\x01" + field(3, ""),
            )
        ),
    ],
)
def test_an_odd_type(tensor_type):
    data = field(7, field(13, field(1, "v") + field(2, field(1, tensor_type))))

    assert assert_no_difference(data) == data


@pytest.mark.parametrize(
    "rest",
    [
        b"\x70\x01",
        field(13, ENTRY),
        field(13, ENTRY) + b"\x70\x00",
        2 * field(13, ENTRY) + b"\x70\x01",
        field(9, b"") + field(13, ENTRY) + b"\x70\x01",
        field(13, ENTRY) + b"\x70\x01" + field(16, ENTRY),
    ],
)
def test_an_odd_external_tensor(rest):
    data = field(7, field(5, b"\x10\x01" + field(8, "w") + rest))
    fast, slow = (Reader(Source(data), fast=each) for each in (True, False))

    assert fast.read_all(MODEL) == slow.read_all(MODEL)
    assert fast.external_tensors == slow.external_tensors
    assert assert_no_difference(data) == data


@pytest.mark.parametrize("after", [b"", field(7, "domain"), field(5, field(1, "b"))])
def test_nodes_that_differ_in_a_float_each_keep_their_own(after):
    zero, half, signalling_nan = "00000000", "0000003f", "0100807f"
    values = [bytes.fromhex(each) for each in (half, zero, "00000080", signalling_nan, half)]
    attributes = [field(1, "a") + b"\x15" + each + b"\xa0\x01\x01" for each in values]
    nodes = [field(1, field(4, "Op") + field(5, each) + after) for each in attributes]
    data = field(7, b"".join(nodes))

    assert assert_no_difference(data) == data


class Name(str):
    pass


class TaggedNode(ng.Node):
    pass


def test_the_model_may_hold_subclasses_tuples_and_numpy_numbers():
    model = ng.load(dense_model(width=2))
    expected = ng.to_bytes(model)
    graph = model.graph

    graph.nodes[0] = TaggedNode(Name("MatMul"), [np.str_("x"), "w0"], ["h0"])
    graph.nodes[1].inputs = tuple(graph.nodes[1].inputs)
    graph.initializers[0].shape = [2, 2]
    graph.initializers[1].shape = (np.int64(2), 2)
    graph.nodes = tuple(graph.nodes)

    assert ng.to_bytes(model) == expected


@pytest.mark.parametrize("wrong", [None, 0, b"x", ["x"]])
@pytest.mark.parametrize("attribute", ["name", "op_type", "inputs"])
def test_a_wrong_value_has_the_same_fate_on_both_paths(attribute, wrong):
    model = ng.load(dense_model(width=2))
    setattr(model.graph.nodes[1], attribute, [wrong] if attribute == "inputs" else wrong)

    def fate(fast):
        try:
            return written(model, fast=fast)
        except ng.UsageError as error:
            return error.where

    assert fate(True) == fate(False)


def test_equal_attributes_keep_their_own_bytes():
    nodes = [helper.make_node("Op", [], [], alpha=zero) for zero in (0.0, -0.0, 0.0)]
    data = onnx_model(nodes).SerializeToString()

    assert ng.to_bytes(ng.load(data)) == data


def test_nodes_read_alike_share_nothing_that_can_change():
    value = onnx.helper.make_tensor("", onnx.TensorProto.INT64, [1], [3])
    proto = dense_model(width=2)
    proto.graph.node.extend(onnx.helper.make_node("Constant", [], [n], value=value) for n in "ab")
    first, second = ng.load(proto.SerializeToString()).graph.nodes[-2:]

    first.get("value").set_values([4])
    first.get("value").metadata["k"] = first.metadata["k"] = "v"
    first.attributes[0].name = "other"

    assert second.get("value").numpy().tolist() == [3]
    assert second.metadata == second.get("value").metadata == {}


def test_a_summary_a_copy_and_a_save_make_no_nodes(monkeypatch):
    data = exported_model("é").SerializeToString()
    made = ng.load(data)
    assert len(made.graph.nodes) == 15
    expected = ng.summarize(made)
    monkeypatch.setattr(WireNodes, "nodes", None)
    model = ng.load(data)

    assert ng.summarize(model) == expected
    assert ng.to_bytes(copied(model)) == data
    assert "15 nodes" in repr(model)


def test_the_readers_of_a_weight_are_found_among_nodes_that_are_not_made(monkeypatch):
    monkeypatch.setattr(windows, "LARGEST_WINDOW_BYTES", 0)
    nodes = [helper.make_node("Neg", [f"v{n}"], [f"v{n + 1}"], f"/m{n}/Neg") for n in range(2000)]
    nodes[0].name = ""  # It prepares v0, so the next one's module counts.
    model = ng.load(onnx_model(nodes).SerializeToString())

    assert weight_modules(model, {"v0", "v1999"}) == {"v0": "m1", "v1999": "m1999"}
    assert len(model.graph.deferred_nodes) > 3


def test_nodes_that_are_set_before_they_are_read_replace_those_of_the_file():
    model = ng.load(dense_model(width=2).SerializeToString())
    model.graph.nodes = [ng.Node("Relu", ["x"], ["y"])]

    assert ng.summarize(model).ops == {"Relu": 1}
    assert [n.op_type for n in onnx.load_from_string(ng.to_bytes(model)).graph.node] == ["Relu"]


@pytest.mark.parametrize("duplicate", [copied, deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_shares_no_node_that_was_not_made_yet(duplicate):
    data = exported_model("x").SerializeToString()
    model = ng.load(data)
    copy = duplicate(model.graph)
    assert copy == ng.load(data).graph

    for node in copy.nodes:
        node.inputs[0] = node.metadata["namespace"] = node.attributes[0].name = "other"

    assert len(model.graph.nodes) == 15
    assert ng.to_bytes(model) == data


def test_threads_get_the_same_nodes():
    relu = helper.make_node("Relu", ["x"], ["y"])
    graph = ng.load(onnx_model([relu] * 50_000).SerializeToString()).graph

    with ThreadPoolExecutor(4) as pool:
        lists = list(pool.map(lambda _: graph.nodes, range(4)))

    assert all(each is graph.nodes for each in lists)


def test_damage_after_usual_nodes_is_found_on_loading_and_names_its_node():
    usual = field(1, field(1, "a") + field(4, "Op"))

    with pytest.raises(ng.DecodeError) as caught:
        Reader(Source(field(7, 3 * usual + field(1, b"\x0a\x05a")))).read_all(MODEL)

    assert caught.value.where.startswith("graph.node[3]")
