"""A small language model, with the structure and the names of a real export."""

import numpy as np

import netglass as ng

WIDTH = 8


def decoder(layers, exporter="torchscript", *, wider=()):
    """The layers in `wider` have a larger MLP."""
    g = ng.GraphBuilder(opset=18)
    op = g.op
    ids = g.input("input_ids", "int64", ["batch", "seq"])
    flags = g.input("attention_mask", "int64", ["batch", "total"])
    caches = [
        g.input(f"past_key_values.{at}.key", "float32", ["batch", "past", WIDTH])
        for at in range(layers)
    ]

    def linear(name, x, rows=WIDTH, columns=WIDTH):
        with g.scope(name):
            return op.MatMul(x, np.ones((rows, columns), "f"))

    def norm(name, x):
        with g.scope(name):
            centred = op.Sub(x, op.ReduceMean(x, [-1]))
            spread = op.Sqrt(op.Add(op.ReduceMean(op.Pow(centred, 2.0), [-1]), 1e-5))
            return op.Mul(op.Div(centred, spread), np.ones(WIDTH, "f"))

    shape = op.Concat(op.Shape(ids), [WIDTH], axis=0)
    with g.scope("model"), g.scope("model"):
        with g.scope("embed_tokens"):
            y = op.Gather(np.ones((50, WIDTH), "f"), ids)
        mask = op.Mul(op.Sub(1.0, op.Cast(op.Unsqueeze(flags, [1]), to=1)), -1e9)
        for at, past in enumerate(caches):
            with g.scope(f"layers.{at}"):
                x = norm("input_layernorm", y)
                with g.scope("self_attn"):
                    key = op.Concat(past, linear("k_proj", x), axis=1)
                    scores = op.MatMul(linear("q_proj", x), op.Transpose(key, perm=[0, 2, 1]))
                    x = op.Reshape(op.MatMul(op.Softmax(op.Add(scores, mask)), key), shape)
                y = op.Add(y, x)
                with g.scope("mlp"):
                    inner = 32 if at in wider else 16
                    x = linear("down", op.Relu(linear("up", y, columns=inner)), rows=inner)
                y = op.Add(y, x)
            g.output(key, "float32", ["batch", None, WIDTH], name=f"present.{at}.key")
        y = norm("norm", y)
    with g.scope("model"):
        g.output(linear("lm_head", y, columns=50), "float32", ["batch", "seq", 50], name="logits")
    model = g.build()
    for number, node in enumerate(model.graph.nodes if exporter == "dynamo" else ()):
        steps = node.name.split("/")[1:-1]
        modules = [".".join(steps[:length]) for length in range(len(steps) + 1)]
        node.name, node.metadata["pkg.torch.onnx.name_scopes"] = f"n{number}", repr([*modules, "x"])
    return model


def unnamed(model):
    for node in model.graph.nodes:
        node.name = ""
    return model
