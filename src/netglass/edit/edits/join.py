"""Putting another model before or after this one."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Any, ClassVar, Self

from netglass.edit.declarations import described
from netglass.edit.draft import Draft, Edit
from netglass.edit.joining.connecting import Connection, find_connections
from netglass.edit.joining.names import keep_apart
from netglass.edit.joining.stages import Stage
from netglass.errors import UsageError
from netglass.formats.loading import Folders, load
from netglass.formats.onnx.external import location_of
from netglass.formats.onnx.placement import by_source
from netglass.model.graph import Node, ValueInfo
from netglass.model.model import Model, Origin
from netglass.model.tensor import DataFile
from netglass.model.walk import external_tensors
from netglass.text import plural, printable, quoted
from netglass.wire.derived import JoinedSource
from netglass.wire.sources import Span


@dataclass(frozen=True, eq=False)
class Join(Edit):
    """What `Prepend` and `Append` have in common."""

    model: Any
    connect: Mapping[str, str] | Sequence[tuple[str, str]] = ()
    is_before: ClassVar[bool]

    def run(self, draft: Draft) -> None:
        from netglass.edit.joining.versions import align_versions

        other = Draft(self.model if isinstance(self.model, Model) else load(self.model))
        for each in (draft, other):
            _require_joinable(each)
        first, second = (other, draft) if self.is_before else (draft, other)
        file = other.original.origin.name if other.original.origin else ""
        title = printable(file or "the other model")
        prefix = re.sub(r"\W", "_", PurePath(file).stem)
        find_connections(first, second, self.pairs)  # To fail before the work.
        align_versions(draft, other)
        draft.changes += (f"in {title}: {line}" for line in other.changes)
        draft.rounds_differently |= other.rounds_differently
        draft.say(f"put {title}, {plural(len(other.graph.nodes), 'node')}, {self._side} the model")
        connections = find_connections(first, second, self.pairs)
        for output, value in connections:
            draft.say(f"connected {quoted(output.name)} to {quoted(value.name)}")
        inputs = _unconnected([*first.graph.inputs, *second.graph.inputs], connections)
        outputs = _unconnected([*first.graph.outputs, *second.graph.outputs], connections)
        keep_apart(draft, other, connections, [*inputs, *outputs], prefix or self._side)
        for role, values in (
            ("input", other.graph.required_inputs),
            ("output", other.graph.outputs),
        ):
            draft.changes += (
                f"new {role} {described(v)}" for v in _unconnected(values, connections)
            )
        self._note_stage(draft, other, connections)
        self._merge(draft, other, connections)
        draft.graph.inputs, draft.graph.outputs = inputs, outputs
        self._connect(draft, connections)

    def opened(self, *, data_dir: Folders | None = None, **reading: Any) -> Self:
        """With its model loaded, given the options of `load`.

        `data_dir` may be meant for another model, so data that lies beside this one comes first.
        """
        model = load(self.model, **reading)
        if data_dir and None in by_source(external_tensors(model)):
            model = load(self.model, data_dir=data_dir, **reading)
        return replace(self, model=model)

    @property
    def pairs(self) -> list[tuple[str, str]]:
        return list(self.connect.items() if isinstance(self.connect, Mapping) else self.connect)

    @property
    def _side(self) -> str:
        return "before" if self.is_before else "after"

    def _note_stage(self, draft: Draft, other: Draft, connections: list[Connection]) -> None:
        """For `verify`. The other's values get former names that no value of the original has."""
        keys = {}
        for value in (*other.graph.inputs, *other.graph.outputs):
            keys[value.name] = draft.former_names[value.name] = f"\0{len(draft.stages)}{value.name}"
        inputs, outputs = (
            [(other.former_name(value.name), keys[value.name]) for value in values]
            for values in (other.graph.required_inputs, other.graph.outputs)
        )
        for output, value in connections:
            if self.is_before:
                outputs.append((other.former_name(output.name), draft.former_name(value.name)))
            else:
                inputs.append((other.former_name(value.name), draft.former_name(output.name)))
        draft.stages.append(Stage(other.original, dict(inputs), outputs, self.is_before))

    def _merge(self, draft: Draft, other: Draft, connections: list[Connection]) -> None:
        graph, added, model = draft.graph, other.graph, draft.model
        _adopt_files(model, other.model)
        links = [Node("Identity", [output.name], [value.name]) for output, value in connections]
        before, after = (added, graph) if self.is_before else (graph, added)
        fed = {value.name for _, value in connections}
        after.initializers = [each for each in after.initializers if each.name not in fed]
        graph.nodes = [*before.nodes, *links, *after.nodes]
        graph.initializers += added.initializers
        graph.sparse_initializers += added.sparse_initializers
        graph.value_info += added.value_info
        graph.quantization_annotations += added.quantization_annotations
        # What this model declared of a connected value is still worth knowing.
        declared = {value.name for value in (*graph.value_info, *before.inputs, *after.outputs)}
        own = {
            id(v): v
            for v in (each.input if self.is_before else each.output for each in connections)
        }
        graph.value_info += [replace(value) for value in own.values() if value.name not in declared]
        model.functions += other.model.functions
        model.device_configurations += other.model.device_configurations
        model.metadata |= {k: v for k, v in other.model.metadata.items() if k not in model.metadata}

    def _connect(self, draft: Draft, connections: list[Connection]) -> None:
        """Drop the Identity between the two sides. The value has this model's name."""
        draft.commit()
        main = draft.editor.main
        for output, value in connections:
            link = main.producer(value.name)
            assert link is not None
            if self.is_before and main.producer(output.name):
                main.unnamed.add(output.name)
            main.replace(link, link.inputs[0])


class Prepend(Join):
    """Put a model before this one, as for pre-processing. See `Append`."""

    is_before = True


class Append(Join):
    """Put a model after this one: a Model, or what `load` takes.

    `connect` pairs outputs of the first with inputs of the second. Without it, those of equal names
    are connected, or else the only pair that fits. The others are the result's inputs and outputs.
    """

    is_before = False


def _unconnected(values: list[ValueInfo], connections: list[Connection]) -> list[ValueInfo]:
    connected = {id(value) for connection in connections for value in connection}
    return [value for value in values if id(value) not in connected]


def _require_joinable(draft: Draft) -> None:
    draft.require_onnx("be joined to another")
    if draft.model.training_info:
        advice = "export it for inference"
        raise UsageError("a model with training graphs can't be joined to another", help=advice)


def _adopt_files(model: Model, other: Model) -> None:
    """Saving then copies the other's weights, and never writes over its files."""
    # Two files under one name are saved as one.
    held = external_tensors(model)
    location = {"location": location_of(held[0])} if held else {}
    for source, tensors in by_source(external_tensors(other)).items():
        if source is not None:
            copy = DataFile(JoinedSource([Span(source, 0, source.size)], source.name))
            for tensor in tensors:
                tensor.data_file, tensor.external_data = copy, {**tensor.external_data, **location}
    if other.origin is None:
        return
    own = model.origin or Origin("", None, 0, other.origin.form, ())
    model.origin = own._replace(
        files=own.files | other.origin.files,
        has_external_data=own.has_external_data or other.origin.has_external_data,
    )
