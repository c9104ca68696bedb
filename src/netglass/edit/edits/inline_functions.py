"""Replacing calls by their functions' bodies."""

from __future__ import annotations

from dataclasses import dataclass

from netglass.edit.draft import Draft, Edit
from netglass.rewrite.inlining import inline_functions
from netglass.text import plural


@dataclass(frozen=True)
class InlineFunctions(Edit):
    """Put each function's nodes in place of its calls, named after the call, and remove it."""

    def run(self, draft: Draft) -> None:
        functions = len(draft.model.functions)
        calls = inline_functions(draft.editor)
        if functions:
            draft.say(
                f"inlined {plural(calls, 'call')} and removed {plural(functions, 'function')}"
            )
