"""Hold `check --target VENDOR` against the vendor's answer on the file as it is.

    python -m tools.compare_vendors [--every N] [--target NAME]... [MODEL...]

Without models it takes ONNX's node tests. It lists each verdict that differs, and each refusal
that is on no node.
"""

from __future__ import annotations

import argparse
import sys
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import onnx
from onnx.backend.test.loader import load_model_tests

import netglass as ng
from netglass.run.child import AbortedError, Child
from netglass.targets.registry import target_named
from netglass.targets.vendor import Vendor


def _node_tests(folder: Path, every: int) -> Iterator[Path]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        cases = sorted(load_model_tests(kind="node"), key=lambda case: case.name)
    for case in cases[::every]:
        assert case.model is not None
        onnx.save(case.model, path := folder / f"{case.name}.onnx")
        yield path


def compare(name: str, paths: list[Path]) -> Counter[str]:
    vendor, counts, child = target_named(name), Counter[str](), Child()
    assert isinstance(vendor, Vendor)
    for path in paths:
        try:
            is_refused = bool(child.call(vendor.ask, str(path), seconds=600).refusals)
        except AbortedError:
            is_refused, child = True, Child()
        with ng.load(path) as model:
            errors = [each for each in ng.check(model, target=name) if each.severity == "error"]
        is_placeless = bool(errors) and not any(each.node for each in errors)
        counts.update(models=1, refused=is_refused, placeless=is_placeless)
        counts.update(agree=is_refused == bool(errors))
        if is_placeless or is_refused != bool(errors):
            ours = errors[0].message if errors else "no error"
            print(f"  {path.stem}: {'refused' if is_refused else 'taken'}; {ours}", flush=True)
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", type=Path)
    parser.add_argument("--every", type=int, default=1, help="take only every Nth node test")
    parser.add_argument("--target", action="append")
    given, differences = parser.parse_args(), 0
    with TemporaryDirectory() as folder:
        paths = given.models or list(_node_tests(Path(folder), given.every))
        for name in given.target or ("openvino", "webgpu", "qnn", "tensorrt"):
            counts = compare(name, paths)
            differences += counts["models"] - counts["agree"]
            print(
                f"{name}: agrees on {counts['agree']} of {counts['models']} models; "
                f"{counts['refused']} refused, {counts['placeless']} of them on no node",
                flush=True,
            )
    return int(differences > 0)


if __name__ == "__main__":
    sys.exit(main())
