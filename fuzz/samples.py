"""The files that fuzzing starts from. Most are made on the spot, so that no corpus is kept."""

from __future__ import annotations

import bz2
import gzip
import importlib
import io
import lzma
import tarfile
import warnings
import zipfile
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import netglass as ng
from netglass.formats.espdl.containers import PACK_KINDS, with_header, write_pack

KEY = bytes(range(16))

_HERE = Path(__file__).parent
_LARGEST_BYTES = 8192


@cache
def own_models() -> list[bytes]:
    """Binary ONNX: the sample, and the sample with what its syntax can't say."""
    model = ng.load((_HERE / "sample.onnxtxt").read_bytes())
    plain = ng.to_bytes(model)
    assert model.graph is not None
    values, indices = ng.Tensor.from_numpy([1.0], "sparse"), ng.Tensor.from_numpy([2])
    model.graph.sparse_initializers.append(ng.SparseTensor(values, indices, (2, 2)))
    model.graph.initializers.append(ng.Tensor.from_numpy([1, -2, 3], "raw", dtype="int4"))
    for node in model.graph.nodes[:3]:
        node.metadata["namespace"] = f"net/{node.op_type}"
    return [plain, ng.to_bytes(model)]


def operator_models() -> list[bytes]:
    """One of onnx's test models for each operator, with its small integer inputs made constant."""
    from onnx.backend.test.loader import load_model_tests

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        cases = load_model_tests(kind="node")
    by_operator = {}
    for case in cases:
        assert case.model is not None
        model = ng.load(case.model.SerializeToString())
        if (graph := model.graph) is None or len(graph.nodes) != 1 or not case.data_sets:
            continue
        for value, given in zip(list(graph.inputs), case.data_sets[0][0], strict=False):
            if isinstance(given, np.ndarray) and given.dtype == np.int64 and given.size <= 8:
                graph.inputs.remove(value)
                graph.initializers.append(ng.Tensor.from_numpy(given, value.name))
        by_operator[graph.nodes[0].op] = ng.to_bytes(model)
    return [data for data in by_operator.values() if len(data) <= _LARGEST_BYTES]


def runnable_model() -> ng.Model:
    """It has each kind of value, attribute and weight."""
    model = ng.load((_HERE / "runnable.onnxtxt").read_bytes())
    assert model.graph is not None
    values = ng.Tensor.from_numpy([1], "sparse", dtype="float32")
    model.graph.sparse_initializers.append(ng.SparseTensor(values, ng.Tensor.from_numpy([2]), (4,)))
    return model


def random_graphs(count: int) -> list[bytes]:
    """Those that the simplifier's tests use, with what exporters leave for it."""
    make = importlib.import_module("tests.rewrite.random_graphs").random_graph
    models = (make(seed).SerializeToString() for seed in range(count))
    return [data for data in models if len(data) <= _LARGEST_BYTES]


def lone_tensor() -> bytes:
    from onnx import numpy_helper

    return bytes(numpy_helper.from_array(np.ones((1, 2), np.float32), "lone").SerializeToString())


def as_text(models: list[bytes], form: str) -> list[bytes]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ng.NetglassWarning)
        return [ng.to_bytes(ng.load(data), format=form) for data in models]


@cache
def espdl_files() -> list[bytes]:
    paths = sorted((_HERE.parent / "tests/espdl/vectors").glob("*.espdl"))
    return [path.read_bytes() for path in paths if path.stat().st_size <= _LARGEST_BYTES]


@cache
def ort_files() -> list[bytes]:
    """onnxruntime writes them."""
    import onnxruntime

    model = runnable_model()
    levels, files = onnxruntime.GraphOptimizationLevel, []
    with TemporaryDirectory() as folder:
        for level in (levels.ORT_DISABLE_ALL, levels.ORT_ENABLE_EXTENDED):
            options = onnxruntime.SessionOptions()
            options.graph_optimization_level, options.log_severity_level = level, 4
            options.optimized_model_filepath = f"{folder}/model.ort"
            onnxruntime.InferenceSession(ng.to_bytes(model), options)
            files.append(Path(folder, "model.ort").read_bytes())
    return files


def espdl_containers() -> list[bytes]:
    """Each kind of header and of pack, plain and encrypted."""
    plain = min(espdl_files(), key=len)
    encrypted = ng.to_bytes(ng.load(plain), encrypt=KEY)
    old = with_header(plain[16:], encrypted=False, kind="EDL1")
    pairs = [{"a.espdl": plain, "b.espdl": encrypted}, {"a": encrypted, "b": old}]
    packs = [write_pack(members, kind, "v1") for members in pairs for kind in PACK_KINDS]
    return [encrypted, old, *packs]


def archives() -> list[bytes]:
    files = {"models/sample.onnx": own_models()[0], "models/sample.data": bytes(4096)}
    zipped, tarred = io.BytesIO(), io.BytesIO()
    with (
        zipfile.ZipFile(zipped, "w") as zip_file,
        tarfile.open(fileobj=tarred, mode="w") as tar_file,
    ):
        for name, data in files.items():
            zip_file.writestr(zipfile.ZipInfo(name), data)
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            tar_file.addfile(entry, io.BytesIO(data))
    tar, model = tarred.getvalue(), own_models()[0]
    compressed = [gzip.compress(tar, mtime=0), bz2.compress(model), lzma.compress(model)]
    return [zipped.getvalue(), tar, *compressed]
