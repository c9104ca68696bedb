"""Hold `check --target onnxruntime:X` against the wheel of X, on ONNX's node tests.

    python -m tools.compare_releases [VERSION...]

Each test is judged as it is, and again stamped with the highest versions that X loads, since
many would otherwise fail for their version alone. Disagreements are listed. The exit status is 1
if the agreement on the tests as they are is under 99%.
"""

from __future__ import annotations

import sys
from collections import Counter
from typing import Any

import onnx

import netglass as ng
from netglass.targets.onnxruntime import Release, release_of
from tools.node_tests import feeds_of, node_tests
from tools.wheels import Wheel

_VERSIONS = ("1.17", "1.20", "1.23")
_LEAST_AGREEMENT = 0.99


def _restamped(model: onnx.ModelProto, release: Release) -> onnx.ModelProto:
    copy = onnx.ModelProto()
    copy.CopyFrom(model)
    copy.ir_version = min(copy.ir_version, release.ir_version)
    for opset in copy.opset_import:
        opset.version = min(opset.version, release.opsets.get(opset.domain, opset.version))
    return copy


def _refusal(wheel: Wheel, model: onnx.ModelProto, feeds: dict[str, Any] | None) -> str:
    refusal = wheel.refusal(model, feeds, optimize=True)
    return "" if "numpy type" in refusal.lower() else refusal  # It ran, and numpy can't hold that.


def agreement(version: str, cases: list[Any], *, restamp: bool) -> Counter[str]:
    release, counts = release_of(version), Counter[str]()
    with Wheel(None if release.is_newest else version) as wheel:
        for case in cases:
            model = _restamped(case.model, release) if restamp else case.model
            refusal = _refusal(wheel, model, feeds_of(case))
            report = ng.check(ng.load(model.SerializeToString()), target=release.name)
            is_error = report.verdict == "error"
            counts.update(models=1, fail=bool(refusal), agree=is_error == bool(refusal))
            if refusal and not is_error:
                print(f"  missed {case.name}: {' '.join(refusal.split())[-200:]}")
            elif is_error and not refusal:
                counts["false alarms"] += 1
                print(f"  false alarm on {case.name}: {report.findings[0].message}")
    return counts


def main(versions: list[str]) -> int:
    cases = node_tests()
    shares: list[float] = []
    for version in versions:
        for restamp in (False, True):
            counts = agreement(version, cases, restamp=restamp)
            share = counts["agree"] / counts["models"]
            shares += [] if restamp else [share]
            print(
                f"onnxruntime {version}{', restamped' if restamp else ''}: agrees on "
                f"{share:.2%} of {counts['models']:,} models, of which {counts['fail']:,} "
                f"fail; {counts['false alarms']} false alarms",
                flush=True,
            )
    return int(min(shares) < _LEAST_AGREEMENT)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or list(_VERSIONS)))
