"""The data that the page shows, whether a server sends it or an exported file holds it.

`make generate` writes the page's JavaScript types from these, without the ending `Data`.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence, Sized
from typing import TYPE_CHECKING, Literal, NotRequired, TypeAlias, TypedDict

if TYPE_CHECKING:
    from netglass.drawing.scene.items import Item
    from netglass.model.model import Model

Row: TypeAlias = tuple[str, str]
"""A label and its text."""
Bounds: TypeAlias = tuple[float, float, float, float]
"""x, y, width and height."""
ValueId: TypeAlias = tuple[str, str]
"""The id of the item that makes a value, and the value's name there."""
OperatorId: TypeAlias = tuple[str, str, int]
"""Domain, name and version."""
TensorId: TypeAlias = (
    tuple[Literal["named"], str]
    | tuple[Literal["input"], str, int]
    | tuple[Literal["attribute"], str, int, int]
)
"""By its name; by a node and an input's position; or by a node, an attribute and an item of it."""
EdgeLabel: TypeAlias = tuple[str, float, float, str]
"""Its text, x and y, and the id of the box that the edge leaves."""

MOST_LISTED = 200
"""In one list of the panel, so that no answer grows with the model."""


class LinkData(TypedDict):
    id: str
    title: str


def link(item: Item) -> LinkData:
    return {"id": item.id, "title": item.title}


def links(items: Iterable[Item]) -> list[LinkData]:
    return list(map(link, dict.fromkeys(items)))


def model_name(model: Model) -> str:
    origin, graph = model.origin, model.graph
    return (origin and os.path.basename(origin.name)) or (graph and graph.name) or "model"


def filled(rows: Iterable[Row]) -> list[Row]:
    """The rows that have something to say."""
    return [(label, text) for label, text in rows if text]


def unlisted(label: str, entries: Sized) -> list[Row]:
    """A row that says so, if a list is too long to be sent whole."""
    text = f"{len(entries):,}, of which the first {MOST_LISTED} are listed"
    return [(label, text)] if len(entries) > MOST_LISTED else []


# The graph


class BoxData(TypedDict):
    """A node, a pill, a closed group, or the frame of an open one."""

    id: str
    kind: str
    title: str
    category: str
    parent: str
    bounds: Bounds
    lines: NotRequired[Sequence[str]]
    group: NotRequired[bool]
    family: NotRequired[bool]
    """Whether it is a group of inputs or of outputs."""
    faint: NotRequired[bool]
    share: NotRequired[float]
    heat: NotRequired[int]
    """Its step of the scale, from 1."""
    change: NotRequired[str]
    value: NotRequired[ValueId]
    """What a pill at the edge of an entered group stands for."""


class EdgeData(TypedDict):
    source: str
    target: str
    value: ValueId
    type: str
    line: str
    head: str
    faint: bool
    former: bool
    """Whether only the first of two models has it."""
    bounds: Bounds


class LegendData(TypedDict):
    title: str
    steps: list[str]


class SheetData(TypedDict):
    width: int
    height: int
    sideways: bool
    path: list[LinkData]
    boxes: list[BoxData]
    frames: list[BoxData]
    edges: list[EdgeData]
    stubs: list[tuple[str, str]]
    """The sources and targets of the flows that are named instead of drawn."""
    labels: list[EdgeLabel]
    legend: LegendData | None
    open: NotRequired[list[str]]
    shut: NotRequired[list[str]]


class LineageData(TypedDict):
    """Where some items lie. Those that the model lacks are left out."""

    parents: list[tuple[str, str]]
    """Of the items and of the groups around them. The outermost have the parent ""."""
    unnamed: list[str]
    """The nodes whose ids are only their places in the file."""


# Searching


class TermData(TypedDict):
    keys: list[str]
    """The fields that it looks in. If none, it looks in all."""
    pattern: str
    isTyped: NotRequired[bool]
    """Whether the user wrote the pattern itself."""


class QueryData(TypedDict):
    text: str
    """As it was typed, in lower case."""
    terms: list[TermData]


class ResultData(TypedDict):
    kind: str
    """`node`, `value` or `weight`."""
    name: str
    note: str
    item: str
    """The node itself, a value's producer, or a weight's first consumer if it has one."""


class ResultsData(TypedDict):
    first: list[ResultData]
    total: int
    hasNodes: bool


# The panel


class EndData(TypedDict):
    """An input or output of the model."""

    id: str
    name: str
    type: str
    notes: list[str]


class OverviewData(TypedDict):
    name: str
    format: str
    nodes: int
    figures: list[Row]
    rows: list[Row]
    metadata: list[Row]
    inputs: list[EndData]
    outputs: list[EndData]
    inputCount: int
    outputCount: int
    """With those that are not listed."""
    operators: list[tuple[str, int]]
    symbols: list[str]
    bodies: list[LinkData]
    """The graphs and functions that no node holds."""
    subgraphs: list[LinkData]
    vectors: list[str]


class ValueData(TypedDict):
    name: str
    type: str
    rows: list[Row]
    position: NotRequired[int]
    """Among the inputs of the node that is described."""
    value: NotRequired[ValueId]
    producer: NotRequired[LinkData]
    consumers: NotRequired[list[LinkData]]
    role: NotRequired[str]
    scale: NotRequired[str]
    tensor: NotRequired[TensorId]


class PortData(TypedDict):
    name: str
    values: list[ValueData]


class AttributeData(TypedDict):
    name: str
    type: str
    value: str
    text: str | None
    """The value as it would be typed, if it can be."""
    given: bool
    isDefault: bool
    default: NotRequired[str]
    note: NotRequired[str]
    doc: NotRequired[str]
    graphs: NotRequired[list[LinkData]]
    tensors: NotRequired[list[TensorId]]


class NodeFactsData(TypedDict):
    name: str
    category: str
    attributes: list[AttributeData]
    unset: list[Row]
    """The names and types of the operator's attributes that have neither value nor default."""
    metadata: list[Row]
    operator: OperatorId | None


class ItemData(TypedDict):
    id: str
    kind: str
    title: str
    path: list[LinkData]
    change: str
    changes: Sequence[str]
    rows: list[Row]
    inputs: list[PortData]
    outputs: list[PortData]
    node: NotRequired[NodeFactsData]
    members: NotRequired[list[LinkData]]


class TensorData(TypedDict):
    name: str
    role: str
    layer: str
    type: str
    shape: list[str]
    """As text, since a size may not fit a double."""
    rows: list[Row]
    consumers: list[LinkData]
    exponents: list[int]
    """In ESP-DL, one for the whole or one for each channel."""


class SlotData(TypedDict):
    name: str
    type: str
    option: str


class ProseData(TypedDict):
    text: str
    notes: dict[str, dict[str, str]]
    """For `inputs`, `outputs` and `attributes`, by name."""
    examples: list[Row]


class OperatorData(TypedDict):
    name: str
    version: str
    url: str
    inputs: list[SlotData]
    outputs: list[SlotData]
    attributes: list[SlotData]
    constraints: list[Row]
    prose: NotRequired[ProseData | None]


# The tabs


class WeightData(TypedDict):
    name: str
    order: str
    """What its name is sorted by."""
    role: str
    type: str
    values: int
    bytes: int
    storage: str
    layer: str
    """The module that uses it, unless its name tells that."""
    node: str
    """The name of the Constant node that holds it."""
    consumer: str
    """The id of the first, if it has any."""
    operator: str
    """That consumer's."""


WeightOrder: TypeAlias = Literal["", "order", "type", "values", "bytes", "operator", "storage"]


class WeightsData(TypedDict):
    """A part of the table, and the sums over all that fits the filter."""

    rows: list[WeightData]
    count: int
    values: int
    bytes: int
    constants: bool | None
    """Whether Constant nodes are listed. None if the model has none."""


class ChangeData(TypedDict):
    id: str
    title: str
    change: str
    lines: Sequence[str]


class WeightChangeData(TypedDict):
    name: str
    twin: str
    layer: str
    types: str
    figures: list[float | str | None]
    """The largest difference, the cosine and the SNR."""


class ComparisonData(TypedDict):
    headline: str
    story: list[tuple[str, list[str]]]
    changes: list[ChangeData]
    weights: list[WeightChangeData]


class ExportData(TypedDict):
    """All that an exported page holds."""

    version: str
    theme: str
    overview: OverviewData
    entries: list[tuple[ResultData, Sequence[Row]]]
    """All that a search can find, with what it is found by."""
    flows: list[tuple[str, str, str]]
    """Source, target, and the value's name."""
    weights: list[WeightData]
    constants: bool | None
    """Whether the table lists Constant nodes at first."""
    comparison: ComparisonData | None
    sheets: list[tuple[str, SheetData]]
    items: list[tuple[str, ItemData]]
    tensors: list[tuple[TensorId, TensorData]]
    operators: list[tuple[OperatorId, OperatorData]]
    notes: object
    """The user's own data, as the page handed it over."""
