"""Putting one model after another to a vendor's code, which may crash or hang."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from contextvars import ContextVar, copy_context
from pathlib import Path
from typing import Any, TypeVar

from netglass.errors import UsageError, file_errors
from netglass.formats.saving import to_bytes
from netglass.model.dtypes import DType
from netglass.model.graph import Graph, Node, Opset, ValueInfo
from netglass.model.model import Model
from netglass.model.types import TensorType
from netglass.run.child import AbortedError, Child
from netglass.targets.target import Target
from netglass.targets.vendor import Answer, Refusal, Vendor

_Result = TypeVar("_Result")

USUAL_IR_VERSION, USUAL_OPSET = 7, 13
"""Every vendor takes these."""

_SECONDS = 600.0
"""Compiling a large model for an NPU takes minutes."""

_running: ContextVar[VendorProcess | None] = ContextVar("vendor_process", default=None)


class VendorProcess:
    """A vendor's library changes the process that loads it, so each has one of its own."""

    def __init__(self, vendor: Vendor) -> None:
        vendor.require()
        self.vendor = vendor
        self.has_taken_a_model = False
        self._child = Child()
        self._thread = ThreadPoolExecutor(1)  # Its libraries load while this process works on.
        self._product = self._thread.submit(copy_context().run, self._call, vendor.start)

    def close(self) -> None:
        self._child.stop()
        self._thread.shutdown()

    def product(self) -> str:
        try:
            return self._product.result()
        except AbortedError as error:
            advice = self.vendor.driver_advice
            raise UsageError(error.message, detail=error.detail, help=advice) from None

    def ask(self, path: Path) -> Answer:
        """A crash is a refusal. A hang raises, since asking again would take as long."""
        self.product()
        if not self._child.is_alive:
            self._child.stop()
            self._child = Child()
        try:
            answer = self._call(self.vendor.ask, str(path))
        except AbortedError as error:
            if error.timed_out:
                raise
            answer = Answer([Refusal(error.message)])
        self.has_taken_a_model |= not answer.refusals
        return answer

    def _call(self, function: Callable[..., _Result], *arguments: Any) -> _Result:
        return self._child.call(function, *arguments, seconds=_SECONDS, title=self.vendor.name)


@contextmanager
def vendor_process(vendor: Vendor) -> Iterator[VendorProcess]:
    """That of an enclosing block for the same vendor, or else a new one."""
    if (running := _running.get()) and running.vendor.name == vendor.name:
        yield running
        return
    with closing(VendorProcess(vendor)) as process:
        token = _running.set(process)
        try:
            yield process
        finally:
            _running.reset(token)


@contextmanager
def kept_ready(target: Target) -> Iterator[None]:
    """If the target is one to ask, it starts now, and one process answers all through the block."""
    if isinstance(target, Vendor):
        with vendor_process(target):
            yield
    else:
        yield


class Asker:
    """Shows a vendor models whose weights, if they have any, lie in `folder`."""

    def __init__(self, process: VendorProcess, folder: Path) -> None:
        self.vendor = process.vendor
        self._process = process
        self._path = folder / "model.onnx"

    def ask(self, model: Model) -> Answer:
        with file_errors("write a copy of the model to", self._path.parent):
            self._path.write_bytes(to_bytes(model))
        return self._process.ask(self._path)

    def refusal(self, model: Model) -> str | None:
        """Its first reason, or None if it refuses nothing."""
        return next((each.reason for each in self.ask(model).refusals), None)

    def confirm_that_it_works(self) -> None:
        """So that a missing driver is not blamed on the model."""
        if not self._process.has_taken_a_model and (reason := self.refusal(one_relu())) is not None:
            message = f"{self.vendor.name} refuses even a model of one Relu, so it can't be asked"
            raise UsageError(message, detail=reason, help=self.vendor.driver_advice)


def one_relu(ir_version: int = USUAL_IR_VERSION, opsets: Sequence[Opset] = ()) -> Model:
    x, y = (ValueInfo(name, TensorType(DType.FLOAT32, (1, 4))) for name in "xy")
    model = Model(Graph("plain", [Node("Relu", ["x"], ["y"])], [x], [y]), ir_version=ir_version)
    model.opsets = list(opsets)
    if "" not in model.opset_versions:
        model.opsets.append(Opset("", USUAL_OPSET))
    return model
