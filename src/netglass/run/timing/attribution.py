"""Tracing the kernels that ran back to the nodes of the file.

A kernel is first anchored at a node: by its name, or by a value that it gives. If it fused several,
it then moves to the one among them that does its main work. What the optimiser added, such as a
change of layout, goes to the kernel that it serves.
"""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import TypeAlias

from netglass.analysis.analysis import Analysis
from netglass.graph.constants import is_constant
from netglass.graph.liveness import derived_from_weights
from netglass.graph.order import run_order
from netglass.graph.scope import Scope, ScopeTree
from netglass.model.graph import Node
from netglass.operators.variants import family
from netglass.run.timing.events import TimedKernel
from netglass.text import human_time, listing

NodeAt: TypeAlias = tuple[Scope, int]

# For kernels that have no namesake among the nodes that they fuse: those that do the most work.
_MAIN_WORK = {
    **dict.fromkeys(["Gelu", "BiasGelu", "FastGelu"], ("Gelu", "Erf", "Tanh")),
    **dict.fromkeys(["Attention", "MultiHeadAttention"], ("MatMul",)),
    **dict.fromkeys(
        ["LayerNormalization", "SkipLayerNormalization", "EmbedLayerNormalization"],
        ("LayerNormalization", "ReduceMean"),
    ),
    "SimplifiedLayerNormalization": ("RMSNormalization", "ReduceMean"),
    "QuickGelu": ("Sigmoid",),
    "BiasSoftmax": ("Softmax",),
    "Split": ("Split", "Slice", "Gather"),
    "Upsample": ("Resize", "Upsample"),
}
_SERVE_THE_LAST = {"ReorderOutput", "MemcpyToHost"}
_ONLY_SERVE = _SERVE_THE_LAST | {"ReorderInput", "MemcpyFromHost"}
_MOVE_DATA = _ONLY_SERVE | {"Reshape", "Transpose", "Cast", "Squeeze", "Unsqueeze"}
_NAMED_BY_VALUE = re.compile(
    r"InsertedPrecisionFreeCast_(.+)|(.+?)(?:_bn|_mul)?_nchwc(?:_token_\d+)?"
)
_ADDED_TO_NAMES = re.compile(r"^fused |_token_\d+$|(?:/\w+Fusion/?)+$|_quant$")
_MOST_FUSED = 24


@dataclass
class NodeTimes:
    """In microseconds for one run. A node's time includes that of its subgraphs and function."""

    of: dict[NodeAt, float]
    kernels: dict[NodeAt, list[str]]
    """The operators that ran for a node, where that is not just its own."""
    microseconds: float
    """Of all the kernels."""
    unattributed: dict[str, float]
    """By the kernel's operator."""

    @property
    def traced_share(self) -> float:
        return 1 - sum(self.unattributed.values()) / (self.microseconds or 1)

    def text(self) -> str:
        whole = f"{human_time(self.microseconds)} while profiling"
        if self.traced_share == 1:
            return f"{whole}, all traced to nodes"
        ops = listing(sorted(self.unattributed, key=lambda op: -self.unattributed[op]))
        return f"{whole}; {1 - self.traced_share:.1%} could not be traced to a node: {ops}"


def attribute(
    analysis: Analysis,
    kernels: Sequence[TimedKernel],
    named: Callable[[str], Iterable[NodeAt]] | None = None,
    optimized: ScopeTree | None = None,
) -> NodeTimes:
    """`named` finds the nodes in a kernel's name, and `optimized` is the graph that ran."""
    tracer = _KernelTracer(analysis, kernels, named, optimized)
    times = NodeTimes({}, {}, sum(k.microseconds for k in kernels if not k.is_nested), {})
    for at, kernel in enumerate(kernels):
        worker = tracer.workers.get(at)
        shares = {worker: 1.0} if worker else {}
        if not kernel.is_nested:
            outermost = tracer.outermost(at)
            shares |= dict.fromkeys(outermost, 1 / max(len(outermost), 1))
            if not outermost:
                lost = times.unattributed.get(kernel.op, 0)
                times.unattributed[kernel.op] = lost + kernel.microseconds
        elif worker and worker[0].is_main:
            continue  # The kernel around it has counted it.
        for node, share in shares.items():
            times.of[node] = times.of.get(node, 0) + share * kernel.microseconds
        if worker and kernel.op != _node(worker).op_type:
            times.kernels.setdefault(worker, []).append(kernel.op)
    return times


def _node(at: NodeAt) -> Node:
    return at[0].nodes[at[1]]


def _is_made_up(kernel: TimedKernel) -> bool:
    """Whether onnxruntime named it."""
    name = _bare(kernel.name).removesuffix(f"_{kernel.node_index}")
    return name in kernel.op or name.startswith("_inlfunc_")


def _bare(name: str, is_known: Callable[[str], bool] = lambda name: False) -> str:
    """Without what the optimiser adds to a name."""
    while not is_known(name) and (shorter := _ADDED_TO_NAMES.sub("", name)) != name:
        name = shorter
    return name


def _main_work(op: str) -> tuple[str, ...]:
    return _MAIN_WORK.get(op) or _MAIN_WORK.get(family(op)) or (family(op),)


class _KernelTracer:
    """Kernels go by their positions in the order of running."""

    def __init__(
        self,
        analysis: Analysis,
        kernels: Sequence[TimedKernel],
        named: Callable[[str], Iterable[NodeAt]] | None,
        optimized: ScopeTree | None,
    ) -> None:
        self._analysis = analysis
        self._tree = tree = analysis.tree
        self._kernels = kernels
        scopes = list(tree.walk())[::-1]  # Of namesakes, the main graph's then wins.
        self._by_name = {n.name: (s, at) for s in scopes for at, n in enumerate(s.nodes) if n.name}
        self._by_value = {name: (s, at) for s in scopes for name, at in s.producer.items()}
        self._named = named or self._named_in_file
        ran = optimized.walk() if optimized else ()
        self._ran = {n.name: (s, at) for s in ran for at, n in enumerate(s.nodes) if n.name}
        self._kernel_at = {
            self._ran[k.name]: at for at, k in enumerate(kernels) if k.name in self._ran
        }

        self.workers: dict[int, NodeAt] = {}
        anchors = {at: found for at in range(len(kernels)) if (found := self._anchor(kernels[at]))}
        self._taken: set[NodeAt] = set()
        for at, anchor in anchors.items():
            if family(_node(anchor).op_type) == _main_work(kernels[at].op)[0]:
                self._give(at, anchor)
        for at, anchor in anchors.items():
            if at not in self.workers and (worker := self._fused_into(kernels[at], anchor)):
                self._give(at, worker)
        self._match_in_order([at for at in range(len(kernels)) if at not in anchors])
        for at, anchor in anchors.items():
            if kernels[at].op not in _MOVE_DATA:
                self.workers.setdefault(at, anchor)
        served = {at: self._served(at) for at in range(len(kernels)) if at not in self.workers}
        self.workers |= {at: w for at, node in served.items() if (w := node or anchors.get(at))}

    def outermost(self, at: int) -> list[NodeAt]:
        """The nodes of the main graph that a kernel ran for: several if its call can't be told."""
        if (worker := self.workers.get(at)) is None:
            return []
        if worker[0].function and (call := self._call_behind(at)):
            worker = call
        found, waiting, seen = [], [worker], {worker}
        while waiting:
            scope, _ = node = waiting.pop()
            if scope.is_main:
                found.append(node)
            outer = [scope.holder[:2]] if scope.holder else self._calls(scope)
            waiting += (each for each in outer if each not in seen)
            seen.update(outer)
        return found

    def _give(self, at: int, worker: NodeAt) -> None:
        self.workers[at] = worker
        self._taken.add(worker)

    def _anchor(self, kernel: TimedKernel) -> NodeAt | None:
        if named := next(iter(self._named(kernel.name)), None):
            return named
        if value := _NAMED_BY_VALUE.fullmatch(kernel.name):
            return self._by_value.get(value[1] or value[2])
        outputs = _node(self._ran[kernel.name]).outputs if kernel.name in self._ran else ()
        return next(filter(None, map(self._by_value.get, outputs)), None) or self._numbered(kernel)

    def _named_in_file(self, name: str) -> Iterator[NodeAt]:
        """The optimiser adds to a node's name, and puts a function's before those of its nodes."""
        name = _bare(name, self._by_name.__contains__)
        prefixes = (f"_inlfunc_{each.body.name}_" for each in self._tree.functions)
        names = [name, *(name.removeprefix(each) for each in prefixes)]
        return filter(None, map(self._by_name.get, names))

    def _numbered(self, kernel: TimedKernel) -> NodeAt | None:
        """A node without a name is called by its operator and its index."""
        if kernel.node_index is None or kernel.name != f"{kernel.op}_{kernel.node_index}":
            return None
        for scope, positions in self._indexed.items():
            is_subgraph = scope.parent is not None
            if is_subgraph == kernel.is_nested and 0 <= kernel.node_index < len(positions):
                node = scope.nodes[positions[kernel.node_index]]
                if not node.name and node.op_type == kernel.op:
                    return scope, positions[kernel.node_index]
        return None

    @cached_property
    def _indexed(self) -> dict[Scope, list[int]]:
        return {
            scope: [at for at, node in enumerate(scope.nodes) if not is_constant(node)]
            for scope in self._tree.main.walk()
        }

    def _fused_into(self, kernel: TimedKernel, anchor: NodeAt) -> NodeAt | None:
        """The nearest node that does the kernel's main work, through nodes that did not run."""
        if kernel.op in _ONLY_SERVE:
            return None
        scope, near = anchor[0], [anchor[1]]
        for position in near:
            if len(near) > _MOST_FUSED or kernel.op in _MOVE_DATA:
                break
            sources = scope.predecessors(position)
            near += (at for at in sources if at not in near and (scope, at) not in self._taken)
        free = [(scope, at) for at in near if (scope, at) not in self._taken]
        works = (n for op in _main_work(kernel.op) for n in free if family(_node(n).op_type) == op)
        return next(works, None)

    def _match_in_order(self, unanchored: list[int]) -> None:
        """Without a name or a graph, a kernel takes the next free node of its kind and width."""
        main = self._tree.main
        folded = set(derived_from_weights(main))
        free: dict[str, list[int]] = {}
        for position in run_order(main).positions:
            if (main, position) not in self._taken and position not in folded:
                free.setdefault(family(main.nodes[position].op_type), []).append(position)
        functions = self._callers.keys()
        inlined = {family(n.op_type): (f, at) for f in functions for at, n in enumerate(f.nodes)}
        for at in unanchored:
            kernel = self._kernels[at]
            if kernel.is_nested or kernel.op in _MOVE_DATA or kernel.name in self._ran:
                continue
            if not _is_made_up(kernel):  # Its name is that of a node in another model.
                continue
            for op in _main_work(kernel.op):
                fitting = (each for each in free.get(op, ()) if self._fits(kernel, each))
                if (chosen := next(fitting, None)) is not None:
                    free[op].remove(chosen)
                    self._give(at, (main, chosen))
                    break
            else:
                works = (inlined.get(op) for op in _main_work(kernel.op))
                if worker := next(filter(None, works), None):
                    self.workers[at] = worker

    def _fits(self, kernel: TimedKernel, position: int) -> bool:
        main = self._tree.main
        node = main.nodes[position]
        if family(node.op_type) != family(kernel.op) or not kernel.output_shape or not node.outputs:
            return True
        shape = self._analysis.fact(main, node.outputs[0]).shape
        return not shape or not isinstance(shape[-1], int) or shape[-1] == kernel.output_shape[-1]

    def _served(self, at: int) -> NodeAt | None:
        """The worker of the nearest kernel that an added one is joined to."""
        kernel = self._kernels[at]
        directions = (False, True) if kernel.op in _SERVE_THE_LAST else (True, False)
        if kernel.name in self._ran:
            joined = (each for onward in directions for each in self._joined(at, onward=onward))
            return next((self.workers[each] for each in joined if each in self.workers), None)
        if kernel.op not in _MOVE_DATA:
            return None
        near = (at + step * (1 if onward else -1) for step in (1, 2) for onward in directions)
        alike = (
            n for n in near if n in self.workers and self._kernels[n].is_nested == kernel.is_nested
        )
        # A MatMul becomes a Gemm between two Reshapes.
        gemms_first = sorted(alike, key=lambda n: (abs(n - at), self._kernels[n].op != "Gemm"))
        return self.workers[gemms_first[0]] if gemms_first else None

    def _joined(self, at: int, *, onward: bool) -> Iterator[int]:
        """The kernels before or after one, nearest first, by values that the file does not have."""
        scope, start = self._ran[self._kernels[at].name]
        waiting, seen = deque([start]), {start}
        while waiting:
            position = waiting.popleft()
            names = scope.nodes[position].outputs if onward else scope.reads[position]
            for name in (each for each in names if not self._is_own_value(each)):
                source = [scope.producer[name]] if name in scope.producer else []
                for other in scope.consumers.get(name, ()) if onward else source:
                    if other not in seen:
                        seen.add(other)
                        waiting.append(other)
                        if (scope, other) in self._kernel_at:
                            yield self._kernel_at[scope, other]

    def _is_own_value(self, name: str) -> bool:
        """A function's values get new names in each call."""
        return name in self._by_value and self._by_value[name][0].function is None

    def _call_behind(self, at: int) -> NodeAt | None:
        """An inlined node's call is the one whose result it leads to."""
        if self._kernels[at].name not in self._ran:
            return None
        for each in chain([at], self._joined(at, onward=True)):
            outputs = _node(self._ran[self._kernels[each].name]).outputs
            if name := next(filter(self._is_own_value, outputs), None):
                return self._by_value[name]
        return None

    def _calls(self, function: Scope) -> list[NodeAt]:
        return self._callers.get(function, [])

    @cached_property
    def _callers(self) -> dict[Scope, list[NodeAt]]:
        found: dict[Scope, list[NodeAt]] = {}
        for scope in self._tree.walk() if self._tree.functions else ():
            for position, node in enumerate(scope.nodes):
                if callee := self._tree.callee(node):
                    found.setdefault(callee, []).append((scope, position))
        return found
