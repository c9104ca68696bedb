"""Small models with the habits of PyTorch's exporters."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

import netglass as ng


def node(op, inputs, output, *, modules=None, **attributes):
    """With `modules`, it has the metadata that the dynamo exporter writes."""
    made = helper.make_node(op, inputs.split(), output.split(), f"node_{output}", **attributes)
    if modules is not None:
        entries = {"pkg.torch.onnx.name_scopes": repr([*modules, output]), "namespace": output}
        helper.set_metadata_props(made, entries)
    return made


def model_with(nodes, inputs, outputs, **weights):
    """`inputs` and `outputs` give the shapes of floats, by name."""
    ports = (
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name, shape in each]
        for each in (inputs.items(), outputs.items())
    )
    tensors = [numpy_helper.from_array(np.asarray(v), name) for name, v in weights.items()]
    graph = helper.make_graph(nodes, "g", *ports, tensors)
    opsets = [helper.make_opsetid("", 20)]
    return ng.load(helper.make_model(graph, ir_version=10, opset_imports=opsets))


def learnt(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def layers(count):
    """They share a shape. The middle node of each was rewritten, and has lost its metadata."""
    nodes = [node("Neg", "x", "h0", modules=["_empty_nn_module_stack_from_metadata_hook"])]
    for at in range(count):
        modules = ["", f"layers.{at}"]
        nodes += [
            node("MatMul", f"h{at} w{at}", f"a{at}", modules=modules),
            node("Relu", f"a{at}", f"b{at}"),
            node("Reshape", f"b{at} shape", f"h{at + 1}", modules=modules),
        ]
    weights = {f"w{at}": learnt(4, 4, seed=at) for at in range(count)}
    return model_with(nodes, {"x": [1, 4]}, {f"h{count}": [1, 4]}, shape=[1, 4], **weights)
