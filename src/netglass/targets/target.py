"""The interface of all targets."""

from __future__ import annotations

from enum import Flag, auto
from typing import ClassVar


class When(Flag):
    """The occasions on which a check rule applies."""

    RUNTIME = auto()
    """An ONNX model, for onnxruntime."""
    QUANTISING = auto()
    """An ONNX model, for a chip."""
    VENDOR = auto()
    """An ONNX model, for a runtime that is asked."""
    ESPDL = auto()
    UNASKED = RUNTIME | QUANTISING
    """An ONNX model, for a target that can't say itself which operators it has."""
    ONNX = RUNTIME | QUANTISING | VENDOR
    CHIP = QUANTISING | ESPDL
    ALWAYS = ONNX | ESPDL


class Target:
    """What a model is to run on."""

    occasions: ClassVar[dict[str, When]]
    """For each format of model that it takes, the rules that apply."""
    rules: ClassVar[str] = ""
    """The module that registers rules of its own. It is imported only for this target."""
    needs_fixed_sizes = False

    name: str
    """As `--target` takes it."""
    runtime_version: str | None = None
    """The release of onnxruntime whose operators the nodes are held against, if not the newest."""

    @classmethod
    def named(cls, name: str) -> Target | None:
        """None if the name is that of another kind of target."""
        raise NotImplementedError

    @classmethod
    def usual_names(cls) -> list[str]:
        raise NotImplementedError

    @property
    def title(self) -> str:
        """As a verdict names it."""
        return self.name

    @property
    def is_release(self) -> bool:
        """Whether it is onnxruntime on a CPU, whose kernels are known."""
        return self.occasions.get("onnx") is When.RUNTIME

    @property
    def caveat(self) -> str:
        """What a check for it leaves out, which the verdict must say."""
        return ""
