"""All that a vendor says about one model."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from netglass.analysis.analysis import Analysis
from netglass.placement.asking import Asker
from netglass.placement.causes import Cause, CauseFinder
from netglass.placement.partitions import bookkeeping, placement_of
from netglass.placement.refusals import RefusalSearch
from netglass.placement.sample import NodeSite, Sample
from netglass.run.child import AbortedError
from netglass.run.inlining import check_inlined_size
from netglass.targets.placement import NodePlacement
from netglass.targets.vendor import Assignment, Vendor


class VendorVerdict(NamedTuple):
    product: str
    placement: NodePlacement
    refused: dict[NodeSite, tuple[Cause, str]]
    """With the vendor's own words."""
    left_on_cpu: dict[NodeSite, Cause]
    """Where that costs time."""
    of_whole_model: str = ""
    """Why it refuses the model, if no node is at fault."""
    unasked: int = 0
    """The nodes behind refused ones that it was never shown."""


def survey(analysis: Analysis, vendor: Vendor) -> VendorVerdict:
    vendor.require()
    check_inlined_size(analysis.model)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="netglass-")))
        threads = stack.enter_context(ThreadPoolExecutor(1))
        asker = stack.enter_context(closing(Asker(vendor, folder)))
        started = threads.submit(asker.product)  # Its libraries load while the copy is written.
        sample = Sample(analysis, folder)
        stack.enter_context(sample.model)
        product = started.result()
        try:
            return _verdict(asker, sample, product)
        except AbortedError as error:
            return VendorVerdict(product, NodePlacement([], [], 0, None, []), {}, {}, error.message)


def _verdict(asker: Asker, sample: Sample, product: str) -> VendorVerdict:
    search = RefusalSearch(asker, sample)
    search.run()
    answer, shown = search.answer, [site for site in sample.sites if site not in sample.left_out]
    if answer is None:
        sides = {}
    elif answer.assignments is None:
        sides = dict.fromkeys(shown, True)
    else:
        sides = _sides(sample, shown, answer.assignments)
    sides |= dict.fromkeys(search.reasons, False)
    taken = dict.fromkeys(site for site in sample.sites if sides.get(site))
    elsewhere = dict.fromkeys(site for site in sample.sites if sides.get(site) is False)
    light = bookkeeping(sample.analysis) - search.reasons.keys() if taken and elsewhere else set()
    partitions = answer.partitions if answer and not search.reasons else None
    finder = CauseFinder(asker, sample, search.lacking)
    costly = (site for site in elsewhere if site not in light and site not in search.reasons)
    unasked = len(sample.left_out if answer else sample.sites) - len(search.reasons)
    return VendorVerdict(
        product,
        placement_of(sample.analysis, taken, elsewhere, light, partitions),
        {s: (finder.cause(s), search.reasons[s]) for s in elsewhere if s in search.reasons},
        {site: finder.cause(site) for site in costly},
        search.of_whole_model,
        unasked if search.reasons else 0,
    )


def _sides(
    sample: Sample, shown: list[NodeSite], assignments: Sequence[Assignment]
) -> dict[NodeSite, bool]:
    """Whether each node is on the target. One that became several is there only if all are."""
    sides: dict[NodeSite, bool] = {}
    nameless = []
    for each in assignments:
        sites = sample.sites_in(each.name)
        nameless += [] if sites else [each]
        for site in sites:
            sides[site] = sides.get(site, True) and each.is_on_target
    # A node that is made anew, or from an operator's body, has at most the operator's name.
    vanished: dict[str, list[NodeSite]] = {}
    for site in (site for site in shown if site not in sides):
        vanished.setdefault(site.node.op_type, []).append(site)
    for each in nameless:
        expanded = [op_type for op_type in vanished if f"_{op_type}_" in each.name]
        for op_type in expanded or ([] if each.is_on_target else [each.op_type]):
            for site in vanished.get(op_type, ()):
                sides[site] = sides.get(site, True) and each.is_on_target
    return {site: side for site, side in sides.items() if site not in sample.left_out}
