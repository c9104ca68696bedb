"""Rewrites that are written as a pattern and its replacement."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

from netglass.errors import UsageError
from netglass.model.graph import Node
from netglass.rewrite.graph_editor import GraphEditor
from netglass.rewrite.graph_view import Named
from netglass.rewrite.inserting import Inserter
from netglass.rewrite.matching import Match, matches, possible_roots
from netglass.rewrite.runner import Pass, graph_pass, summary_of
from netglass.rewrite.terms import Term, Terms
from netglass.text import quoted


@dataclass(frozen=True)
class Replacement:
    """Wherever `pattern` fits and `when` agrees, its result becomes that of `by`.

    `by` is a term too, or a function that builds with `match.op` and may give None to decline.
    """

    pattern: Term
    by: Term | Callable[[Match], Named | None]
    when: Callable[[Match], object] = lambda match: True


def rewrite(
    name: str, *, since: int = 0
) -> Callable[[Callable[..., Replacement | Iterable[Replacement]]], Pass]:
    """Make a pass of a function that takes `op` and variables, and gives or yields Replacements.

    They are tried in turn, each on the whole graph. `since` is the lowest opset that they suit.
    """

    def make(describe: Callable[..., Replacement | Iterable[Replacement]]) -> Pass:
        variables = [Term(variable=each) for each in inspect.signature(describe).parameters][1:]
        given = describe(Terms(), *variables)
        replacements = [given] if isinstance(given, Replacement) else list(given or ())
        if not replacements:
            raise UsageError(f"the rewrite {quoted(name)} gives no Replacement")
        for each in replacements:
            _validate(name, each)

        @graph_pass(name, since=since)
        def run(graph: GraphEditor) -> None:
            for replacement in replacements:
                for root in possible_roots(graph, replacement.pattern):
                    _apply(graph, replacement, root)

        return replace(run, summary=summary_of(describe))

    return make


def _validate(name: str, replacement: Replacement) -> None:
    if not isinstance(replacement.pattern, Term) or replacement.pattern.variable:
        message = f"the pattern of {quoted(name)} has no operator"
        raise UsageError(message, help="write it as in op.Relu(x)")
    if not isinstance(replacement.by, Term) and not callable(replacement.by):
        message = f"the replacement of {quoted(name)} is neither a term nor a function"
        raise UsageError(message, help="for a constant, write op.Constant(value=...)")
    for missing in sorted(_variables(replacement.by) - _variables(replacement.pattern)):
        message = f"the replacement of {quoted(name)} uses {missing}, which its pattern does not"
        raise UsageError(message)


def _variables(term: object) -> set[str]:
    if not isinstance(term, Term):
        return set()
    parts = (*term.inputs, *term.keywords.values())
    return {term.variable} if term.variable else set().union(*map(_variables, parts))


def _apply(graph: GraphEditor, replacement: Replacement, root: Node) -> None:
    by = replacement.by
    for match in filter(replacement.when, matches(graph, replacement.pattern, root)):
        new = _built(by, match, graph.builder(root), {}) if isinstance(by, Term) else by(match)
        if new is None:
            continue
        if root.op != "Identity" or not graph.needs_identity(root.outputs[0], new):
            graph.replace(root, new)
        return


def _built(term: Any, match: Match, builder: Inserter, made: dict[Term, Any]) -> Any:
    if not isinstance(term, Term):
        return term
    if term in match.bound:
        return match[term]
    if term not in made:
        inputs = [_built(each, match, builder, made) for each in term.inputs]
        keywords = {key: _built(each, match, builder, made) for key, each in term.keywords.items()}
        made[term] = builder.node(term.op_type, inputs, domain=term.domain, attributes=keywords)
    return made[term]
