"""Which faults inside subgraphs a caller can avoid, and which end every run."""

from __future__ import annotations

from functools import cache, cached_property

from netglass.analysis.analysis import Analysis
from netglass.analysis.infer.engine import Frame
from netglass.graph.order import run_order
from netglass.graph.scope import Scope
from netglass.operators.sizes import Expr

# For these, onnxruntime's inference on loading found every conflict that ours did, on the models
# of tools/limits. It leaves some or all of those of the other operators to their kernels.
_FAULTED_ON_LOADING = {
    *("Add", "Sub", "Mul", "Div", "Mod", "Pow", "Min", "Max", "Sum", "Mean", "Where"),
    *("And", "Or", "Xor", "Equal", "Less", "Greater", "LessOrEqual", "GreaterOrEqual"),
    *("MatMul", "MatMulInteger", "QLinearMatMul", "RNN", "GRU", "LSTM", "MaxPool", "GridSample"),
    *("Concat", "Expand", "Flatten", "Squeeze", "Unsqueeze", "Tile", "Resize", "Upsample"),
    *("Softmax", "LogSoftmax", "ArgMax", "ArgMin", "OneHot", "ConstantOfShape"),
}


class Branches:
    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self._fails = cache(self._always_fails)
        self._opaque = cache(self._opaque_values)

    def is_unavoidable(self, frame: Frame) -> bool:
        """Whether every run gets to this frame, or to another that fails as it does."""
        return frame in self._unavoidable

    @cached_property
    def _unavoidable(self) -> set[Frame]:
        found, pending = set[Frame](), [self._analysis.main]
        while pending:
            if (frame := pending.pop()) not in found:
                found.add(frame)
                for position in frame.children:
                    pending += frame.children[position] if self._fails_in(frame, position) else ()
        return found

    def _always_fails(self, frame: Frame) -> bool:
        objects = any(each.is_fatal for each in frame.objections.values())
        return objects or any(self._fails_in(frame, position) for position in frame.children)

    def _fails_in(self, frame: Frame, position: int) -> bool:
        return _runs_its_body(frame, position) and all(map(self._fails, frame.children[position]))

    def stops_loading(self, scope: Scope, position: int) -> bool:
        """onnxruntime infers every branch on loading, and again once it has folded constants."""
        node = scope.nodes[position]
        if scope.function or node.op not in _FAULTED_ON_LOADING:
            return False
        where = str(scope.address.node(position))
        is_conflict = any(
            each.where == where for each in self._analysis.without_sizes.frame(scope).conflicts
        )
        return is_conflict and self._opaque(scope).isdisjoint(node.inputs)

    def _opaque_values(self, scope: Scope, is_folded: bool = True) -> set[str]:
        """Those that we know only by following values that onnxruntime has not folded."""
        analysis = self._analysis.without_sizes
        frame, opaque = analysis.frame(scope), set[str]()
        if scope.parent:  # A branch that is ruled out is dropped as the graph around it is folded.
            opaque |= self._opaque(scope.parent, is_folded and bool(analysis.frames(scope)))
        for position in run_order(scope).positions:
            node = scope.nodes[position]
            is_hidden = position in frame.children or not opaque.isdisjoint(node.inputs)
            for name in filter(None, node.outputs):
                values = () if scope.stored(name) else frame.fact(name).values or ()
                if is_hidden or any(isinstance(each, Expr) or not is_folded for each in values):
                    opaque.add(name)
        return opaque


def _runs_its_body(frame: Frame, position: int) -> bool:
    """False for a Loop that a caller may give no turns."""
    call = frame.call_at(position)
    if call.node.op != "Loop":
        return frame.repeats.get(position) != 0
    limit = call.scalar(0) if call.has(0) else 1
    has_turns = isinstance(limit, Expr) or (isinstance(limit, int) and limit > 0)
    return has_turns and (not call.has(1) or bool(call.scalar(1)))
