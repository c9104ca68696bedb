"""Where a body mentions its values apart from its nodes: declarations, weights and notes."""

from __future__ import annotations

from netglass.graph.constants import FIRST_IR_WITH_DEFAULTS
from netglass.graph.liveness import trained_names
from netglass.graph.scope import Scope
from netglass.model.graph import Function, Graph, ValueInfo
from netglass.model.tensor import Tensor


class Mentions:
    """Keeps those in step with the values. What is dropped leaves the body's lists at `commit`."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._graph = graph = scope.body if isinstance(scope.body, Graph) else Graph()
        self.declared: dict[str, list[ValueInfo]] = {}
        """The body's `value_info`, by name."""
        for value in scope.body.value_info:
            self.declared.setdefault(value.name, []).append(value)
        self.pinned = trained_names(scope.tree) if scope.is_main else set()
        """Values that have to stay though no node may read them."""
        for note in graph.quantization_annotations:
            self.pinned.update(note.parameters.values())
        self._dropped: list[object] = []
        self.inputs = _slots_by_name(scope.inputs)
        """Each one's places in the list of inputs. Before IR version 4, every weight is there."""

    @property
    def lists_weights(self) -> bool:
        """Whether each initializer has to be an input too."""
        return self._scope.tree.model.ir_version < FIRST_IR_WITH_DEFAULTS

    def declare(self, value: ValueInfo) -> None:
        self._scope.body.value_info.append(value)
        self.declared.setdefault(value.name, []).append(value)

    def add_weight(self, tensor: Tensor) -> None:
        scope = self._scope
        self._graph.initializers.append(tensor)
        scope.initializers[tensor.name], scope.given[tensor.name] = tensor, None
        if self.lists_weights:
            self._graph.inputs.append(ValueInfo(tensor.name, tensor.type))
            self.inputs.setdefault(tensor.name, []).append(len(scope.inputs))
            scope.inputs.append(tensor.name)

    def remove_weight(self, name: str) -> None:
        """With the input that stands for it, if there is one."""
        scope = self._scope
        if name in scope.defaults or self.lists_weights:
            self.inputs.pop(name, None)
            scope.defaults.discard(name)
        self._dropped.append(scope.initializers.pop(name))
        del scope.given[name]
        self.forget(name)

    def remove_input(self, name: str) -> None:
        scope = self._scope
        self.inputs.pop(name, None)
        self._close_up_inputs()
        scope.defaults.discard(name)
        if name not in scope.initializers:
            scope.given.pop(name, None)

    def _close_up_inputs(self) -> None:
        scope, graph = self._scope, self._graph
        kept = sorted(slot for slots in self.inputs.values() for slot in slots)
        if len(kept) < len(scope.inputs):
            graph.inputs = [graph.inputs[slot] for slot in kept]
            scope.inputs = [scope.inputs[slot] for slot in kept]
            self.inputs = _slots_by_name(scope.inputs)

    def forget(self, name: str) -> None:
        """Drop what is said about a value that is gone."""
        graph = self._graph
        self._dropped += self.declared.pop(name, ())
        if graph.quantization_annotations or graph.test_outputs:
            self._dropped += [n for n in graph.quantization_annotations if n.tensor_name == name]
            self._dropped += [tensor for tensor in graph.test_outputs if tensor.name == name]

    def rename(self, old: str, new: str) -> None:
        scope, graph = self._scope, self._graph
        for value in self.declared.pop(old, ()):
            value.name = new
            self.declared.setdefault(new, []).append(value)
        if old in scope.given:
            self._rename_given(old, new)
        self.rename_output(old, new)
        for tensor in (*graph.test_inputs, *graph.test_outputs):
            tensor.name = new if tensor.name == old else tensor.name
        for note in graph.quantization_annotations:
            note.tensor_name = new if note.tensor_name == old else note.tensor_name
        if old in self.pinned:
            self._rename_pinned(old, new)

    def rename_output(self, old: str, new: str) -> None:
        scope = self._scope
        if old in scope.output_set:
            scope.outputs = renamed(scope.outputs, old, new)
            scope.output_set = set(scope.outputs)
            if isinstance(scope.body, Function):
                scope.body.outputs = list(scope.outputs)
            for value, name in zip(self._graph.outputs, scope.outputs, strict=False):
                value.name = name

    def _rename_given(self, old: str, new: str) -> None:
        scope = self._scope
        if old in scope.defaults:
            scope.defaults.remove(old)
            scope.defaults.add(new)
        scope.given[new] = scope.given.pop(old)
        if old in scope.initializers:
            scope.initializers[new] = weight = scope.initializers.pop(old)
            if (named := weight if isinstance(weight, Tensor) else weight.values) is not None:
                named.name = new
        for slot in self.inputs.pop(old, ()):
            self.inputs.setdefault(new, []).append(slot)
            scope.inputs[slot] = new
            if isinstance(scope.body, Function):
                scope.body.inputs[slot] = new
            else:
                self._graph.inputs[slot].name = new

    def _rename_pinned(self, old: str, new: str) -> None:
        self.pinned = self.pinned - {old} | {new}
        to = {old: new}
        for note in self._graph.quantization_annotations:
            note.parameters = {key: to.get(name, name) for key, name in note.parameters.items()}
        for info in self._scope.tree.model.training_info if self._scope.is_main else ():
            bound = info.initialization_binding.items()
            info.initialization_binding = {to.get(name, name): source for name, source in bound}
            bound = info.update_binding.items()
            info.update_binding = {to.get(a, a): to.get(b, b) for a, b in bound}

    def commit(self) -> None:
        self._close_up_inputs()
        fields = ["value_info"]
        if isinstance(self._scope.body, Graph):
            fields += "initializers", "sparse_initializers"
            fields += "quantization_annotations", "test_outputs"
        dropped = set(map(id, self._dropped))
        for field in fields if dropped else ():
            parts = getattr(self._scope.body, field)
            setattr(self._scope.body, field, [p for p in parts if id(p) not in dropped])


def _slots_by_name(names: list[str]) -> dict[str, list[int]]:
    slots: dict[str, list[int]] = {}
    for slot, name in enumerate(names):
        slots.setdefault(name, []).append(slot)
    return slots


def renamed(names: list[str], old: str, new: str) -> list[str]:
    return [new if name == old else name for name in names]
