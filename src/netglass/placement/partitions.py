"""What follows from where the nodes are: the partitions, their share of the work, the crossings."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from netglass.analysis.analysis import Analysis
from netglass.analysis.cost import activation_bytes
from netglass.graph.order import run_order
from netglass.graph.scope import Scope
from netglass.model.dtypes import DType
from netglass.operators.facts import MOST_VALUES
from netglass.placement.sample import NodeSite
from netglass.targets.placement import Crossing, NodePlacement

_BOOKKEEPING_DTYPES = (DType.INT64, DType.INT32, DType.BOOL)


def bookkeeping(analysis: Analysis) -> set[NodeSite]:
    """The nodes that only work out shapes, positions and masks, which costs a CPU next to nothing.

    They read sizes, constants and the model's integer inputs, and none of its computed data. What
    the model is there to give is never among them, unless it is a size.
    """
    main = analysis.tree.main
    integers = (n for n in main.inputs if analysis.fact(main, n).dtype in _BOOKKEEPING_DTYPES)
    light = {(main, name) for name in integers}
    of_data = set(light)
    found = set()
    for scope in analysis.tree.walk():
        light.update((scope, name) for name in scope.initializers)
        for position in run_order(scope).positions:
            node = scope.nodes[position]
            reads = {(scope.definer(name), name) for name in scope.reads[position]}
            made = [(scope, name) for name in node.outputs]
            if node.op not in ("Shape", "Size"):
                if not reads <= light or _is_heavy(scope, position):
                    continue
                if reads & of_data:
                    of_data.update(made)
                results = scope.output_set.intersection(node.outputs) if scope.is_main else ()
                are_sizes = all(analysis.fact(scope, n).dtype is DType.INT64 for n in results)
                if results and (reads & of_data or not are_sizes):
                    continue
            light.update(made)
            found.add(NodeSite(scope, position))
    return found


def _is_heavy(scope: Scope, position: int) -> bool:
    """A look-up in a table of weights, or a subgraph."""
    weights = filter(None, map(scope.stored, scope.reads[position]))
    has_table = any(w.dtype not in _BOOKKEEPING_DTYPES and w.size > MOST_VALUES for w in weights)
    return has_table or position in scope.children


def placement_of(
    analysis: Analysis,
    taken: Collection[NodeSite],
    elsewhere: Collection[NodeSite],
    light: Collection[NodeSite],
    partitions: int | None,
) -> NodePlacement:
    main = analysis.tree.main
    phases = _phases(main, taken, elsewhere, light)
    if partitions is None:
        partitions = max((max(phases.values(), default=0) + 1) // 2, int(bool(taken)))
    return NodePlacement(
        [site.scope.node_id(site.position) for site in taken],
        [site.scope.node_id(site.position) for site in elsewhere],
        partitions,
        _macs_share(analysis, phases),
        list(_crossings(analysis, phases)),
    )


def _phases(
    main: Scope,
    taken: Collection[NodeSite],
    elsewhere: Collection[NodeSite],
    light: Collection[NodeSite],
) -> dict[int, int]:
    """The earliest turn of each node, if the CPU has the even turns and the target the odd ones.

    A node that the runtime fused away goes with those before it.
    """
    phases: dict[int, int] = {}
    for position in run_order(main).positions:
        site = NodeSite(main, position)
        before = [phases[at] for at in main.predecessors(position) if at in phases]
        if site in light and (site in elsewhere or site not in taken):
            continue
        if site in taken or site in elsewhere:
            phase = max(before, default=0)
            phases[position] = phase + (phase % 2 != (site in taken))
        elif before:
            phases[position] = max(before)
    return phases


def _crossings(analysis: Analysis, phases: dict[int, int]) -> Iterator[Crossing]:
    main = analysis.tree.main
    sides = {position: "target" if phase % 2 else "cpu" for position, phase in phases.items()}
    for name, producer in main.producer.items():
        consuming = {sides[at] for at in main.consumers.get(name, ()) if at in sides}
        for side in consuming - {sides[producer]} if producer in sides else ():
            yield Crossing(name, side, activation_bytes(analysis.fact(main, name)))


def _macs_share(analysis: Analysis, phases: dict[int, int]) -> float | None:
    costs = analysis.costs.main.nodes
    if not (total := analysis.costs.total.macs):
        return None
    return 1 - sum(costs[at].known_macs for at, phase in phases.items() if phase % 2 == 0) / total
