"""What the fuzzer needs to know of one thing that it fuzzes."""

from __future__ import annotations

import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from random import Random

import netglass as ng


class Target(ABC):
    """Whatever the bytes, it may raise nothing but our own errors, and those it catches itself."""

    layers: tuple[str, ...]
    """The packages of netglass whose coverage guides the search."""

    @abstractmethod
    def seeds(self, models: list[bytes]) -> list[bytes]:
        """Its sample inputs, given some binary ONNX models."""

    @abstractmethod
    def run(self, data: bytes) -> bool:
        """Take the bytes through everything, and tell whether they were accepted."""

    def mutated(self, data: bytes, rng: Random) -> bytes | None:
        """The input with a change to its structure. None leaves the change to libFuzzer."""
        return None


class WrongResultError(AssertionError):
    """The result is wrong. Faults with the same `kind` are taken for one."""

    def __init__(self, kind: str, detail: object) -> None:
        super().__init__(f"{kind}: {detail}")
        self.kind = kind


@contextmanager
def strict_warnings() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.simplefilter("ignore", ng.NetglassWarning)
        yield
