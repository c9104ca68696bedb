"""Keeping the types that a model declares in step with what its edited graph computes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from netglass.analysis.analysis import Analysis
from netglass.graph.scope import Scope, ScopeTree
from netglass.model.graph import Body, Graph, ValueInfo
from netglass.model.types import OptionalType, SequenceType, TensorType, Type
from netglass.operators.facts import Fact
from netglass.text import listing, plural, printable, quoted

_MOST_TOLD_APART = 3


def declarations(body: Body) -> list[ValueInfo]:
    interface = [*body.inputs, *body.outputs] if isinstance(body, Graph) else []
    return interface + body.value_info


def described(value: ValueInfo) -> str:
    return f"{quoted(value.name)}, {printable(str(value.type or 'of unknown type'))}"


def certain_type(analysis: Analysis, scope: Scope, name: str) -> Type | None:
    """With None for each size that does not follow from those that the inputs declare."""
    frames = analysis.frames(scope)
    return _certain(frames[0].fact(name), _symbols(analysis)) if frames else None


def _symbols(analysis: Analysis) -> set[str]:
    """Without those that inference has made up for dimensions that have no name."""
    inputs = (analysis.model.graph or Graph()).inputs
    return {name for value in inputs for name in symbols_of(value.type)}


def symbols_of(declared: Type | None) -> Iterator[str]:
    if isinstance(declared, SequenceType | OptionalType):
        yield from symbols_of(declared.element)
    elif isinstance(declared, TensorType):
        yield from (dim for dim in declared.shape or () if isinstance(dim, str) and dim)


def _certain(fact: Fact, symbols: set[str]) -> Type | None:
    found = fact.to_type()
    if isinstance(found, SequenceType | OptionalType) and fact.element:
        return replace(found, element=_certain(fact.element, symbols))
    if not isinstance(found, TensorType) or not found.shape:
        return found
    is_certain = (symbols.issuperset(getattr(size, "symbols", ())) for size in fact.shape or ())
    pairs = zip(found.shape, is_certain, strict=True)
    return found.with_shape(dim if certain else None for dim, certain in pairs)


def declaration(analysis: Analysis, scope: Scope, name: str) -> ValueInfo:
    """All that is known of a value: what was inferred, and what is declared in its gaps."""
    return declarations_of(analysis, scope, [name])[0]


def declarations_of(analysis: Analysis, scope: Scope, names: list[str]) -> list[ValueInfo]:
    given = {value.name: value for value in reversed(declarations(scope.body))}
    frames, symbols, values = analysis.frames(scope), _symbols(analysis), []
    for name in names:
        value = given.get(name) or ValueInfo(name)
        inferred = _certain(frames[0].fact(name), symbols) if frames else None
        declared = filled(inferred, value.type)
        values.append(replace(value, type=declared, metadata=dict(value.metadata)))
    return values


def filled(inferred: Type | None, declared: Type | None) -> Type | None:
    """The inferred type, with the declared one's denotations, and its sizes where none is known."""
    if not isinstance(inferred, TensorType) or not isinstance(declared, TensorType):
        return declared if type(inferred) is type(declared) else inferred or declared
    shape = declared.shape if inferred.shape is None else inferred.shape
    if shape and declared.shape and len(shape) == len(declared.shape):
        pairs = zip(shape, declared.shape, strict=True)
        shape = tuple(given if dim is None else dim for dim, given in pairs)
    return _retyped(declared, replace(declared.with_shape(shape), dtype=inferred.dtype))


def _retyped(declared: TensorType, new: TensorType) -> TensorType:
    """An equal type stays the same object, which remembers how the file wrote it."""
    new = new if new.dtype else replace(new, dtype=declared.dtype)
    return declared if new == declared else new


class FormerTypes:
    """What each declared value was inferred to be before some changes."""

    def __init__(self, tree: ScopeTree) -> None:
        inferred = _inferred_types(Analysis(tree, trust_declared_shapes=False))
        self._inferred = {id(value): (value, found) for value, found in inferred}
        graph = tree.model.graph or Graph()
        self._interface = {
            role: [(value, value.type) for value in values]
            for role, values in (("input", graph.inputs), ("output", graph.outputs))
        }

    def redeclare(self, analysis: Analysis, *, resized: bool) -> list[str]:
        """Declare anew each type that has changed, and no other. Gives lines that say so.

        `resized` says that a fixed size of an input has changed. A declared number that
        inference can't confirm is then freed, since runtimes would fold it into the graph.
        """
        inputs = set(map(id, (analysis.model.graph or Graph()).required_inputs))
        shown = {id(value) for values in self._interface.values() for value, _ in values}
        inner = 0
        for value, new in _inferred_types(_without_trust(analysis)):
            if id(value) in self._inferred and id(value) not in inputs:
                followed = _followed(value.type, self._inferred[id(value)][1], new, resized=resized)
                inner += followed is not value.type and id(value) not in shown
                value.type = followed
        lines = [line for role in self._interface for line in self._changes(role)]
        if inner:
            lines.append(f"updated the declared types of {plural(inner, 'inner value')}")
        return lines

    def _changes(self, role: str) -> Iterator[str]:
        by_type: dict[str, list[str]] = {}
        for value, former in self._interface[role]:
            if value.type != former:
                by_type.setdefault(printable(str(value.type)), []).append(quoted(value.name))
        for now, names in by_type.items():
            if len(names) > _MOST_TOLD_APART:  # As a decoder's cache has dozens.
                yield f"{role}s {listing(names, most=2)} are now {now}"
            else:
                yield from (f"{role} {name} is now {now}" for name in names)


def _without_trust(analysis: Analysis) -> Analysis:
    """One that takes no shape from a declaration. In most models the usual one needs none."""
    tree = analysis.tree
    if tree.functions or tree.main.children or analysis.main.unknown_operators:
        return Analysis(tree, trust_declared_shapes=False)
    return analysis


def _inferred_types(analysis: Analysis) -> list[tuple[ValueInfo, Type | None]]:
    symbols = _symbols(analysis)
    return [
        (value, _certain(frame.fact(value.name), symbols) if frame else None)
        for scope in analysis.tree.walk()
        for frame in [next(iter(analysis.frames(scope)), None)]
        for value in declarations(scope.body)
    ]


def _followed(
    declared: Type | None, old: Type | None, new: Type | None, *, resized: bool
) -> Type | None:
    if declared is None or (old == new and not resized):
        return declared
    if new is not None and type(new) not in (type(declared), type(old)):
        return new  # As a tensor where a list of maps was.
    if isinstance(declared, SequenceType | OptionalType):
        inner = (getattr(each, "element", None) for each in (old, new))
        element = _followed(declared.element, *inner, resized=resized)
        return declared if element is declared.element else replace(declared, element=element)
    if not isinstance(declared, TensorType):
        return declared
    old, new = (each if isinstance(each, TensorType) else TensorType() for each in (old, new))
    shape = declared.shape
    if shape is not None and new.shape is not None and len(new.shape) != len(shape):
        shape = shape if new.shape == old.shape else new.shape
    elif shape is not None:
        unknown = (None,) * len(shape)
        was = old.shape if old.shape and len(old.shape) == len(shape) else unknown
        shape = tuple(
            now if then != now or (resized and now is None and isinstance(dim, int)) else dim
            for dim, then, now in zip(shape, was, new.shape or unknown, strict=True)
        )
    dtype = declared.dtype if old.dtype == new.dtype else new.dtype
    return _retyped(declared, replace(declared.with_shape(shape), dtype=dtype))
