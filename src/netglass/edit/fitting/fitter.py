"""Fitting a draft to a target, and telling what was done and what remains."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import replace

from netglass.checks.findings import Finding
from netglass.edit.draft import Draft
from netglass.edit.fitting.preparing import prepared
from netglass.edit.fitting.remedies import EXACT, LOSSY
from netglass.edit.fitting.search import FitPlan, carry_out, plan
from netglass.edit.fitting.verdict import FitVerdict, NodeAddress, ask
from netglass.placement.causes import without_trials
from netglass.targets.target import Target
from netglass.targets.vendor import Vendor
from netglass.text import listing, plural, printable


def fit(draft: Draft, target: Target, *, lossy: bool) -> FitVerdict:
    """Gives the verdict on the result, in which each finding says why it remains."""
    with without_trials():
        exact = plan(draft, target, prepared(draft, target), EXACT)
        _carry_out(draft, target, exact)
        # It is planned without the flag too, to tell where that would help.
        further = plan(draft, target, exact.verdict, LOSSY, then=EXACT)
    if lossy and further.rounds:
        _carry_out(draft, target, further)
        verdict, reasons = further.verdict, further.excuses
    else:
        verdict, reasons = exact.verdict, exact.excuses | _hints(exact.verdict, further)
    if isinstance(target, Vendor) and not all(place in reasons for place in verdict.places):
        verdict = ask(draft, target)  # Now with the causes.
    return _explained(verdict, reasons)


def _carry_out(draft: Draft, target: Target, chosen: FitPlan) -> None:
    done: dict[str, Counter[str]] = {}
    for remedy, kinds in carry_out(draft, target, chosen.rounds).items():
        done.setdefault(remedy.done, Counter()).update(kinds)
        draft.rounds_differently = True
        if remedy.loss:
            draft.min_snr_db = min(remedy.min_snr_db, draft.min_snr_db or math.inf)
    for wording, kinds in done.items():
        counts = [f"{count:,} {printable(op)}" for op, count in kinds.most_common()]
        draft.say(f"{wording.format(plural(kinds.total(), 'node'))}: {listing(counts, most=8)}")


def _hints(verdict: FitVerdict, lossy: FitPlan) -> dict[NodeAddress, str]:
    if not lossy.rounds:
        return {}
    hints = dict.fromkeys(verdict.places, "add --lossy, which mends it with the others")
    own = {place: f"add --lossy to {remedy.loss}" for place, remedy in lossy.rounds[0].items()}
    return own if lossy.verdict.places else hints | own


def _explained(verdict: FitVerdict, reasons: dict[NodeAddress, str]) -> FitVerdict:
    def advice(finding: Finding, place: NodeAddress | None) -> str:
        if place is None:
            return finding.fix
        return reasons.get(place) or f"no remedy applies; {finding.fix}"

    findings = verdict.findings.items()
    return verdict._replace(findings={replace(f, fix=advice(f, at)): at for f, at in findings})
