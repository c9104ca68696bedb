"""What one release of onnxruntime can run on a CPU.

What its Python module does not list is found by loading a model of one node.
"""

from __future__ import annotations

from collections.abc import Iterator
from copy import deepcopy
from typing import Any, TypeAlias

import onnx
from onnx import AttributeProto, TensorProto, helper

from tools.generate_ops import type_name
from tools.wheels import Wheel

Facts: TypeAlias = dict[str, dict[str, Any]]
"""By subject, then by the key of an operator's version."""

_OPEN_ENDED = 2**31 - 1
_NO_KERNEL = "Could not find an implementation"
_BROKEN_BODY = "Type Error"
_NO_TYPE = "is not currently registered"
_SOME_VALUE: dict[int, Any] = {
    AttributeProto.FLOAT: 1.0,
    AttributeProto.INT: 1,
    AttributeProto.STRING: "x",
    AttributeProto.FLOATS: [1.0],
    AttributeProto.INTS: [1],
    AttributeProto.STRINGS: ["x"],
}


def key_of(schema: Any) -> str:
    return f"{schema.domain}:{schema.name}:{schema.since_version}"


STANDARD: dict[str, Any] = {key_of(s): s for s in onnx.defs.get_all_schemas_with_history()}


class Survey:
    def __init__(self, wheel: Wheel, successor: Survey | None = None) -> None:
        """A wheel that lists nothing is tried on each entry of its successor's lists."""
        self.wheel = wheel
        self.ceilings = [self._ceiling(name) for name in ("ir_version", "opset", "ml_opset")]
        if listing := wheel.listing():
            schemas = (each for each in listing[0] if not each.domain.startswith("com.ms."))
            self.schemas = sorted(schemas, key=lambda s: (s.domain, s.name, s.since_version))
            self.kernels = _kernels_by_key(self.schemas, listing[1])
        else:
            assert successor is not None
            self.schemas = [own for each in successor.schemas if (own := self._tried(each))]
            self.kernels = {
                key_of(each): kernels
                for each in self.schemas
                if (kernels := list(self._tried_kernels(each, successor)))
            }

    def facts(self) -> Facts:
        return {
            "signatures": {key_of(each): _signature(each) for each in self.schemas},
            "takes_any_attribute": {
                key_of(each): True for each in self.schemas if self._takes_any_attribute(each)
            },
            "kept_though_deprecated": {
                key_of(each): True
                for each in self.schemas
                if not each.deprecated and getattr(STANDARD.get(key_of(each)), "deprecated", False)
            },
            "function_failures": {
                key_of(each): self._function_failures(each)
                for each in self.schemas
                if _has_body(STANDARD.get(key_of(each)))
            },
            "kernels": {key: _joined(each) for key, each in self.kernels.items()},
        }

    def other_domains(self) -> list[str]:
        """Those that have only an opset 1."""
        domains = {each.domain for each in [*self.schemas, *onnx.defs.get_all_schemas()]} - {""}
        graph = helper.make_graph([], "probe", [], [])
        return [
            domain
            for domain in sorted(domains)
            if "is till opset 1" in self.wheel.refusal(self._model(graph, domain, 2))
        ]

    def _ceiling(self, name: str) -> int:
        return max(n for n in range(1, 50) if not self.wheel.refusal(_negation(**{name: n})))

    def _tried(self, listed: Any) -> Any:
        """As much of the schema as the wheel knows, or None."""
        refusal, schema = self._refusal(listed), deepcopy(listed)
        if "No Op registered" in refusal or "is not a registered" in refusal:
            return None
        if key_of(schema) in STANDARD:
            return schema
        for name in listed.attributes:
            if f"Unrecognized attribute: {name} " in self._refusal(schema, attribute=name):
                del schema.attributes[name]
        while f"input size {len(schema.inputs)} not" in self._refusal(schema, every_input=True):
            schema.inputs.pop()
        return schema

    def _tried_kernels(self, schema: Any, successor: Survey) -> Iterator[dict[str, set[str]]]:
        for kernel in successor.kernels.get(key_of(schema), ()):
            usual = {name: _usual_type(types) for name, types in kernel.items()}
            kept = {
                name: {t for t in types if not self._lacks(schema, usual | {name: t}, successor)}
                for name, types in kernel.items()
            }
            if all(kept.values()):
                yield kept

    def _lacks(self, schema: Any, types: dict[str, str], successor: Survey) -> bool:
        own, later = (each._refusal(schema, types=types) for each in (self, successor))
        return any(words in own and words not in later for words in (_NO_KERNEL, _NO_TYPE))

    def _function_failures(self, schema: Any) -> dict[str, list[int]]:
        """By the type of the first input: the opsets at which neither kernel nor body runs it."""
        variable, failures = schema.inputs[0].typeStr, dict[str, list[int]]()
        kernels = self.kernels.get(key_of(schema), ())
        covered = {declared for each in kernels for declared in each.get(variable, ())}
        for declared in sorted(set(schema.inputs[0].types) - covered):
            # A body may combine inputs that the signature lets differ, as Attention's does.
            fellows = (x.typeStr for x in schema.inputs if x.types == schema.inputs[0].types)
            types = dict.fromkeys(fellows, declared)
            for opset in self._opsets_of(schema) if declared.startswith("tensor") else ():
                refusal = self._refusal(schema, opset=opset, types=types)
                # Some bodies can't be built without shapes, which says nothing of a real node.
                is_unbuilt = f"for {schema.name}(" in refusal
                is_unbuilt &= not STANDARD[key_of(schema)].has_function
                if _BROKEN_BODY in refusal or (_NO_KERNEL in refusal and not is_unbuilt):
                    failures.setdefault(type_name(declared), []).append(opset)
        return failures

    def _opsets_of(self, schema: Any) -> Iterator[int]:
        for opset in range(schema.since_version, self.ceilings[1] + 1):
            if onnx.defs.get_schema(schema.name, opset).since_version == schema.since_version:
                yield opset

    def _takes_any_attribute(self, schema: Any) -> bool:
        if schema.deprecated or schema.name == "Constant" or self._is_unreleased(schema):
            return False
        return "Unrecognized attribute" not in self._refusal(schema, attribute="probe")

    def _is_unreleased(self, schema: Any) -> bool:
        highest = {"": self.ceilings[1], "ai.onnx.ml": self.ceilings[2]}.get(schema.domain, 1)
        return bool(schema.since_version > highest)

    def _refusal(
        self,
        schema: Any,
        *,
        opset: int = 0,
        types: dict[str, str] | None = None,
        attribute: str = "",
        every_input: bool = False,
    ) -> str:
        """Of a node with what the schema requires, and perhaps one attribute more."""
        count = len(schema.inputs) if every_input else schema.min_input
        inputs = [_input(schema, index, types or {}) for index in range(count)]
        outputs = [onnx.ValueInfoProto(name=f"y{at}") for at in range(max(schema.min_output, 1))]
        attributes: dict[str, Any] = {
            name: _SOME_VALUE[each.type]
            for name, each in schema.attributes.items()
            if each.required and each.type in _SOME_VALUE and name != attribute
        }
        names = ([each.name for each in side] for side in (inputs, outputs))
        node = helper.make_node(schema.name, next(names), next(names), **attributes)
        node.domain = schema.domain
        if attribute:
            node.attribute.insert(0, helper.make_attribute(attribute, 1))
        graph = helper.make_graph([node], "probe", inputs, outputs)
        return self.wheel.refusal(self._model(graph, schema.domain, opset or schema.since_version))

    def _model(self, graph: onnx.GraphProto, domain: str, opset: int) -> onnx.ModelProto:
        imports = [helper.make_opsetid(domain, opset)]
        return helper.make_model(graph, opset_imports=imports, ir_version=self.ceilings[0])


def _negation(ir_version: int = 7, opset: int = 13, ml_opset: int = 1) -> onnx.ModelProto:
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [1]) for name in "xy")
    graph = helper.make_graph([helper.make_node("Neg", ["x"], ["y"])], "probe", [x], [y])
    imports = [helper.make_opsetid("", opset), helper.make_opsetid("ai.onnx.ml", ml_opset)]
    return helper.make_model(graph, ir_version=ir_version, opset_imports=imports)


def _input(schema: Any, index: int, types: dict[str, str]) -> onnx.ValueInfoProto:
    port = schema.inputs[min(index, len(schema.inputs) - 1)]
    chosen = _usual_type({types[port.typeStr]} if port.typeStr in types else port.types)
    dtype = TensorProto.DataType.Value(chosen.removeprefix("tensor(")[:-1].upper())
    return helper.make_tensor_value_info(f"x{index}", dtype, None)


def _usual_type(types: set[str]) -> str:
    tensors = sorted(each for each in types if each.startswith("tensor"))
    return "tensor(float)" if "tensor(float)" in tensors or not tensors else tensors[-1]


def _signature(schema: Any) -> list[Any]:
    """The parts in which releases differ. Those of com.microsoft grow without a new version."""
    inputs, outputs = len(schema.inputs), schema.output_count
    required = [name for name, each in sorted(schema.attributes.items()) if each.required]
    counts = [schema.min_input, inputs, schema.min_output, outputs]
    return [*counts, " ".join(sorted(schema.attributes)), " ".join(required)]


def _has_body(schema: Any) -> bool:
    return bool(schema and (schema.has_function or schema.has_context_dependent_function))


def _kernels_by_key(schemas: list[Any], kernels: list[Any]) -> dict[str, list[dict[str, set[str]]]]:
    by_operator: dict[tuple[str, str], list[Any]] = {}
    for kernel in kernels:
        by_operator.setdefault((kernel.domain, kernel.op_name), []).append(kernel)
    found: dict[str, list[dict[str, set[str]]]] = {}
    for schema in schemas:
        for kernel in by_operator.get((schema.domain, schema.name), ()):
            first, last = kernel.version_range
            # A kernel with no last version serves only its first: a later one may differ.
            if first <= schema.since_version <= (first if last == _OPEN_ENDED else last):
                types = {name: set(each) for name, each in sorted(kernel.type_constraints.items())}
                found.setdefault(key_of(schema), []).append(types)
    return found


def _joined(kernels: list[dict[str, set[str]]]) -> list[dict[str, str]]:
    """In our names for types. Kernels that differ only in their first variable become one."""
    groups: dict[str, dict[str, set[str]]] = {}
    for kernel in kernels:
        rest = [(name, sorted(types)) for name, types in kernel.items()][1:]
        group = groups.setdefault(str([*kernel, *rest]), {name: set() for name in kernel})
        for name, types in kernel.items():
            group[name].update(map(type_name, types))
    named = ({n: " ".join(sorted(types)) for n, types in each.items()} for each in groups.values())
    return sorted(named, key=str)
