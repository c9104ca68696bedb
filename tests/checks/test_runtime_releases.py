import onnxruntime
import pytest

import netglass as ng
from netglass.targets.onnxruntime import release_of
from tests.support.checking import codes, findings, parse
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
