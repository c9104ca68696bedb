"""How two models differ apart from their nodes and weights: interface, opsets and notes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from netglass.analysis.display import exponents_text
from netglass.compare.changes import ADDED, CHANGED, REMOVED, Change, entry_changes, field_change
from netglass.compare.match.pairing import BodyPair, ModelPair, inputs_of, outputs_of
from netglass.compare.match.twins import Twins
from netglass.compare.sides import Side
from netglass.compare.structure.nodes import NodeComparer, Setting, attribute_changes
from netglass.compare.structure.provenance import Metadata, provenance_changes, without_provenance
from netglass.graph.dialect import dialect_of
from netglass.model.attribute import Attribute
from netglass.model.graph import Function, Graph, ValueInfo, opset_versions
from netglass.model.model import Model
from netglass.model.tensor import Tensor
from netglass.model.types import TensorType
from netglass.text import plural


def interface_changes(pair: BodyPair, nodes: NodeComparer) -> Iterator[Change]:
    before, after = pair.before.body, pair.after.body
    yield from _port_changes("input", inputs_of(before), inputs_of(after), pair.inputs, pair)
    first, second = outputs_of(before), outputs_of(after)
    yield from _port_changes("output", first, second, pair.outputs, pair)
    for a, b in pair.outputs.items():
        old, new = first[a].name, second[b].name
        if not nodes.is_same_value(old, new) and not nodes.is_rerouted(old, new):
            yield Change("output", new, pair.before.source(old), pair.after.source(new))


def _port_changes(
    what: str,
    first: list[ValueInfo],
    second: list[ValueInfo],
    pairs: dict[int, int],
    pair: BodyPair,
) -> Iterator[Change]:
    for a, old in enumerate(first):
        if a not in pairs:
            yield Change(what, old.name, _declared(old), None, (_pattern(old), None))
            continue
        new = second[pairs[a]]
        if old.name != new.name and pair.is_main:
            yield Change(what, new.name, f"named {old.name}", f"named {new.name}")
        if _declared(old) != _declared(new):
            yield Change(
                what, new.name, _declared(old), _declared(new), (_pattern(old), _pattern(new))
            )
        elif _notes(old) != _notes(new):
            yield Change(what, new.name, "its notes", "its notes")
    kept = list(pairs.values())
    for b in sorted(set(range(len(second))).difference(kept)):
        yield Change(what, second[b].name, None, _declared(second[b]), (None, _pattern(second[b])))
    if kept != sorted(kept):
        orders = (", ".join(value.name for value in values) for values in (first, second))
        yield Change(f"{what} order", "", *orders)


def _declared(value: ValueInfo) -> str:
    is_float = isinstance(value.type, TensorType) and value.type.dtype.kind == "float"
    exponents = () if is_float and not any(value.exponents) else value.exponents
    return f"{value.type or '?'} {exponents_text(exponents)}".strip()


def _pattern(value: ValueInfo) -> str:
    """Without the names of dimensions, in which the inputs of a cache differ."""
    if not isinstance(value.type, TensorType) or not value.type.shape:
        return _declared(value)
    sizes = (dim if isinstance(dim, int) else None for dim in value.type.shape)
    return _declared(replace(value, type=value.type.with_shape(sizes)))


def _notes(value: ValueInfo) -> object:
    denotations = (getattr(value.type, name, "") for name in ("denotation", "dim_denotations"))
    return value.doc_string, without_provenance(value.metadata), *denotations


def model_changes(models: ModelPair) -> Iterator[Change]:
    before, after = models.before.model, models.after.model
    yield from field_change("format", before.format, after.format)
    yield from field_change("IR version", before.ir_version, after.ir_version)
    yield from _opset_changes(before.opset_versions, after.opset_versions)
    yield from field_change("producer", _producer(before), _producer(after))
    yield from field_change("domain", before.domain, after.domain)
    yield from field_change("version", before.model_version, after.model_version)
    yield from field_change("description", before.doc_string, after.doc_string)
    yield from entry_changes("metadata", before.metadata, after.metadata)
    whole = models.before.contents.whole
    for field in ("training_info", "device_configurations"):
        if whole(getattr(before, field)) != whole(getattr(after, field)):
            yield _opaque(field, getattr(before, field), getattr(after, field))
    paired = {side for pair in models.functions for side in (pair.before, pair.after)}
    for side in (*models.before.functions, *models.after.functions):
        if side not in paired:
            size = plural(len(side.nodes), "node")
            sizes = (size, None) if side.owner is models.before else (None, size)
            yield Change("function", title_of(side), *sizes)


def _producer(model: Model) -> str:
    return f"{model.producer_name} {model.producer_version}".strip()


def _opset_changes(before: dict[str, int], after: dict[str, int]) -> Iterator[Change]:
    named = (
        {domain or "ai.onnx": f"v{v}" for domain, v in each.items()} for each in (before, after)
    )
    return entry_changes("opset", *named)


def _opaque(field: str, before: object, after: object) -> Change:
    """For a part that is too rare to spell out."""
    return Change(field.replace("_", " "), "", "" if before else None, "" if after else None)


def title_of(side: Side) -> str:
    body = side.body
    if isinstance(body, Function):
        return "::".join(filter(None, body.key))
    return str(side.scope.address)


def body_changes(pair: BodyPair, nodes: NodeComparer) -> Iterator[Change]:
    """For the main graph, all but its interface."""
    before, after = pair.before.body, pair.after.body
    changes = [] if pair.is_main else list(interface_changes(pair, nodes))
    changes += field_change("description", before.doc_string, after.doc_string)
    entries = (without_provenance(body.metadata) for body in (before, after))
    changes += entry_changes("metadata", *entries)
    if isinstance(before, Function) and isinstance(after, Function):
        changes += field_change("name", title_of(pair.before), title_of(pair.after))
        changes += _opset_changes(opset_versions(before.opsets), opset_versions(after.opsets))
        changes += attribute_changes(_parameters(pair.before), _parameters(pair.after))
    elif isinstance(before, Graph) and isinstance(after, Graph):
        changes += field_change("name", before.name, after.name) if pair.is_main else ()
        old, new = (len(each.inputs) - len(each.required_inputs) for each in (before, after))
        changes += field_change("weights listed as inputs", old, new)
        whole = pair.before.owner.contents.whole
        for field in ("quantization_annotations", "test_inputs", "test_outputs"):
            if whole(getattr(before, field)) != whole(getattr(after, field)):
                changes.append(_opaque(field, getattr(before, field), getattr(after, field)))
    owner = title_of(pair.after)
    owner = f"function {owner}" if isinstance(after, Function) else owner
    return (change._replace(what=f"{owner} {change.what}") for change in changes)


def _parameters(side: Side) -> dict[str, Setting]:
    assert isinstance(side.body, Function)
    attributes = [*map(Attribute, side.body.attribute_names), *side.body.attribute_defaults]
    return {each.name: Setting(each, side.owner.contents.whole(each)) for each in attributes}


def _metadata_pairs(pair: BodyPair) -> Iterator[tuple[Metadata, Metadata]]:
    """Of the bodies, and of their matched nodes, inputs and outputs."""
    before, after = pair.before.body, pair.after.body
    yield before.metadata, after.metadata
    for a, b in pair.nodes.items():
        yield before.nodes[a].metadata, after.nodes[b].metadata
    for ports, positions in ((inputs_of, pair.inputs), (outputs_of, pair.outputs)):
        first, second = ports(before), ports(after)
        yield from ((first[a].metadata, second[b].metadata) for a, b in positions.items())


def note_changes(models: ModelPair, twins: Twins) -> Iterator[Change]:
    """What is declared about inner values and weights, in sum: tools rewrite it wholesale."""
    counts: Counter[str] = Counter()
    metadata = [each for pair in models.bodies() for each in _metadata_pairs(pair)]
    renamed = {(a.side, a.name): b.name for a, b in twins.pairs}
    for pair in models.bodies():
        first, second = ({v.name: v for v in s.body.value_info} for s in (pair.before, pair.after))
        for name, old in first.items():
            twin = pair.counterpart(name) or renamed.get((pair.before, name), name)
            new = second.pop(twin, None)
            if new is None:
                counts[REMOVED] += not pair.is_from_removed_node(name)
            elif (_declared(old), _notes(old)) != (_declared(new), _notes(new)):
                counts[CHANGED] += 1
            else:
                metadata.append((old.metadata, new.metadata))
        counts[ADDED] += sum(not pair.is_from_added_node(name) for name in second)
    yield from provenance_changes(metadata)
    if counts := +counts:
        values = plural(counts.total(), "value")
        sides = (None if counts.keys() == {kind} else values for kind in (ADDED, REMOVED))
        yield Change("declared types", "", *sides)
    tensors = ((a.tensor, b.tensor) for a, b in twins.pairs)
    if count := sum(
        (a.doc_string, a.metadata) != (b.doc_string, b.metadata)
        for a, b in tensors
        if isinstance(a, Tensor) and isinstance(b, Tensor)
    ):
        what = "layout tags" if dialect_of(models.after.model).is_compiled else "notes"
        yield Change(what, "", *[plural(count, "weight")] * 2)
