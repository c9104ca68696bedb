"""What release 0.1.0 saved, in released/, still opens whole. Those files are never made again."""

import shutil
from pathlib import Path

import pytest

import netglass as ng
from tests.support.espdl import VECTORS
from tests.support.models import dense_model, weights_of

RELEASED = Path(__file__).with_name("released")
SHARERS = ["renamed.onnx", "copy.txtpb", "copy.json", "copy.onnxtxt"]
"""These four use model.onnx.data, and model.onnx itself uses model.onnx.1.data."""


def weights(path):
    return {tensor.name: tensor.tobytes() for tensor in ng.load(path).graph.initializers}


@pytest.mark.parametrize("replaced", ["model.onnx", *SHARERS])
@pytest.mark.filterwarnings("ignore::netglass.NetglassWarning")
def test_models_that_share_data_open_and_outlive_a_save_over_any_other(tmp_path, replaced):
    shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True)
    seeds = dict.fromkeys(SHARERS, 0) | {"model.onnx": 1, replaced: 2}

    ng.save(ng.load(dense_model(2, width=16)), tmp_path / replaced, external_data=True)

    for name, seed in seeds.items():
        assert weights(tmp_path / name) == weights_of(dense_model(seed, width=16))


def test_a_key_opens_its_model_alone_and_in_a_pack():
    key, pack = RELEASED / "locked.key", RELEASED / "pack.espdl"
    plain, other = (ng.load(VECTORS / f"{name}_s3_s8.espdl") for name in ("scatter", "rms_norm"))

    assert ng.load(RELEASED / "locked.espdl", key=key) == plain
    assert ng.load(pack, member="locked.espdl", key=key) == plain
    assert ng.load(pack, member="rms_norm_s3_s8.espdl") == other
    assert ng.to_bytes(ng.load(pack, key=key)) == pack.read_bytes()
