"""A user's inputs, which go by the names of the original or by those that edits gave."""

from __future__ import annotations

from typing import Any

from netglass.edit.draft import Draft
from netglass.errors import UsageError
from netglass.graph.scope import input_names
from netglass.model.graph import Graph
from netglass.run.feeds import Given, read_given
from netglass.text import listing, quoted


def for_original(draft: Draft, sample: Given | None) -> dict[str, Any]:
    given, known = read_given(sample), _original_inputs(draft)
    former = {name: draft.former_name(name) for name in input_names(draft.graph)}
    renamed = {new: old for new, old in former.items() if old in known and new not in known}
    return {renamed.get(name, name): value for name, value in given.items()}


def for_result(draft: Draft, sample: Given | None) -> dict[str, Any]:
    """Without the values of inputs that are gone. A name that no input had stays, to be refused."""
    given, inputs = for_original(draft, sample), input_names(draft.graph)
    known = _original_inputs(draft)
    now = {name: name for name in inputs} | {draft.former_name(name): name for name in inputs}
    values = {
        now.get(name, name): value
        for name, value in given.items()
        if name in now or name not in known
    }
    if given and not values:
        wanted = [quoted(value.name) for value in draft.graph.required_inputs]
        raise UsageError(
            f"the samples are for {listing(list(map(quoted, given)))}, "
            "which the edited model no longer takes",
            help=f"give values for {listing(wanted) or 'its inputs'}",
        )
    return values


def _original_inputs(draft: Draft) -> set[str]:
    return set(input_names(draft.original.graph or Graph()))
