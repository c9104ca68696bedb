"""Every shape that is stated for a real model is the one that onnxruntime produces."""

import numpy as np
import onnx
import pytest

import netglass as ng
from tests.support.shapes import Judge, all_values


def text_inputs(batch, length):
    tokens = np.ones((batch, length), np.int64)
    inputs = {"input_ids": tokens, "attention_mask": tokens, "token_type_ids": tokens * 0}
    return inputs, {"batch_size": batch, "sequence_length": length}


def piper_inputs(batch, length):
    tokens = np.arange(1, 1 + batch * length).reshape(batch, length)
    scales = np.float32([0.6, 1, 0.8])
    inputs = {"input": tokens, "input_lengths": np.full(batch, length), "scales": scales}
    return inputs, {"batch_size": batch, "phonemes": length}


def kokoro_inputs(batch, length):
    style, speed = np.full((1, 256), 0.1, np.float32), np.float32([4])
    inputs = {"input_ids": np.arange(20, 20 + length)[None], "style": style, "speed": speed}
    return inputs, {"sequence_length": length}


@pytest.mark.parametrize(
    ("name", "make_inputs", "share"),
    [
        ("minilm", text_inputs, 1),
        ("minilm_q", text_inputs, 1),
        ("piper", piper_inputs, 0.85),
        ("kokoro", kokoro_inputs, 0.65),
        ("kokoro_q", kokoro_inputs, 0.6),
    ],
)
def test_shapes_are_onnxruntimes(name, make_inputs, share, real_model):
    model, proto = ng.load(real_model(name)), onnx.load(real_model(name))
    symbolic = ng.infer(model)
    for batch, length in [(2, 7), (1, 3)]:
        inputs, dims = make_inputs(batch, length)
        values = all_values(proto, inputs)
        for inference in (symbolic, ng.infer(model, dims=dims)):
            judge = Judge(**dims)

            wrong = [
                (value, str(inference[value]), array.shape)
                for value, array in values.items()
                if not judge.holds(inference[value], array)
            ]
            known = sum(map(inference.is_known, values)) / len(values)
            print(f"{name}: {known:.1%} known")
            assert (wrong[:3], inference.conflicts) == ([], [])
            assert known >= share
            assert all(inference[value].shape is not None for value in values)
