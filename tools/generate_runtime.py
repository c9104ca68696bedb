"""Write what the installed onnxruntime has beyond ONNX's schemas: its operators and CPU kernels."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from onnxruntime.capi._pybind_state import get_all_operator_schema

from tools.generate_ops import schema_file, write
from tools.runtime_facts import STANDARD, Facts, Survey, key_of
from tools.wheels import Wheel

FOLDER = Path(__file__).parents[1] / "src/netglass/targets/data"
NEWEST = FOLDER / "onnxruntime.json"

_OWN_OPERATORS_IN = ("", "com.microsoft.nchwc")


def generate() -> dict[str, str]:
    """The text of each file of schemas, by name."""
    own = [each for each in get_all_operator_schema() if key_of(each) not in STANDARD]
    return {
        f"onnxruntime-{domain or 'ai.onnx'}.json": schema_file(
            [each for each in own if each.domain == domain]
        )
        for domain in _OWN_OPERATORS_IN
    }


def newest_facts() -> str:
    with Wheel() as wheel:
        survey = Survey(wheel)
        facts, domains = survey.facts(), survey.other_domains()
    del facts["signatures"]  # The files of schemas hold them.
    type_sets = number_type_sets([facts])
    return as_json({"other_domains": domains, "type_sets": type_sets, **facts})


def number_type_sets(all_facts: list[Facts]) -> list[str]:
    """Replace each set of types in the kernels by its place in the list that this gives."""
    lists = (each for facts in all_facts for each in facts.get("kernels", {}).values())
    kernels = [kernel for each in lists for kernel in each or ()]
    type_sets = sorted({types for kernel in kernels for types in kernel.values()})
    for kernel in kernels:
        kernel.update({name: type_sets.index(types) for name, types in kernel.items()})
    return type_sets


def as_json(data: Any, depth: int = 2) -> str:
    """With a line for each entry at that depth, so that an upgrade gives a diff worth reading."""
    if depth and data and isinstance(data, list):
        return "[\n" + ",\n".join(map(json.dumps, data)) + "\n]"
    if depth and data and isinstance(data, dict):
        lines = (f"{json.dumps(key)}:{as_json(each, depth - 1)}" for key, each in data.items())
        return "{\n" + ",\n".join(lines) + "\n}"
    return json.dumps(data, separators=(",", ":"))


if __name__ == "__main__":
    write(generate())
    NEWEST.write_text(newest_facts() + "\n", encoding="utf-8")
