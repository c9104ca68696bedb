"""Open, explain, check, compare, edit, build and draw ONNX and ESP-DL models."""

from importlib import import_module

__version__ = "0.1.0"

# Names are imported when first used, to keep start-up short. `__init__.pyi` gives their types.
_HOMES = {
    "analysis.infer.inference": "Inference infer",
    "analysis.profile": "Profile",
    "analysis.statistics": "Statistics tensor_statistics",
    "analysis.summary": "Summary summarize",
    "analysis.weights": "named_tensors",
    "build.builder": "GraphBuilder",
    "build.function": "FunctionBuilder",
    "build.values": "Value",
    "checks.findings": "Finding Report Severity",
    "checks.runner": "check",
    "compare.comparison": "Diff diff",
    "convert.models": "byte_size save to_bytes",
    "convert.shapes": "write_shapes",
    "convert.tensors": "export_tensors",
    "picture": "Picture draw",
    "errors": "DecodeError FileError LimitError NetglassError NetglassWarning NotAModelError "
    "RunError TensorDataError TextSyntaxError UsageError",
    "model.exponents": "dequantize",
    "espdl.lower": "lower",
    "espdl.verify": "Verification verify",
    "formats.espdl.packing": "pack unpack",
    "formats.loading": "load load_tensor",
    "model.attribute": "Attribute AttributeType",
    "model.dtypes": "DType",
    "model.graph": "Function Graph Node Opset ValueInfo",
    "model.model": "Model",
    "model.tensor": "SparseTensor Tensor",
    "model.types": "MapType OpaqueType OptionalType SequenceType SparseTensorType TensorType Type",
    "run.outputs": "RunOutputs run",
    "run.timing.profiling": "MeasuredProfile profile",
    "viewer.showing": "Viewer view",
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names.split()}

_MODULES = ("edit", "rewrite", "wire")

__all__ = sorted([*_HOME_OF, *_MODULES])

# The first import of the package `run` binds that name here, and it must be the function's.
import_module("netglass.run")
del globals()["run"]


def __getattr__(name: str) -> object:
    if name in _MODULES:
        return import_module(f"netglass.{name}")
    if name not in _HOME_OF:
        raise AttributeError(f"module 'netglass' has no attribute {name!r}")
    globals()[name] = found = getattr(import_module(f"netglass.{_HOME_OF[name]}"), name)
    return found


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
