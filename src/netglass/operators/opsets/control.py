"""Operators with subgraphs."""

from __future__ import annotations

from netglass.operators.facts import OPTIONAL
from netglass.operators.opsets.site import OpsetSite, Results, down_from, expansion, up_to


@up_to(9, "Scan")
def scan_without_a_batch(site: OpsetSite) -> Results:
    """Each value had a batch axis first, and the lengths of the rows came before them."""
    operands = list(filter(None, site.operands[1:]))
    site.refuse_unless(not site.has(0), "sequence_lens")
    site.refuse_unless(all(each.shape[0] == 1 for each in operands), "a batch of more than one")
    results = site.op.at(9).several(
        len(site.node.outputs),
        "Scan",
        *(each.squeeze(0) for each in operands),
        body=site.node.get("body"),
        num_scan_inputs=site.integer("num_scan_inputs"),
        scan_input_directions=site.node.get("directions"),
    )
    return [each.unsqueeze(0) for each in results]


@expansion("OptionalGetElement")
def element_of_a_plain_value(site: OpsetSite) -> Results:
    site.refuse_unless(site.input(0).kind != OPTIONAL, "an optional input")
    return site[0]


@expansion("OptionalHasElement")
def presence_of_a_plain_value(site: OpsetSite) -> Results:
    site.refuse_unless(site.input(0).kind != OPTIONAL, "an optional input")
    return site.op.constant(site.has(0))


@down_from(18, "OptionalHasElement")
def presence_of_an_input(site: OpsetSite) -> Results | None:
    return None if site.has(0) else site.op.constant(False)
