"""What each node costs. `profile`, pictures and the viewer all take their figures from here."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property, lru_cache, reduce
from operator import itemgetter
from typing import Any, NamedTuple

from netglass.analysis.infer.engine import Frame
from netglass.analysis.parameters import (
    ParameterNotes,
    parameter_count,
    parameter_notes,
    weights_of,
)
from netglass.graph.liveness import derived_from_weights
from netglass.graph.modules import Module, modules_in
from netglass.graph.scope import Scope
from netglass.model.dtypes import DType
from netglass.model.tensor import AnyTensor, Tensor
from netglass.operators.catalog import keeps_weight
from netglass.operators.evaluation import count_macs
from netglass.operators.facts import SEQUENCE, TENSOR, Fact
from netglass.operators.sizes import Expr, Size, larger, total
from netglass.text import human_bytes, human_count


class Figure(NamedTuple):
    """An amount, of which only a part may be known."""

    known: int
    is_exact: bool = True

    @property
    def exact(self) -> int | None:
        return self.known if self.is_exact else None

    def text(self, unit: Callable[[int], str] = human_count) -> str:
        if self.is_exact:
            return unit(self.known)
        return f"at least {unit(self.known)}" if self.known else "unknown"


class Cost(NamedTuple):
    """Of one node or of several, with all that their subgraphs and the functions they call do."""

    nodes: int = 0
    nested_nodes: int = 0
    """Those in their subgraphs and functions, which `nodes` leaves out."""
    parameters: int = 0
    weight_bytes: int = 0
    known_macs: int = 0
    known_activation_bytes: int = 0
    macs_gaps: int = 0
    """How many of the nodes have MACs beyond the known ones."""
    activation_gaps: int = 0

    @property
    def macs(self) -> int | None:
        return None if self.macs_gaps else self.known_macs

    @property
    def activation_bytes(self) -> int | None:
        return None if self.activation_gaps else self.known_activation_bytes

    def figure(self, name: str) -> Figure:
        """`name` is one of FIGURES."""
        if name == "macs":
            return Figure(self.known_macs, not self.macs_gaps)
        if name == "activation_bytes":
            return Figure(self.known_activation_bytes, not self.activation_gaps)
        return Figure(getattr(self, name))

    def text(self, name: str) -> str:
        return self.figure(name).text(FIGURES[name])

    def figures(self) -> dict[str, int | None]:
        """None for one that is only partly known."""
        return {name: self.figure(name).exact for name in FIGURES}

    def to_dict(self) -> dict[str, Any]:
        counts = {"nodes": self.nodes, "nested_nodes": self.nested_nodes}
        return counts | self.figures() | {"known_macs": self.known_macs}


FIGURES: dict[str, Callable[[int], str]] = {
    "macs": human_count,
    "parameters": human_count,
    "weight_bytes": human_bytes,
    "activation_bytes": human_bytes,
}
"""Each with the way to write it."""


def total_cost(costs: Iterable[Cost]) -> Cost:
    return Cost(*map(sum, zip(*costs, strict=True)))


@lru_cache(maxsize=4096)
def added_cost(first: Cost, second: Cost) -> Cost:
    """Equal costs are then one object, and a deep model has few."""
    return total_cost([first, second])


def _weight_cost(weight: AnyTensor) -> Cost:
    if type(weight) is Tensor and weight.dtype.bits:
        return _dense_cost(weight.dtype, tuple(weight.shape))
    return Cost(parameters=parameter_count(weight), weight_bytes=weight.nbytes)


@lru_cache(maxsize=4096)
def _dense_cost(dtype: DType, shape: tuple[int, ...]) -> Cost:
    like = Tensor("", dtype, shape)
    return Cost(parameters=like.size, weight_bytes=like.nbytes)


def activation_bytes(fact: Fact) -> int | None:
    if fact.kind == SEQUENCE and fact.items is not None:
        sizes = list(map(activation_bytes, fact.items))
        return None if None in sizes else sum(filter(None, sizes))
    if fact.kind != TENSOR or fact.shape is None or not fact.dtype.bits:
        return None
    count = 1
    for size in fact.shape:
        if not isinstance(size, int):
            return None
        count *= size
    return fact.dtype.byte_size(count)


class ModelCosts:
    """The costs of a model at the sizes of its analysis."""

    def __init__(self, main: Frame, frame_of: Callable[[Scope], Frame]) -> None:
        self.tree = main.scope.tree
        self.frame_of = frame_of
        """Gives a frame to a scope that inference did not enter."""
        self.weights = {scope: weights_of(scope) for scope in self.tree.walk(training=True)}
        self._contents: dict[Scope, _Contents] = {}
        self._macs: dict[Frame, list[Size | None]] = {}
        self._least_macs: dict[Frame, int] = {}
        self._main = main

    @cached_property
    def main(self) -> FrameCosts:
        return self.by_itself(self._main)

    @cached_property
    def total(self) -> Cost:
        """With the weights that no node uses."""
        weights = (weight for scope in self.tree.walk() for weight in self.weights[scope].values())
        stored = total_cost(map(_weight_cost, weights))
        return total_cost(self.main.nodes)._replace(
            parameters=stored.parameters, weight_bytes=stored.weight_bytes
        )

    @cached_property
    def macs_formula(self) -> str | None:
        """The MACs over the inputs' symbols, if they follow from those."""
        macs, repeats = self.main.macs, Counter(self._main.twins)
        try:
            counts = [None if (own := macs[at]) is None else own * n for at, n in repeats.items()]
            whole = None if None in counts else total(filter(None, counts))
        except OverflowError:
            return None
        fresh = self._main.engine.fresh_names
        depends_on_data = isinstance(whole, Expr) and not fresh.isdisjoint(whole.symbols)
        return None if whole is None or depends_on_data else str(whole)

    @cached_property
    def parameter_notes(self) -> ParameterNotes:
        return parameter_notes([scope.body for scope in self.tree.walk()])

    def by_itself(self, frame: Frame) -> FrameCosts:
        """One run of a graph or a function, as if nothing had run before it."""
        unclaimed = {id(weight) for each in self.weights.values() for weight in each.values()}
        return FrameCosts(self, frame, {}, unclaimed, 1)

    def macs(self, frame: Frame) -> list[Size | None]:
        """Of each node, in one run of the frame. None where they can't be told."""
        # Calls share frames. Else nested functions would be counted exponentially often.
        if frame not in self._macs:
            own = {
                at: self._macs_within(frame, at) if at in frame.children else _own_macs(frame, at)
                for at in frame.originals()
            }
            self._macs[frame] = [own[twin] for twin in frame.twins]
        return self._macs[frame]

    def _macs_within(self, frame: Frame, position: int) -> Size | None:
        """Those of the dearest branch, or of all turns of a body."""
        bodies = list(map(self.macs, frame.children[position]))
        if any(None in body for body in bodies):
            return None
        repeats = frame.repeats.get(position, 1)
        try:
            most = reduce(larger, (total(filter(None, body)) for body in bodies))
            return 0 if most == 0 else None if repeats is None else most * repeats
        except OverflowError:
            return None

    def least_macs(self, frame: Frame, position: int) -> int:
        """The part of a node's MACs that is known."""
        macs, repeats = self.macs(frame)[position], frame.repeats.get(position, 1)
        if isinstance(macs, int):
            return macs
        if position not in frame.children or not isinstance(repeats, int):
            return 0
        for child in frame.children[position]:
            if child not in self._least_macs:
                positions = range(len(child.scope.nodes))
                self._least_macs[child] = sum(self.least_macs(child, at) for at in positions)
        return repeats * max(self._least_macs[child] for child in frame.children[position])

    def contents(self, scope: Scope, position: int) -> _Contents:
        """What a node's subgraphs hold, or the function that it calls."""
        callee = self.tree.callee(scope.nodes[position])
        inner = [callee] if callee else scope.children.get(position)
        return _joined(map(self._contents_of, inner)) if inner else _NOTHING

    def _contents_of(self, scope: Scope) -> _Contents:
        if scope not in self._contents:
            self._contents[scope] = _NOTHING  # A function may call itself.
            own = _Contents(len(scope.nodes), {id(w): w for w in self.weights[scope].values()})
            inner = (self.contents(scope, at) for at in range(len(scope.nodes)))
            self._contents[scope] = _joined([own, *inner])
        return self._contents[scope]


def _own_macs(frame: Frame, position: int) -> Size | None:
    if position in frame.unknown_operators:
        return None
    operator = frame.operator_at(position)
    if operator is None or operator.macs is None:
        return 0
    call = frame.call_at(position)
    call.outputs = list(map(frame.fact, call.node.outputs))
    return count_macs(operator, call)


class _Contents(NamedTuple):
    nodes: int
    weights: Mapping[int, AnyTensor]
    """By their ids."""


_NOTHING = _Contents(0, {})


def _joined(parts: Iterable[_Contents]) -> _Contents:
    nodes, weights = 0, dict[int, AnyTensor]()
    for part in parts:
        nodes += part.nodes
        weights.update(part.weights)
    return _Contents(nodes, weights)


class FrameCosts:
    """The cost of each node of a scope, in one place where that runs.

    MACs are those of a whole run of the model. A weight goes to the first node that uses it.
    """

    def __init__(
        self,
        model: ModelCosts,
        frame: Frame,
        outer_weights: Mapping[str, AnyTensor],
        unclaimed: set[int],
        runs: int | None,
    ) -> None:
        """`unclaimed` has the ids of the weights that may count here."""
        self.frame, self._model, self._runs = frame, model, runs
        scope = frame.scope
        self._weights = {**outer_weights, **model.weights[scope]}
        self._claims: dict[int, set[int]] = {}
        self._derived = derived_from_weights(scope)
        self.prepared = set(derived_from_weights(scope, keeps_weight, self._derived))
        """The nodes whose results are still weights, only of another type or layout."""
        self.macs = model.macs(frame)
        """In one run of the frame, and over the symbols that have no size."""
        own = {position: self._cost(position) for position in frame.originals()}
        self.nodes = [own[twin] for twin in frame.twins]
        idle = {at: own[at]._replace(known_activation_bytes=0, activation_gaps=0) for at in own}
        for position in self.prepared:
            self.nodes[position] = idle[frame.twins[position]]
        self._claim_weights(own, unclaimed)

    @cached_property
    def modules(self) -> list[Module]:
        """The module that each node's cost goes to."""
        return modules_in(self.frame.scope, self._derived)

    def within(self, position: int) -> list[FrameCosts]:
        """Of the function that a node calls, or of each of its subgraphs."""
        scope, model = self.frame.scope, self._model
        node, unclaimed = scope.nodes[position], set(self._claims.get(position, ()))
        callee = model.tree.callee(node)
        entered = {frame.scope: frame for frame in self.frame.children.get(position, ())}
        repeats = self.frame.repeats.get(position, 1)
        runs = self._runs * repeats if self._runs is not None and isinstance(repeats, int) else None
        found = []
        for inner in [callee] if callee else scope.children.get(position, ()):
            names = (
                zip(inner.inputs, node.inputs, strict=False)
                if callee
                else ((name, name) for name in inner.captures)
            )
            weights = {own: self._weights[name] for own, name in names if name in self._weights}
            frame = entered.get(inner) or model.frame_of(inner)
            found.append(
                FrameCosts(model, frame, weights, unclaimed, runs if inner in entered else None)
            )
        return found

    def _cost(self, position: int) -> Cost:
        """Without its weights."""
        frame, model, macs = self.frame, self._model, self.macs[position]
        outputs = filter(None, frame.scope.nodes[position].outputs)
        sizes = [activation_bytes(frame.fact(name)) for name in outputs]
        is_exact = isinstance(macs, int) and (self._runs is not None or not macs)
        return Cost(
            nodes=1,
            nested_nodes=model.contents(frame.scope, position).nodes,
            known_macs=0 if macs == 0 else (self._runs or 0) * model.least_macs(frame, position),
            known_activation_bytes=sum(filter(None, sizes)),
            macs_gaps=int(not is_exact),
            activation_gaps=int(None in sizes),
        )

    def _claim_weights(self, own: Mapping[int, Cost], unclaimed: set[int]) -> None:
        holders = {position for position, cost in own.items() if cost.nested_nodes}
        for position, weight in sorted(self._uses(holders), key=itemgetter(0)):
            if id(weight) in unclaimed:
                unclaimed.remove(id(weight))
                self.nodes[position] = added_cost(self.nodes[position], _weight_cost(weight))
                if position in holders:
                    self._claims.setdefault(position, set()).add(id(weight))

    def _uses(self, holders: Iterable[int]) -> Iterator[tuple[int, AnyTensor]]:
        """Each weight after the first node that reads it, and after those that hold it."""
        scope = self.frame.scope
        for name, weight in self._weights.items():
            if consumers := scope.consumers.get(name):
                yield consumers[0], weight
        for position in holders:
            for weight in self._model.contents(scope, position).weights.values():
                yield position, weight
