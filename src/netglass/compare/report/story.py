"""A comparison in a few plain sentences, with repeats summed up. They are safe to print."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from netglass.compare.changes import (
    ADDED,
    DEQUANTISED,
    OTHER_LAYOUT,
    REMOVED,
    Change,
    NodeChange,
    WeightChange,
)
from netglass.compare.report.fusions import find_fusions
from netglass.compare.structure.nodes import INPUT, OPERATOR
from netglass.text import human_bytes, listing, plural, printable, quoted

if TYPE_CHECKING:
    from netglass.compare.comparison import Diff

INTERFACE, MODEL, NODES, WEIGHTS, RUN = "Interface", "Model", "Nodes", "Weights", "Run"

_SCALE_NAME = re.compile("scale|zero_point")
_MOST_NAMED = 3
"""Up to this many things of a kind are named one by one."""


def headline(found: Diff) -> str:
    unread = "" if found.differences.read_weights else ", but the weights' values were not read"
    if found.identical:
        return f"identical{unread}"
    if found.only_renamed:
        aspects = {"inner names": found.renamed, "node order": found.reordered}
        return f"the same apart from {listing([a for a in aspects if aspects[a]])}{unread}"
    nodes = _counts(added=found.added, removed=found.removed, changed=found.changed)
    weights = _counts(
        added=found.added_weights, removed=found.removed_weights, changed=found.weights
    )
    parts = [
        "the interface changed" if found.interface else "",
        _counted("node", nodes or _counts(rewired=found.rewired)),
        _counted("weight", weights | _counts(unreadable=list(found.unreadable_weights))),
    ]
    return ("; ".join(filter(None, parts)) or "the same nodes and weights") + unread


def _counts(**lists: Sequence[object]) -> dict[str, int]:
    return {verb: len(items) for verb, items in lists.items() if items}


def _counted(noun: str, counts: dict[str, int]) -> str:
    """As in `3 nodes added, 1 removed`."""
    return ", ".join(
        f"{f'{count:,}' if at else plural(count, noun)} {verb}"
        for at, (verb, count) in enumerate(counts.items())
    )


def story(found: Diff) -> dict[str, list[str]]:
    """Sentences by heading, the most telling first. A heading with none is left out."""
    sections: dict[str, Iterable[object]] = {
        INTERFACE: _interface_sentences(found.interface),
        MODEL: _property_sentences(found.properties),
        NODES: _node_sentences(found),
        WEIGHTS: _weight_sentences(found),
    }
    if found.run:  # What it takes to run models is loaded only then.
        from netglass.compare.report.accuracy import run_sentences

        sections[RUN] = run_sentences(found.run)
    told = {title: [printable(str(each)) for each in lines] for title, lines in sections.items()}
    return {title: lines for title, lines in told.items() if lines}


def _interface_sentences(changes: list[Change]) -> Iterator[str]:
    groups: dict[Hashable, list[Change]] = {}
    for change in changes:
        pattern = change.pattern or (change.before, change.after)
        groups.setdefault((change.what, pattern), []).append(change)
    for first, *others in groups.values():
        yield str(first)
        if len(others) < _MOST_NAMED:
            yield from map(str, others)
        else:
            yield f"likewise {listing([each.name for each in others], most=2)}"


def _property_sentences(changes: list[Change]) -> Iterator[str]:
    groups: dict[tuple[str, str], list[Change]] = {}
    for change in changes:
        groups.setdefault((change.what, change.kind), []).append(change)
    for (what, kind), group in groups.items():
        if len(group) > _MOST_NAMED:
            yield f"{what} {kind}: {listing([each.name for each in group], most=_MOST_NAMED)}"
        else:
            yield from map(str, group)


def _node_sentences(found: Diff) -> Iterator[str]:
    fused: Counter[tuple[str, str]] = Counter()
    told_before, told_after = set[str](), set[str]()
    for pair in found.differences.nodes:
        for parts, whole in find_fusions(pair):
            fused[
                _recipe([pair.before.nodes[a].op for a in parts]), pair.after.nodes[whole].op
            ] += 1
            told_before.update(map(pair.before.scope.node_id, parts))
            told_after.add(pair.after.scope.node_id(whole))
    became = [node for node in found.changed if node.details[0].what == OPERATOR]
    for (_, _, old, new, _), group in _grouped(
        (node.details[0], node) for node in became if node.name not in told_after
    ):
        if len(group) == 1:
            yield f"{old} became {new} {quoted(group[0].name)}"
        else:
            yield f"{len(group):,} {old} became {new}"
    for (recipe, whole_op), count in fused.most_common():
        times = f"{count:,} x " if count > 1 else ""
        yield f"{times}({recipe}) became {whole_op}"
    yield from _presence(ADDED, [node for node in found.added if node.name not in told_after])
    yield from _presence(REMOVED, [node for node in found.removed if node.name not in told_before])
    replaced = {node.name for node in became}
    yield from _detail_sentences([node for node in found.changed if node.name not in replaced])
    changed = {node.name for node in found.changed}
    if rerouted := sum(node.name not in changed for node in found.rewired):
        yield f"{plural(rerouted, 'node')} rewired to suit"
    if renamed := Counter(change.what for change in found.renamed):
        yield f"renamed {listing([plural(count, what) for what, count in renamed.items()])}"
    if found.reordered:
        yield "the nodes are in another order"


def _recipe(ops: list[str]) -> str:
    return ", ".join(ops) if len(ops) < 5 else _tally(ops, ones=False, most=7)


def _tally(ops: Iterable[str], *, ones: bool = True, most: int = 6) -> str:
    counts = Counter(ops).most_common()
    shown = [f"{count:,} {op}" if ones or count > 1 else op for op, count in counts[:most]]
    if rest := sum(count for _, count in counts[most:]):
        shown.append(plural(rest, "other"))
    return listing(shown, most=most + 1)


def _grouped(items: Iterable[tuple[Change, NodeChange]]) -> list[tuple[Change, list[NodeChange]]]:
    groups: dict[Change, list[NodeChange]] = {}
    for key, node in items:
        groups.setdefault(key, []).append(node)
    return sorted(groups.items(), key=lambda group: -len(group[1]))


def _presence(verb: str, nodes: list[NodeChange]) -> Iterator[str]:
    if len(nodes) > _MOST_NAMED:
        yield f"{verb} {_tally(node.op for node in nodes)}"
    else:
        yield from (f"{verb} {node.op} {quoted(node.name)}" for node in nodes)


def _detail_sentences(nodes: list[NodeChange]) -> Iterator[str]:
    details = [(detail, node) for node in nodes for detail in node.details]
    variety = Counter(_topic(detail) for detail in {detail for detail, _ in details})
    for change, group in _grouped(
        (_topic(detail) if variety[_topic(detail)] > _MOST_NAMED else detail, node)
        for detail, node in details
    ):
        [first, *others] = unique = {node.name: node for node in group}.values()
        who = (
            _tally((n.op for n in unique), most=3) if others else f"{first.op} {quoted(first.name)}"
        )
        yield f"{who}: {change}"


def _topic(change: Change) -> Change:
    """The change without its values, for when they are too various to tell."""
    sides = (None if side is None else "" for side in (change.before, change.after))
    return Change(change.what, "" if change.what == INPUT else change.name, *sides)


def _weight_sentences(found: Diff) -> Iterator[str]:
    twins = found.differences.twins
    if len(found.weights) == 1:
        [change] = found.weights
        where = f" in {change.module}" if change.module else ""
        yield f"{quoted(change.name)}{where}: {weight_text(change)}"
    else:
        kinds = Counter(map(_weight_kind, found.weights))
        yield from (f"{count:,} {kind}" for kind, count in kinds.most_common())
    for verb, unpaired in ((ADDED, twins.added), (REMOVED, twins.removed)):
        weights = [weight for weight in unpaired if weight.is_initializer]
        if len(weights) > _MOST_NAMED:
            size = human_bytes(sum(weight.tensor.nbytes for weight in weights))
            are_scales = all(_SCALE_NAME.search(weight.name) for weight in weights)
            noun = "scales and zero points" if are_scales else "weights"
            yield f"{verb} {len(weights):,} {noun}, {size} in all"
        else:
            yield from (f"{verb} {quoted(each.name)}, {each.tensor.type}" for each in weights)
    if unreadable := list(map(quoted, found.unreadable_weights)):
        yield f"could not read {listing(unreadable, most=_MOST_NAMED)}"


def _weight_kind(change: WeightChange) -> str:
    if OTHER_LAYOUT in change.notes:
        return "with the same values in another layout"
    if change.before.dtype is not change.after.dtype:
        how = ", compared after dequantising" if DEQUANTISED in change.notes else ""
        return f"{change.before.dtype} became {change.after.dtype}{how}"
    return "with other values" if change.before == change.after else "with another shape"


def weight_text(change: WeightChange) -> str:
    if OTHER_LAYOUT in change.notes:
        return "the same values in another layout"
    parts = [f"{change.before} -> {change.after}"] if change.before != change.after else []
    if distance := change.distance:
        shape = [size for size in change.before.shape or () if isinstance(size, int)]
        parts.append(distance.text(() if change.notes else shape))
    return ", ".join(parts) or "other exponents"
