"""A laid-out sheet."""

from __future__ import annotations

from netglass.drawing import svg
from netglass.drawing.diagram import Diagram
from netglass.drawing.scene.items import Item
from netglass.drawing.sheet import Edge, Placed, Sheet
from netglass.page.payloads import BoxData, EdgeData, SheetData, links


def describe_sheet(diagram: Diagram, sheet: Sheet, inside: Item) -> SheetData:
    heat, shares = sheet.heat, sheet.shares()
    is_whole = inside is diagram.root

    def box(placed: Placed) -> BoxData:
        """What has its default is left out, since a sheet may have very many boxes."""
        item, card, x, y, width, height = placed
        described: BoxData = {
            "id": item.id,
            "kind": item.kind,
            "title": card.title,
            "category": item.category,
            "parent": (item.parent or inside).id,
            "bounds": (round(x, 1), round(y, 1), round(width, 1), round(height, 1)),
        }
        if card.lines:
            described["lines"] = card.lines
        if item.is_group:
            described["group"] = True
        if item.is_group and item.is_port:
            described["family"] = True
        if item.is_faint:
            described["faint"] = True
        if item.change:
            described["change"] = item.change
        if item in shares:
            described["share"] = shares[item]
        if heat and (step := heat.step(item)) is not None:
            described["heat"] = step + 1
        if (made := item.stands_for) and diagram.has(made.leaf):
            described["value"] = (made.leaf.id, made.name)
        return described

    def edge(drawn: Edge) -> EdgeData:
        flow, (xs, ys) = drawn.flow, zip(*drawn.points, strict=True)
        return {
            "source": flow.source.id,
            "target": flow.target.id,
            "value": (flow.made.leaf.id, flow.made.name),
            "type": flow.type,
            "line": svg.line_path(drawn, sheet.is_sideways),
            "head": svg.arrowhead_path(drawn, sheet.is_sideways),
            "faint": drawn.is_faint,
            "former": flow.is_former,
            "bounds": (min(xs), min(ys), round(max(xs) - min(xs)), round(max(ys) - min(ys))),
        }

    return {
        "width": round(sheet.width),
        "height": round(sheet.height),
        "sideways": sheet.is_sideways,
        "path": [] if is_whole else links([*diagram.groups_around(inside), inside]),
        "boxes": list(map(box, sheet.boxes)),
        "frames": list(map(box, sheet.frames)),
        "edges": list(map(edge, sheet.edges)),
        "stubs": [(flow.source.id, flow.target.id) for flow in sheet.stubs],
        "labels": [
            (label.text, round(label.x, 1), round(label.y, 1), label.item.id)
            for label in sheet.labels
        ],
        "legend": {"title": heat.title, "steps": heat.labels()} if heat else None,
    }
