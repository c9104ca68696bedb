"""Computing a node in 32 bits where it has 64. Neighbours that are too need no Cast between."""

from __future__ import annotations

from functools import partial

from netglass.model.dtypes import DType
from netglass.model.graph import Node
from netglass.operators.opsets.casting import KernelTest
from netglass.operators.opsets.operand import NotConvertibleError, TensorRef
from netglass.operators.opsets.site import OpsetSite, Results
from netglass.operators.schemas import port_at
from netglass.rewrite.graph_editor import GraphEditor
from netglass.rewrite.opsets import rewrite_node
from netglass.rewrite.recipes import mapped

_NARROW = {DType.FLOAT64: DType.FLOAT32, DType.INT64: DType.INT32}
_INT32_MOST = 2**31 - 1


def narrowed(wide: DType, graph: GraphEditor, node: Node, has_kernel: KernelTest) -> list[Node]:
    if node.key[0] or node.op_type == "Cast" or graph.subgraphs(node):
        raise NotConvertibleError
    made = rewrite_node(graph, node, partial(_in_32_bits, graph, wide), has_kernel)
    casts = [each for each in made if each.op_type == "Cast"]
    later = [each for cast in casts for each in graph.consumers(cast.outputs[0])]
    for cast in (*casts, *later):
        if cast in graph and cast.op == "Cast":
            _skip_wide_value(graph, cast, wide)
    return made


def _in_32_bits(graph: GraphEditor, wide: DType, site: OpsetSite) -> Results:
    narrow, ports = _NARROW[wide], site.schema.inputs if site.schema else ()
    operands = list(site.operands)
    for at, operand in enumerate(operands):
        port = port_at(ports, at)
        if operand and operand.fact.dtype is wide and port and narrow in port.dtypes:
            operands[at] = _narrow_operand(graph, site, operand)
    site.refuse_unless(operands != site.operands, f"no input of {wide}")
    results = site.again(operands)
    return [
        result.cast(wide) if fact.dtype is wide else result
        for result, fact in zip(results, site.outputs, strict=True)
    ]


def _narrow_operand(graph: GraphEditor, site: OpsetSite, operand: TensorRef) -> TensorRef:
    """A constant is stored anew. A bound or a mask past the range goes to the range's end."""
    import numpy as np

    narrow = _NARROW[operand.dtype]
    if (tensor := graph.constant(operand.name)) is None:
        return operand.cast(narrow)
    most = _INT32_MOST if narrow.is_integer else float(np.finfo(np.float32).max)
    if narrow.is_integer and site.node.op_type not in ("Slice", "Clip", "Min", "Max"):
        fits = all(((-most <= block) & (block <= most)).all() for block in tensor.blocks())
        site.refuse_unless(fits, "a constant that int32 can't hold")
    clipped = mapped(lambda x: np.where(np.isinf(x), x, x.clip(-most, most)), tensor, narrow)
    return site.op.constant(clipped)


def _skip_wide_value(graph: GraphEditor, cast: Node, wide: DType) -> None:
    """Of two Casts in a row with a wide value between, the first does nothing that lasts."""
    first = graph.producer(cast.inputs[0], "Cast")
    if first is None or graph.fact(cast.inputs[0]).dtype is not wide:
        return
    source, last = first.inputs[0], graph.fact(cast.outputs[0]).dtype
    if wide.is_integer and graph.fact(source).dtype.kind == "float" and not last.is_integer:
        return  # It rounds.
    if graph.fact(source).dtype is last:
        graph.replace(cast, source)
    else:
        graph.set_input(cast, 0, source)
