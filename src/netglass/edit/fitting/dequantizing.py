"""Computing in floats what was quantised. A value that was only quantised for it stays a float."""

from __future__ import annotations

from functools import partial

from netglass.model.dtypes import DType
from netglass.model.graph import Node
from netglass.operators.opsets.casting import KernelTest
from netglass.operators.opsets.dequantized import dynamic_scale, integer_product, weight_steps
from netglass.operators.opsets.operand import NotConvertibleError, TensorRef
from netglass.operators.opsets.site import DEQUANTIZATIONS, OpsetSite, Results
from netglass.rewrite.graph_editor import GraphEditor
from netglass.rewrite.opsets import rewrite_node

_INTEGER_PRODUCTS = ("MatMulInteger", "ConvInteger")


def dequantized(graph: GraphEditor, node: Node, has_kernel: KernelTest) -> list[Node]:
    is_product = graph.is_op(node, *_INTEGER_PRODUCTS)
    quantizer = graph.producer(node.inputs[0]) if is_product else node
    if quantizer and (products := _products_after(graph, quantizer)):
        return _without_dynamic_quantizer(graph, quantizer, products, has_kernel)
    if node.op not in DEQUANTIZATIONS:
        raise NotConvertibleError
    return rewrite_node(graph, node, DEQUANTIZATIONS[node.op], has_kernel)


def _outer(graph: GraphEditor, site: OpsetSite, name: str) -> TensorRef:
    """A value of the graph that is no input of the node at hand."""
    return TensorRef(name, graph.fact(name), site[0].sink)


def pairs_in_floats(graph: GraphEditor, quantizer: Node, has_kernel: KernelTest) -> list[Node]:
    """A QuantizeLinear and its DequantizeLinears round and clip as before, so nothing is lost."""
    if not graph.is_op(quantizer, "QuantizeLinear"):
        raise NotConvertibleError
    source, steps = quantizer.inputs[0], quantizer.outputs[0]
    consumers, dtype = graph.consumers(steps), graph.fact(steps).dtype
    grid = [_number(graph, quantizer, at) for at in (1, 2)]
    is_pair = all(
        graph.is_op(each, "DequantizeLinear")
        and [_number(graph, each, at) for at in (1, 2)] == grid
        for each in consumers
    )
    scale, zero = grid
    if not (is_pair and scale and zero is not None and dtype.is_integer) or graph.is_output(steps):
        raise NotConvertibleError
    lowest = -(2 ** (dtype.bits - 1)) if dtype.kind == "int" else 0
    bounds = lowest - zero, lowest - zero + 2**dtype.bits - 1

    def on_the_grid(site: OpsetSite) -> Results:
        steps = site.op.Round(_outer(graph, site, source).cast(DType.FLOAT32) / scale)
        return (site.op.Clip(steps, *bounds) * scale).cast(site.outputs[0].dtype)

    return [new for each in consumers for new in rewrite_node(graph, each, on_the_grid, has_kernel)]


def _number(graph: GraphEditor, node: Node, position: int) -> float | None:
    """An input that is one constant, or 0 if it is left out."""
    if not any(node.inputs[position : position + 1]):
        return 0
    tensor = graph.constant(node.inputs[position])
    return float(tensor.numpy().item()) if tensor is not None and tensor.size == 1 else None


def _products_after(graph: GraphEditor, node: Node) -> list[Node]:
    """Those that a DynamicQuantizeLinear serves, if nothing else needs its integers."""
    if not graph.is_op(node, "DynamicQuantizeLinear"):
        return []
    steps, _, zero = node.outputs
    products = graph.consumers(steps)
    are_plain = all(
        graph.is_op(each, *_INTEGER_PRODUCTS)
        and each.inputs[:3:2] == [steps, zero]
        and steps not in each.inputs[1:]
        for each in products
    )
    is_private = len(graph.consumers(zero)) == len(products)
    return (
        products if are_plain and is_private and not any(map(graph.is_output, node.outputs)) else []
    )


def _without_dynamic_quantizer(
    graph: GraphEditor, quantizer: Node, products: list[Node], has_kernel: KernelTest
) -> list[Node]:
    source, made = quantizer.inputs[0], []
    for product in products:
        node, weight_scale = _rescaling(graph, product, quantizer.outputs[1]) or (product, "")
        recipe = partial(_float_product, graph, source, product, weight_scale)
        made += rewrite_node(graph, node, recipe, has_kernel)
    if quantizer in graph:  # Its scale is still read.
        outputs = list(quantizer.outputs)
        made += rewrite_node(graph, quantizer, DEQUANTIZATIONS[quantizer.op], has_kernel)
        graph.sweep(outputs)
    return made


def _rescaling(graph: GraphEditor, product: Node, scale: str) -> tuple[Node, str] | None:
    """The Mul of `Cast(product) * (scale * weight's scale)`, and the weight's scale."""
    node = product
    for op_type in ("Cast", "Mul"):
        value, consumers = node.outputs[0], graph.consumers(node.outputs[0])
        if len(consumers) != 1 or graph.is_output(value) or not graph.is_op(consumers[0], op_type):
            return None
        [node] = consumers
    factor = graph.producer(node.inputs[node.inputs[0] == value], "Mul")
    if factor is None or factor.inputs.count(scale) != 1:
        return None
    own = graph.fact(weight_scale := factor.inputs[factor.inputs[0] == scale])
    is_by_column = product.op_type == "MatMulInteger" and len(own.shape or ()) == 1
    is_plain = own.shape == () or is_by_column or own.shape == (1,)
    return (node, weight_scale) if is_plain and own.dtype is DType.FLOAT32 else None


def _float_product(
    graph: GraphEditor, source: str, product: Node, weight_scale: str, site: OpsetSite
) -> Results:
    """With the weight's scale, the rescaled product. Without, the integers that it was."""
    x, weight = (_outer(graph, site, name) for name in (source, product.inputs[1]))
    zero = _outer(graph, site, product.inputs[3]) if any(product.inputs[3:]) else None
    steps = weight_steps(product, weight, zero)
    if weight_scale:
        return integer_product(product, x, steps * _outer(graph, site, weight_scale))
    total = integer_product(product, x, steps) / dynamic_scale(x)
    return site.op.Round(total).cast(DType.INT32)
