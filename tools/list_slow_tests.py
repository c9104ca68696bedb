"""Rewrite tests/slow.txt, so that what is left for `make quick` fits in a minute on two cores.

It takes the report of a whole run: `pytest --junitxml=REPORT`.
"""

from __future__ import annotations

import argparse
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

_ROOT = Path(__file__).parents[1]
_LIST = _ROOT / "tests/slow.txt"
_QUICK = ("--collect-only", "--quiet", "-m", "not (slow or browser or install)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=Path)
    parser.add_argument("--seconds", type=float, default=45, help="for all quick tests together")
    arguments = parser.parse_args()

    _LIST.write_text("")
    listed = subprocess.check_output(
        [sys.executable, "-m", "pytest", *_QUICK], cwd=_ROOT, text=True
    )
    unmarked = {line.partition("[")[0] for line in listed.splitlines()}
    seconds: dict[str, float] = {}
    for case in ElementTree.parse(arguments.report).iter("testcase"):
        module, name = case.attrib["classname"].replace(".", "/"), case.attrib["name"]
        if (test := f"{module}.py::{name.partition('[')[0]}") in unmarked:
            seconds[test] = seconds.get(test, 0) + float(case.attrib["time"])

    slow, left = [], sum(seconds.values())
    for test in sorted(seconds, key=seconds.__getitem__, reverse=True):
        if left > arguments.seconds:
            slow.append(test)
            left -= seconds[test]
    _LIST.write_text("".join(f"{test}\n" for test in sorted(slow)))
    print(f"{len(slow)} of {len(seconds)} test functions are listed; the rest took {left:.0f} s")


if __name__ == "__main__":
    main()
