"""The first NaN and the first overflow in a run. This runs in the child process."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from netglass.compare.run.alignment import is_float
from netglass.graph.address import Address
from netglass.graph.constants import is_constant
from netglass.model.dtypes import DType
from netglass.run.comparator import arrays_in
from netglass.run.stepping.execution import Execution
from netglass.run.stepping.kernels import HALF_TYPES

_MASK = -6e4
"""From here down an input is taken for an attention mask, which may harmlessly reach -inf."""


class ValueAddress(NamedTuple):
    scope: Address
    name: str


class Anomalies:
    def __init__(self) -> None:
        self.first_nan: ValueAddress | None = None
        self.first_overflow: ValueAddress | None = None
        self.entered: set[Address] = set()
        """The scopes that ran."""
        self.elements = 0
        """Of all the values that were computed, as a measure of the run's cost."""

    def watch(self, execution: Execution, position: int) -> None:
        node = execution.scope.nodes[position]
        for name in () if is_constant(node) else filter(None, node.outputs):
            for array in filter(is_float, arrays_in(execution.values.get(name))):
                self.elements += array.size
                if (self.first_nan and self.first_overflow) or np.isfinite(array).all():
                    continue
                address = ValueAddress(execution.scope.address, name)
                if not self.first_nan and np.isnan(array).any():
                    self.first_nan = address
                if not self.first_overflow and _overflows(array, _sources(execution, position)):
                    self.first_overflow = address

    def excuse(self, address: ValueAddress, twin: Any) -> None:
        """An infinity that the other model has too, in a wider type, is no overflow."""
        is_wide = is_float(twin) and DType.of(twin.dtype) not in HALF_TYPES
        if self.first_overflow == address and is_wide and np.isinf(twin).any():
            self.first_overflow = None


def _sources(execution: Execution, position: int) -> Iterable[tuple[Any, bool]]:
    """A node's float inputs, and whether each was computed."""
    scope = execution.scope
    for name in scope.reads[position]:
        is_given = scope.stored(name) is not None or (scope.is_main and name in scope.given)
        for array in filter(is_float, arrays_in(execution.value(name))):
            yield array.astype(np.float32), not is_given


def _overflows(result: Any, sources: Iterable[tuple[Any, bool]]) -> bool:
    if DType.of(result.dtype) not in HALF_TYPES:
        return False
    infinite = result[np.isinf(result)].astype(np.float32)
    goes_up, goes_down = bool((infinite > 0).any()), bool((infinite < 0).any())
    for array, is_computed in sources:
        goes_down = goes_down and not (array <= _MASK).any()
        goes_up = goes_up and not (is_computed and np.isinf(array).any())
    return goes_up or goes_down
