"""ESP-DL models, against the table of checks in the format's description."""

import shutil
import struct

import pytest

import netglass as ng
from netglass.espdl.memory import arena_bytes
from netglass.graph.scope import ScopeTree
from tests.support.checking import codes, findings, parse
from tests.support.command import run_json
from tests.support.espdl import VECTORS, samples

FLAWS = {
    "grouped_conv_s3_s8.espdl": ("espdl-limit", "group 2"),
    "nchw_constant_s3_s8.espdl": ("espdl-constant-layout", "[1,8,1,1]"),
    "unknown_op_p4_s8.espdl": ("espdl-operator", "Softplus"),
}


@pytest.mark.parametrize(
    "entry", samples(lambda e: not e["file"].startswith("edl1"), ("espressif", "generated"))
)
def test_no_false_alarm_on_a_sound_file(entry):
    for target in (entry["target"], None):
        assert ng.check(ng.load(entry["path"]), target=target).verdict != "error"


@pytest.mark.parametrize("entry", samples(folders=["generated/flawed"]))
def test_each_flaw_is_named(entry):
    [finding] = findings(entry["path"], target=entry["target"])

    code, culprit = FLAWS[entry["file"]]
    assert finding.code == code
    assert culprit in finding.message


@pytest.mark.parametrize(
    ("file", "target", "expected"),
    [
        ("espressif/gemm_c.espdl", "esp32s3", ["espdl-wrong-layout"]),
        ("espressif/sine_s3.espdl", "esp32", ["espdl-wrong-layout"]),
        ("espressif/sine_s3.espdl", "esp32p4", ["espdl-other-rounding"]),
        ("espressif/sine_s3.espdl", "onnxruntime", ["unreadable"]),
        ("espressif/person_reid_s3.espdl", "esp32s3", ["espdl-exponent-mismatch"] * 13),
        ("espressif/edl1_depthwise_s16_s3.espdl", "esp32s3", ["espdl-bias-type"]),
        ("generated/conv_s3_w8a16.espdl", "esp32s3", ["espdl-later-runtime"]),
        ("generated/matmul_native_s3_s8.espdl", "esp32s3", ["espdl-later-runtime"]),
    ],
)
def test_what_is_known_of_the_samples(file, target, expected, shared):
    assert codes(shared / "espdl" / file, target=target) == expected


def test_only_the_p4_has_an_exponent_per_channel(shared):
    path = shared / "espdl/espressif/gesture_p4.espdl"

    assert "espdl-per-channel" in codes(path, target="esp32s3")


class Parts:
    """A sample to damage, and the first node of an operator in it."""

    def __init__(self, path, op_type):
        self.model = ng.load(path)
        self.graph = self.model.graph
        self.node = next(node for node in self.graph.nodes if node.op_type == op_type)
        self.weights = ng.named_tensors(self.model)
        self.output = next(v for v in self.graph.value_info if v.name == self.node.outputs[0])

    def input(self, index):
        return self.weights[self.node.inputs[index]]

    def table(self):
        return self.weights[self.node.get("lut").decode()]

    def set(self, name, value):
        kind = {bytes: "STRING", int: "INT", tuple: "INTS"}[type(value)]
        others = [each for each in self.node.attributes if each.name != name]
        self.node.attributes = [*others, ng.Attribute(name, ng.AttributeType[kind], value)]


DAMAGE = [
    ("espdl-type", "Conv", lambda p: p.set("quant_type", b"F32")),
    ("espdl-ignored-attribute", "Conv", lambda p: p.set("auto_pad", b"SAME_UPPER")),
    ("espdl-limit", "Pad", lambda p: p.set("mode", b"wrap")),
    ("espdl-damaged", "Conv", lambda p: p.graph.value_info.remove(p.output)),
    ("espdl-table", "Tanh", lambda p: p.set("lut", b"lost")),
    ("espdl-table", "Tanh", lambda p: p.table().set_values(p.table().numpy().flat[:99])),
    ("espdl-table", "Tanh", lambda p: setattr(p.table(), "exponents", (3,))),
    ("espdl-bias-exponent", "Conv", lambda p: setattr(p.input(2), "exponents", (0,))),
    (
        "espdl-bias-range",
        "Conv",
        lambda p: p.input(2).set_values(p.input(2).numpy() | 2**20),
    ),
    ("espdl-negative-shift", "Conv", lambda p: setattr(p.output, "exponents", (-40,))),
    ("espdl-exponent-mismatch", "Pad", lambda p: setattr(p.output, "exponents", (9,))),
    ("tensor-size", "Conv", lambda p: setattr(p.input(2), "raw_data", b"1234")),
    (
        "duplicate-node-name",
        "Pad",
        lambda p: setattr(p.graph.nodes[-1], "name", p.node.name),
    ),
]


@pytest.mark.parametrize(("code", "op_type", "damage"), DAMAGE, ids=[d[0] for d in DAMAGE])
def test_damage_is_found(code, op_type, damage, shared):
    with_bias = shared / "espdl/generated/conv_aligned_s3_s8.espdl"
    others = VECTORS / f"{'pad' if op_type == 'Pad' else 'unary'}_s3_s8.espdl"
    parts = Parts(with_bias if op_type == "Conv" else others, op_type)
    assert code not in codes(parts.model, target="esp32s3")

    damage(parts)

    assert code in codes(parts.model, target="esp32s3")


def test_a_blocked_weight_that_is_cut_short_is_found(shared):
    data = (shared / "espdl/generated/conv_aligned_s3_s8.espdl").read_bytes()
    outputs, inputs, *kernel = ng.load(data).graph.initializers[0].shape
    dims = struct.pack("<4q", *kernel, inputs, outputs)

    larger = data.replace(dims, struct.pack("<4q", *kernel, inputs, 2 * outputs))

    assert "espdl-damaged" in codes(larger, target="esp32s3")


def test_each_member_of_a_pack_is_checked_and_a_wrong_digest_is_an_error(tmp_path):
    pack = tmp_path / "pack.espdl"
    names = ng.pack([VECTORS / "pad_s3_s8.espdl", VECTORS / "gelu_s3_s8.espdl"], pack, kind="PDL3")
    assert [each["member"] for each in run_json("check", pack)["files"]] == names
    archive = shutil.make_archive(tmp_path / "zipped", "zip", tmp_path, pack.name)
    assert [each["member"] for each in run_json("check", archive)["files"]] == names

    data = bytearray(pack.read_bytes())
    data[30] ^= 1
    pack.write_bytes(data)

    assert run_json("check", pack, status=1)["files"][0]["findings"][0]["code"] == "espdl-damaged"


@pytest.mark.parametrize(
    ("nodes", "expected"),
    [
        ("a = Flatten (x) y = Tanh (a)", 112 + 112),  # What a view shares is not overwritten.
        ("a = Relu (x) y = Tanh (a)", 112),
        ("a = Softmax (x) b = Softmax (a) y = Softmax (b)", 112 + 112),
        ("a = Relu (x) b = Softmax (a) y = Mul (x, b)", 3 * 112),  # x is read after Relu.
    ],
)
def test_the_arena_is_planned_as_the_runtime_does(nodes, expected):
    graph = ng.load(parse(f"g (int8[100] x) => (y) {{ {nodes} }}")).graph

    assert arena_bytes(ScopeTree(ng.Model(graph)).main, lambda name: 100) == expected


def test_flash_is_the_file_and_ram_is_the_arena_and_the_weights(shared):
    path = shared / "espdl/generated/conv_aligned_s3_s8.espdl"
    model = ng.load(path)

    [note] = ng.check(model)

    assert f"{path.stat().st_size / 1024:.1f} KiB of flash" in note.message
    assert f"{ng.summarize(model).weight_bytes / 1024:.2f} KiB for weights" in note.message
