"""A laid-out sheet."""

from __future__ import annotations

from netglass.drawing import svg
from netglass.drawing.diagram import Diagram
from netglass.drawing.scene.items import Item
from netglass.drawing.sheet import Edge, Placed, Sheet
from netglass.page import Data, links


def describe_sheet(diagram: Diagram, sheet: Sheet, inside: Item) -> Data:
    heat, shares = sheet.heat, sheet.shares()
    is_whole = inside is diagram.root

    def box(placed: Placed) -> Data:
        item, card = placed.item, placed.card
        made = item.stands_for
        optional = {
            "lines": card.lines,
            "group": bool(item.children),
            "faint": item.is_faint,
            "change": item.change,
            "share": shares.get(item),
            "heat": None if heat is None or (step := heat.step(item)) is None else step + 1,
            "value": made and made.leaf in diagram.parents and (made.leaf.id, made.name),
        }
        return {
            "id": item.id,
            "kind": item.kind,
            "title": card.title,
            "category": item.category,
            "parent": diagram.parents.get(item, inside).id,
            "bounds": [round(number, 1) for number in placed[2:]],
            **{key: value for key, value in optional.items() if value},
        }

    def edge(drawn: Edge) -> Data:
        flow, (xs, ys) = drawn.flow, zip(*drawn.points, strict=True)
        return {
            "from": flow.source.id,
            "to": flow.target.id,
            "value": (flow.made.leaf.id, flow.made.name),
            "type": flow.type,
            "line": svg.line_path(drawn, sheet.is_sideways),
            "head": svg.arrowhead_path(drawn, sheet.is_sideways),
            "faint": drawn.is_faint,
            "former": flow.is_former,
            "bounds": [min(xs), min(ys), round(max(xs) - min(xs)), round(max(ys) - min(ys))],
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
        "labels": [(text, round(x, 1), round(y, 1)) for text, x, y in sheet.labels],
        "legend": heat and {"title": heat.title, "steps": list(map(heat.text, heat.bounds()))},
    }
