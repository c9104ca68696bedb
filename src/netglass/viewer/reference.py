"""An operator's prose and examples. They are not ours to ship, so an installed onnx gives them."""

from __future__ import annotations

import ast
import inspect
import re
import textwrap
from pathlib import Path

from netglass.page.payloads import ProseData, Row

_MOST_EXAMPLES = 6


def describe_prose(domain: str, name: str, version: int) -> ProseData | None:
    """Nothing if the onnx package is missing, or doesn't know this version of the operator."""
    try:
        from onnx import defs
    except ImportError:
        return None
    try:
        schema = defs.get_schema(name, version, domain)
    except defs.SchemaError:
        return None
    if schema.since_version != version:
        return None
    parts = {"inputs": schema.inputs, "outputs": schema.outputs}
    notes = {side: {port.name: port.description for port in each} for side, each in parts.items()}
    notes["attributes"] = {key: each.description for key, each in schema.attributes.items()}
    cases = Path(defs.__file__).parents[1] / "backend" / "test" / "case" / "node"
    return {
        "text": inspect.cleandoc(schema.doc or ""),
        "notes": notes,
        "examples": _examples(cases, name)[:_MOST_EXAMPLES],
    }


def _examples(folder: Path, name: str) -> list[Row]:
    """The operator's test cases, read as text: importing them would run them all."""
    files = (path for path in folder.glob("*.py") if path.stem.replace("_", "") == name.lower())
    if (path := next(files, None)) is None:
        return []
    source = path.read_text("utf-8")
    lines = source.splitlines()
    return [
        (
            re.sub("^export_?", "", case.name).replace("_", " ") or "default",
            textwrap.dedent("\n".join(lines[case.body[0].lineno - 1 : case.end_lineno])),
        )
        for case in ast.walk(ast.parse(source))
        if isinstance(case, ast.FunctionDef) and case.name.startswith("export")
    ]
