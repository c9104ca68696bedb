"""What the side panel says of the whole model."""

from __future__ import annotations

from itertools import islice

from netglass.analysis import display
from netglass.analysis.analysis import Analysis
from netglass.analysis.infer.inputs import sizes_for
from netglass.analysis.summary import Summary, summarize
from netglass.drawing.diagram import Diagram, outer_scopes
from netglass.drawing.scene import items
from netglass.model.graph import ValueInfo
from netglass.page.payloads import (
    MOST_LISTED,
    EndData,
    OverviewData,
    Row,
    filled,
    links,
    model_name,
)
from netglass.text import human_bytes, listing, plural


def describe_overview(diagram: Diagram, *, is_saved: bool = True) -> OverviewData:
    model = diagram.latest
    summary, origin = summarize(model), model.origin
    analysis = diagram.analysis
    if model is not analysis.model:  # That is two models merged.
        analysis = Analysis(model, *sizes_for(model, analysis.dims, analysis.shapes))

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

    bodies = outer_scopes(diagram.analysis.tree)
    return {
        "name": model_name(model),
        "format": display.format_name(summary),
        "nodes": summary.total_nodes,
        "figures": _figures(summary, analysis, diagram.assumed),
        "rows": [
            *filled([("file size", human_bytes(origin.size) if origin and is_saved else "")]),
            *_cost_notes(analysis),
            *display.properties(summary),
            *_counts(summary),
        ],
        "metadata": display.other_metadata(summary.metadata),
        "inputs": [port(items.INPUT, value) for value in summary.inputs[:MOST_LISTED]],
        "outputs": [port(items.OUTPUT, value) for value in summary.outputs[:MOST_LISTED]],
        "inputCount": len(summary.inputs),
        "outputCount": len(summary.outputs),
        "operators": list(summary.ops.items()),
        "symbols": diagram.symbols,
        "bodies": [
            {"id": path, "title": scope.body.name or path} for path, scope in bodies.items()
        ],
        "subgraphs": links(islice(diagram.subgraphs(), MOST_LISTED)),
        "vectors": summary.espdl.get("test_inputs", []) + summary.espdl.get("test_outputs", []),
    }


def _figures(summary: Summary, analysis: Analysis, assumed: list[str]) -> list[Row]:
    total = analysis.costs.total
    figures = [
        ("nodes", f"{summary.total_nodes:,}"),
        ("parameters", total.text("parameters")),
        ("weights", total.text("weight_bytes")),
    ]
    if total.macs or (total.macs is None and not analysis.open_symbols):
        figures.append(("MACs, at sizes of 1" if assumed else "MACs", total.text("macs")))
    return figures


def _cost_notes(analysis: Analysis) -> list[Row]:
    costs = analysis.costs
    rows = costs.parameter_notes.rows(costs.total.parameters)
    if costs.total.macs is None and analysis.open_symbols:
        rows.append(("MACs", f"depend on {listing(analysis.open_symbols)}"))
    return rows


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
