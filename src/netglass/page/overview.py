"""What the side panel says of the whole model."""

from __future__ import annotations

import os

from netglass.analysis import display
from netglass.analysis.summary import Summary, summarize
from netglass.drawing.diagram import Diagram, outer_bodies
from netglass.drawing.scene import items
from netglass.model.graph import ValueInfo
from netglass.model.model import Model
from netglass.page.payloads import EndData, OverviewData, Row, filled, links
from netglass.text import human_bytes, human_count, listing, plural

_MOST_SUBGRAPHS_LISTED = 200


def describe_overview(diagram: Diagram, *, is_saved: bool = True) -> OverviewData:
    model = diagram.latest
    summary, origin = summarize(model), model.origin
    subgraphs = [group for group in diagram.root.groups() if group.kind == items.SUBGRAPH]

    def port(kind: str, value: ValueInfo) -> EndData:
        notes = (
            display.denotation(value.type, summary.metadata),
            display.exponents_text(value.exponents),
            value.doc_string,
        )
        return {
            "id": f"{kind}:{value.name}",
            "name": value.name,
            "type": str(value.type or "?"),
            "notes": list(filter(None, notes)),
        }

    bodies = outer_bodies(diagram.model)
    return {
        "name": model_name(model),
        "format": display.format_name(summary),
        "figures": _figures(summary),
        "rows": [
            *filled([("file size", human_bytes(origin.size) if origin and is_saved else "")]),
            *display.properties(summary),
            *_counts(summary),
        ],
        "metadata": display.other_metadata(summary.metadata),
        "inputs": [port(items.INPUT, value) for value in summary.inputs],
        "outputs": [port(items.OUTPUT, value) for value in summary.outputs],
        "operators": list(summary.ops.items()),
        "symbols": diagram.symbols,
        "bodies": [{"id": path, "title": body.name or path} for path, body in bodies.items()],
        "subgraphs": links(subgraphs[:_MOST_SUBGRAPHS_LISTED]),
        "vectors": summary.espdl.get("test_inputs", []) + summary.espdl.get("test_outputs", []),
    }


def model_name(model: Model) -> str:
    origin, graph = model.origin, model.graph
    return os.path.basename(origin.name) if origin else (graph and graph.name) or "model"


def _figures(summary: Summary) -> list[Row]:
    return [
        ("nodes", f"{summary.total_nodes:,}"),
        ("parameters", human_count(summary.parameters)),
        ("weights", human_bytes(summary.weight_bytes)),
    ]


def _counts(summary: Summary) -> list[Row]:
    parts = {"subgraph": summary.subgraphs, "function": summary.functions}
    held = ", ".join(plural(count, noun) for noun, count in parts.items() if count)
    files = [f"{use.location} ({human_bytes(use.bytes)})" for use in summary.data_files]
    return filled(
        [
            ("main graph", f"{plural(summary.nodes, 'node')}, with {held}" if held else ""),
            ("data files", listing(files) if files else ""),
        ]
    )
