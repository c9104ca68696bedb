"""Why a vendor does not take a node. It is shown the node alone, with one thing changed."""

from __future__ import annotations

import shlex
from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from netglass.model.dtypes import DType
from netglass.model.model import Model
from netglass.operators.runtime import runtime_schema
from netglass.placement.asking import Asker
from netglass.placement.sample import NodeSite, Sample
from netglass.placement.versions import RefusedVersion
from netglass.targets.vendor import Vendor
from netglass.text import listing, printable, quoted

_MOST_TRIALS = 150
_SOME_SIZE = 4
_MOST_SIZES_NAMED = 6
_LONGEST_SETTING = 8
"""A longer list is data, as in a forest of trees."""
_USUAL_DTYPES = (DType.FLOAT32, DType.INT32)


_most_trials = ContextVar("most_trials", default=_MOST_TRIALS)


@contextmanager
def without_trials() -> Iterator[None]:
    """For a caller who wants to know which nodes, and not why. Trials take most of the time."""
    token = _most_trials.set(0)
    try:
        yield
    finally:
        _most_trials.reset(token)


class Cause(NamedTuple):
    detail: str
    """It follows the operator's name: `on int64`."""
    fix: str
    attribute: str | None = None
    is_for_any_operator: bool = False


def _fit(vendor: Vendor) -> str:
    return f"`netglass edit --fit {vendor.name}`"


def cause_of_lacking(vendor: Vendor, site: NodeSite) -> Cause:
    """Also for a node that it refuses in every form that was tried."""
    from netglass.operators.opsets.site import APPROXIMATIONS, DEQUANTIZATIONS, EXPANSIONS

    if site.node.op in EXPANSIONS:
        return Cause("", f"try {_fit(vendor)}, which writes it with other operators")
    if site.node.op in DEQUANTIZATIONS:
        return Cause("", f"try {_fit(vendor)} with --lossy, which computes it in floats")
    if site.node.op in APPROXIMATIONS:
        return Cause("", f"try {_fit(vendor)}, which may need --lossy to approximate it")
    return Cause("", "write it with other operators, or do that step outside the model")


def cause_of_version(vendor: Vendor, refused: RefusedVersion) -> Cause:
    domain, version, taken, _ = refused
    what = "IR version" if domain is None else f"{printable(domain)} opset".lstrip()
    if version < taken:
        fix = f"export it with a newer {what}"
    elif domain:
        fix = f"it takes up to {taken}: export it for that"
    else:
        fix = f"it takes up to {taken}, to which {_fit(vendor)} converts"
    return Cause(f"at {what} {version}", fix, is_for_any_operator=True)


def _cause_of_open_sizes(vendor: Vendor, own: list[str], of_model: list[str]) -> Cause:
    flags = " ".join(f"--dim {shlex.quote(f'{name}=N')}" for name in of_model[:_MOST_SIZES_NAMED])
    if vendor.needs_fixed_sizes:
        fix = f"it needs fixed sizes: give {flags}, here or with {_fit(vendor)}"
        return Cause("with an open size", fix, is_for_any_operator=True)
    fix = f"try fixed sizes here with {flags}, and store them with `netglass edit --set-dim`"
    return Cause(f"with the open size {listing(list(map(quoted, own)))}", fix)


class CauseFinder:
    def __init__(self, asker: Asker, sample: Sample, known: Mapping[NodeSite, Cause]) -> None:
        self._known = known
        self._asker = asker
        self._sample = sample
        self._found: dict[Hashable, Cause] = {}
        self._trials_left = _most_trials.get()

    def cause(self, site: NodeSite) -> Cause:
        if site in self._known:
            return self._known[site]
        if (kind := self._family(site)) not in self._found:
            self._found[kind] = self._find(site)
        return self._found[kind]

    def _family(self, site: NodeSite) -> Hashable:
        """Nodes that differ only in their fixed sizes share a cause, so that the trials last."""
        node, scope = site.node, site.scope
        facts = [self._sample.fact(scope, name) for name in (*node.inputs, *node.outputs)]
        types = [(each.dtype, len(each.shape or ()), bool(each.symbols)) for each in facts]
        constants = [scope.constant(name) is not None for name in node.inputs]
        return node.key, self._sample.settings_of(site), *types, *constants

    def _find(self, site: NodeSite) -> Cause:
        sample, node = self._sample, site.node
        facts = [sample.fact(site.scope, name) for name in node.inputs if name]
        results = [sample.fact(site.scope, name) for name in node.outputs if name]
        symbols = sorted({symbol for fact in (*facts, *results) for symbol in fact.symbols})
        given = [symbol for symbol in symbols if symbol in sample.analysis.open_symbols]
        open_size = _cause_of_open_sizes(self._asker.vendor, given, sample.analysis.open_symbols)
        if self._asker.vendor.needs_fixed_sizes and symbols:
            fix = "give it a result of fixed size, or do that step outside the model"
            return open_size if given else Cause("with a size that depends on the data", fix)
        if not self._trials_left:
            return Cause("", "mend the other findings first: the search for causes ended there")
        if self._takes(sample.alone(site)):
            fix = "mend its neighbours first; else `netglass edit --simplify` may change them"
            return Cause("here, though it takes such a node alone", fix)
        if given and self._takes(sample.alone(site, open_size=_SOME_SIZE)):
            return open_size
        for old in dict.fromkeys(fact.dtype for fact in facts if fact.dtype is not DType.STRING):
            for new in (each for each in _USUAL_DTYPES if old not in (each, DType.FLOAT32)):
                if self._takes(sample.alone(site, dtypes={old: new})):
                    fix = f"it takes {new}, to which {_fit(self._asker.vendor)} casts where it can"
                    return Cause(f"on {old}", fix)
        schema = runtime_schema(node.domain, node.op_type, site.scope.opset_of(node) or 1)
        optional = (
            [n for n, each in schema.attributes.items() if not each.required] if schema else []
        )
        for name in (
            each.name
            for each in node.attributes
            if each.name in optional and len(each.items) <= _LONGEST_SETTING
        ):
            if self._takes(sample.alone(site, without=name)):
                return Cause(f"with this {name}", "it takes the default: export it so", name)
        return cause_of_lacking(self._asker.vendor, site)

    def _takes(self, model: Model | None) -> bool:
        if model is None or not self._trials_left:
            return False
        self._trials_left -= 1
        answer = self._asker.ask(model)
        if answer.refusals or answer.assignments is None:
            return not answer.refusals
        return bool(answer.assignments) and all(each.is_on_target for each in answer.assignments)
