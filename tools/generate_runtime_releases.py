"""Write how each release of onnxruntime differs from the next, and the versions that it loads.

Each wheel since 1.15 is installed and asked, which takes minutes, so this runs by hand after a
change to the locked onnxruntime.
"""

from __future__ import annotations

from contextlib import ExitStack
from copy import deepcopy
from importlib.metadata import version
from typing import Any

from tools.generate_runtime import FOLDER, as_json, number_type_sets
from tools.runtime_facts import Facts, Survey
from tools.wheels import Wheel

_FIRST_ASKED = 15
# These have no wheel for Python 3.11. From onnxruntime.ai/docs/reference/compatibility.html.
_PUBLISHED = {
    **dict.fromkeys((0, 1, 2), (6, 11, 2)),
    **dict.fromkeys((3, 4, 5), (7, 12, 2)),
    **dict.fromkeys((6, 7), (7, 13, 2)),
    8: (7, 14, 2),
    **dict.fromkeys((9, 10), (8, 15, 2)),
    11: (8, 16, 2),
    **dict.fromkeys((12, 13), (8, 17, 3)),
    14: (8, 18, 3),
}


def differences(older: Facts, newer: Facts, highest_opset: int) -> Facts:
    """The entries of the older that differ, with None for those that it lacks."""

    def as_far_as_it_goes(subject: str, entry: Any) -> Any:
        if subject != "function_failures" or entry is None:
            return entry
        failures = {dtype: [n for n in each if n <= highest_opset] for dtype, each in entry.items()}
        return {dtype: opsets for dtype, opsets in failures.items() if opsets}

    found: Facts = {}
    for subject, entries in older.items():
        for key in sorted({*entries, *newer[subject]}):
            is_moot = subject != "signatures" and key not in older["signatures"]
            if is_moot or entries.get(key) == as_far_as_it_goes(subject, newer[subject].get(key)):
                continue
            found.setdefault(subject, {})[key] = deepcopy(entries.get(key))
    return found


def main() -> None:
    newest = int(version("onnxruntime").split(".")[1])
    ceilings: dict[int, Any] = dict(_PUBLISHED)
    history: dict[str, Facts] = {}
    with ExitStack() as wheels:
        survey = Survey(wheels.enter_context(Wheel()))
        ceilings[newest], newer = survey.ceilings, survey.facts()
        for minor in range(newest - 1, _FIRST_ASKED - 1, -1):
            survey = Survey(wheels.enter_context(Wheel(f"1.{minor}")), survey)
            ceilings[minor], facts = survey.ceilings, survey.facts()
            history[f"1.{minor}"], newer = differences(facts, newer, survey.ceilings[1]), facts
            print(f"asked 1.{minor}", flush=True)
    type_sets = number_type_sets(list(history.values()))
    files = {
        "onnxruntime-versions.json": as_json({f"1.{n}": ceilings[n] for n in sorted(ceilings)}, 1),
        "onnxruntime-history.json": as_json({"type_sets": type_sets, "releases": history}, 4),
    }
    for name, text in files.items():
        (FOLDER / name).write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
