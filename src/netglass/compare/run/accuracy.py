"""From a trace of values to nodes, layers and modules."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Mapping

from netglass.compare.differences import Differences
from netglass.compare.quantized import CONVERSIONS, quantized_operands
from netglass.compare.run.anomalies import ValueAddress
from netglass.compare.run.lockstep import Observation
from netglass.compare.run.reach import inherited, lasting, values_behind
from netglass.compare.run.results import (
    Culprit,
    InnerComparison,
    LayerError,
    ModuleAccuracy,
    NodeOutput,
)
from netglass.compare.run.tracing import LOST_DB, Trace
from netglass.compare.structure.nodes import OPERATOR
from netglass.graph.modules import Module, modules_in
from netglass.graph.scope import Scope, ScopeTree

_MOST_NODES_BEHIND = 32
_FEWEST_MODULES, _MOST_MODULES = 4, 20
# How far the SNR must recover, from a lost value or from another, for its loss to be a false alarm.
_RECOVERY_FROM_LOST_DB, _RECOVERY_DB = 20.0, 40.0
_EXACT_DB = 100.0
_SLACK_DB = 3.0


def node_output(tree: ScopeTree, address: ValueAddress | None) -> NodeOutput | None:
    """None for a value that only the lowered form of a model has."""
    scope = address and next((s for s in tree.walk() if s.address == address.scope), None)
    if address is None or scope is None or address.name not in scope.producer:
        return None
    return _output_of(scope, address.name)


def _output_of(scope: Scope, name: str) -> NodeOutput:
    position = scope.producer[name]
    return NodeOutput(scope.node_id(position), scope.nodes[position].op, name)


def _halfway(observations: Mapping[ValueAddress, Observation]) -> Iterator[ValueAddress]:
    """Where one node became several, only the last gives what the one gave."""
    later: dict[ValueAddress, float] = {}
    for address, each in reversed(list(observations.items())):
        best, snr_db = later.get(each.twin, -math.inf), each.comparison.snr_db
        if snr_db < best - _SLACK_DB and not each.comparison.agrees:
            yield address
        later[each.twin] = max(best, snr_db)


class Accuracy:
    def __init__(self, differences: Differences, trace: Trace) -> None:
        self._differences = differences
        self._trace = trace
        self._tree = differences.models.after.tree
        self._pairs = {pair.after.scope.address: pair for pair in differences.nodes}
        self._observations = trace.observations
        self._halfway = set(_halfway(trace.observations))
        self._false_alarms = self._find_false_alarms()

    def inner(self) -> list[InnerComparison]:
        """Without the values that differ only on the way to ones that agree, as false twins do."""
        agreement = {at: float(each.comparison.agrees) for at, each in self._observations.items()}
        agrees_later = lasting(self._tree, agreement)
        return [
            InnerComparison(
                _output_of(self._scope(address), address.name),
                each.comparison,
                each.added_db,
                agrees_later[address] < 1,
                self._is_telling(address),
                each.is_float,
            )
            for address, each in self._observations.items()
            if address not in self._halfway
            if agrees_later[address] < 1 or (each.comparison.distance and self._is_telling(address))
        ]

    def culprit(self) -> Culprit | None:
        if (verdict := self._trace.culprit) is None:
            return None
        before = inherited(self._tree, self._trace.lasting_db)[verdict.value]
        after = self._observations[verdict.value].comparison.snr_db
        return Culprit(*self._responsible(verdict.value), before, after, verdict.share)

    def layers(self) -> list[LayerError]:
        noise: dict[NodeOutput, float] = {}
        misled = self._misled()
        for address, each in self._observations.items():
            if each.is_float and math.isfinite(each.added_db) and address not in misled:
                layer = self._responsible(self._layer_of(address))
                noise[layer] = noise.get(layer, 0) + 10 ** (-each.added_db / 10)
        found = (LayerError(at.node, at.op, -10 * math.log10(n)) for at, n in noise.items() if n)
        notable = (each for each in found if each.snr_db < self._trace.rounding_db)
        return sorted(notable, key=lambda each: each.snr_db)

    def modules(self) -> list[ModuleAccuracy]:
        main = self._tree.main
        modules = modules_in(main)
        values = [
            (modules[main.producer[address.name]], each.comparison.snr_db)
            for address, each in self._observations.items()
            if address.scope == main.address and each.is_float and self._is_telling(address)
        ]
        chosen: dict[Module, float] = {}
        for depth in range(1, max(map(len, modules), default=0) + 1):
            last: dict[Module, float] = {}
            for module, snr_db in values:
                if module:
                    last.pop(module[:depth], None)  # So that it sorts by its last value.
                    last[module[:depth]] = snr_db
            if len(chosen) >= _FEWEST_MODULES and len(last) > _MOST_MODULES:
                break
            chosen = last
        # A module's few nodes of its own tell little beside its parts.
        outer = {module[:length] for module in chosen for length in range(len(module))}
        return [ModuleAccuracy("/".join(m), db) for m, db in chosen.items() if m not in outer]

    def _scope(self, address: ValueAddress) -> Scope:
        return self._pairs[address.scope].after.scope

    def _is_telling(self, address: ValueAddress) -> bool:
        return address not in self._false_alarms

    def _find_false_alarms(self) -> set[ValueAddress]:
        """The values whose loss is gone further on, but for the culprit's and what comes of it."""
        found = set(self._halfway)
        culprit = self._trace.culprit and self._trace.culprit.value
        for address, each in self._observations.items():
            snr_db = max(each.comparison.snr_db, 0)
            recovery = min(self._trace.lasting_db[address], _EXACT_DB) - snr_db
            needed = _RECOVERY_FROM_LOST_DB if snr_db < LOST_DB else _RECOVERY_DB
            if recovery < needed or address == culprit:
                continue
            sources = (self._observations[at] for at in self._sources(address) if at not in found)
            if not any(source.comparison.snr_db < snr_db + LOST_DB for source in sources):
                found.add(address)
        return found

    def _sources(self, address: ValueAddress) -> Iterator[ValueAddress]:
        """The nearest compared values that it is computed from."""
        scope = self._scope(address)
        names = (name for each in self._unit(address) for name in scope.reads[scope.producer[each]])
        return (at for name in names if (at := address._replace(name=name)) in self._observations)

    def _misled(self) -> set[ValueAddress]:
        """The values whose added error comes of a false twin, as a MatMul is to a whole Gemm.

        The value after such a one seems to add more error than it has.
        """
        misled = set(self._false_alarms)
        for address, each in self._observations.items():
            if each.comparison.distance and each.added_db < each.comparison.snr_db - _SLACK_DB:
                misled.add(address)
                sources = ((at, self._observations[at]) for at in self._sources(address))
                misled.update(
                    at for at, source in sources if source.added_db < each.comparison.snr_db
                )
        return misled

    def _unit(self, address: ValueAddress) -> Iterator[str]:
        """The values that its added error can come from."""

        def is_boundary(name: str) -> bool:
            earlier = self._observations.get(address._replace(name=name))
            return earlier is not None and earlier.has_same_shape

        behind = values_behind(self._scope(address), address.name, is_boundary)
        return itertools.islice(behind, _MOST_NODES_BEHIND)

    def _responsible(self, address: ValueAddress) -> NodeOutput:
        """Of the nodes behind a value: one that was altered, or the match of its twin's node."""
        pair, scope = self._pairs[address.scope], self._scope(address)
        unit = {scope.producer[name]: name for name in self._unit(address)}
        changes = self._differences.nodes[pair]
        for position, name in unit.items():
            own = changes[position].own if position in changes else ()
            is_altered = own and not any(change.what == OPERATOR for change in own)
            if is_altered and scope.stored(name) is None:
                return _output_of(scope, name)
        origin = pair.before.scope.producer.get(self._observations[address].twin.name, -1)
        return _output_of(scope, unit.get(pair.nodes.get(origin, -1), address.name))

    def _layer_of(self, address: ValueAddress) -> ValueAddress:
        """A value is quantised for the sake of its producer, or else of its consumer."""
        scope = self._scope(address)
        if scope.nodes[scope.producer[address.name]].op_type not in CONVERSIONS:
            return address
        chain = [address.name]
        while (node := scope.producer_of(chain[-1])) and node.op_type in CONVERSIONS:
            chain += node.inputs[:1]
        sources = map(scope.producer_of, node.inputs if node else ())
        is_quantized = node is not None and (
            bool(quantized_operands(node))
            or any(each and each.op_type == "DequantizeLinear" for each in sources)
        )
        consumers = (scope.nodes[at] for at in scope.consumers.get(address.name, ()))
        later = [name for each in consumers for name in each.outputs[:1]]
        names = [*reversed(chain)] if is_quantized else [*later, *reversed(chain)]
        options = (address._replace(name=name) for name in names)
        return next(each for each in options if each in self._observations)
