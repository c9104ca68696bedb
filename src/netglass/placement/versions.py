"""The IR version and the opsets that a vendor refuses, whatever the nodes are."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from netglass.model.graph import Opset
from netglass.model.model import Model
from netglass.placement.asking import USUAL_IR_VERSION, USUAL_OPSET, Asker, one_relu


class RefusedVersion(NamedTuple):
    domain: str | None
    """None for the IR version."""
    version: int
    taken: int
    """The highest that it takes. For a version that is too old, a usual one."""
    reason: str


def refused_versions(asker: Asker, model: Model) -> list[RefusedVersion]:
    if asker.refusal(one_relu(model.ir_version, model.opsets)) is None:
        return []
    asker.confirm_that_it_works()
    found = list(_refused(asker, None, model.ir_version, USUAL_IR_VERSION, one_relu))
    for domain, version in model.opset_versions.items():
        usual = 1 if domain else USUAL_OPSET
        found += _refused(asker, domain, version, usual, partial(_importing, domain))
    return found


def _importing(domain: str, version: int) -> Model:
    return one_relu(opsets=[Opset(domain, version)])


def _refused(
    asker: Asker, domain: str | None, version: int, usual: int, stamped: Callable[[int], Model]
) -> Iterator[RefusedVersion]:
    def is_refused(candidate: int) -> bool:
        return asker.refusal(stamped(candidate)) is not None

    if (reason := asker.refusal(stamped(version))) is not None:
        taken = usual + bisect_left(range(usual + 1, version), True, key=is_refused)
        yield RefusedVersion(domain, version, taken, reason)
