"""What the side panel says of the whole model."""

from __future__ import annotations

import os

from netglass.analysis import display
from netglass.analysis.summary import Summary, summarize
from netglass.drawing.diagram import Diagram, outer_bodies
from netglass.drawing.scene import items
from netglass.model.graph import ValueInfo
from netglass.model.model import Model
from netglass.page import Data, filled
from netglass.text import human_bytes, human_count, plural

_MOST_SUBGRAPHS_LISTED = 200


def describe_overview(diagram: Diagram) -> Data:
    model = diagram.latest
    summary, origin = summarize(model), model.origin
    subgraphs = [group for group in diagram.root.groups() if group.kind == items.SUBGRAPH]

    def port(kind: str, value: ValueInfo) -> Data:
        notes = (
            display.denotation(value.type, summary.metadata),
            display.exponents_text(value.exponents),
            value.doc_string,
        )
        described = {"name": value.name, "type": str(value.type or "?")}
        return described | {"id": f"{kind}:{value.name}", "notes": list(filter(None, notes))}

    return {
        "name": model_name(model),
        "format": model.format,
        "figures": _figures(summary),
        "rows": [
            ("format", display.format_name(summary)),
            *filled([("file size", human_bytes(origin.size) if origin else "")]),
            *display.properties(summary),
            *_counts(summary),
        ],
        "metadata": display.other_metadata(summary.metadata),
        "inputs": [port(items.INPUT, value) for value in summary.inputs],
        "outputs": [port(items.OUTPUT, value) for value in summary.outputs],
        "operators": list(summary.ops.items()),
        "symbols": diagram.symbols,
        "bodies": [(path, body.name or path) for path, body in outer_bodies(diagram.model).items()],
        "subgraphs": [(group.id, group.title) for group in subgraphs[:_MOST_SUBGRAPHS_LISTED]],
        "missing": [use.location for use in summary.data_files if use.unreadable],
        "members": summary.espdl.get("members", []),
        "member": summary.espdl.get("member"),
        "vectors": summary.espdl.get("test_inputs", []) + summary.espdl.get("test_outputs", []),
    }


def model_name(model: Model) -> str:
    origin, graph = model.origin, model.graph
    return os.path.basename(origin.name) if origin else (graph and graph.name) or "model"


def _figures(summary: Summary) -> list[tuple[str, str]]:
    return [
        ("nodes", f"{summary.total_nodes:,}"),
        ("parameters", human_count(summary.parameters)),
        ("weights", human_bytes(summary.weight_bytes)),
    ]


def _counts(summary: Summary) -> list[tuple[str, str]]:
    parts = {"subgraph": summary.subgraphs, "function": summary.functions}
    held = ", ".join(plural(count, noun) for noun, count in parts.items() if count)
    files = (f"{use.location} ({human_bytes(use.bytes)})" for use in summary.data_files[:5])
    return filled(
        [
            ("main graph", f"{plural(summary.nodes, 'node')}, with {held}" if held else ""),
            ("data files", ", ".join(files) + ", …" * (len(summary.data_files) > 5)),
        ]
    )
