"""Write tests/espdl/vectors: tiny seeded models, quantised and simulated by esp-ppq.

They cover the runtime's operators that Espressif's published models leave out. esp-ppq needs
PyTorch and an older onnx, so run this file by itself, in an environment of its own:

    pip install torch esp-ppq==1.3.12 && python tools/export_espdl_vectors.py [NAME...]
"""

from __future__ import annotations

import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from esp_ppq.api import espdl_quantize_onnx

FOLDER = Path(__file__).parents[1] / "tests/espdl/vectors"
VARIANTS = {"s3_s8": ("esp32s3", 8), "p4_s8": ("esp32p4", 8), "c_s16": ("c", 16)}

_UNARY = ("Relu", "LeakyRelu", "Elu", "Sigmoid", "Tanh", "HardSigmoid", "HardSwish", "Exp", "Neg")
_COMPARISONS = ("Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual")
_REDUCTIONS = ("L1", "L2", "Min", "Max", "Sum", "Prod", "Mean", "SumSquare", "LogSumExp")
_POOL = "kernel_shape = [3, 2], strides = [2, 2], pads = [1, 0, 1, 0]"
_BOTH_WAYS = 'hidden_size = 4, direction = "bidirectional"'

# name: (input shapes, weight shapes or constants, nodes). Values named y... are the outputs.
MODELS: dict[str, tuple[dict[str, list[int]], dict[str, Any], str]] = {
    "unary": ({"x": [1, 48]}, {}, " ".join(f"y{op} = {op} (x)" for op in _UNARY)),
    "positive": (
        {"x": [1, 3, 16]},
        {"axes": np.array([2]), "three": np.float32(3)},
        "p = Sigmoid (x) y0 = Log (p) y1 = Sqrt (p) y2 = ReduceLogSum <keepdims = 1> (p, axes) "
        "y3 = Div (x, p) y4 = Pow (p, three)",
    ),
    "mod": ({"a": [1, 48], "b": [1, 48]}, {}, "p = Sigmoid (b) y = Mod <fmod = 1> (a, p)"),
    "gelu": ({"x": [1, 48]}, {}, "y = Gelu (x)"),
    "arithmetic": (
        {"a": [2, 24], "b": [1, 24], "c": [2, 24], "d": [1, 24]},
        {"w": [24]},
        "y0 = Add (a, b) y1 = Sub (a, w) y2 = Mul (c, d)",
    ),
    "compare": (
        {"a": [1, 48], "b": [1, 48]},
        {},
        " ".join(f"y{op} = {op} (a, b)" for op in _COMPARISONS),
    ),
    "reduce": (
        {"x": [2, 4, 6]},
        {"axes": np.array([1])},
        " ".join(f"y{op} = Reduce{op} <keepdims = 0> (x, axes)" for op in _REDUCTIONS),
    ),
    "softmax": (
        {"x": [2, 3, 8]},
        {},
        "y0 = Softmax <axis = 1> (x) y1 = LogSoftmax <axis = -1> (x)",
    ),
    "layer_norm": ({"x": [2, 3, 8]}, {"s": [8], "b": [8]}, "y = LayerNormalization (x, s, b)"),
    "rms_norm": ({"x": [2, 3, 8]}, {"s": [8]}, "y = RMSNormalization (x, s)"),
    "lp_norm": ({"x": [2, 3, 8]}, {}, "y = LpNormalization <axis = -1, p = 2> (x)"),
    "pools": (
        {"x": [1, 3, 7, 6]},
        {},
        f"y0 = MaxPool <{_POOL}> (x) y1 = AveragePool <{_POOL}> (x) y2 = GlobalAveragePool (x)",
    ),
    "resize": (
        {"x": [1, 3, 4, 5]},
        {"scales": np.array([1, 1, 2, 2], np.float32), "sizes": np.array([1, 3, 7, 9])},
        'y0 = Resize <mode = "linear"> (x, , scales) y1 = Resize <mode = "nearest"> (x, , , sizes) '
        'y2 = Resize <mode = "linear", coordinate_transformation_mode = "align_corners"> '
        "(x, , , sizes)",
    ),
    "blocks": (
        {"x": [1, 8, 4, 6]},
        {},
        'y0 = DepthToSpace <blocksize = 2, mode = "CRD"> (x) y1 = SpaceToDepth <blocksize = 2> (x) '
        'y2 = DepthToSpace <blocksize = 2, mode = "DCR"> (x)',
    ),
    "prelu": (
        {"x": [1, 3, 4, 5]},
        {"w": [4, 3, 1, 1], "s": [4, 1, 1]},
        "h = Conv (x, w) y = PRelu (h, s)",
    ),
    "views": (
        {"x": [2, 1, 12]},
        {"one": np.array([1]), "zero": np.array([0]), "picks": np.array([3, 0, 7])},
        "s = Squeeze (x, one) u = Unsqueeze (s, zero) y0 = Gather <axis = 2> (u, picks)",
    ),
    "pad": (
        {"x": [1, 2, 3, 4]},
        {"pads": np.array([0, 0, 1, 2, 0, 0, 2, 1])},
        'y0 = Pad <mode = "reflect"> (x, pads) y1 = Pad <mode = "edge"> (x, pads) '
        'y2 = Pad <mode = "constant"> (x, pads)',
    ),
    "scatter": (
        {"x": [4, 6], "u": [2, 6]},
        {"at": np.array([[2], [0]])},
        "y = ScatterND (x, at, u)",
    ),
    "reverse": (
        {"x": [2, 5, 3]},
        {"lengths": np.array([5, 3])},
        "y = ReverseSequence <batch_axis = 0, time_axis = 1> (x, lengths)",
    ),
    "gru": (
        {"x": [5, 1, 3]},
        {"w": [2, 12, 3], "r": [2, 12, 4], "b": [2, 24], "h": [2, 1, 4]},
        f"y0, y1 = GRU <{_BOTH_WAYS}, linear_before_reset = 1> (x, w, r, b, , h)",
    ),
    "lstm": (
        {"x": [5, 1, 3]},
        {"w": [2, 16, 3], "r": [2, 16, 4], "b": [2, 32], "h": [2, 1, 4], "c": [2, 1, 4]},
        f"y0, y1, y2 = LSTM <{_BOTH_WAYS}> (x, w, r, b, , h, c)",
    ),
}
_OPSETS = {"gelu": 20, "rms_norm": 23}


def source_model(name: str) -> onnx.ModelProto:
    inputs, weights, nodes = MODELS[name]
    declared = ", ".join(f"float{shape} {value}" for value, shape in inputs.items())
    header = f'<ir_version: 10, opset_import: ["" : {_OPSETS.get(name, 18)}]>'
    model = onnx.parser.parse_model(f"{header} g ({declared}) => () {{ {nodes} }}")
    rng = np.random.default_rng(0)
    for index, node in enumerate(model.graph.node):
        node.name = f"/{node.op_type}_{index}"
        model.graph.output.extend(onnx.ValueInfoProto(name=y) for y in node.output if y[0] == "y")
    for weight, given in weights.items():
        values = rng.normal(0, 0.6, given).astype(np.float32) if isinstance(given, list) else given
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(values), weight))
    return onnx.shape_inference.infer_shapes(model)


def export(name: str, variant: str, scratch: Path) -> None:
    target, bits = VARIANTS[variant]
    torch.manual_seed(0)
    shapes = list(MODELS[name][0].values())
    batches = [[torch.randn(shape) for shape in shapes] for _ in range(8)]
    onnx.save(source_model(name), scratch / "source.onnx")
    espdl_quantize_onnx(
        str(scratch / "source.onnx"),
        str(scratch / "model.espdl"),
        batches,
        len(batches),
        shapes,
        inputs=batches[0],
        target=target,
        num_of_bits=bits,
        hi_precision=bits == 16,
        collate_fn=lambda batch: batch,
        error_report=False,
        export_test_values=True,
    )
    shutil.copyfile(scratch / "model.espdl", FOLDER / f"{name}_{variant}.espdl")


if __name__ == "__main__":
    for model_name in sys.argv[1:] or MODELS:
        for variant_name in VARIANTS:
            with tempfile.TemporaryDirectory() as folder:
                export(model_name, variant_name, Path(folder))
