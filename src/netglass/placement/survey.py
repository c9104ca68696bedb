"""All that a vendor says about one model."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from netglass.analysis.analysis import Analysis
from netglass.formats.handing_over import unchanged_file
from netglass.placement.asking import Asker, VendorProcess, vendor_process
from netglass.placement.assignment import sides_of
from netglass.placement.causes import Cause, CauseFinder, cause_of_lacking
from netglass.placement.partitions import bookkeeping, placement_of
from netglass.placement.refusals import RefusalSearch
from netglass.placement.sample import NodeSite, Sample, sites_of
from netglass.run.child import AbortedError
from netglass.run.inlining import check_inlined_size
from netglass.targets.placement import NodePlacement
from netglass.targets.vendor import Vendor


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
    with vendor_process(vendor) as process:
        check_inlined_size(analysis.model)
        try:
            return _survey(analysis, process)
        except AbortedError as error:
            return refusal_of_all(process.product(), error.message)


def refusal_of_all(product: str, reason: str) -> VendorVerdict:
    return VendorVerdict(product, NodePlacement([], [], 0, None, []), {}, {}, reason)


def _survey(analysis: Analysis, process: VendorProcess) -> VendorVerdict:
    """A vendor that takes a whole file needs no names for its nodes, and so no copy."""
    is_file_enough = not (process.vendor.falls_back or analysis.dims or analysis.shapes)
    path = unchanged_file(analysis.model) if is_file_enough else None
    refusals = process.ask(path).refusals if path else ()
    if path and not refusals:
        placement = placement_of(analysis, dict.fromkeys(sites_of(analysis)), (), (), None)
        return VendorVerdict(process.product(), placement, {}, {})
    with TemporaryDirectory(prefix="netglass-") as folder:
        sample = Sample(analysis, Path(folder))
        with sample.model:
            verdict = _verdict(Asker(process, Path(folder)), sample, process.product())
    if refusals and not (verdict.refused or verdict.of_whole_model):
        return refusal_of_all(verdict.product, refusals[0].reason)  # For how it is stored.
    return verdict


def _verdict(asker: Asker, sample: Sample, product: str) -> VendorVerdict:
    search = RefusalSearch(asker, sample)
    search.run()
    answer, refused = search.answer, search.reasons
    if answer and answer.assignments is not None:
        sides, added_on_cpu, split = sides_of(asker, sample, answer.assignments)
    else:
        sides = dict.fromkeys(sample.shown if answer else (), True)
        added_on_cpu, split = Counter(), set()
    sides |= search.sides_alone | dict.fromkeys(refused, False)
    taken = dict.fromkeys(site for site in sample.sites if sides.get(site))
    elsewhere = dict.fromkeys(site for site in sample.sites if sides.get(site) is False)
    light = bookkeeping(sample.analysis) - refused.keys() if elsewhere else set()
    partitions = answer.partitions if answer and not refused else None
    placement = placement_of(sample.analysis, taken, elsewhere, light, partitions)
    in_part = {s: cause_of_lacking(asker.vendor, s)._replace(detail="in full") for s in split}
    finder = CauseFinder(asker, sample, search.causes | in_part)
    costly = (site for site in elsewhere if site not in light and site not in refused)
    return VendorVerdict(
        product,
        replace(placement, added_on_cpu=dict(added_on_cpu.most_common())),
        {site: (finder.cause(site), refused[site]) for site in elsewhere if site in refused},
        {site: finder.cause(site) for site in costly},
        search.of_whole_model,
        search.unasked,
    )
