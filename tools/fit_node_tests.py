"""Fit ONNX's node tests to a target, and hold the results against the tests' expected values.

    python -m tools.fit_node_tests TARGET...

Only tests that the newest onnxruntime passes count. An old release must then really run the
result. The exit status is 1 if a result is wrong.
"""

from __future__ import annotations

import sys
from collections import Counter
from contextlib import nullcontext
from typing import Any

import numpy as np
import onnx
import onnxruntime

import netglass as ng
from netglass.edit.draft import Draft
from netglass.targets.registry import target_named
from tools.node_tests import feeds_of, node_tests
from tools.wheels import Wheel


def _is_right(case: Any, data: bytes) -> bool:
    try:
        found = onnxruntime.InferenceSession(data).run(None, feeds_of(case))
        for value, given in zip(found, case.data_sets[0][1], strict=True):
            is_proto = isinstance(given, onnx.TensorProto)
            expected = onnx.numpy_helper.to_array(given) if is_proto else given
            np.testing.assert_allclose(value, expected, case.rtol, max(case.atol, 1e-6))
    except Exception:
        return False
    return True


def _outcome(case: Any, target: str, wheel: Wheel | None) -> str:
    draft = Draft(ng.load(case.model))
    try:
        ng.edit.Fit(target).run(draft)
    except (ng.edit.EditError, ng.UsageError):
        return "refused"
    if not _is_right(case, data := ng.to_bytes(draft.model)):
        return "wrong"
    if draft.findings:
        return "still at fault"
    if wheel and wheel.refusal(onnx.load_from_string(data), feeds_of(case), optimize=True):
        return "said to suit, and does not run"
    return "fitted" if draft.changes[1:] else "suited already"


def main(targets: list[str]) -> int:
    onnxruntime.set_default_logger_severity(4)
    plain = (each for each in node_tests() if "_expanded" not in each.name)
    cases = [each for each in plain if _is_right(each, each.model.SerializeToString())]
    wrong = 0
    for target in targets:
        counts, version = Counter[str](), target_named(target).runtime_version
        with Wheel(version) if version else nullcontext() as wheel:
            for case in cases:
                counts[outcome := _outcome(case, target, wheel)] += 1
                if outcome.startswith(("wrong", "said")):
                    print(f"  {case.name}: {outcome}")
        print(f"{target}: {dict(counts.most_common())} of {len(cases):,}", flush=True)
        wrong += counts["wrong"]
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
