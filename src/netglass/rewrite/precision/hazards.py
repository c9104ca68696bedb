"""The nodes that must stay in float32, and why."""

from __future__ import annotations

from collections.abc import Iterator
from enum import StrEnum

from netglass.model.dtypes import DType
from netglass.operators.call import KernelLimitError
from netglass.operators.evaluation import evaluate
from netglass.operators.runtime import runtime_schema
from netglass.operators.schemas import Port, Schema, port_at
from netglass.operators.versions import ML_DOMAIN
from netglass.rewrite.precision.floats import FloatFlow, FloatNode, FloatValue, reach
from netglass.rewrite.precision.masks import Masks
from netglass.run.stepping.ranges import Extremes, Ranges
from netglass.targets.onnxruntime import release_of

LARGEST = 65_504
_SMALLEST_NORMAL = 2**-14
_HEADROOM = 4
"""Other inputs give larger values than those that were measured."""
_LONGEST_NORM = 8
_SHARE_OF_WEIGHTS_FOR_DECISIONS = 0.06

_BOUNDING = ("Softmax", "LogSoftmax", "Sigmoid", "Tanh", "Erf", "Log", "Sin", "Cos")
_GROWING = ("Exp", "ReduceSum", "ReduceProd", "ReduceSumSquare", "ReduceL1", "ReduceL2")
_ROUNDING = ("Ceil", "Floor", "Round")
_TYPED_BY_ATTRIBUTE = ("Cast", "ConstantOfShape")
_COORDINATES = ("roi", "rois", "scales")


class Reason(StrEnum):
    """Each completes "kept in float32"."""

    ASKED = "as asked"
    NO_FORM = "for want of a float16 form"
    QUANTISED = "in quantised parts"
    NORM = "for the sums and squares of norms"
    CONSTANT = "for constants that float16 can't hold"
    MEASURED = "for values that come too near its limits"
    COUNTING = "for positions and counts"
    DECISION = "before rounding to whole numbers"
    SENSITIVE = "where rounding lost the most accuracy"
    BETWEEN = "between those, to save Casts"


def _schema_of(node: FloatNode) -> Schema | None:
    domain, op_type, _ = node.node.key
    return runtime_schema(domain, op_type, node.scope.opset_of(node.node) or 0)


def port_of(node: FloatNode, side: str, slot: int) -> Port | None:
    schema = _schema_of(node)
    return port_at(getattr(schema, side), slot) if schema else None


def _has_broken_body(node: FloatNode) -> bool:
    """In float16, where onnxruntime would put its function body in its place."""
    schema, opset = _schema_of(node), node.scope.opset_of(node.node) or 0
    return schema is not None and release_of().body_fails(schema, opset, "float16")


def takes_float16(node: FloatNode, side: str, slot: int) -> bool:
    port = port_of(node, side, slot)
    return port is not None and "float16" in port.types and port.name not in _COORDINATES


class Hazards:
    def __init__(self, flow: FloatFlow, masks: Masks, ranges: Ranges) -> None:
        self._flow = flow
        self._masks = masks
        self._ranges = ranges

    def find(self) -> Iterator[tuple[FloatNode, Reason]]:
        """A node may come more than once, with its best reason first."""
        for reason, nodes in (
            (Reason.QUANTISED, filter(self._is_quantised, self._flow.nodes)),
            (Reason.NO_FORM, filter(self._lacks_form, self._flow.nodes)),
            (Reason.NO_FORM, filter(self._passes_kernel_limit, self._flow.nodes)),
            (Reason.NO_FORM, filter(_has_broken_body, self._flow.nodes)),
            (Reason.NORM, self._in_norms()),
            (Reason.CONSTANT, self._behind_extreme_constants()),
            (Reason.COUNTING, self._counting()),
            (Reason.MEASURED, filter(self._was_extreme, self._flow.nodes)),
            (Reason.DECISION, self._before_decisions()),
        ):
            yield from ((node, reason) for node in nodes)

    def _is_quantised(self, node: FloatNode) -> bool:
        """A runtime fuses a node with the DequantizeLinear before it, unless a Cast is between."""
        ops = {each.node.op_type for each in (node, *self._flow.before(node))}
        return "DequantizeLinear" in ops or node.node.op_type.endswith("QuantizeLinear")

    def _lacks_form(self, node: FloatNode) -> bool:
        """Or has one that its inputs don't choose, as a random operator has."""
        if node.has_subgraphs or not self._has_only_tensors(node):
            return True
        if node.op == "BitCast" or node.node.domain == ML_DOMAIN:  # Their bits or tables are tied.
            return True
        if not node.outputs:
            return not takes_float16(node, "inputs", min(node.inputs))
        port = port_of(node, "outputs", first := min(node.outputs))
        if port is None or not takes_float16(node, "outputs", first):
            return True
        tied = [
            takes_float16(node, "inputs", slot)
            for slot in node.inputs
            if (each := port_of(node, "inputs", slot)) and each.variable == port.variable
        ]
        return not (tied and all(tied)) and node.op not in _TYPED_BY_ATTRIBUTE

    def _passes_kernel_limit(self, node: FloatNode) -> bool:
        """Once in float16, as a ScatterND with a reduction would."""
        frame = self._flow.analysis.frame(node.scope)
        operator = frame.operator_at(node.position)
        if not operator or not operator.limits or node.has_subgraphs:
            return False
        call = frame.call_at(node.position)
        for slot in node.inputs:
            if takes_float16(node, "inputs", slot):
                call.inputs[slot] = call.input(slot)._replace(dtype=DType.FLOAT16)
        is_refused = isinstance(evaluate(operator, call).objection, KernelLimitError)
        return is_refused and node.position not in frame.objections

    def _has_only_tensors(self, node: FloatNode) -> bool:
        """Not sequences, and not values of unknown type, which may be tied to the others."""
        names = filter(None, (*node.node.inputs, *node.node.outputs))
        return all(self._flow.analysis.fact(node.scope, name).dtype for name in names)

    def _in_norms(self) -> Iterator[FloatNode]:
        """From where numbers grow to where they are divided or squashed, a few nodes on."""
        for start in filter(self._grows, self._flow.nodes):
            ahead = reach([start], self._within_norm, _LONGEST_NORM)
            on_the_way = {each for each in ahead if self._ends_norm(each)}
            for node in reversed(ahead):
                if not on_the_way.isdisjoint(self._flow.after(node)):
                    on_the_way.add(node)
            yield from filter(on_the_way.__contains__, ahead)

    def _grows(self, node: FloatNode) -> bool:
        inputs = node.node.inputs
        is_power = node.op == "Pow" or (node.op == "Mul" and inputs[:1] == inputs[1:])
        return is_power or node.op in _GROWING

    def _within_norm(self, node: FloatNode) -> list[FloatNode]:
        following = [] if self._ends_norm(node) else self._flow.after(node)
        return [each for each in following if not each.is_layer]

    def _ends_norm(self, node: FloatNode) -> bool:
        if node.op == "Mul":
            return any(map(_inverts, self._flow.before(node)))
        return node.op in _BOUNDING or (node.op == "Div" and not _inverts(node))

    def _behind_extreme_constants(self) -> Iterator[FloatNode]:
        """A tiny one guards a division. What a huge one leads to is huge, unless measured."""
        flow = self._flow
        for value, consumers in flow.consumers.items():
            magnitude = flow.extremes(value).magnitude
            filling = [flow.producer[value]] if value in flow.producer else []
            if 0 < magnitude < _SMALLEST_NORMAL:
                yield from filling
                yield from reach(consumers, self._within_norm, _LONGEST_NORM // 2)
            elif magnitude > LARGEST and value not in self._masks.values:
                yield from filling
                yield from reach(consumers, self._while_large)

    def _while_large(self, node: FloatNode) -> list[FloatNode]:
        is_measured = all(self._measured(value) for value in node.outputs.values())
        is_bounded = node.op in (*_BOUNDING, "Clip", "Min", "Max", "Div")
        return [] if is_measured or is_bounded else self._flow.after(node)

    def _counting(self) -> Iterator[FloatNode]:
        """float16 counts to 2,048, and the sine of a rounded angle is another sine."""
        counts = set[FloatValue]()
        for node in self._flow.nodes:
            inputs = node.inputs.values()
            is_derived = not counts.isdisjoint(inputs) and all(
                value in counts or self._is_fixed(value) for value in inputs
            )
            if self._starts_counting(node) or (is_derived and not any(map(_is_matrix, inputs))):
                yield node
                if node.op not in _BOUNDING:
                    counts.update(node.outputs.values())

    def _starts_counting(self, node: FloatNode) -> bool:
        if node.op not in ("Cast", "CastLike") or not node.node.inputs:
            return node.op in ("Range", "CumSum", *_ROUNDING)
        source = self._flow.analysis.fact(node.scope, node.node.inputs[0]).dtype
        return source.is_integer and source.bits > 8

    def _is_fixed(self, value: FloatValue) -> bool:
        """Whether it is a constant, or one in another shape."""
        for _ in range(_LONGEST_NORM):
            producer = self._flow.producer.get(value)
            if producer is None or len(producer.inputs) != 1:
                break
            [value] = producer.inputs.values()
        return value.constant is not None

    def _measured(self, value: FloatValue) -> Extremes | None:
        return self._ranges.get((value.scope.address, value.name))

    def _was_extreme(self, node: FloatNode) -> bool:
        values = *node.inputs.values(), *node.outputs.values()
        seen = (self._measured(value) for value in values if value not in self._masks.values)
        return any(
            each.magnitude > LARGEST / _HEADROOM or 0 < each.magnitude < _SMALLEST_NORMAL
            for each in seen
            if each
        )

    def _before_decisions(self) -> Iterator[FloatNode]:
        """A small error there becomes a whole step. As far back as few weights allow."""
        flow = self._flow
        budget = _SHARE_OF_WEIGHTS_FOR_DECISIONS * sum(v.stored_size for v in flow.consumers)
        upstream = reach(filter(self._decides, flow.nodes), flow.before)
        for node in filter(upstream.__contains__, reversed(flow.nodes)):
            budget -= sum(value.stored_size for value in node.inputs.values())
            if budget < 0:
                return
            yield node

    def _decides(self, node: FloatNode) -> bool:
        is_cast = node.op == "Cast" and DType(node.node.get("to", 0)).is_integer
        return is_cast or node.op in _ROUNDING


def _is_matrix(value: FloatValue) -> bool:
    tensor = value.constant
    return value.is_weight and tensor is not None and tensor.size > max(tensor.shape)


def _inverts(node: FloatNode) -> bool:
    dividend = node.inputs.get(0) if node.op == "Div" else None
    return node.op == "Reciprocal" or (dividend is not None and dividend.constant is not None)
