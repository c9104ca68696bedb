"""Where one node took over the work of several."""

from __future__ import annotations

from typing import NamedTuple

from netglass.compare.match.pairing import BodyPair
from netglass.compare.quantized import CONVERSIONS, RESHAPES


class Fusion(NamedTuple):
    parts: list[int]
    """Positions in the first body, without Constants."""
    whole: int
    """The position in the second."""


def find_fusions(pair: BodyPair) -> list[Fusion]:
    """A node fuses the removed ones that lead to the value it now gives."""
    removed = set(pair.removed())
    if not removed:
        return []
    before, after = pair.before, pair.after
    # By the removed node that made a value, the node that makes it now.
    heirs: dict[int, int] = {}
    same_names = ((name, name) for a in sorted(removed) for name in before.nodes[a].outputs)
    for old, new in (*same_names, *pair.read_together()):
        a, b = before.scope.producer.get(old, -1), after.scope.producer.get(new)
        if a in removed and b is not None and after.nodes[b].op_type not in CONVERSIONS:
            b = _before_reshapes(pair, b)
            origin = pair.origins.get(b)
            if origin is None or old == new or before.nodes[origin].op != after.nodes[b].op:
                heirs.setdefault(a, b)
    free = {a for a in removed - heirs.keys() if before.nodes[a].op_type != "Constant"}
    fusions: dict[int, Fusion] = {}
    for last, whole in sorted(heirs.items()):
        origin, parts = pair.origins.get(whole), [last]
        for part in parts:
            for source in before.scope.predecessors(part):
                if source in free or (source == origin and source not in parts):
                    free.discard(source)
                    parts.append(source)
        if len(parts) > 1 and (origin is None or origin in parts):
            fusions.setdefault(whole, Fusion(sorted(parts), whole))
    return list(fusions.values())


def _before_reshapes(pair: BodyPair, position: int) -> int:
    """A new Reshape after a new kind of node only tidies up, as after a Gemm that was a MatMul."""
    node = pair.after.nodes[position]
    if node.op_type not in RESHAPES or position in pair.origins or not node.inputs:
        return position
    source = pair.after.scope.producer.get(node.inputs[0], position)
    origin = pair.origins.get(source)
    is_new = origin is None or pair.before.nodes[origin].op != pair.after.nodes[source].op
    return source if is_new else position
