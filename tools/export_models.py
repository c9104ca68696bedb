"""Export real models with both of PyTorch's exporters, to try netglass on them by hand.

It downloads the weights from Hugging Face and writes about 2 GB. Use an environment of its own:

    pip install torch transformers onnxscript onnxruntime && python tools/export_models.py FOLDER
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

    def forward(self, ids: Any, mask: Any, *past: Any) -> tuple[Any, ...]:
        cache = transformers.DynamicCache()
        for layer in range(len(past) // 2):
            cache.update(past[2 * layer], past[2 * layer + 1], layer)
        logits = self.model(ids, attention_mask=mask, past_key_values=cache).logits
        return logits, *(part for layer in cache.layers for part in (layer.keys, layer.values))


def resnet() -> Recipe:
    model = transformers.ResNetForImageClassification.from_pretrained("microsoft/resnet-50")
    return Recipe(model, {"pixel_values": torch.randn(1, 3, 224, 224)}, ["logits"], {})


def whisper() -> Recipe:
    model = transformers.WhisperModel.from_pretrained("openai/whisper-tiny").encoder
    return Recipe(model, {"input_features": torch.randn(1, 80, 3000)}, ["last_hidden_state"], {})


def decoder() -> Recipe:
    model = transformers.GPT2LMHeadModel.from_pretrained("distilbert/distilgpt2")
    parts = [f"{layer}.{part}" for layer in range(6) for part in ("key", "value")]
    inputs = {"input_ids": torch.ones(2, 3).long(), "attention_mask": torch.ones(2, 8).long()}
    dynamic = {"input_ids": {0: "batch", 1: "sequence"}, "attention_mask": {0: "batch", 1: "total"}}
    for part in parts:
        inputs[f"past.{part}"] = torch.randn(2, 12, 5, 64)
        dynamic[f"past.{part}"] = {0: "batch", 2: "past"}
    return Recipe(Decoder(model), inputs, ["logits", *(f"present.{p}" for p in parts)], dynamic)


def export(recipe: Recipe, path: Path, *, dynamo: bool) -> None:
    options: dict[str, Any] = {"input_names": list(recipe.inputs), "output_names": recipe.outputs}
    if recipe.dynamic and dynamo:
        ids, mask, *past = recipe.dynamic.values()
        options["dynamic_shapes"] = (ids, mask, tuple(past))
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


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(0)
    for make in (resnet, whisper, decoder):
        for exporter in ("script", "dynamo"):
            export(make(), folder / f"{make.__name__}_{exporter}.onnx", dynamo=exporter == "dynamo")
    for name in ("whisper", "decoder"):
        optimize(folder / f"{name}_script.onnx", folder / f"{name}_optimized.onnx")
        quantization.quantize_dynamic(folder / f"{name}_script.onnx", folder / f"{name}_int8.onnx")
    quantization.quantize_static(folder / "resnet_script.onnx", folder / "resnet_qdq.onnx", Noise())


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
