"""Which opsets and IR versions exist, and which go together."""

from __future__ import annotations

from collections.abc import Iterator

from netglass.model.dtypes import DType
from netglass.model.graph import Body, Function, Graph, Node, Opset, ValueInfo, canonical_domain
from netglass.model.model import Model
from netglass.model.types import (
    MapType,
    OptionalType,
    SequenceType,
    SparseTensorType,
    TensorType,
    Type,
)
from netglass.model.walk import Visit, walk
from netglass.operators.schemas import read_data

DEFAULT_OPSET = 17
ML_DOMAIN = "ai.onnx.ml"

FIRST_IR_WITH_DEFAULTS = 4
"""Before, each initializer had to be an input too. Since, one that is an input is its default."""

_FIRST_IR_WITH_OPSETS = 3
_IR_OF_DTYPE = {
    DType.BFLOAT16: 4,
    **dict.fromkeys((DType.FLOAT8E4M3FN, DType.FLOAT8E4M3FNUZ), 9),
    **dict.fromkeys((DType.FLOAT8E5M2, DType.FLOAT8E5M2FNUZ), 9),
    **dict.fromkeys((DType.UINT4, DType.INT4), 10),
    DType.FLOAT4E2M1: 11,
    DType.FLOAT8E8M0: 12,
    **dict.fromkeys((DType.UINT2, DType.INT2), 13),
    **dict.fromkeys((DType.FLOAT6E2M3, DType.FLOAT6E3M2), 14),
}


def newest_opset(domain: str) -> int | None:
    """None for a domain that we have no facts about."""
    newest: dict[str, int] = read_data("versions")["newest"]
    return newest.get(domain or "ai.onnx")


def ml_opset_beside(opset: int) -> int:
    """The version of ai.onnx.ml that was released with that version of the default domain."""
    return next((ml for _, main, ml in _releases() if main >= opset), _releases()[-1][2])


def lowest_ir_version(model: Model, *, counts_metadata: bool = True) -> int:
    """The lowest IR version that has all the opsets and features that the model uses."""
    needs = [_FIRST_IR_WITH_OPSETS]
    if model.training_info:
        needs.append(7)
    if model.device_configurations:
        needs.append(11)
    releases = _releases()
    for opset in model.opsets:
        if column := {"": 1, ML_DOMAIN: 2}.get(canonical_domain(opset.domain)):
            fitting = (row[0] for row in releases if row[column] >= opset.version)
            needs.append(next(fitting, releases[-1][0]))
    visits = walk(model)
    needs += (10 for visit in visits if counts_metadata and _has_metadata(visit.body))
    return max(needs + [need for visit in visits for need in _needs_of(visit)])


def _releases() -> list[tuple[int, ...]]:
    """The IR version, default opset and ml opset of each release of ONNX."""
    return [tuple(map(int, row.split())) for row in read_data("versions")["releases"]]


def _has_metadata(body: Body) -> bool:
    interface = [*body.inputs, *body.outputs] if isinstance(body, Graph) else []
    parts: list[Body | ValueInfo | Node] = [body, *body.value_info, *interface, *body.nodes]
    return any(part.metadata for part in parts)


def _needs_of(visit: Visit) -> Iterator[int]:
    body, values = visit.body, list(visit.body.value_info)
    if isinstance(body, Function):
        yield 10 if body.overload or body.value_info else 9 if body.attribute_defaults else 8
    if isinstance(body, Graph):
        values += body.inputs + body.outputs
        if body.initializers:
            yield FIRST_IR_WITH_DEFAULTS
        if body.sparse_initializers:
            yield 6
    unusual = [n for n in body.nodes if n.overload or n.device_configurations]
    yield from (11 if node.device_configurations else 10 for node in unusual)
    yield from (_IR_OF_DTYPE.get(dtype, 0) for dtype in {each.dtype for each in visit.tensors})
    yield from (_need_of_type(value.type) for value in values)


def _need_of_type(declared: Type | None) -> int:
    match declared:
        case SparseTensorType():
            return max(8, _IR_OF_DTYPE.get(declared.dtype, 0))
        case TensorType():
            return _IR_OF_DTYPE.get(declared.dtype, 0)
        case OptionalType():
            return max(8, _need_of_type(declared.element))
        case SequenceType():
            return _need_of_type(declared.element)
        case MapType():
            return _need_of_type(declared.value)
    return 0


def last_imports(opsets: list[Opset]) -> dict[str, int]:
    """The version of each domain. Of duplicate imports, onnxruntime takes the last."""
    return {canonical_domain(opset.domain): opset.version for opset in opsets}
