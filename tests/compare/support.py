"""Small models from ONNX's textual syntax, and a diff in brief."""

import numpy as np
from onnx import numpy_helper, parser

import netglass as ng


def proto_of(text, *, opset=17, **weights):
    imports = f'"": {opset}, "com.microsoft": 1, "local": 1'
    proto = parser.parse_model(f"<ir_version: 10, opset_import: [{imports}]> {text}")
    tensors = (numpy_helper.from_array(np.asarray(v), name) for name, v in weights.items())
    proto.graph.initializer.extend(tensors)
    return proto


def model_of(text, **options):
    return ng.load(proto_of(text, **options))


def reported(found):
    """All that the JSON reports, without the lists that are empty."""
    data = found.to_dict()
    lists = {
        **data["nodes"],
        **{key: data[key] for key in ("added_weights", "removed_weights")},
        "changed": {node.name: list(map(str, node.details)) for node in found.changed},
        "rewired": [node["name"] for node in data["nodes"]["rewired"]],
        "weights": [weight["name"] for weight in data["weights"]],
        "interface": list(map(str, found.interface)),
        "properties": list(map(str, found.properties)),
    }
    return {key: items for key, items in lists.items() if items}


def normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)
