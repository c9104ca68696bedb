import shlex

import onnx
import onnxruntime
import pytest

import netglass as ng
from netglass.targets.onnxruntime import release_of, releases
from tests.support.checking import codes, findings, parse
from tests.support.command import run
from tools import generate_runtime
from tools.runtime_facts import Survey
from tools.wheels import Wheel

NEG = "g (float[2] x) => (float[2] y) { y = Neg (x) }"


def test_the_newest_ceilings_are_those_of_the_installed_runtime():
    release = release_of()

    assert onnxruntime.__version__.startswith(f"{release.version}.")
    with Wheel() as wheel:
        ceilings = Survey(wheel).ceilings
    assert [release.ir_version, release.opsets[""], release.opsets["ai.onnx.ml"]] == ceilings


def test_the_newest_facts_are_fresh():
    is_fresh = generate_runtime.NEWEST.read_text().strip() == generate_runtime.newest_facts()

    assert is_fresh, "run `make generate`"


def test_an_older_release_has_its_own_ceilings():
    """onnxruntime's compatibility page gives 1.17 IR version 9 and opset 20."""
    assert codes(parse(NEG, opset=20, ir_version=9), target="onnxruntime:1.17.3") == []

    version, opset = findings(parse(NEG, opset=21, ir_version=10), target="onnxruntime:1.17")

    assert (version.code, opset.code) == ("ir-version-too-new", "opset-too-new")
    assert "onnxruntime 1.17 loads up to 20" in opset.message
    assert "onnxruntime 1.18 or later" in opset.fix


@pytest.mark.parametrize(("opset", "fixable"), [(20, True), (21, False)])
def test_only_a_needlessly_high_ir_version_is_fixable(opset, fixable):
    proto = parse(NEG, opset=opset, ir_version=10)

    assert findings(proto, target="onnxruntime:1.17")[0].fixable is fixable


@pytest.mark.parametrize("target", ["tflite", "onnxruntime:9.9", "onnxruntime:new", ""])
def test_an_unknown_target_is_refused_with_the_known_ones(target):
    with pytest.raises(ng.UsageError, match=r"help: .*1\.\d+"):
        codes(parse(NEG), target=target)


# The first release whose wheel runs each, found by asking them all.
MICROSOFT = '"com.microsoft" : 1'
ARRIVALS = [
    ("(float[1,2,2] x) => (y) { y = DFT <axis = 1, inverse = 1, onesided = 1> (x) }", 17, 25),
    ("(float[2] x, int4[2] t) => (y) { y = CastLike (x, t) }", 21, 23),
    ("(float[1,1,4] x, int64[1] p, float[4,2] c) => (y) "
     "{ y = com.microsoft.RotaryEmbedding (x, p, c, c) }", 17, 16),
    ("(float[1,16] x, uint8[1,1,8] w, float[1] s, float[1] b) => (y) { y = com.microsoft."
     "MatMulNBits <K = 16, N = 1, bits = 4, block_size = 16> (x, w, s, , , b) }", 17, 19),
]  # fmt: skip


@pytest.mark.parametrize(("graph", "opset", "first"), ARRIVALS)
def test_a_release_has_its_own_operators_and_the_advice_names_the_first(graph, opset, first):
    model = parse(f"g {graph}", opset, MICROSOFT, ir_version=9)

    def errors(minor):
        found = findings(model, target=f"onnxruntime:1.{minor}")
        return [each for each in found if each.severity == "error"]

    [finding] = errors(first - 1)
    assert finding.fix.endswith(f"onnxruntime 1.{first} or later")
    assert errors(first) == []


@pytest.mark.parametrize(("name", "version"), [("add-uint8", "1.17"), ("quantize-23", "1.23")])
def test_a_release_has_its_own_kernels(name, version, shared):
    path = shared / f"faults/check/{name}.onnx"

    assert codes(path, target=f"onnxruntime:{version}") == ["no-kernel"]
    assert codes(path) == []


def test_below_the_oldest_wheel_the_verdict_says_what_it_covers(tmp_path):
    onnx.save(parse(NEG, opset=13, ir_version=7), path := tmp_path / "m.onnx")

    assert ng.check(ng.load(path), target="onnxruntime:1.15").caveats == ()
    [caveat] = ng.check(ng.load(path), target="onnxruntime:1.14").caveats
    assert caveat in run("check", path, "--target", "onnxruntime:1.14").stdout.splitlines()[-1]


def test_the_advised_command_repairs_the_model_for_the_target(shared, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    advice = run("check", shared / "faults/edits/ir10.onnx", "--target", "onnxruntime:1.17").stdout

    _, *words = shlex.split(advice.split("`")[-2])

    assert run(*words).exit_code == 0
    assert codes(tmp_path / "fixed.onnx", target="onnxruntime:1.17") == []


def test_each_release_from_1_15_has_its_facts():
    asked = [each.version for each in releases().values() if each.was_asked]

    assert asked == [f"1.{minor}" for minor in range(15, 15 + len(asked))]
    assert asked[-1] == release_of().version
