"""Fit ONNX's node tests to a target, and hold the results against the tests' expected values.

    python -m tools.fit_node_tests [--lossy] [--every N] TARGET...

Only tests that the newest onnxruntime passes count. What is said to suit must then run on the old
release, or be taken by the vendor's own code. The exit status is 1 if not, or if a result is wrong.
"""

from __future__ import annotations

import argparse
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias

import numpy as np
import onnx
import onnxruntime

import netglass as ng
from netglass.edit.draft import Draft
from netglass.placement.asking import kept_ready
from netglass.targets.registry import target_named
from tools.compare_vendors import own_answers
from tools.node_tests import feeds_of, node_tests
from tools.vendor_answers import VENDORS
from tools.wheels import Wheel

_Refusal: TypeAlias = Callable[[Any, bytes], str]
"""Why the real target does not take a test's fitted model. Empty if it does."""

_WRONG, _MISJUDGED = "wrong", "said to suit, and does not"
_LOSSY_ERROR = 2e-3


def _is_right(case: Any, data: bytes, allowed: float = 1e-6) -> bool:
    try:
        found = onnxruntime.InferenceSession(data).run(None, feeds_of(case))
        for value, given in zip(found, case.data_sets[0][1], strict=True):
            is_proto = isinstance(given, onnx.TensorProto)
            expected = onnx.numpy_helper.to_array(given) if is_proto else given
            np.testing.assert_allclose(value, expected, case.rtol, max(case.atol, allowed))
    except Exception:
        return False
    return True


@contextmanager
def _real(name: str) -> Iterator[_Refusal]:
    """A chip can't be asked."""
    if version := target_named(name).runtime_version:
        with Wheel(version) as wheel:
            yield lambda case, data: wheel.refusal(
                onnx.load_from_string(data), feeds_of(case), optimize=True
            )
    elif name in VENDORS:
        with TemporaryDirectory() as folder, own_answers(name) as answer:

            def refusal(case: Any, data: bytes) -> str:
                (path := Path(folder, "model.onnx")).write_bytes(data)
                return answer(path).refusal

            yield refusal
    else:
        yield lambda case, data: ""


def _outcome(case: Any, fit: ng.edit.Fit, refusal: _Refusal) -> str:
    draft = Draft(ng.load(case.model))
    try:
        fit.run(draft)
    except (ng.edit.EditError, ng.UsageError):
        return "refused"
    assert draft.fit_verdict is not None
    data, has_lost = ng.to_bytes(draft.model), draft.min_snr_db is not None
    if not (_is_right(case, data, _LOSSY_ERROR) if has_lost else _is_right(case, data)):
        return _WRONG
    if draft.fit_verdict.findings:
        return "still at fault"
    if refusal(case, data):
        return "fails as a caveat says" if _has_own_caveat(fit, draft) else _MISJUDGED
    return "fitted at a loss" if has_lost else "fitted" if draft.changes else "suited already"


def _has_own_caveat(fit: ng.edit.Fit, draft: Draft) -> bool:
    """One that the model does not get for the newest release too."""
    assert draft.fit_verdict is not None
    usual = {target_named(fit.target).caveat, *ng.check(draft.model).caveats}
    return not usual.issuperset(draft.fit_verdict.caveats)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="+")
    parser.add_argument("--lossy", action="store_true")
    parser.add_argument("--every", type=int, default=1, help="take only every Nth node test")
    given, faults = parser.parse_args(), 0
    onnxruntime.set_default_logger_severity(4)
    plain = [each for each in node_tests() if "_expanded" not in each.name][:: given.every]
    cases = [each for each in plain if _is_right(each, each.model.SerializeToString())]
    for target in given.targets:
        counts, fit = Counter[str](), ng.edit.Fit(target, lossy=given.lossy)
        with _real(target) as refusal, kept_ready(target_named(target)):
            for case in cases:
                counts[outcome := _outcome(case, fit, refusal)] += 1
                if outcome in (_WRONG, _MISJUDGED):
                    print(f"  {case.name}: {outcome}", flush=True)
        print(f"{target}: {dict(counts.most_common())} of {len(cases):,}", flush=True)
        faults += counts[_WRONG] + counts[_MISJUDGED]
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main())
