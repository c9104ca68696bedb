"""Recognising what several nodes do together, so that they can be one group under that name."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TypeAlias

from netglass.drawing.scene import items
from netglass.drawing.scene.flows import Scene
from netglass.drawing.scene.items import Nest, NestPath
from netglass.drawing.scene.leaves import LeafTable
from netglass.drawing.scene.traits import FLAGS
from netglass.drawing.scene.wiring import components
from netglass.operators.categories import Category

SHAPE_ARITHMETIC, ATTENTION, ATTENTION_MASK = "shape arithmetic", "attention", "attention mask"

_LONGEST_WAY_TO_SOFTMAX = 8
_MASKING = {"Less", "LessOrEqual", "Greater", "GreaterOrEqual", "Equal", "Trilu", "And", "Not"}

_Idiom: TypeAlias = tuple[str, list[int]]


class IdiomFinder:
    """Leaves go by their numbers."""

    def __init__(self, table: LeafTable, scene: Scene) -> None:
        self._table, self._scene = table, scene
        self._traits, self._sources = table.traits, table.sources
        self._masks = self._find_masks()
        for leaf in self._masks:  # They serve all layers, in whichever the exporter put them.
            table.traits[leaf] = table.traits[leaf]._replace(signature=0)

    def mark(self, leaves: list[int]) -> bool:
        """Among some leaves of one module, give those of each idiom a further step in their paths.

        Gives whether there were any.
        """
        steps: dict[int, NestPath] = dict.fromkeys(leaves, ())
        for title, members in self._idioms(leaves):
            if all(steps.get(member) == () for member in members):
                steps |= dict.fromkeys(members, (Nest(items.RUN, title, members[0]),))
        links = (
            (source, leaf)
            for leaf in leaves
            for source in self._sources[leaf]
            if steps.get(source) == steps[leaf] and self._is_chain(source, leaf)
        )
        for leaf, leader in components(links).items():
            is_faint = self._traits[leaf].is_faint
            look = (
                (items.SHAPES, SHAPE_ARITHMETIC) if is_faint else (items.QUANTIZATION, "quantise")
            )
            steps[leaf] += (Nest(*look, leader),)
        for leaf, further in steps.items():
            self._table.paths[leaf] += further
        return any(steps.values())

    def _idioms(self, leaves: list[int]) -> Iterator[_Idiom]:
        mask = [leaf for leaf in leaves if leaf in self._masks]
        if not all(self._traits[leaf].is_faint for leaf in mask):
            yield ATTENTION_MASK, mask
        for leaf in leaves:
            find = _FINDERS.get(self._traits[leaf].op_type)
            if find and (idiom := find(self, leaf)) and self._masks.isdisjoint(idiom[1]):
                yield idiom

    def _is_chain(self, source: int, target: int) -> bool:
        """Detail to fold away: the computing of shapes, and quantise-dequantise pairs."""
        first, second = self._traits[source], self._traits[target]
        if first.op_type == "QuantizeLinear" and second.op_type == "DequantizeLinear":
            return len(self._scene.consumers[source]) == 1
        return first.is_faint and second.is_faint and source != target

    def _before(self, leaf: int, *op_types: str) -> list[int]:
        """The producers that lead up to a node through those operators, nearest first; or none."""
        chain = [leaf]
        for choices in op_types:
            wanted, producers = choices.split("|"), self._sources[chain[-1]]
            found = next((x for x in producers if self._traits[x].op_type in wanted), None)
            if found is None:
                return []
            chain.append(found)
        return chain[1:]

    def _after(self, leaf: int, *op_types: str, with_weight: bool = False) -> list[int]:
        """The sole consumers that follow a node, as far as they have those operators."""
        chain = [leaf]
        for choices in op_types:
            consumers = self._scene.consumers.get(chain[-1], [])
            if len(set(consumers)) != 1:
                break
            traits = self._traits[consumers[0]]
            if traits.op_type not in choices.split("|") or (
                with_weight and not traits.reads_stored
            ):
                break
            chain.append(consumers[0])
        return chain[1:]

    def normalization(self, root: int) -> _Idiom | None:
        variance = self._before(root, "Add", "ReduceMean", "Pow|Mul")
        if not variance or not (scaling := self._after(root, "Reciprocal|Div", "Mul")):
            return None
        scaling += self._after(scaling[-1], "Mul", with_weight=True)
        scaling += self._after(scaling[-1], "Add", with_weight=True)
        centring = self._before(variance[-1], "Sub", "ReduceMean")
        return "layer norm" if centring else "RMS norm", [root, *centring, *variance, *scaling]

    def gelu(self, curve: int) -> _Idiom | None:
        if self._traits[curve].op_type == "Erf":
            argument = self._before(curve, "Div|Mul")
        else:
            argument = self._before(curve, "Mul", "Add", "Mul", "Pow")
        if not argument or len(result := self._after(curve, "Add", "Mul")) < 2:
            return None
        halves = self._after(result[-1], "Mul", with_weight=True) or self._before(result[-1], "Mul")
        return "GELU", [curve, *argument, *result, *halves]

    def silu(self, sigmoid: int) -> _Idiom | None:
        product, sources = self._after(sigmoid, "Mul"), self._sources
        is_gated = product and set(sources[product[0]]) == {sigmoid, *sources[sigmoid]}
        return ("SiLU", [sigmoid, *product]) if is_gated and sources[sigmoid] else None

    def attention(self, softmax: int) -> _Idiom | None:
        """Only outside a module, whose name would say as much."""
        if any(isinstance(step, str) for step in self._table.paths[softmax]):
            return None
        scores, _ = self._scores(softmax)
        return (ATTENTION, [*scores, *self._after(softmax, "MatMul|Einsum")]) if scores else None

    def _scores(self, softmax: int) -> tuple[list[int], list[int]]:
        """The way back to a product of two activations, and the nodes that feed it on the side."""
        ways, traits = [[softmax]], self._traits
        for way in ways:
            activations = [x for x in self._sources[way[-1]] if traits[x].is_activation]
            if traits[way[-1]].category is Category.LAYER:
                if "Conv" not in traits[way[-1]].op_type and len(activations) > 1:
                    sides = (x for each in way[:-1] for x in self._sources[each])
                    return way, [side for side in sides if side not in way]
            elif len(way) < _LONGEST_WAY_TO_SOFTMAX and len(ways) < 8 * _LONGEST_WAY_TO_SOFTMAX:
                ways += ([*way, each] for each in activations)
        return [], []

    def _find_masks(self) -> set[int]:
        """What is computed from flags and sizes alone, and then applied to attention's scores."""
        traits, sources = self._traits, self._sources
        if not any(each.result is FLAGS for each in traits):
            return set()
        pending: list[int] = []
        for leaf in self._table.order:
            if traits[leaf].op_type == "Softmax":
                pending += self._scores(leaf)[1]
            elif "Attention" in traits[leaf].op_type:
                pending += sources[leaf]
        pending = [leaf for leaf in pending if traits[leaf].result is FLAGS]
        found, is_mask = set[int](), False
        while pending:
            is_input = (leaf := pending.pop()) in self._table.pill_numbers
            is_mask = is_mask or is_input or traits[leaf].op_type in _MASKING
            if not is_input and leaf not in found:
                found.add(leaf)
                pending += (each for each in sources[leaf] if not traits[each].is_activation)
        return found if is_mask else set()


_FINDERS: dict[str, Callable[[IdiomFinder, int], _Idiom | None]] = {
    "Sqrt": IdiomFinder.normalization,
    "Erf": IdiomFinder.gelu,
    "Tanh": IdiomFinder.gelu,
    "Sigmoid": IdiomFinder.silu,
    "Softmax": IdiomFinder.attention,
}
