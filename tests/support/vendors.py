"""Made-up vendors, which the child process imports from here."""

import os
import sys

import onnx

from netglass.targets.vendor import Answer, Refusal, Vendor


def _nodes(graph):
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            yield from _nodes(attribute.g)


class Hasty(Vendor):
    """Stops at the first Tanh and names it, says nothing of a Sin, and crashes on a Cos.

    It refuses a Reciprocal only behind a Sqrt, and names its input.
    """

    name = extra = "hasty"
    packages = ("onnx",)

    def product(self):
        return "Hasty 1.0"

    def ask(self, path):
        model = onnx.load(path, load_external_data=False)
        roots = {node.output[0] for node in model.graph.node if node.op_type == "Sqrt"}
        for node in (*_nodes(model.graph), *(n for each in model.functions for n in each.node)):
            if node.op_type == "Tanh":
                return Answer([Refusal("no Tanh", f"renamed/{node.name}_1")])
            if node.op_type == "Reciprocal" and node.input[0] in roots:
                return Answer([Refusal("no root", reads=node.input[0])])
            if node.op_type == "Sin":
                return Answer([Refusal("something is wrong")])
            if node.op_type == "Cos":
                os._exit(3)
        return Answer()


class Narrow(Hasty):
    """Refuses each node that computes a value of 64 or 8 bits, and opsets after 20."""

    name = extra = "narrow"

    def ask(self, path):
        model = onnx.shape_inference.infer_shapes(onnx.load(path))
        if model.opset_import[0].version > 20:
            return Answer([Refusal("too new")])
        kinds = onnx.TensorProto.DOUBLE, onnx.TensorProto.INT64, onnx.TensorProto.UINT8
        values = (*model.graph.value_info, *model.graph.input, *model.graph.output)
        odd = {each.name for each in values if each.type.tensor_type.elem_type in kinds}
        at_fault = (n for n in model.graph.node if odd.intersection([*n.input, *n.output]))
        return Answer([Refusal("no such type", node.name) for node in at_fault])


class Driverless(Hasty):
    name = extra = "driverless"

    def ask(self, path):
        return Answer([Refusal("no adapter")])


class Broken(Hasty):
    name = extra = "broken"

    def product(self):
        raise ImportError("no libbroken.so")


class Absent(Hasty):
    name = extra = "absent"
    packages = ("no_such_package",)


def loads_telemetry():
    return any("telemetry" in name and module for name, module in sys.modules.items())
