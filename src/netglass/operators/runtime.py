"""The operators that onnxruntime has beside those of ONNX and com.microsoft."""

from __future__ import annotations

from netglass.model.graph import canonical_domain
from netglass.operators.schemas import Schema, at_opset, find_schema, versions_in

NCHWC_DOMAIN = "com.microsoft.nchwc"


def own_versions(domain: str, op_type: str) -> tuple[Schema, ...]:
    """Oldest first."""
    if canonical_domain(domain) not in ("", NCHWC_DOMAIN):
        return ()
    return versions_in(f"onnxruntime-{domain or 'ai.onnx'}", domain, op_type)


def runtime_schema(domain: str, op_type: str, opset: int) -> Schema | None:
    """The signature that onnxruntime holds a node against."""
    return find_schema(domain, op_type, opset) or at_opset(own_versions(domain, op_type), opset)
