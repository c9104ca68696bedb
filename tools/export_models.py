"""Export real models with both of PyTorch's exporters, for `make bench` and for trying by hand.

It downloads the weights from Hugging Face and writes about 4 GB. Use an environment of its own:

    pip install torch transformers onnxscript onnxruntime && python tools/export_models.py FOLDER

Names after FOLDER choose among resnet50, vit, whisper and smollm2.
"""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any, NamedTuple

import onnxruntime
import torch
import transformers  # type: ignore[import-not-found]
from onnxruntime import quantization


class Recipe(NamedTuple):
    module: Any
    inputs: dict[str, Any]
    outputs: list[str]
    dynamic: dict[str, dict[int, str]]


class Decoder(torch.nn.Module):  # type: ignore[misc]
    """Takes and gives its cache as plain tensors, which is all that an exporter can trace."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, ids: Any, mask: Any, positions: Any, *past: Any) -> tuple[Any, ...]:
        cache = transformers.DynamicCache()
        for layer in range(len(past) // 2):
            cache.update(past[2 * layer], past[2 * layer + 1], layer)
        logits = self.model(ids, mask, position_ids=positions, past_key_values=cache).logits
        return logits, *(part for layer in cache.layers for part in (layer.keys, layer.values))


def resnet50() -> Recipe:
    model = transformers.ResNetForImageClassification.from_pretrained("microsoft/resnet-50")
    return Recipe(model, {"pixel_values": torch.randn(1, 3, 224, 224)}, ["logits"], {})


def vit() -> Recipe:
    model = transformers.ViTForImageClassification.from_pretrained("google/vit-base-patch16-224")
    return Recipe(model, {"pixel_values": torch.randn(1, 3, 224, 224)}, ["logits"], {})


def whisper() -> Recipe:
    model = transformers.WhisperModel.from_pretrained("openai/whisper-tiny").encoder
    return Recipe(model, {"input_features": torch.randn(1, 80, 3000)}, ["last_hidden_state"], {})


def smollm2() -> Recipe:
    source = "HuggingFaceTB/SmolLM2-135M-Instruct"
    model = transformers.AutoModelForCausalLM.from_pretrained(source, dtype=torch.float32)
    config, tokens = model.config, {0: "batch", 1: "seq"}
    parts = [f"{n}.{part}" for n in range(config.num_hidden_layers) for part in ("key", "value")]
    inputs = {
        "input_ids": torch.ones(2, 3).long(),
        "attention_mask": torch.ones(2, 8).long(),
        "position_ids": torch.arange(5, 8).repeat(2, 1),
    }
    dynamic = dict(zip(inputs, (tokens, {0: "batch", 1: "total"}, tokens), strict=True))
    for name in (f"past_key_values.{part}" for part in parts):
        inputs[name] = torch.randn(2, config.num_key_value_heads, 5, config.head_dim)
        dynamic[name] = {0: "batch", 2: "past"}
    return Recipe(Decoder(model), inputs, ["logits", *(f"present.{p}" for p in parts)], dynamic)


def export(recipe: Recipe, path: Path, *, dynamo: bool) -> None:
    options: dict[str, Any] = {"input_names": list(recipe.inputs), "output_names": recipe.outputs}
    options["opset_version"] = 18
    if recipe.dynamic and dynamo:
        ids, mask, positions, *past = recipe.dynamic.values()
        options["dynamic_shapes"] = (ids, mask, positions, tuple(past))
    elif recipe.dynamic:
        options["dynamic_axes"] = recipe.dynamic
    torch.onnx.export(
        recipe.module.eval(), (*recipe.inputs.values(),), path, dynamo=dynamo, **options
    )


def optimize(source: Path, path: Path) -> None:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(path)
    onnxruntime.InferenceSession(source, options)


class Noise:
    """Calibration data for the ResNet."""

    def __init__(self) -> None:
        self.feeds = ({"pixel_values": torch.randn(1, 3, 224, 224).numpy()} for _ in range(2))

    def get_next(self) -> dict[str, Any] | None:
        return next(self.feeds, None)


RECIPES = {make.__name__: make for make in (resnet50, vit, whisper, smollm2)}


def main(folder: Path, names: list[str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(0)
    for name in names:
        traced = folder / f"{name}_torchscript.onnx"
        export(RECIPES[name](), traced, dynamo=False)
        export(RECIPES[name](), folder / f"{name}_dynamo.onnx", dynamo=True)
        if name in ("whisper", "smollm2"):
            optimize(traced, folder / f"{name}_optimized.onnx")
            quantization.quantize_dynamic(traced, folder / f"{name}_int8.onnx")
        elif name == "resnet50":
            quantization.quantize_static(traced, folder / "resnet50_qdq.onnx", Noise())


if __name__ == "__main__":
    if len(sys.argv) < 2 or not RECIPES.keys() >= set(sys.argv[2:]):
        sys.exit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2:] or list(RECIPES))
