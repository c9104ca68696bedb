"""Targets that are asked: the search for refused nodes, and the four real vendors."""

from importlib.util import find_spec

import numpy as np
import onnx
import pytest

import netglass as ng
from netglass.formats.handing_over import unchanged_file
from netglass.run.child import Child
from netglass.targets import registry
from netglass.targets.openvino import OpenVino
from tests.support import vendors
from tests.support.checking import parse
from tests.support.command import run, run_json

pytestmark = pytest.mark.slow


def needs(package):
    return pytest.mark.skipif(not find_spec(package), reason=f"{package} has no wheel here")


@pytest.fixture(autouse=True)
def made_up_vendors(monkeypatch):
    kinds = vendors.Hasty, vendors.Narrow, vendors.Driverless, vendors.Broken, vendors.Absent
    monkeypatch.setattr(registry, "TARGETS", [*registry.TARGETS, *kinds])


def check(text, target, imports="", **options):
    return ng.check(ng.load(parse(text, 18, imports, ir_version=9)), target=target, **options)


def found(report, code):
    return sorted(each.node for each in report if each.code == code)


def test_every_refused_node_is_found_though_the_vendor_stops_names_none_or_crashes():
    report = check(
        """g (float[2] x, bool c) => (float[2] y) {
            [first] a = Tanh (x)
            [fine] b = Relu (a)
            [unnamed] d = Sin (b)
            [choice] e = If (c) <
                then_branch = t () => (float[2] p) { [inner] p = Tanh (d) },
                else_branch = f () => (float[2] q) { [other] q = Neg (d) }>
            [fatal] y = Cos (e)
        }""",
        "hasty",
    )

    assert found(report, "target-refuses") == ["fatal", "first", "inner", "unnamed"]
    assert sorted(report.placement.taken) == ["choice", "fine", "other"]
    assert (report.target, report.caveats) == ("Hasty 1.0", ())


def test_twins_that_are_refused_in_their_place_need_no_round_each():
    pairs = (f"s{k} = Sqrt (x{k}) [r{k:03}] x{k + 1} = Reciprocal (s{k})" for k in range(120))

    report = check(f"g (float[2] x0) => (float[2] x120) {{ {' '.join(pairs)} }}", "hasty")

    assert found(report, "target-refuses") == [f"r{k:03}" for k in range(120)]
    assert report.placement.on_target == 120


def test_a_refusal_in_a_function_is_on_its_own_node():
    report = check(
        """g (float[2] x) => (float[2] y) { [call] a = own.F (x) [after] y = Tanh (a) }
        <domain: "own", opset_import: ["" : 18]> F (p) => (q) { [inside] q = Tanh (p) }""",
        "hasty",
        '"own" : 1',
    )

    assert found(report, "target-refuses") == ["after", "inside"]


def test_an_opset_that_is_refused_is_refused_on_its_nodes_and_fitted():
    model = ng.load(
        parse("g (float[2] x) => (float[2] y) { [a] t = Neg (x) [b] y = Relu (t) }", 23)
    )

    assert found(ng.check(model, target="narrow"), "target-refuses") == ["a", "b"]
    assert ng.edit.apply(model, [ng.edit.Fit("narrow")]).model.opset_versions == {"": 20}


def test_a_model_that_was_changed_after_loading_is_not_judged_by_its_file(tmp_path):
    model = parse("g (float[2] x) => (float[2] y) { [only] y = Relu (x) }")
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.ones(20_000, "f"), "w"))
    for name, is_external in (("inline.onnx", False), ("external.onnx", True)):
        onnx.save(model, path := tmp_path / name, save_as_external_data=is_external)
        renamed, refilled = ng.load(path), ng.load(path)
        assert unchanged_file(renamed) == path

        renamed.graph.nodes[0].op_type = "Tanh"
        refilled.graph.initializers[0].set_values(np.zeros(20_000, "f"))

        assert unchanged_file(refilled) is None
        assert found(ng.check(renamed, target="hasty"), "target-refuses") == ["only"]


@pytest.mark.parametrize(
    ("target", "cause"),
    [("driverless", "no adapter"), ("broken", "libbroken"), ("absent", "`absent`")],
)
def test_a_vendor_that_cannot_be_asked_gives_no_verdict(target, cause, tmp_path):
    onnx.save(parse("g (float[2] x) => (float[2] y) { y = Relu (x) }"), tmp_path / "m.onnx")

    result = run("check", tmp_path / "m.onnx", "--target", target)

    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr


@needs("openvino")
def test_openvino_refuses_by_operator_and_says_what_it_could_not_be_shown():
    report = check(
        """g (float[2,2] x) => (float y, float[2,2] z) {
            [own] a = my.Foo (x) [behind] z = Relu (a) [fine] b = Neg (x) [det] y = Det (b)
        }""",
        "openvino",
        '"my" : 1',
    )

    assert found(report, "target-refuses") == ["det", "own"]
    assert report.placement.taken == ["fine"]
    assert report.caveats[0] == "could not ask about 1 more node"


@needs("openvino")
def test_openvino_is_started_without_its_telemetry():
    child = Child()

    assert child.call(OpenVino().product).startswith("OpenVINO 20")
    assert not child.call(vendors.loads_telemetry)


@needs("tensorrt_rtx")
def test_tensorrt_gives_all_its_refusals_in_one_go(tmp_path):
    model = parse(
        """g (float[2,2] x) => (float[2,2] y, float z, int64[2,n] i)
        <float s = {0.5}, int8 p = {3}> {
            [q] a = QuantizeLinear (x, s, p) [dq] b = DequantizeLinear (a, s, p)
            [fine] y = Relu (b) [det] z = Det (y) [where] i = NonZero (y)
        }""",
        ir_version=9,
    )
    onnx.save(model, tmp_path / "m.onnx")

    [answer] = run_json("check", tmp_path / "m.onnx", "--target", "tensorrt", status=1)["files"]

    assert answer["target"].startswith("TensorRT")
    assert answer["placement"]["elsewhere"] == ["q", "dq", "det", "where"]
    assert answer["placement"]["on_target"] == 1


@needs("onnxruntime_ep_webgpu")
def test_webgpu_tells_costly_fallbacks_from_shape_arithmetic():
    report = check(
        """g (float[n,4,4] x, float[4,4] w) => (float[n,4,4] y, int64[3] t)
        <int64[1] at = {0}, int64[2] k = {4,4}> {
            [product] a = MatMul (x, w)
            [wide] b = Cast <to = 11> (a) [sine] c = Sin (b) [narrow] d = Cast <to = 1> (c)
            [shape] s = Shape (x) [rows] r = Gather (s, at) [sizes] t = Concat <axis = 0> (r, k)
            [grown] e = Expand (d, t) [last] y = MatMul (e, w)
        }""",
        "webgpu",
    )
    [sine] = [each for each in report if each.node == "sine"]

    assert found(report, "cpu-fallback") == ["narrow", "sine", "wide"]
    assert "on float64" in sine.message
    assert "rows" in report.placement.elsewhere
    assert report.placement.partitions == 2
    assert [(each.value, each.to) for each in report.placement.crossings] == [
        ("a", "cpu"),
        ("d", "target"),
    ]


@needs("onnxruntime_ep_webgpu")
def test_a_node_that_onnxruntime_replaces_by_its_body_is_still_placed():
    report = check(
        """g (double[4] x, float[4] like) => (float[4] y) {
            [wide] a = CastLike (x, like) [last] y = Relu (a)
        }""",
        "webgpu",
    )

    assert (report.placement.elsewhere, report.placement.taken) == (["wide"], ["last"])


DENSE = """g (float[n,4] x, float[4,4] w) => (float[n,4] y) {
    [product] a = MatMul (x, w) [best] b = Hardmax (a) [last] y = Relu (b)
}"""


@needs("onnxruntime_qnn")
def test_qnn_needs_sizes_and_then_counts_its_partitions():
    dynamic, fixed = check(DENSE, "qnn"), check(DENSE, "qnn:sm8550", dims={"n": 2})

    assert dynamic.placement.on_target == 0
    assert all("--dim n=N" in each.fix for each in dynamic if each.code == "cpu-fallback")
    assert fixed.target.endswith("SM8550")
    assert fixed.placement.to_dict() == {
        "on_target": 2,
        "elsewhere": ["best"],
        "added_on_cpu": {},
        "partitions": 2,
        "macs_share": 1.0,
        "crossings": [
            {"value": "a", "to": "cpu", "bytes": 32},
            {"value": "b", "to": "target", "bytes": 32},
        ],
    }


def test_any_provider_of_the_installed_runtime_can_be_asked():
    text = "g (float[2] x) => (float[2] y) { [only] y = Relu (x) }"

    assert check(text, "CPUExecutionProvider").placement.taken == ["only"]
    with pytest.raises(ng.UsageError, match="no provider 'coreml'"):
        check(text, "coreml")


def test_an_unknown_chip_of_qualcomm_is_refused_with_the_known_ones():
    with pytest.raises(ng.UsageError, match="SM8650"):
        registry.target_named("qnn:SM1")


def test_a_timeout_counts_for_a_vendor_too():
    with pytest.raises(ng.NetglassError, match="timeout"):
        check("g (float[2] x) => (float[2] y) { y = Relu (x) }", "hasty", timeout=0)
