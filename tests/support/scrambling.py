"""Damage to a loaded model, of any kind that a file can hold."""

import netglass as ng
from netglass.espdl.operators import OPERATORS
from netglass.model.walk import bodies
from netglass.operators.schemas import operator_names

_KIND = ng.AttributeType
_NUMBERS = [0, 1, -1, 2, 3, -7, 64, 2**31, 2**63 - 1]


def _attribute(name, rng):
    numbers = tuple(rng.choices(_NUMBERS, k=rng.randrange(5)))
    kind, value = rng.choice(
        [
            (_KIND.INT, rng.choice(_NUMBERS)),
            (_KIND.INTS, numbers),
            (_KIND.FLOAT, rng.choice([0.0, -1.0, float("nan"), float("inf")])),
            (_KIND.FLOATS, tuple(map(float, numbers))),
            (_KIND.STRING, rng.choice([b"", b"\xff", b"SAME_UPPER", b"S16", b"a,b->"])),
            (_KIND.TENSOR, ng.Tensor()),
            (_KIND.SPARSE_TENSOR, ng.SparseTensor()),
            (_KIND.GRAPH, ng.Graph()),
            (_KIND.GRAPHS, (ng.Graph(),)),
            (rng.choice(list(_KIND)), None),
        ]
    )
    return ng.Attribute(name, kind, value, reference=rng.choice(["", "", "", "outer"]))


def _type(rng):
    tensor = ng.TensorType(
        ng.DType(rng.randrange(31)), rng.choice([None, _shape(rng, ["n", None])])
    )
    return rng.choice([tensor] * 5 + [None, ng.Type(), ng.SequenceType(tensor), ng.MapType()])


def _shape(rng, more=()):
    return tuple(rng.choices([*_NUMBERS, *more], k=rng.randrange(6)))


def scramble(model, rng):
    body = rng.choice(bodies(model))
    node = rng.choice(body.nodes or [ng.Node()])
    names = ["", "lost", *(name for each in body.nodes for name in each.inputs + each.outputs)]
    declared = [*body.inputs, *body.outputs, *body.value_info, ng.ValueInfo()]
    value = rng.choice([each for each in declared if not isinstance(each, str)])
    weight = rng.choice(getattr(body, "initializers", None) or [ng.Tensor()])
    known = [each.name for each in node.attributes] + ["axis", "to", "body", "group", "value"]
    changes = [
        (node, "op_type", rng.choice(rng.choice([operator_names(""), list(OPERATORS)]))),
        (node, "inputs", rng.choices(names, k=rng.randrange(5))),
        (node, "outputs", rng.choices(names, k=rng.randrange(3))),
        (node, "domain", rng.choice(["ai.onnx", "com.microsoft", "com.microsoft.nchwc", "x"])),
        (node, "attributes", node.attributes[1:]),
        *[(node, "attributes", [_attribute(rng.choice(known), rng), *node.attributes])] * 3,
        *[(value, "type", _type(rng))] * 2,
        (value, "exponents", _shape(rng)),
        (weight, "shape", _shape(rng)),
        (weight, "dtype", ng.DType(rng.randrange(31))),
        (weight, "exponents", _shape(rng)),
        (model, "opsets", [ng.Opset("", rng.randrange(31))]),
    ]
    setattr(*rng.choice(changes))
