"""A command that is killed, or finds the disk full, at each of its calls to the file system."""

import os
import shutil

import numpy as np
import onnx
import pytest

import netglass as ng
from tests.support.command import run_python
from tests.support.models import dense_model, infer_with_runtime, save_external, weights_of

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not hasattr(os, "fork"), reason="forks for each moment"),
]

# Runs the command in the folders 0, 1, 2, ..., each time stopping it one call later.
DRIVER = """
import errno, itertools, os, shutil, signal, sys
from netglass.cli import convert, edit, main

how, sys.argv[1:] = sys.argv[1], sys.argv[2:]
CALLS = {"open", "write", "flush", "fsync", "link", "replace", "unlink"}
SAVERS = ("atomic.py", "access.py")

def stop_at(moment):
    calls = itertools.count()

    def watch(frame, event, function):
        is_saving = event == "c_call" and frame.f_code.co_filename.endswith(SAVERS)
        if is_saving and function.__name__ in CALLS and next(calls) == moment:
            os.mkdir("stopped")
            if how == "full":
                raise OSError(errno.ENOSPC, "No space left on device")
            os.kill(os.getpid(), getattr(signal, how))

    sys.setprofile(watch)

for moment in map(str, itertools.count()):
    shutil.copytree("start", moment)
    if not os.fork():
        os.chdir(moment)
        stop_at(int(moment))
        main()
    os.wait()
    if not os.path.exists(f"{moment}/stopped"):
        break
"""

OLD, NEW = dense_model(seed=0, width=24), dense_model(seed=1, width=24)
X = np.ones((1, 24), np.float32)


def result_of(model):
    return infer_with_runtime(model, x=X)[0].tobytes()


@pytest.mark.parametrize(
    ("command", "how"),
    [
        ("convert new.onnx model.onnx --external-data", "SIGKILL"),
        ("convert new.onnx model.onnx --external-data", "full"),
        ("convert other/model.onnx model.onnx", "SIGTERM"),
        ("edit model.onnx -o model.onnx --set-weight w0=w0.npy --set-weight w1=w1.npy", "SIGKILL"),
    ],
)
def test_the_old_model_or_the_new_one_is_whole(command, how, tmp_path):
    start = tmp_path / "start"
    save_external(OLD, start / "model.onnx", "model.onnx.data")
    save_external(NEW, start / "other/model.onnx", "model.onnx.data")
    onnx.save(NEW, start / "new.onnx")
    for weight in NEW.graph.initializer:
        np.save(start / weight.name, onnx.numpy_helper.to_array(weight))

    stderr = run_python(DRIVER, how, *command.split(), cwd=tmp_path).stderr

    shutil.rmtree(start)
    paths = [
        folder / "model.onnx" for folder in sorted(tmp_path.iterdir(), key=lambda p: int(p.name))
    ]
    old, new = (result_of(proto.SerializeToString()) for proto in (OLD, NEW))
    for litter in tmp_path.glob("*/.*"):
        litter.unlink()
    results = list(map(result_of, paths))
    assert (results[:3], set(results), results[-1]) == ([old] * 3, {old, new}, new)
    assert [result_of(ng.to_bytes(ng.load(path), inline=True)) for path in paths] == results
    assert all(weights_of(path) in (weights_of(OLD), weights_of(NEW)) for path in paths)
    assert "Traceback" not in stderr, stderr
    assert ("free some space" in stderr) == (how == "full")
