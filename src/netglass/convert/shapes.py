"""Writing inferred shapes into a model, for tools that read them from the file."""

from __future__ import annotations

from dataclasses import replace

from netglass.analysis.analysis import Analysis
from netglass.analysis.infer.engine import Frame
from netglass.analysis.infer.inference import Inference
from netglass.model.dtypes import DType
from netglass.model.graph import Graph, ValueInfo
from netglass.model.types import TensorType, Type, known_dim
from netglass.operators.sizes import Expr


def write_shapes(inference: Inference) -> int:
    """Declare what was inferred in the model that it was inferred from. Gives how many values.

    Function bodies are left alone, since their shapes differ from call to call.
    """
    given = inference.analysis
    certain = Analysis(given.tree, given.dims, given.shapes, for_any_feed=True)
    return _write(certain.main)


def _write(frame: Frame) -> int:
    graph, is_main = frame.scope.body, frame.scope.is_main
    if not isinstance(graph, Graph):
        return 0
    interface = [*graph.inputs, *graph.outputs] if is_main else graph.outputs
    declared: dict[str, list[ValueInfo]] = {}
    for value in (*interface, *graph.value_info):
        declared.setdefault(value.name, []).append(value)
    made = [name for node in graph.nodes for name in node.outputs if name]
    count = 0
    for name in [*(value.name for value in graph.required_inputs if is_main), *made]:
        inferred = frame.fact(name).to_type()
        if inferred is None or not _is_complete(inferred):
            continue
        count += 1
        if name not in declared:
            graph.value_info.append(ValueInfo(name))
        for value in declared.get(name) or graph.value_info[-1:]:
            value.type = _merged(value.type, inferred, frame, name)
    inner = (child for children in frame.children.values() for child in children)
    return count + sum(_write(child) for child in inner)


def _is_complete(inferred: Type | None) -> bool:
    """A type without an element type would make the model invalid."""
    if isinstance(inferred, TensorType):
        return bool(inferred.dtype)
    return inferred is not None and _is_complete(
        getattr(inferred, "element", TensorType(DType.BOOL))
    )


def _merged(old: Type | None, new: Type, frame: Frame, name: str) -> Type:
    """The new type, with the old one's denotations, and its names for what depends on data."""
    if not isinstance(old, TensorType) or not isinstance(new, TensorType):
        return old or new
    if new.shape is None or old.shape is None or len(old.shape) != len(new.shape):
        return replace(
            old.with_shape(new.shape if new.shape is not None else old.shape), dtype=new.dtype
        )
    sizes = frame.fact(name).shape or ()
    fresh, is_input = frame.engine.fresh_names, name in frame.scope.given
    keeps_name = [
        isinstance(size, Expr) and (is_input or not fresh.isdisjoint(size.symbols))
        for size in sizes
    ]
    dims = zip(old.shape, new.shape, keeps_name, strict=True)
    shape = tuple(was if keeps and known_dim(was) else now for was, now, keeps in dims)
    merged = replace(old, dtype=new.dtype, shape=shape)
    return old if merged == old else merged
