"""The built-in example: a small residual image classifier, with seeded and untrained weights.

`python -m netglass.build.example PATH` saves it.
"""

from __future__ import annotations

import math
import sys

import numpy as np

from netglass.build.builder import GraphBuilder
from netglass.build.values import Value
from netglass.model.model import Model

_WIDTHS = (16, 32)
_BLOCKS_PER_STAGE = 2
_CLASSES = 10


def example_model() -> Model:
    return _Classifier().builder().build()


class _Classifier:
    def __init__(self) -> None:
        self.rng = np.random.default_rng(0)
        self.g = GraphBuilder("classifier", doc_string="A small residual network, untrained")

    def builder(self) -> GraphBuilder:
        g = self.g
        x = g.input("image", "float32", ["batch", 3, 32, 32])
        with g.scope("stem"):
            x = g.op.Relu(self.conv("conv", x, 3, _WIDTHS[0]))
        for stage, width in enumerate(_WIDTHS):
            with g.scope(f"stage.{stage}"):
                if stage:
                    x = g.op.Relu(self.conv("down", x, _WIDTHS[stage - 1], width, stride=2))
                for block in range(_BLOCKS_PER_STAGE):
                    with g.scope(f"block.{block}"):
                        x = self.residual(x, width)
        with g.scope("head"):
            features = g.op.Flatten(g.op.GlobalAveragePool(x))
            scores = g.op.Gemm(features, *self.parameters(_CLASSES, _WIDTHS[-1]), transB=1)
            g.output(g.op.Softmax(scores), "float32", ["batch", _CLASSES], name="probabilities")
        return g

    def residual(self, x: Value, width: int) -> Value:
        hidden = self.g.op.Relu(self.conv("conv1", x, width, width))
        result: Value = self.g.op.Relu(self.g.op.Add(x, self.conv("conv2", hidden, width, width)))
        return result

    def conv(self, scope: str, x: Value, before: int, after: int, stride: int = 1) -> Value:
        with self.g.scope(scope):
            weights = self.parameters(after, before, 3, 3)
            result: Value = self.g.op.Conv(x, *weights, pads=[1] * 4, strides=[stride] * 2)
        return result

    def parameters(self, *shape: int) -> tuple[Value, Value]:
        weight = self.rng.normal(0, math.prod(shape[1:]) ** -0.5, shape)
        bias = self.rng.normal(0, 0.01, shape[0])
        return self.g.weight("weight", weight, "float32"), self.g.weight("bias", bias, "float32")


if __name__ == "__main__":
    _Classifier().builder().save(sys.argv[1])
