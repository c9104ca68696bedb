"""Which groups are open."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from netglass.drawing.scene import items
from netglass.drawing.scene.groups import is_named, outline_of, parts_of
from netglass.drawing.scene.items import Item
from netglass.drawing.scene.traits import LARGEST_SETTING
from netglass.errors import UsageError
from netglass.text import quoted, suggestion

SMALL_MODEL = 48
"""With at most this many operators, a model is drawn flat."""

_FEWEST_BOXES, _MOST_BOXES = 4, 40
_LONGEST_OPEN_SERIES = 8
_NOTABLE_SHARE, _OUTLINED_SHARE, _LARGE_SHARE, _WRAPPER_SHARE = 0.2, 0.3, 0.6, 0.8


class Opening(NamedTuple):
    """Some open groups. One without a frame leaves its place to its members."""

    groups: set[Item]
    frameless: set[Item]

    def changed(self, opened: set[Item], chosen: Collection[Item] = ()) -> Opening:
        """With other groups open. Those that the reader has `chosen` get a frame."""
        slight = {x for x in opened - self.groups if x.kind == items.RUN or x.only_operator}
        return Opening(opened, (self.frameless & opened | slight).difference(chosen))


def overview(root: Item, fits: Callable[[Opening], bool]) -> Opening:
    """Open the largest groups, alike ones together, while the picture `fits` one screen.

    One that hides most of the model is opened even if it doesn't, unless it is a stack. One that
    is large and stays closed gets a line that names its parts.
    """
    opening, shown, refused = Opening(set(), set()), list(root.children), set[Item]()
    while closed := [x for x in shown if x.is_block and not x.only_operator and x not in refused]:
        largest = max(closed, key=lambda item: item.size)
        share = largest.size / max(root.size, 1)
        is_bare = sum(_is_substantial(item, root) for item in shown) < _FEWEST_BOXES
        if share < _NOTABLE_SHARE:
            break
        alike = {
            x for x in closed if x is largest or (x.signature == largest.signature and x.alike)
        }
        after = [each for item in shown for each in (item.children if item in alike else [item])]
        frameless = set() if _needs_frame(largest, share) else alike
        trial = Opening(opening.groups | alike, opening.frameless | frameless)
        if _must_open(largest, share, is_bare):
            is_opened = is_bare or len(after) <= _MOST_BOXES
        else:
            is_opened = _tells_more(largest) and len(after) <= _MOST_BOXES and fits(trial)
        if is_opened:
            opening, shown = trial, after
        else:
            refused |= alike
    for group in refused:
        inside = group.inside
        is_told = outline_of(group) or inside.makeup or group.kind == items.RUN
        if not is_told and group.size > _OUTLINED_SHARE * root.size:
            inside.outline = parts_of(group)
    return opening


def _is_substantial(item: Item, root: Item) -> bool:
    return item.cost.parameters > LARGEST_SETTING or 20 * item.size > root.size


def _needs_frame(group: Item, share: float) -> bool:
    """A frame around nearly everything would take room and tell nothing."""
    is_slight = share > _WRAPPER_SHARE or group.kind == items.RUN
    return group.is_stack or group.kind in items.BODIES or not is_slight


def _tells_more(group: Item) -> bool:
    return not group.is_stack and sum(map(is_named, group.children)) > 1


def _must_open(group: Item, share: float, is_bare: bool) -> bool:
    length = group.inside.layers or sum(child.is_block for child in group.children)
    is_short = length <= _LONGEST_OPEN_SERIES
    if group.is_stack:
        return is_short and is_bare
    is_list = group.kind == items.RUN and not is_short
    has_parts = any(map(is_named, group.children)) and not is_list
    return share > _LARGE_SHARE and (is_bare or has_parts)


def expanded(root: Item, names: Iterable[str]) -> set[Item]:
    """The groups named, with those around and within them."""
    opened = set[Item]()
    for name in names:
        wanted = name.strip("/")
        found = [root] if name == "all" else _named(root, wanted)
        if not found:
            ids = [item.id for item in root.groups() if item.kind not in items.CHAINS]
            advice = suggestion(wanted, ids) or "give a scope from the nodes' names, or all"
            raise UsageError(f"there is no group named {quoted(name)}", help=advice)
        for item in found:
            opened.update(each for each in item.groups() if each.kind not in items.CHAINS)
            while item.parent:
                opened.add(item)
                item = item.parent
    return opened


def _named(root: Item, name: str) -> list[Item]:
    """By id, else as a scope that was cut or merged with another, else by its last steps."""
    groups = list(root.groups())
    for fits in (
        lambda whole: name in (whole, whole.rpartition("#")[0]),
        lambda whole: whole.startswith(f"{name}/"),
        lambda whole: f"/{name}/" in f"/{whole.partition('#')[0]}/",
    ):
        if found := [item for item in groups if fits(item.id)]:
            return found
    return []
