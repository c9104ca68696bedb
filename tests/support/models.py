"""Small models made with the onnx package, and running them with onnxruntime."""

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper
from onnx.external_data_helper import set_external_data

FLOAT = onnx.TensorProto.FLOAT


def value(name, shape=(1,), dtype=FLOAT):
    return helper.make_tensor_value_info(name, dtype, shape)


def onnx_model(nodes=(), inputs=(), outputs=(), initializers=(), *, opset=17, **fields):
    graph = helper.make_graph(nodes, "main", inputs, outputs, initializers)
    fields.setdefault("opset_imports", [helper.make_opsetid("", opset)])
    return helper.make_model(graph, ir_version=fields.pop("ir_version", 8), **fields)


def onnx_bytes(*parts, **fields):
    return onnx_model(*parts, **fields).SerializeToString()


def dense_model(seed=0, width=160, layers=2):
    """A chain of MatMuls, large enough that its file is not simply read whole."""
    rng = np.random.default_rng(seed)
    weights = [
        numpy_helper.from_array(rng.standard_normal((width, width), np.float32) / 9, f"w{layer}")
        for layer in range(layers)
    ]
    names = ["x", *(f"h{layer}" for layer in range(layers - 1)), "y"]
    nodes = [
        helper.make_node("MatMul", [names[layer], f"w{layer}"], [names[layer + 1]])
        for layer in range(layers)
    ]
    return onnx_model(nodes, [value("x", ["n", width])], [value("y", ["n", width])], weights)


def chain_model(ops):
    """Nodes without names, whose values are numbered, as some exporters write them."""
    names = ["x", *(f"t{at}" for at in range(len(ops) - 1)), "y"]
    nodes = [helper.make_node(op, [names[at]], [names[at + 1]]) for at, op in enumerate(ops)]
    return onnx_model(nodes, [value("x")], [value("y")])


def save_external(proto, path, location="weights.bin", **options):
    copy = onnx.ModelProto.FromString(proto.SerializeToString())
    (path.parent / location).parent.mkdir(parents=True, exist_ok=True)
    onnx.save(copy, path, save_as_external_data=True, location=location, **options)
    return path


def export(proto, path):
    """As PyTorch does: the model and NAME.data are written over, in place."""
    copy, data = onnx.ModelProto.FromString(proto.SerializeToString()), b""
    for tensor in copy.graph.initializer:
        set_external_data(tensor, f"{path.name}.data", len(data), len(tensor.raw_data))
        data += tensor.raw_data
        tensor.ClearField("raw_data")
    path.parent.mkdir(exist_ok=True)
    path.with_name(f"{path.name}.data").write_bytes(data)
    path.write_bytes(copy.SerializeToString())


def weights_of(model):
    """The initializers' bytes by name, as the onnx package reads them from a path or a proto."""
    proto = model if isinstance(model, onnx.ModelProto) else onnx.load(model)
    return {t.name: numpy_helper.to_array(t).tobytes() for t in proto.graph.initializer}


def session(model, *, optimise=True):
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    if not optimise:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model if isinstance(model, bytes) else str(model), options)


def infer_with_runtime(model, **inputs):
    return session(model).run(None, inputs)
