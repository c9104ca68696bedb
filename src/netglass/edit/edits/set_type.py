"""Giving an input or output another element type."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from netglass.edit.declarations import described
from netglass.edit.draft import Draft, Edit
from netglass.edit.lookup import spelled, unknown
from netglass.errors import UsageError
from netglass.model.dtypes import DType
from netglass.model.graph import ValueInfo
from netglass.model.types import TensorType
from netglass.rewrite.graph_editor import GraphEditor
from netglass.text import quoted


@dataclass(frozen=True)
class SetType(Edit):
    """Give an input or output another element type, with a Cast. The model computes as before.

    Where a Cast at the edge already converts to or from that type, it is removed instead.
    """

    name: str
    dtype: Any
    keeps_results = False

    def run(self, draft: Draft) -> None:
        dtype, graph, main = DType.of(self.dtype), draft.graph, draft.editor.main
        values = {value.name: value for value in (*graph.outputs, *graph.inputs)}
        if (name := spelled(self.name, values)) is None:
            raise unknown("input or output", self.name, values, "`netglass info` lists them")
        declared, is_input = values[name].type, name in main.scope.inputs
        draft.require_onnx("change its element types")
        if type(declared) is not TensorType or not declared.dtype:
            raise UsageError(f"{described(values[name])}, is not a tensor of known element type")
        if declared.dtype is dtype:
            return
        if name in main.scope.given and (name in main.scope.initializers or main.is_output(name)):
            advice = "take it off the inputs with --freeze-weights, or put an Identity after it"
            message = f"{quoted(name)} is a weight or an input that is passed straight on"
            raise UsageError(message, help=advice)
        if is_input:
            how = _convert_input(main, name, declared.dtype, dtype)
        else:
            how = _convert_output(main, name, dtype)
        for value in (*graph.inputs, *graph.outputs, *main.mentions.declared.get(name, ())):
            if value.name == name:
                _retype(value, dtype)
        draft.retyped.add(draft.former_name(name))
        draft.say(f"{'input' if is_input else 'output'} {quoted(name)} is now {dtype}, {how}")


def _retype(value: ValueInfo, dtype: DType) -> None:
    if isinstance(value.type, TensorType):
        value.type = replace(value.type, dtype=dtype)


def _convert_input(main: GraphEditor, name: str, old: DType, new: DType) -> str:
    casts = [n for n in main.consumers(name) if main.is_op(n, "Cast") and n.get("to") == new]
    others = [node for node in main.consumers(name) if not any(node is each for each in casts)]
    if others:
        converted = main.at(others[0]).Cast(name, to=old)
        main.replace_uses(name, converted, but=[*casts, *filter(None, [main.producer(converted)])])
    for cast in casts:
        main.replace(cast, name)
    return f"with a Cast to {old}" if others else "with no Cast"


def _convert_output(main: GraphEditor, name: str, new: DType) -> str:
    """The value as it was stays, under another name, for as long as nodes read it."""
    cast, producer = main.producer(name, "Cast"), main.producer(name)
    source = cast.inputs[0] if cast and main.fact(cast.inputs[0]).dtype is new else ""
    main.rename(name, former := main.editor.fresh_name(f"{name}_before_cast"))
    main.rename_output(former, name)
    added = main.builder(producer).op.Cast(source or former, to=new, outputs=name)
    if source and (redundant := main.producer(added)):
        main.replace(redundant, source)
    main.sweep([former])
    return "with no Cast" if source else "with a Cast"
