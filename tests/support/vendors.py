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
    """Stops at the first Tanh and names it, says nothing of a Sin, and crashes on a Cos."""

    name = extra = "hasty"
    packages = ("onnx",)

    def product(self):
        return "Hasty 1.0"

    def ask(self, path):
        model = onnx.load(path, load_external_data=False)
        for node in (*_nodes(model.graph), *(n for each in model.functions for n in each.node)):
            if node.op_type == "Tanh":
                return Answer([Refusal("no Tanh", f"renamed/{node.name}_1")])
            if node.op_type == "Sin":
                return Answer([Refusal("something is wrong")])
            if node.op_type == "Cos":
                os._exit(3)
        return Answer()


class Driverless(Hasty):
    name = extra = "driverless"

    def ask(self, path):
        return Answer([Refusal("no adapter")])


class Absent(Hasty):
    name = extra = "absent"
    packages = ("no_such_package",)


def loads_telemetry():
    return any("telemetry" in name and module for name, module in sys.modules.items())
