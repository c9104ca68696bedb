"""Recognising what several nodes do together, so that they can be one group under that name."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TypeAlias

from netglass.drawing.scene import items
from netglass.drawing.scene.items import Item, Nest
from netglass.drawing.scene.wiring import ItemWiring, components
from netglass.operators.categories import Category

SHAPE_ARITHMETIC, ATTENTION, ATTENTION_MASK = "shape arithmetic", "attention", "attention mask"

_LONGEST_WAY_TO_SOFTMAX = 8
_MASKING = {"Less", "LessOrEqual", "Greater", "GreaterOrEqual", "Equal", "Trilu", "And", "Not"}

_Idiom: TypeAlias = tuple[str, list[Item]]


def mark_idioms(wiring: ItemWiring) -> None:
    """Give the nodes of each idiom a further step in their paths, which makes it a group."""
    finder = _IdiomFinder(wiring)
    taken = finder.masks()
    for leaf in taken:
        leaf.signature = 0
    found = list(_by_path(ATTENTION_MASK, (leaf for leaf in wiring.order if leaf in taken)))
    for leaf in wiring.order:
        if (find := _FINDERS.get(leaf.title)) and (idiom := find(finder, leaf)):
            is_together = all(each.path == leaf.path for each in idiom[1])
            if is_together and taken.isdisjoint(idiom[1]):
                taken.update(idiom[1])
                found.append(idiom)
    for title, members in found:
        nest = Nest(items.RUN, title, members[0])
        for leaf in members:
            leaf.path = (*leaf.path, nest)
    _mark_chains(wiring)


def _by_path(title: str, leaves: Iterable[Item]) -> Iterator[_Idiom]:
    by_path: dict[tuple[Nest, ...], list[Item]] = {}
    for leaf in leaves:
        by_path.setdefault(leaf.path, []).append(leaf)
    return ((title, each) for each in by_path.values() if not all(x.is_faint for x in each))


def _mark_chains(wiring: ItemWiring) -> None:
    """Detail to fold away: the computing of shapes, and quantise-dequantise pairs."""

    def is_chain(source: Item, target: Item) -> bool:
        if source.title == "QuantizeLinear" and target.title == "DequantizeLinear":
            return len(wiring.consumers[source]) == 1
        return source.is_faint and target.is_faint

    links = [
        (source, target)
        for source, targets in wiring.consumers.items()
        for target in targets
        if is_chain(source, target) and source.path == target.path
    ]
    for leaf, leader in components(links).items():
        look = (
            (items.SHAPES, SHAPE_ARITHMETIC) if leaf.is_faint else (items.QUANTIZATION, "quantise")
        )
        leaf.path = (*leaf.path, Nest(*look, leader))


class _IdiomFinder:
    def __init__(self, wiring: ItemWiring) -> None:
        self.wiring = wiring
        self.activations: set[Item] = set()
        """What follows from weights or from an input of real numbers, as a mask does not."""
        for leaf in wiring.order:
            is_fed = not self.activations.isdisjoint(wiring.producers[leaf])
            if not leaf.is_faint and (is_fed or _brings_numbers(leaf)):
                self.activations.add(leaf)

    def before(self, leaf: Item, *op_types: str) -> list[Item]:
        """The producers that lead up to a node through those operators, nearest first; or none."""
        chain = [leaf]
        for choices in op_types:
            wanted, producers = choices.split("|"), self.wiring.producers[chain[-1]]
            if (found := next((x for x in producers if x.title in wanted), None)) is None:
                return []
            chain.append(found)
        return chain[1:]

    def after(self, leaf: Item, *op_types: str, with_weight: bool = False) -> list[Item]:
        """The sole consumers that follow a node, as far as they have those operators."""
        chain = [leaf]
        for choices in op_types:
            consumers = self.wiring.consumers[chain[-1]]
            if len(set(consumers)) != 1 or consumers[0].title not in choices.split("|"):
                break
            if with_weight and not (consumers[0].site and consumers[0].site.weights):
                break
            chain.append(consumers[0])
        return chain[1:]

    def normalization(self, root: Item) -> _Idiom | None:
        variance = self.before(root, "Add", "ReduceMean", "Pow|Mul")
        scaling = self.after(root, "Reciprocal|Div", "Mul")
        if not variance or not scaling:
            return None
        scaling += self.after(scaling[-1], "Mul", with_weight=True)
        scaling += self.after(scaling[-1], "Add", with_weight=True)
        centring = self.before(variance[-1], "Sub", "ReduceMean")
        return "layer norm" if centring else "RMS norm", [root, *centring, *variance, *scaling]

    def gelu(self, curve: Item) -> _Idiom | None:
        if curve.title == "Erf":
            argument = self.before(curve, "Div|Mul")
        else:
            argument = self.before(curve, "Mul", "Add", "Mul", "Pow")
        result = self.after(curve, "Add", "Mul")
        if not argument or len(result) < 2:
            return None
        halves = [*self.after(result[-1], "Mul", with_weight=True), *self.before(result[-1], "Mul")]
        return "GELU", [curve, *argument, *result, *halves[:1]]

    def silu(self, sigmoid: Item) -> _Idiom | None:
        product, producers = self.after(sigmoid, "Mul"), self.wiring.producers
        is_gated = product and set(producers[product[0]]) == {sigmoid, *producers[sigmoid]}
        return ("SiLU", [sigmoid, *product]) if is_gated and producers[sigmoid] else None

    def attention(self, softmax: Item) -> _Idiom | None:
        """Only outside a module, whose name would say as much."""
        scores, _ = self._scores(softmax)
        weighted = self.after(softmax, "MatMul|Einsum")
        is_named = any(nest.kind == items.SCOPE for nest in softmax.path)
        return (ATTENTION, [*scores, *weighted]) if scores and not is_named else None

    def _scores(self, softmax: Item) -> tuple[list[Item], list[Item]]:
        """The way back to a product of two activations, and the nodes that feed it on the side."""
        ways = [[softmax]]
        for way in ways:
            producers = self.wiring.producers[way[-1]]
            if way[-1].category is Category.LAYER:
                if (
                    "Conv" not in way[-1].title
                    and sum(x in self.activations for x in producers) > 1
                ):
                    sides = (x for each in way[:-1] for x in self.wiring.producers[each])
                    return way, [side for side in sides if side not in way]
            elif len(way) < _LONGEST_WAY_TO_SOFTMAX and len(ways) < 8 * _LONGEST_WAY_TO_SOFTMAX:
                ways += ([*way, each] for each in producers if each in self.activations)
        return [], []

    def masks(self) -> set[Item]:
        """What is computed from flags and sizes alone, and then applied to attention's scores."""
        producers = self.wiring.producers
        pending: list[Item] = []
        for leaf in self.wiring.order:
            if leaf.title == "Softmax":
                pending += self._scores(leaf)[1]
            elif "Attention" in leaf.title and leaf.kind == items.OPERATOR:
                pending += producers[leaf]
        pending = [leaf for leaf in pending if leaf not in self.activations and not leaf.is_faint]
        found, is_mask = set[Item](), False
        while pending:
            if (leaf := pending.pop()).kind == items.INPUT or leaf.title in _MASKING:
                is_mask = True
            if leaf.kind == items.OPERATOR and leaf not in found:
                found.add(leaf)
                pending += (each for each in producers[leaf] if each not in self.activations)
        return found if is_mask else set()


def _brings_numbers(leaf: Item) -> bool:
    if leaf.frame is not None:
        return leaf.frame.fact(leaf.title).dtype.kind == "float"
    return leaf.category is Category.LAYER or leaf.has_weights


_FINDERS: dict[str, Callable[[_IdiomFinder, Item], _Idiom | None]] = {
    "Sqrt": _IdiomFinder.normalization,
    "Erf": _IdiomFinder.gelu,
    "Tanh": _IdiomFinder.gelu,
    "Sigmoid": _IdiomFinder.silu,
    "Softmax": _IdiomFinder.attention,
}
