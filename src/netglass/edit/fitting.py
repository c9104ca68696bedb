"""Finding, by trial on copies, the remedies after which a target takes a model's nodes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import NamedTuple, TypeAlias

from netglass.checks.findings import Finding, Severity
from netglass.checks.runner import check_analysis
from netglass.edit.draft import Draft
from netglass.edit.new_findings import locate
from netglass.graph.address import Address
from netglass.graph.scope import Scope
from netglass.model.dtypes import DType
from netglass.model.graph import Node
from netglass.model.walk import bodies
from netglass.operators.catalog import has_trait
from netglass.operators.entry import Trait
from netglass.operators.opsets.operand import NotConvertibleError
from netglass.operators.opsets.site import EXPANSIONS, RESTATEMENTS, Expansion
from netglass.operators.schemas import Schema
from netglass.rewrite.evaluation import evaluate
from netglass.rewrite.graph_editor import GraphEditor
from netglass.rewrite.opsets import rewrite_node
from netglass.targets.onnxruntime import release_of
from netglass.targets.target import Target

_MOST_ROUNDS = 3
"""Of remedies for the nodes that remedies brought."""
_MOST_FOLDED_ELEMENTS = 1 << 20
_CODES = {
    *("no-kernel", "release-too-old", "kernel-limit"),
    *("target-refuses", "cpu-fallback"),
    *("espdl-operator", "espdl-limit", "espdl-export"),
}

_Place: TypeAlias = tuple[Address, int]
"""A graph, and a position among its nodes. It holds for each copy of a model."""


class FitVerdict(NamedTuple):
    title: str
    findings: list[Finding]
    """The errors, and the warnings that are about the target."""
    places: list[_Place]
    """Of the nodes that the target does not take."""

    def nodes(self, draft: Draft) -> list[tuple[Scope, Node]]:
        scopes = _scopes(draft)
        return [(scopes[graph], scopes[graph].nodes[at]) for graph, at in self.places]


class Remedy(NamedTuple):
    wording: str
    write: Callable[[GraphEditor, Node, Target], list[Node]]
    """Replaces a node and gives the new ones, or raises NotConvertibleError."""


Round: TypeAlias = dict[_Place, Remedy]
_Choice: TypeAlias = tuple[int | None, Remedy]
"""A node of the model as it was, and what was done with it."""


def _folded(graph: GraphEditor, node: Node, target: Target) -> list[Node]:
    is_constant = all(map(graph.constant, filter(None, node.inputs))) and not graph.subgraphs(node)
    if not is_constant or has_trait(node, Trait.RANDOM):
        raise NotConvertibleError
    sizes = [graph.fact(name).size for name in node.outputs if name]
    if all(isinstance(size, int) and size <= _MOST_FOLDED_ELEMENTS for size in sizes):
        for _, results in evaluate(graph, [[node]]):
            graph.replace(node, *map(results.get, node.outputs))
            return []
    raise NotConvertibleError


def _by_recipe(
    recipes: Mapping[str, Expansion], graph: GraphEditor, node: Node, target: Target
) -> list[Node]:
    if node.op not in recipes:
        raise NotConvertibleError
    return rewrite_node(graph, node, recipes[node.op], release_of(target.runtime_version).runs)


def _widened(dtype: DType | None, graph: GraphEditor, node: Node, target: Target) -> list[Node]:
    """To `dtype`. Without one, to the cheapest that a release is known to take."""
    release, own = release_of(target.runtime_version), {graph.fact(n).dtype for n in node.inputs}
    if node.key[0] or dtype in own or target.is_release != (dtype is None):
        raise NotConvertibleError

    def has_kernel(schema: Schema, opset: int, types: Mapping[str, str]) -> bool:
        is_changed = dtype is None or schema.name != node.op_type or str(dtype) in types.values()
        return is_changed and release.runs(schema, opset, types)

    return rewrite_node(graph, node, None, has_kernel)


_IN_A_WIDER_TYPE = "gave {} a type that it takes"
_REMEDIES = (
    Remedy("folded {}", _folded),
    Remedy("spelled out the settings of {}", partial(_by_recipe, RESTATEMENTS)),
    Remedy("wrote {} with other operators", partial(_by_recipe, EXPANSIONS)),
    *(Remedy(_IN_A_WIDER_TYPE, partial(_widened, to)) for to in (None, DType.INT32, DType.FLOAT32)),
)


def _scopes(draft: Draft) -> dict[Address, Scope]:
    return {scope.address: scope for scope in draft.editor.tree.walk()}


def ask(draft: Draft, target: Target) -> FitVerdict:
    report, scopes = check_analysis(draft.analysis, target=target.name), _scopes(draft)
    findings = [
        each
        for each in report
        if each.severity is Severity.ERROR
        or (each.severity is Severity.WARNING and each.code in _CODES)
    ]
    located = (locate(scopes, each.address) for each in findings if each.code in _CODES)
    places = (
        (scope.address, steps[0].position or 0)
        for scope, steps in located
        if scope and steps and steps[0].field == "node"
    )
    return FitVerdict(report.target, findings, list(dict.fromkeys(places)))


def plan(draft: Draft, target: Target, verdict: FitVerdict) -> tuple[list[Round], FitVerdict]:
    """With the verdict after them. A remedy is dropped if a node that it brings stays at fault."""
    failed: set[_Choice] = set()
    while True:
        trial = _FitTrial(Draft(draft.model), target, verdict, failed)
        while len(trial.rounds) < _MOST_ROUNDS and trial.advance():
            pass
        if not (failures := set(trial.failures())):
            return trial.rounds, trial.verdict
        failed |= failures


class _FitTrial:
    def __init__(self, draft: Draft, target: Target, verdict: FitVerdict, failed: set[_Choice]):
        self._draft, self._target, self._failed = draft, target, failed
        self._descents: dict[int, tuple[Node, _Choice]] = {}
        """For each new node by its `id`, the choice that it goes back to."""
        self.verdict = verdict
        self.rounds: list[Round] = []

    def advance(self) -> bool:
        """Tries a remedy on each node at fault, and asks again. False if there was none."""
        pairs = zip(self.verdict.places, self.verdict.nodes(self._draft), strict=True)
        applied = {place: remedy for place, site in pairs if (remedy := self._treat(*site))}
        if applied:
            self.rounds.append(applied)
            self._draft.commit()
            self.verdict = ask(self._draft, self._target)
        return bool(applied)

    def _treat(self, scope: Scope, node: Node) -> Remedy | None:
        graph, descent = self._draft.editor.graph(scope), self._descents.get(id(node))
        for remedy in _REMEDIES if node in graph else ():
            choice = descent[1] if descent else (self._draft.origin_of(node), remedy)
            if choice in self._failed:
                continue
            try:
                made = remedy.write(graph, node, self._target)
            except NotConvertibleError:
                continue
            self._descents.update((id(each), (each, choice)) for each in made)
            return remedy
        return None

    def failures(self) -> Iterator[_Choice]:
        for _, node in self.verdict.nodes(self._draft):
            if id(node) in self._descents:
                yield self._descents[id(node)][1]


def carry_out(draft: Draft, target: Target, rounds: list[Round]) -> dict[str, Counter[str]]:
    """Gives the operators that were treated, by the wording of their remedy."""
    done: dict[str, Counter[str]] = {}
    domains = _domains(draft)
    for remedies in rounds:
        scopes = _scopes(draft)
        sites = [(scopes[graph], scopes[graph].nodes[at]) for graph, at in remedies]
        for (scope, node), remedy in zip(sites, remedies.values(), strict=True):
            done.setdefault(remedy.wording, Counter())[node.op_type] += 1
            remedy.write(draft.editor.graph(scope), node, target)
        draft.commit()
    if gone := domains - _domains(draft) - {""}:
        draft.model.opsets = [each for each in draft.model.opsets if each.domain not in gone]
    return done


def _domains(draft: Draft) -> set[str]:
    return {node.key[0] for body in bodies(draft.model) for node in body.nodes}
