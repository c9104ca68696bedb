"""What to call a group that the model gives no name."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from netglass.drawing.scene import items
from netglass.drawing.scene.idioms import ATTENTION, SHAPE_ARITHMETIC
from netglass.drawing.scene.items import Item
from netglass.drawing.scene.traits import LARGEST_SETTING
from netglass.operators.categories import Category

_MOST_LISTED = 2
_LAYERS = {
    "Attention": ATTENTION,
    "ConvTranspose": "upsampling",
    "Conv": "convolution",
    "LSTM": "LSTM",
    "GRU": "GRU",
    "RNN": "RNN",
    "TreeEnsemble": "decision trees",
}
"""By a part of an operator's name, so that quantised and fused variants fall in."""
_WORK = {
    Category.CONTROL: (60, "control flow"),
    Category.NORMALIZATION: (30, "normalisation"),
    Category.REDUCTION: (12, "reduction"),
    Category.ACTIVATION: (10, "activation"),
    Category.MATH: (10, "arithmetic"),
    Category.OTHER: (10, "other operators"),
    Category.QUANTIZATION: (2, "conversion"),
    Category.SHAPE: (1, "reshaping"),
}
"""For a node that is no layer: how much it says about its group, and what."""


def describe_work(members: Sequence[Item]) -> tuple[str, str]:
    """A title for what the members do, and a line that names their main operators."""
    works, operators = Counter[str](), Counter[str]()
    for member in [member for member in members if not member.is_faint] or members:
        for leaf in member.leaves():
            weight, work = _work(leaf)
            works[leaf.idiom or work] += weight
            operators[leaf.title] += weight
    [(title, most), *others] = works.most_common(2)
    if ATTENTION in works and title != ATTENTION:  # It has no weights, but says the most.
        title = f"{ATTENTION}, {title}"
    elif others and 3 * others[0][1] > most:
        title += f", {others[0][0]}"
    main = [name for name, _ in (+operators).most_common(_MOST_LISTED)]
    return title, ", ".join([*main, "…"] if len(+operators) > _MOST_LISTED else main)


def _work(leaf: Item) -> tuple[int, str]:
    """Layers say more about a group than the arithmetic between them, and that than plumbing."""
    op_type, parameters = leaf.title, leaf.cost.parameters
    has_weights = parameters > LARGEST_SETTING
    weight = 40 * parameters.bit_length() if has_weights else 200
    if leaf.is_faint or leaf.kind in items.PILLS:
        return 0, SHAPE_ARITHMETIC
    if leaf.category is Category.LAYER:
        plain = "linear" if has_weights else "matrix product"
        return weight, next((_LAYERS[part] for part in _LAYERS if part in op_type), plain)
    if op_type.startswith("Gather") and has_weights:
        return weight, "embedding"
    if op_type.startswith(("Random", "Multinomial", "Bernoulli")):
        return weight, "sampling"
    if "Pool" in op_type:
        return 50, "pooling"
    if op_type.startswith(("Gather", "Slice", "Split", "Scatter")):
        return 3, "indexing"
    return _WORK[leaf.category]
