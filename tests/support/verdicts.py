"""The verdicts of onnxruntime and onnx.checker, from another process, since both can crash."""

import faulthandler
import multiprocessing
import warnings
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

import numpy as np
import onnx
import onnxruntime

from tests.support.models import session


def _fed(value):
    if isinstance(value, onnx.TensorProto):
        value = onnx.numpy_helper.to_array(value)
    if value is None or isinstance(value, list):
        return value
    array = np.array(value, order="C")
    if array.dtype.isbuiltin == 1 or array.dtype.kind in "OU":
        return array
    proto = onnx.numpy_helper.from_array(array)  # Narrow types go in as their packed bytes.
    held = np.frombuffer(proto.raw_data.ljust(array.nbytes, b"\0"), f"u{array.itemsize}")
    held = held.reshape(array.shape).copy()
    return onnxruntime.OrtValue.ortvalue_from_numpy_with_onnx_type(held, proto.data_type)


def _ones(declared):
    dtype = onnx.helper.tensor_dtype_to_np_dtype(declared.elem_type)
    return np.ones([dim.dim_value if dim.dim_value > 0 else 2 for dim in declared.shape.dim], dtype)


def _run(model, feeds):
    loaded = session(model)
    if feeds is None:
        proto = onnx.load_from_string(model) if isinstance(model, bytes) else None
        inputs = (proto or onnx.load(model, load_external_data=False)).graph.input
        needed = {each.name for each in loaded.get_inputs()}
        feeds = {each.name: _ones(each.type.tensor_type) for each in inputs if each.name in needed}
    try:
        loaded.run(None, {each.name: _fed(feeds[each.name]) for each in loaded.get_inputs()})
    except RuntimeError as error:
        if "numpy type" not in str(error).lower():  # It ran, and numpy can't hold the result.
            raise


def _check(model):
    onnx.checker.check_model(model, full_check=True)


def _complaint(function, *arguments):
    try:
        function(*arguments)
    except Exception as error:
        return str(error) or type(error).__name__
    return ""


class Oracles:
    """Each method gives what the peer says is wrong, or nothing."""

    def __init__(self):
        self._pool = None

    def runtime(self, model, feeds=None):
        """Loads bytes or a path, and runs it on `feeds`, or on ones with dynamic sizes of 2."""
        return self._ask(_run, model, feeds)

    def checker(self, model):
        return self._ask(_check, model)

    def _ask(self, *call):
        context = multiprocessing.get_context("fork")
        self._pool = self._pool or ProcessPoolExecutor(1, context, faulthandler.disable)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", DeprecationWarning)  # About forking with threads.
                return self._pool.submit(_complaint, *call).result()
        except BrokenProcessPool:
            self.close()
            return "crashed"

    def close(self):
        if self._pool:
            self._pool.shutdown()
        self._pool = None


def feeds_of(case):
    """The inputs of a node test, by name."""
    names = [value.name for value in case.model.graph.input]
    return dict(zip(names, case.data_sets[0][0], strict=False))
