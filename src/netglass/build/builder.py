"""Building a whole model."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from netglass.build.body import BodyBuilder, check_opset
from netglass.build.function import FunctionBuilder
from netglass.errors import UsageError
from netglass.formats import forms, saving
from netglass.model.graph import Opset
from netglass.model.model import Model
from netglass.operators.schemas import is_known_domain
from netglass.operators.versions import DEFAULT_OPSET, lowest_ir_version
from netglass.text import quoted

if TYPE_CHECKING:
    from netglass.checks.findings import Report


class GraphBuilder(BodyBuilder):
    """Builds a model, and checks each operator call as it is made.

    `ir_version` is by default the lowest that has all that the model uses.
    """

    def __init__(
        self,
        name: str = "main_graph",
        *,
        opset: int = DEFAULT_OPSET,
        ir_version: int | None = None,
        model_version: int = 0,
        producer_name: str = "netglass",
        producer_version: str = "",
        doc_string: str = "",
        metadata: Mapping[str, str] | None = None,
    ) -> None:
        check_opset("", opset)
        super().__init__(name, {"": opset})
        self.ir_version = ir_version
        self.model_version = model_version
        self.producer_name = producer_name
        self.producer_version = producer_version
        self.doc_string = doc_string
        self.metadata = dict(metadata or {})
        self._functions: dict[tuple[str, str], FunctionBuilder] = {}

    def function(self, name: str, domain: str = "local") -> FunctionBuilder:
        """Start a local function."""
        if is_known_domain(domain):
            message = f"{quoted(domain or 'ai.onnx')} has its own operators"
            raise UsageError(message, help="give the function a domain of yours, such as 'local'")
        if (domain, name) in self._functions:
            raise UsageError(f"the function {quoted(name)} already exists")
        self._import(domain, None)
        self._functions[domain, name] = FunctionBuilder(name, domain, self._opsets)
        return self._functions[domain, name]

    @property
    def node_count(self) -> int:
        """The nodes in the main graph."""
        return len(self._calls)

    def build(self) -> Model:
        """The model so far. The builder can go on, and shares its weights with the model."""
        self._make_nodes()
        lists = ("inputs", "outputs", "initializers")
        copies: dict[str, Any] = {name: list(getattr(self._graph, name)) for name in lists}
        model = Model(
            replace(self._graph, **copies),
            [Opset(*imported) for imported in self._opsets.items()],
            producer_name=self.producer_name,
            producer_version=self.producer_version,
            model_version=self.model_version,
            doc_string=self.doc_string,
            metadata=dict(self.metadata),
            functions=[function._function() for function in self._functions.values()],
        )
        self._graph.nodes = []  # They are the model's now.
        model.ir_version = self.ir_version or lowest_ir_version(model)
        return model

    def save(
        self, path: str | os.PathLike[str], *, external_data: bool | None = None
    ) -> list[Path]:
        """Build, and save in the form of ONNX that the name ends in, as `ng.save` does."""
        form = forms.form_to_write(Path(path), None, forms.BINARY)
        return saving.save(self.build(), Path(path), form, external_data=external_data)

    def check(self) -> Report:
        from netglass.checks.runner import check

        return check(self.build())

    def byte_size(self) -> int:
        """The exact size of the model's file."""
        return saving.byte_size(self.build())

    def header(self) -> dict[str, int]:
        """The versions, and the counts of nodes, inputs and outputs, ready for JSON."""
        return {
            "ir_version": self.build().ir_version,
            "opset": self._opsets[""],
            "nodes": self.node_count,
            "inputs": len(self._graph.inputs),
            "outputs": len(self._graph.outputs),
        }
