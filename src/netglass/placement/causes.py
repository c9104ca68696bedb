"""Why a vendor does not take a node. It is shown the node alone, with one thing changed."""

from __future__ import annotations

from collections.abc import Collection, Hashable
from typing import NamedTuple

from netglass.model.dtypes import DType
from netglass.model.model import Model
from netglass.operators.runtime import runtime_schema
from netglass.placement.asking import Asker
from netglass.placement.refusals import kind_of
from netglass.placement.sample import NodeSite, Sample
from netglass.text import listing, quoted

_MOST_TRIALS = 150
_SOME_SIZE = 4
_LONGEST_SETTING = 8
"""A longer list is data, as in a forest of trees."""
_USUAL_DTYPES = (DType.FLOAT32, DType.INT32)


class Cause(NamedTuple):
    detail: str
    """It follows the operator's name: `on int64`."""
    fix: str
    attribute: str | None = None


_OPEN_SIZE_FIX = "fix the sizes with `netglass edit --set-dim`, or try them here with --dim"
_UNTOLD = Cause("", "write it with other operators, or do that step outside the model")


class CauseFinder:
    def __init__(self, asker: Asker, sample: Sample, lacking: Collection[NodeSite]) -> None:
        """`lacking` are the nodes whose cause is known: the vendor lacks their operator."""
        self._lacking = lacking
        self._asker = asker
        self._sample = sample
        self._found: dict[Hashable, Cause] = {}
        self._trials_left = _MOST_TRIALS

    def cause(self, site: NodeSite) -> Cause:
        if site in self._lacking:
            return _UNTOLD
        if (kind := kind_of(self._sample, site)) not in self._found:
            self._found[kind] = self._find(site)
        return self._found[kind]

    def _find(self, site: NodeSite) -> Cause:
        sample, node = self._sample, site.node
        facts = [sample.fact(site.scope, name) for name in node.inputs if name]
        results = [sample.fact(site.scope, name) for name in node.outputs if name]
        symbols = sorted({symbol for fact in (*facts, *results) for symbol in fact.symbols})
        given = [symbol for symbol in symbols if symbol in sample.analysis.open_symbols]
        open_size = Cause(f"with the open size {listing(list(map(quoted, given)))}", _OPEN_SIZE_FIX)
        if self._asker.vendor.needs_fixed_sizes and symbols:
            fix = "give it a result of fixed size, or do that step outside the model"
            return open_size if given else Cause("with a size that depends on the data", fix)
        if self._takes(sample.alone(site)):
            fix = "`netglass edit --simplify` may change what it reads or gives"
            return Cause("here, though it takes such a node alone", fix)
        if given and self._takes(sample.alone(site, open_size=_SOME_SIZE)):
            return open_size
        for old in dict.fromkeys(fact.dtype for fact in facts if fact.dtype is not DType.STRING):
            for new in (each for each in _USUAL_DTYPES if old not in (each, DType.FLOAT32)):
                if self._takes(sample.alone(site, dtypes={old: new})):
                    return Cause(f"on {old}", f"it takes {new}: Cast around the node")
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
        return _UNTOLD

    def _takes(self, model: Model | None) -> bool:
        if model is None or not self._trials_left:
            return False
        self._trials_left -= 1
        answer = self._asker.ask(model)
        if answer.refusals or answer.assignments is None:
            return not answer.refusals
        return bool(answer.assignments) and all(each.is_on_target for each in answer.assignments)
