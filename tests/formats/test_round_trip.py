"""Load then save gives the same bytes, and what we read is what the onnx package reads."""

import copy
import pickle
from pathlib import Path

import onnx
import pytest

import netglass as ng
from benchmarks.make_models import REAL
from tests.support.agreement import Agreement
from tests.support.models import dense_model
from tests.support.random_protos import proto3_model_class, random_model

PACKAGED = sorted(Path(onnx.__file__).parent.rglob("*.onnx"))


def test_every_node_test_model(node_cases):
    assert len(node_cases) >= 2228
    for case in node_cases:
        data = case.model.SerializeToString()
        model = ng.load(data)

        assert ng.to_bytes(model) == data, case.name
        Agreement().model(model, case.model)


@pytest.mark.parametrize("path", PACKAGED, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_every_packaged_model(path, tmp_path):
    model = ng.load(path)
    ng.save(model, tmp_path / "copy.onnx")

    assert (tmp_path / "copy.onnx").read_bytes() == path.read_bytes()
    Agreement().model(model, onnx.load(path))


@pytest.mark.parametrize("name", REAL)
def test_every_real_model(name, real_model, tmp_path):
    path, copy_path = Path(real_model(name)), tmp_path / "copy.onnx"
    model = ng.load(path)
    ng.save(model, copy_path)

    same = copy_path.read_bytes() == path.read_bytes()
    copy_path.unlink()
    assert same
    assert ng.byte_size(model) == path.stat().st_size
    Agreement().model(model, onnx.load(path))


@pytest.mark.parametrize("syntax", ["proto2", "proto3"])
def test_random_models_with_every_field(syntax):
    cls = onnx.ModelProto if syntax == "proto2" else proto3_model_class()
    for seed in range(300):
        data = random_model(seed, cls).SerializeToString()
        model = ng.load(data)

        assert ng.to_bytes(model) == data, seed
        assert ng.byte_size(model) == len(data)
        Agreement(values=False).model(model, onnx.ModelProto.FromString(data))
        assert ng.to_bytes(model) == data, f"reading the values of {seed} changed its bytes"


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))])
def test_a_model_can_be_copied_and_pickled(clone, tmp_path):
    proto = dense_model()
    proto.graph.initializer.add(name="later", data_type=99)
    onnx.save(proto, tmp_path / "model.onnx")
    model = ng.load(tmp_path / "model.onnx")

    assert clone(model) == model
    assert ng.to_bytes(clone(model)) == proto.SerializeToString()
