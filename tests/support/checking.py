"""Small models in ONNX's textual syntax, and their findings."""

import onnx

import netglass as ng


def parse(graph, opset=17, imports="", ir_version=10):
    header = f'<ir_version: {ir_version}, opset_import: ["" : {opset}{imports and ", "}{imports}]>'
    return onnx.parser.parse_model(f"{header}\n{graph}")


def findings(model, **options):
    """The errors and warnings of a ModelProto, a path or a Model."""
    model = model if isinstance(model, ng.Model) else ng.load(model)
    return [each for each in ng.check(model, **options) if each.severity != "note"]


def codes(model, **options):
    return [each.code for each in findings(model, **options)]
