"""Putting one model after another to a vendor's code, which may crash or hang."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, TypeVar

from netglass.errors import UsageError, file_errors
from netglass.formats.saving import to_bytes
from netglass.model.dtypes import DType
from netglass.model.graph import Graph, Node, Opset, ValueInfo
from netglass.model.model import Model
from netglass.model.types import TensorType
from netglass.run.child import AbortedError, Child
from netglass.targets.vendor import Answer, Refusal, Vendor

_Result = TypeVar("_Result")

_SECONDS = 600.0
"""Compiling a large model for an NPU takes minutes."""

_idle: ContextVar[dict[str, Child] | None] = ContextVar("idle_vendors", default=None)


@contextmanager
def reusing_processes() -> Iterator[None]:
    """Inside the block, a vendor's libraries load once for all the models that it is shown."""
    if _idle.get() is not None:
        yield
        return
    idle: dict[str, Child] = {}
    token = _idle.set(idle)
    try:
        yield
    finally:
        _idle.reset(token)
        for child in idle.values():
            child.stop()


class Asker:
    """It has a process of its own, since a vendor's library changes the one that loads it."""

    def __init__(self, vendor: Vendor, folder: Path) -> None:
        self.vendor = vendor
        self._path = folder / "model.onnx"
        self._child = (_idle.get() or {}).pop(vendor.name, None) or Child()
        self._is_known_to_work = False

    def close(self) -> None:
        if (idle := _idle.get()) is None:
            self._child.stop()
        else:
            idle[self.vendor.name] = self._child

    def product(self) -> str:
        try:
            return self._call(self.vendor.product)
        except AbortedError as error:
            advice = self.vendor.driver_advice
            raise UsageError(error.message, detail=error.detail, help=advice) from None

    def ask(self, model: Model) -> Answer:
        """A crash is a refusal. A hang raises, since asking again would take as long."""
        with file_errors("write a copy of the model to", self._path.parent):
            self._path.write_bytes(to_bytes(model))
        try:
            answer = self._call(self.vendor.ask, str(self._path))
        except AbortedError as error:
            if error.timed_out:
                raise
            answer = Answer([Refusal(error.message)])
        self._is_known_to_work |= not answer.refusals
        return answer

    def confirm_that_it_works(self) -> None:
        """So that a missing driver is not blamed on the model."""
        if self._is_known_to_work:
            return
        if refusals := self.ask(plainest(Model(ir_version=7, opsets=[Opset("", 13)]))).refusals:
            message = f"{self.vendor.name} refuses even a model of one Relu, so it can't be asked"
            raise UsageError(message, detail=refusals[0].reason, help=self.vendor.driver_advice)

    def _call(self, function: Callable[..., _Result], *arguments: Any) -> _Result:
        if not self._child.is_alive:
            self._child.stop()
            self._child = Child()
        return self._child.call(function, *arguments, seconds=_SECONDS, title=self.vendor.name)


def plainest(versions: Model) -> Model:
    """One Relu, with the IR version and opsets of another model."""
    x, y = (ValueInfo(name, TensorType(DType.FLOAT32, (1, 4))) for name in "xy")
    graph = Graph("plainest", [Node("Relu", ["x"], ["y"])], [x], [y])
    opsets = versions.opsets if "" in versions.opset_versions else [*versions.opsets, Opset("", 13)]
    return Model(graph, ir_version=versions.ir_version, opsets=opsets)
