"""A target whose own parser or compiler is asked, in a child process."""

from __future__ import annotations

from collections.abc import Sequence
from importlib.util import find_spec
from typing import ClassVar, NamedTuple

from netglass.errors import UsageError, install_advice
from netglass.targets.target import Target, When


class Refusal(NamedTuple):
    """With only a `reason`, the node at fault is found by halving the graph."""

    reason: str
    node: str = ""
    """Any text that holds the node's name."""
    value: str = ""
    """An output of the node."""
    op: str = ""
    """An operator that it lacks, as `Node.op` spells it. Alone, it stands for all its nodes."""
    reads: str = ""
    """An input of the node."""


class Assignment(NamedTuple):
    """A node as the runtime has it after optimising."""

    name: str
    op_type: str
    is_on_target: bool


class Answer(NamedTuple):
    refusals: Sequence[Refusal] = ()
    assignments: Sequence[Assignment] | None = None
    """None if it takes whatever it does not refuse."""
    partitions: int | None = None
    """None if it does not compile nodes together."""


class Vendor(Target):
    occasions: ClassVar = {"onnx": When.VENDOR}
    rules = "netglass.placement.rules"

    extra = ""
    packages: tuple[str, ...] = ()
    """The modules of which one must be installed."""
    falls_back = False
    """Whether what it does not take runs on the CPU. Its answers then have `assignments`."""
    has_versioned_kernels = False
    """Whether it may take an operator in an older opset, and not in a newer."""
    driver_advice = "check that its drivers and libraries are installed"

    @classmethod
    def named(cls, name: str) -> Vendor | None:
        return cls() if name.lower() == cls.extra else None

    @classmethod
    def usual_names(cls) -> list[str]:
        return [cls.extra]

    def require(self) -> None:
        if not any(map(find_spec, self.packages)):
            raise UsageError(
                f"the target {self.name} needs the package {self.packages[-1]}",
                help=install_advice(self.extra),
            )

    def start(self) -> str:
        """Loads its libraries, and gives its `product`. This runs in the child."""
        try:
            return self.product()
        except (ImportError, OSError) as error:
            message = f"the target {self.name} is installed, but does not load"
            raise UsageError(message, detail=str(error), help=self.driver_advice) from None

    def product(self) -> str:
        """Its name and version. This runs in the child."""
        raise NotImplementedError

    def ask(self, path: str) -> Answer:
        """This runs in the child."""
        raise NotImplementedError
