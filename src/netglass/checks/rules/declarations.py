"""Declarations: what a graph says of its values is what its nodes make."""

from __future__ import annotations

from collections.abc import Container, Iterator

from netglass.checks.findings import Severity
from netglass.checks.locations import at_body
from netglass.checks.registry import Problem, rule, scope_rule
from netglass.checks.subject import Subject, When
from netglass.checks.uses import declared_name, type_name
from netglass.graph.scope import Scope
from netglass.model.types import TensorType
from netglass.operators.facts import TENSOR, Fact
from netglass.operators.sizes import Expr
from netglass.text import quoted


@scope_rule("wrong-declared-type", Severity.ERROR)
def wrong_declared_type(scope: Scope, subject: Subject) -> Iterator[Problem]:
    """A value is declared with another type than its node gives it.

    Only a warning for a declaration that onnxruntime ignores, such as a weight's.
    """
    for claim in subject.claims(scope):
        name, declared = claim.value.name, declared_name(claim.value.type)
        if declared and (found := type_name(claim.fact)) not in ("", declared):
            maker = scope.producer.get(name)
            op = "" if maker is None else scope.nodes[maker].op_type
            is_overruled = claim.field == "value_info" and name in scope.output_set
            is_ignored = op in ("", "Constant") or is_overruled
            fix = "correct the Cast's 'to' or the declaration"
            yield Problem(
                claim.location(scope),
                f"{quoted(name)} is declared as {declared}, but it is {found}",
                fix if op == "Cast" else f"declare it as {found}, or Cast it to {declared}",
                Severity.WARNING if is_ignored else None,
                types=frozenset((declared, found)),
            )


@scope_rule("wrong-declared-shape", Severity.WARNING, When.ALWAYS, is_symptom=True)
def wrong_declared_shape(scope: Scope, subject: Subject) -> Iterator[Problem]:
    """A value is declared with another shape than it has. onnxruntime warns; other tools refuse.

    Only a note for the inner values of an ESP-DL model, whose runtime never reads those.
    """
    if not subject.is_reached(scope) or not subject.analysis.engine.trust_declared_shapes:
        return
    is_ignored, symbols = scope.tree.dialect.is_compiled, subject.analysis.engine.symbols
    # With sizes given by the caller, what was found is not what the file should declare.
    is_general = all(isinstance(size, Expr) for size in symbols.values())
    reported = set()
    for claim in subject.claims(scope):
        name, declared, fact = claim.value.name, claim.value.type, claim.fact
        if not isinstance(declared, TensorType) or fact.kind != TENSOR or name in reported:
            continue
        is_false = fact.contradicts(declared.shape)
        if is_false or (scope.main_graph and _fixes_what_varies(fact, declared, symbols)):
            reported.add(name)
            yield Problem(
                claim.location(scope),
                f"{quoted(name)} is declared as {declared}, but it is {fact}",
                "the runtime ignores it" if is_ignored else "correct the declaration, or remove it",
                Severity.NOTE if is_ignored else None,
                fixable=is_general and not is_ignored,
            )


def _fixes_what_varies(fact: Fact, declared: TensorType, symbols: Container[str]) -> bool:
    """Whether a number stands for a size that is a multiple of an input's dynamic one."""
    pairs = list(zip(fact.shape or (), declared.shape or (), strict=False))
    if any(isinstance(size, int) and dim in symbols for size, dim in pairs):
        return False  # The declaration is what was meant, and a size is baked in.
    fixed = (size for size, dim in pairs if isinstance(dim, int) and dim >= 0)
    return any(isinstance(size, Expr) and size.is_multiple_of(symbols) for size in fixed)


@rule("default-mismatch", Severity.ERROR)
def default_mismatch(scope: Scope) -> Iterator[Problem]:
    """An input has an initializer as its default, and the two differ in type or shape."""
    if not (graph := scope.main_graph):
        return
    for position, value in enumerate(graph.inputs):
        weight, declared = scope.initializers.get(value.name), value.type
        if weight is None or not isinstance(declared, TensorType) or not declared.dtype:
            continue
        if declared.dtype != weight.dtype or Fact(shape=weight.shape).contradicts(declared.shape):
            yield Problem(
                at_body(scope, "input", position, value=value.name),
                f"input {quoted(value.name)} is {declared}, and its initializer {weight.type}",
                "declare the input like the initializer, or remove it from the inputs",
            )
