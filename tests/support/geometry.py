"""Measuring a layout from its JSON alone."""

import itertools

import numpy as np

EPSILON = 0.05


def segments(edges):
    """Rows of x1, y1, x2, y2 and the edge's number."""
    rows = [
        (*a, *b, n) for n, edge in enumerate(edges) for a, b in itertools.pairwise(edge["points"])
    ]
    return np.array(rows, float).reshape(-1, 5)


def crossings(edges):
    """The pairs of edges that cross and share no node."""
    rows = segments(edges)
    rows = rows[np.argsort(rows[:, [1, 3]].min(1), kind="stable")]
    tops, pairs = rows[:, [1, 3]].min(1), set()

    def side(line, x, y):
        cross = (line[2] - line[0]) * (y - line[1]) - (line[3] - line[1]) * (x - line[0])
        return np.sign(np.round(cross, 6))

    for index, row in enumerate(rows):
        near = rows[index + 1 : np.searchsorted(tops, max(row[1], row[3]), "right")].T
        hit = side(row, near[0], near[1]) * side(row, near[2], near[3]) < 0
        hit &= side(near, row[0], row[1]) * side(near, row[2], row[3]) < 0
        pairs.update(tuple(sorted((int(row[4]), int(other)))) for other in near[4][hit])
    ends = [{edge["from"], edge["to"]} for edge in edges]
    return sum(not ends[first] & ends[second] for first, second in pairs)


def rectangles(nodes):
    rows = [(n["x"], n["y"], n["x"] + n["width"], n["y"] + n["height"]) for n in nodes]
    return np.array(rows, float).reshape(-1, 4) + np.array([1, 1, -1, -1]) * EPSILON


def assert_sound(layout, *, axis=1, acyclic=True):
    """No nodes overlap, no edge passes through one, and edges join their nodes with the flow."""
    boxes, rows = rectangles(layout["nodes"]), segments(layout["edges"])
    by_id = {node["id"]: box for node, box in zip(layout["nodes"], boxes, strict=True)}
    assert len(by_id) == len(boxes)
    assert (boxes[:, :2] >= 0).all()
    assert (boxes[:, 2:] <= [layout["width"], layout["height"]]).all()
    low, high = np.minimum(rows[:, :2], rows[:, 2:4]), np.maximum(rows[:, :2], rows[:, 2:4])
    for box in boxes:
        assert ((boxes[:, :2] < box[2:]) & (boxes[:, 2:] > box[:2])).all(1).sum() == 1
        # Stricter than need be: not even a segment's bounding box may enter a node.
        assert not ((low < box[2:]) & (high > box[:2])).all(1).any()
    for edge in layout["edges"]:
        points = np.array(edge["points"])
        for point, box in ((points[0], by_id[edge["from"]]), (points[-1], by_id[edge["to"]])):
            assert ((box[:2] - 0.2 <= point) & (point <= box[2:] + 0.2)).all()
        assert not acyclic or (np.diff(points[:, axis]) >= 0).all()
