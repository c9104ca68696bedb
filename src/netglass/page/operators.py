"""An operator's signature, and where its reference is."""

from __future__ import annotations

from typing import Any

from netglass.errors import UsageError
from netglass.model.attribute import Attribute, AttributeType
from netglass.operators.schemas import Port, find_schema
from netglass.page.attributes import value_text
from netglass.page.payloads import OperatorData, SlotData
from netglass.text import quoted

_ONNX_PAGE = "https://onnx.ai/onnx/operators/onnx_{domain}_{name}.html"
_RUNTIME_PAGE = (
    "https://github.com/microsoft/onnxruntime/blob/main/docs/ContribOperators.md#{domain}.{name}"
)


def describe_operator(domain: str, name: str, version: int) -> OperatorData:
    if (schema := find_schema(domain, name, version)) is None:
        raise UsageError(f"there is no operator named {quoted(name)}")
    ports = (*schema.inputs, *schema.outputs)
    since = f"{domain or 'ai.onnx'}, since v{schema.since}"
    return {
        "name": name,
        "version": f"{since}, deprecated" if schema.deprecated else since,
        "url": _RUNTIME_PAGE.format(domain=domain, name=name)
        if domain.startswith("com.")
        else _ONNX_PAGE.format(domain=domain.replace(".", ""), name=name),
        "inputs": list(map(_describe_port, schema.inputs)),
        "outputs": list(map(_describe_port, schema.outputs)),
        "attributes": [_describe_attribute(*each) for each in schema.attributes.values()],
        "constraints": list({p.variable: _types(p) for p in ports if p.variable}.items()),
    }


def _describe_port(port: Port) -> SlotData:
    option = "" if port.option == "single" else port.option
    return {"name": port.name, "type": port.variable or _types(port), "option": option}


def _describe_attribute(name: str, kind: AttributeType, required: bool, default: Any) -> SlotData:
    option = "required" if required else ""
    if default is not None:
        option = f"default {value_text(Attribute(name, kind, default))}"
    return {"name": name, "type": str(kind), "option": option}


def _types(port: Port) -> str:
    tensors = sorted(map(str, port.dtypes))
    return ", ".join([*tensors, *sorted(port.types.difference(tensors))])
