"""Write the models that netglass is measured on.

    make_models.py FOLDER [NAME...]

Writes FOLDER/NAME.onnx for each NAME (all of them by default: about 6 GB), skipping those that
exist. Generated models are seeded, so a name always gives the same bytes. Needs onnx, numpy and,
for the real models, huggingface_hub.
"""

from __future__ import annotations

import argparse
import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice, product, repeat
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

SEED = 0
IR_VERSION = 8
OPSET = 17
ML_DOMAIN, ML_OPSET = "ai.onnx.ml", 3
FLOAT = TensorProto.FLOAT

# name: (Hugging Face repository, file)
REAL = {
    "minilm": ("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"),
    "minilm_q": ("Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx"),
    "kokoro": ("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model.onnx"),
    "kokoro_q": ("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model_quantized.onnx"),
    "piper": ("rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"),
}


class Builder:
    """A model under construction. Without `scoped`, names are `MatMul_12` and `weight_3`."""

    def __init__(self, name: str, *, scoped: bool = True) -> None:
        self.rng = np.random.default_rng(SEED)
        self.scoped = scoped
        self.model = onnx.ModelProto(ir_version=IR_VERSION, producer_name="make_models")
        self.model.opset_import.append(helper.make_opsetid("", OPSET))
        self.graph = self.model.graph
        self.graph.name = name
        self._uses: dict[str, int] = {}

    def input(self, name: str, shape: Sequence[int | str]) -> str:
        self.graph.input.append(helper.make_tensor_value_info(name, FLOAT, shape))
        return name

    def node(self, scope: str, op: str, *inputs: str, **attributes: Any) -> str:
        """Add a node named as PyTorch's exporter would, and return its one output."""
        if self.scoped:
            base = f"{scope}/{op}"
            uses = self._uses.get(base, 0)
            self._uses[base] = uses + 1
            name = f"{base}_{uses}" if uses else base
        else:
            name = f"{op}_{len(self.graph.node)}"
        output = f"{name}_output_0"
        self.graph.node.append(helper.make_node(op, inputs, [output], name, **attributes))
        return output

    def constant(self, scope: str, values: int | list[int]) -> str:
        tensor = numpy_helper.from_array(np.array(values, np.int64))
        return self.node(scope, "Constant", value=tensor)

    def random(self, *shape: int) -> NDArray[np.float32]:
        """Uniform values scaled so that a chain of MatMuls keeps its magnitude."""
        values = self.rng.random(shape, dtype=np.float32)
        values -= np.float32(0.5)
        values *= np.float32((12 / shape[0]) ** 0.5)
        return values

    def weight(self, scope: str, leaf: str, *shape: int) -> str:
        if self.scoped:
            name = f"{scope}/{leaf}".strip("/").replace("/", ".")
        else:
            name = f"weight_{len(self.graph.initializer)}"
        self.graph.initializer.append(numpy_helper.from_array(self.random(*shape), name))
        return name

    def save(self, path: Path, shape: Sequence[int | str]) -> None:
        """Make the last node's result the graph's output, and write the file."""
        self.graph.node[-1].output[0] = "output"
        self.graph.output.append(helper.make_tensor_value_info("output", FLOAT, shape))
        path.write_bytes(self.model.SerializeToString())


WIDTH = 8
ACTIVATIONS = (
    *("Relu", "Tanh", "Sigmoid", "Erf", "Softsign", "Softplus", "Elu"),
    *("Selu", "LeakyRelu", "HardSigmoid", "HardSwish", "Sin", "Cos", "Atan"),
)


@dataclass(frozen=True)
class Block:
    """What may differ between transformer blocks. With one activation, a block has 40 nodes."""

    heads: int = 2
    head_width: int = 4
    hidden: int = 2 * WIDTH
    scale: float = 0.5
    activations: tuple[str, ...] = ("Relu",)
    norm_attributes: dict[str, float] = field(default_factory=dict)


def different_blocks() -> Iterator[Block]:
    """Blocks of 42 nodes, no two of which have the same operators, scale or epsilon."""
    rng = np.random.default_rng(SEED)
    for index, activations in enumerate(product(ACTIVATIONS, repeat=3)):
        heads, head_width, hidden = rng.integers([1, 2, 8], [5, 8, 32]).tolist()
        scale, epsilon = 0.25 + index / 8192, 1e-5 * (1 + index)
        yield Block(heads, head_width, hidden, scale, activations, {"epsilon": epsilon})


def transformer_block(b: Builder, layer: str, x: str, mask: str, block: Block) -> str:
    """Add attention, then a feed-forward part, each with a residual."""

    def linear(scope: str, value: str, rows: int, columns: int) -> str:
        weighted = b.node(scope, "MatMul", value, b.weight(scope, "weight", rows, columns))
        return b.node(scope, "Add", weighted, b.weight(scope, "bias", columns))

    def norm(scope: str, value: str) -> str:
        weight = b.weight(scope, "weight", WIDTH)
        return b.node(scope, "LayerNormalization", value, weight, **block.norm_attributes)

    attn, mlp = f"{layer}/attn", f"{layer}/mlp"
    inner = block.heads * block.head_width
    normed = norm(f"{layer}/norm1", x)
    shape = b.node(attn, "Shape", normed)
    batch = b.node(attn, "Gather", shape, b.constant(attn, [0]))
    sequence = b.node(attn, "Gather", shape, b.constant(attn, [1]))
    per_head = b.constant(attn, [block.heads, block.head_width])
    split = b.node(attn, "Concat", batch, sequence, per_head, axis=0)
    merged = b.node(attn, "Concat", batch, sequence, b.constant(attn, [inner]), axis=0)

    def heads(name: str, perm: list[int]) -> str:
        projected = linear(f"{attn}/{name}", normed, WIDTH, inner)
        return b.node(attn, "Transpose", b.node(attn, "Reshape", projected, split), perm=perm)

    scores = b.node(attn, "MatMul", heads("q", [0, 2, 1, 3]), heads("k", [0, 2, 3, 1]))
    scores = b.node(attn, "Mul", scores, b.node(attn, "Constant", value_float=block.scale))
    attention = b.node(attn, "Softmax", b.node(attn, "Add", scores, mask), axis=-1)
    context = b.node(attn, "MatMul", attention, heads("v", [0, 2, 1, 3]))
    context = b.node(attn, "Transpose", context, perm=[0, 2, 1, 3])
    context = b.node(attn, "Reshape", context, merged)
    x = b.node(layer, "Add", x, linear(f"{attn}/out", context, inner, WIDTH))

    hidden = linear(f"{mlp}/up", norm(f"{layer}/norm2", x), WIDTH, block.hidden)
    for activation in block.activations:
        hidden = b.node(mlp, activation, hidden)
    return b.node(layer, "Add", x, linear(f"{mlp}/down", hidden, block.hidden, WIDTH))


def deep(path: Path, *, layers: int, scoped: bool = True, varied: bool = False) -> None:
    """Transformer blocks, and two nodes that prepare the mask that they all use."""
    b = Builder("deep" if scoped else "flat", scoped=scoped)
    shape: list[int | str] = ["batch", "sequence", WIDTH]
    x = b.input("input", shape)
    mask = b.input("mask", ["batch", "sequence"])
    mask = b.node("", "Unsqueeze", mask, b.constant("", [1, 2]))
    blocks = different_blocks() if varied else repeat(Block())
    for index, block in enumerate(islice(blocks, layers)):
        x = transformer_block(b, f"/layers.{index}", x, mask, block)
    b.save(path, shape)


def dense(path: Path, name: str, layers: int, width: int, store: Callable[..., None]) -> None:
    """A chain of square MatMuls. `store(tensor, values)` decides where each weight is kept."""
    b = Builder(name)
    x = b.input("input", ["batch", width])
    for index in range(layers):
        tensor = b.graph.initializer.add(
            name=f"layers.{index}.weight", data_type=FLOAT, dims=[width, width]
        )
        store(tensor, b.random(width, width))
        scope = f"/layers.{index}"
        x = b.node(scope, "Tanh", b.node(scope, "MatMul", x, tensor.name))
    b.save(path, ["batch", width])


def heavy(path: Path) -> None:
    """32 nodes and 1 GiB of inline raw_data."""

    def store(tensor: TensorProto, values: NDArray[np.float32]) -> None:
        tensor.raw_data = values.astype("<f4", copy=False).tobytes()

    dense(path, "heavy", 16, 4096, store)


def floats(path: Path) -> None:
    """50 nodes and 100 MB of packed float_data."""

    def store(tensor: TensorProto, values: NDArray[np.float32]) -> None:
        tensor.float_data.extend(values.ravel().tolist())

    dense(path, "floats", 25, 1000, store)


def external(path: Path) -> None:
    """128 nodes and 4 GiB in external-4g.onnx.data, written 64 MiB at a time."""
    location = "external-4g.onnx.data"
    with path.with_name(location).open("wb") as file:

        def store(tensor: TensorProto, values: NDArray[np.float32]) -> None:
            tensor.data_location = TensorProto.EXTERNAL
            entries = {"location": location, "offset": file.tell(), "length": values.nbytes}
            for key, value in entries.items():
                tensor.external_data.add(key=key, value=str(value))
            file.write(values.astype("<f4", copy=False).data)
            file.flush()

        dense(path, "external", 64, 4096, store)


def forest(path: Path) -> None:
    """One TreeEnsembleRegressor of 435 full trees: 2,001,435 attribute list entries."""
    trees, size, features = 435, 511, 32
    b = Builder("forest")
    b.model.opset_import.append(helper.make_opsetid(ML_DOMAIN, ML_OPSET))
    tree = np.repeat(np.arange(trees), size)
    node = np.tile(np.arange(size), trees)
    leaf = node >= size // 2
    leaves = int(leaf.sum())
    b.node(
        "",
        "TreeEnsembleRegressor",
        b.input("input", ["batch", features]),
        domain=ML_DOMAIN,
        n_targets=1,
        nodes_treeids=tree.tolist(),
        nodes_nodeids=node.tolist(),
        nodes_modes=np.where(leaf, "LEAF", "BRANCH_LEQ").tolist(),
        nodes_featureids=np.where(leaf, 0, b.rng.integers(features, size=node.size)).tolist(),
        nodes_values=np.where(leaf, 0.0, b.rng.random(node.size)).tolist(),
        nodes_truenodeids=np.where(leaf, 0, 2 * node + 1).tolist(),
        nodes_falsenodeids=np.where(leaf, 0, 2 * node + 2).tolist(),
        target_treeids=tree[leaf].tolist(),
        target_nodeids=node[leaf].tolist(),
        target_ids=[0] * leaves,
        target_weights=b.random(leaves).tolist(),
    )
    b.save(path, ["batch", 1])


def wide(path: Path) -> None:
    """One value feeding 5,000 one-node branches that meet in a Concat."""
    branches = 5000
    b = Builder("wide", scoped=False)
    stem = b.node("", "Relu", b.input("input", ["batch", WIDTH]))
    ends = [b.node("", "MatMul", stem, b.weight("", "weight", WIDTH, 1)) for _ in range(branches)]
    b.node("", "Concat", *ends, axis=1)
    b.save(path, ["batch", branches])


def annotated(path: Path) -> None:
    """deep-100k as PyTorch's newer exporter would write it, after onnx's shape inference."""
    deep(path, layers=2_500)
    model = onnx.shape_inference.infer_shapes(onnx.load_from_string(path.read_bytes()))
    for index, node in enumerate(model.graph.node):
        *steps, leaf = node.name.split("/")[1:]
        modules = [".".join(steps[:depth]) for depth in range(len(steps) + 1)]
        metadata = {
            "namespace": node.name,
            "pkg.torch.onnx.name_scopes": repr([*modules, leaf]),
            "pkg.torch.onnx.stack_trace": 'File "model.py", line 1, in forward\n' * 4,
        }
        helper.set_metadata_props(node, metadata)
        node.name = f"node_{node.op_type}_{index}"
    path.write_bytes(model.SerializeToString())


def download(path: Path, *, repository: str, file: str) -> None:
    from huggingface_hub import hf_hub_download

    shutil.copyfile(hf_hub_download(repository, file), path)


MAKERS: dict[str, Callable[[Path], None]] = {
    **{name: partial(download, repository=repo, file=file) for name, (repo, file) in REAL.items()},
    "deep-10k": partial(deep, layers=250),
    "deep-100k": partial(deep, layers=2_500),
    "deep-1m": partial(deep, layers=25_000),
    "flat-10k": partial(deep, layers=250, scoped=False),
    "varied-10k": partial(deep, layers=238, varied=True),
    "varied-100k": partial(deep, layers=2_381, varied=True),
    "annotated-100k": annotated,
    "heavy-1g": heavy,
    "floats-100m": floats,
    "external-4g": external,
    "forest": forest,
    "wide-5k": wide,
}


def main() -> None:
    parser = argparse.ArgumentParser(description="Write the models that netglass is measured on.")
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of: {', '.join(MAKERS)}")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if name not in MAKERS]:
        parser.error(f"unknown: {', '.join(unknown)}. Choose from: {', '.join(MAKERS)}")

    arguments.folder.mkdir(parents=True, exist_ok=True)
    for name in arguments.names or MAKERS:
        path = arguments.folder / f"{name}.onnx"
        if not path.exists():
            # An interrupted run must not leave a file that the next one would skip.
            unfinished = path.with_suffix(".part")
            MAKERS[name](unfinished)
            unfinished.replace(path)
        print(path, flush=True)


if __name__ == "__main__":
    main()
