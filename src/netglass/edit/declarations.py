"""Keeping the types that a model declares in step with what its edited graph computes."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from netglass.analysis.infer.engine import Engine, Frame, frames_within
from netglass.edit.draft import Draft
from netglass.edit.places import Place
from netglass.graph.scope import ScopeTree
from netglass.model.graph import Body, Graph, ValueInfo
from netglass.model.model import Model
from netglass.model.types import Dim, OptionalType, SequenceType, TensorType, Type, known_dim
from netglass.model.walk import bodies
from netglass.operators.facts import UNKNOWN, Fact, from_tensor, from_type
from netglass.operators.sizes import Size, symbol
from netglass.text import listing, plural, printable, quoted

_MOST_TOLD_APART = 3


def declarations(body: Body) -> list[ValueInfo]:
    interface = [*body.inputs, *body.outputs] if isinstance(body, Graph) else []
    return interface + body.value_info


def described(value: ValueInfo) -> str:
    return f"{quoted(value.name)}, {printable(str(value.type or 'of unknown type'))}"


def input_facts(engine: Engine, graph: Graph) -> list[Fact]:
    """As declared. An input that has a default is taken to keep it."""
    shapes = (getattr(value.type, "shape", None) or () for value in graph.inputs)
    # Before any fresh symbol is drawn, so that none can take one of these names.
    engine.symbols = {dim: symbol(dim) for dims in shapes for dim in dims if isinstance(dim, str)}

    def size_of(dim: Dim, axis: int) -> Size:
        dim = known_dim(dim)
        if isinstance(dim, str):
            return engine.symbols.setdefault(dim, symbol(dim))
        return engine.fresh() if dim is None else dim

    defaults = {weight.name: weight for weight in graph.weights}
    return [
        from_tensor(defaults[each.name]) if each.name in defaults else from_type(each.type, size_of)
        for each in graph.inputs
    ]


class Inferred:
    """The types of the values in all of a model's graphs, as they are now."""

    def __init__(self, model: Model, *, trust_declared_shapes: bool = True) -> None:
        graph = model.graph or Graph()
        self._engine = Engine(ScopeTree(model), trust_declared_shapes=trust_declared_shapes)
        main = Frame(self._engine, self._engine.tree.main)
        main.run(input_facts(self._engine, graph))
        self._frames = {id(frame.scope.body): frame for frame in frames_within(main)}

    def fact(self, body: Body, name: str) -> Fact:
        frame = self._frames.get(id(body))
        return frame.fact(name) if frame else UNKNOWN

    def type_of(self, body: Body, name: str) -> Type | None:
        """With None for each size that does not follow from those of the inputs."""
        return self._certain(self.fact(body, name))

    def _certain(self, fact: Fact) -> Type | None:
        found = fact.to_type()
        if isinstance(found, SequenceType | OptionalType) and fact.element:
            return replace(found, element=self._certain(fact.element))
        if not isinstance(found, TensorType) or not found.shape:
            return found
        fresh = self._engine.fresh_names
        is_certain = (fresh.isdisjoint(getattr(size, "symbols", ())) for size in fact.shape or ())
        pairs = zip(found.shape, is_certain, strict=True)
        return found.with_shape(dim if certain else None for dim, certain in pairs)

    def declaration(self, place: Place, name: str) -> ValueInfo:
        """All that is known of a value: what was inferred, and what is declared in its gaps."""
        given = [value for value in declarations(place.body) if value.name == name]
        value = replace(given[0], metadata=dict(given[0].metadata)) if given else ValueInfo(name)
        value.type = filled(self.type_of(place.body, name), value.type)
        return value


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


@contextmanager
def declarations_follow(draft: Draft, *, resized: bool = False) -> Iterator[None]:
    """Declare anew each type that the block changes, and no other.

    `resized` says that a fixed size of an input changes. A declared number that inference can't
    confirm is then freed, since runtimes would fold it into the graph.
    """
    model = draft.model
    before = Inferred(model, trust_declared_shapes=False)
    interface = {"input": list(draft.graph.inputs), "output": list(draft.graph.outputs)}
    shown = {id(value): value.type for values in interface.values() for value in values}
    yield
    after, inner = Inferred(model, trust_declared_shapes=False), 0
    inputs = set(map(id, draft.graph.required_inputs))
    for body in bodies(model):
        for value in (each for each in declarations(body) if id(each) not in inputs):
            old, new = before.type_of(body, value.name), after.type_of(body, value.name)
            followed = _followed(value.type, old, new, resized=resized)
            inner += followed is not value.type and id(value) not in shown
            value.type = followed
    for role, values in interface.items():
        by_type: dict[str, list[str]] = {}
        for value in (each for each in values if each.type != shown[id(each)]):
            by_type.setdefault(printable(str(value.type)), []).append(quoted(value.name))
        for now, names in by_type.items():
            if len(names) > _MOST_TOLD_APART:  # As a decoder's cache has dozens.
                draft.say(f"{role}s {listing(names, most=2)} are now {now}")
            else:
                for name in names:
                    draft.say(f"{role} {name} is now {now}")
    if inner:
        draft.say(f"updated the declared types of {plural(inner, 'inner value')}")


def _followed(
    declared: Type | None, old: Type | None, new: Type | None, *, resized: bool
) -> Type | None:
    if declared is None or (old == new and not resized):
        return declared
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
