"""From the nodes that a runtime has after optimising, back to those of the file."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from netglass.operators.runtime import runtime_schema
from netglass.placement.asking import Asker
from netglass.placement.sample import NodeSite, Sample
from netglass.targets.onnxruntime import release_of
from netglass.targets.vendor import Assignment


class Sides(NamedTuple):
    is_on_target: dict[NodeSite, bool]
    """A node that became several is there only if all are. One that is folded away is missing."""
    added_on_cpu: Counter[str]
    """The operators of the CPU's nodes that go back to none of the file's."""
    split: set[NodeSite]
    """The nodes that became some on the target and some on the CPU."""


def sides_of(asker: Asker, sample: Sample, assignments: Sequence[Assignment]) -> Sides:
    sides: dict[NodeSite, bool] = {}
    untagged = []
    for each in assignments:
        if not (sites := sample.sites_in(each.name)):
            untagged.append(each)
        for site in sites:
            sides[site] = sides.get(site, True) and each.is_on_target
    added = Counter(each.op_type for each in untagged if not each.is_on_target)
    split = set[NodeSite]()
    if any(map(_is_from_a_body, untagged)):
        vanished = [site for site in sample.shown if site not in sides]
        on_cpu = set(added)
        for site, body in _bodies(asker, sample, vanished):
            left = on_cpu.intersection(each.op_type for each in body if not each.is_on_target)
            sides[site] = not left
            if left and any(each.is_on_target for each in body):
                split.add(site)
            for op_type in left:
                del added[op_type]
    return Sides({site: sides[site] for site in sample.shown if site in sides}, added, split)


def _is_from_a_body(node: Assignment) -> bool:
    """onnxruntime gives these no name, or only the marks that it adds to one."""
    return not node.name or node.name.startswith("_")


def _bodies(
    asker: Asker, sample: Sample, sites: list[NodeSite]
) -> Iterator[tuple[NodeSite, Sequence[Assignment]]]:
    """The nodes that it replaces by their operator's body. Alone, each shows where that goes."""
    by_kind: dict[Hashable, Sequence[Assignment]] = {}
    for site in filter(_has_body, sites):
        if (kind := sample.kind_of(site)) not in by_kind:
            model = sample.alone(site)
            by_kind[kind] = (model and asker.ask(model).assignments) or ()
        if any(map(_is_from_a_body, by_kind[kind])):
            yield site, by_kind[kind]


def _has_body(site: NodeSite) -> bool:
    node = site.node
    schema = runtime_schema(*node.key[:2], site.scope.opset_of(node) or 1)
    return schema is not None and release_of().has_body(schema)
