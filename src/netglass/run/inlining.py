"""How large a model grows when a runtime puts each function's body in place of its calls."""

from __future__ import annotations

from collections import Counter
from graphlib import CycleError, TopologicalSorter

from netglass.errors import LimitError, RunError
from netglass.limits import MAX_NODES
from netglass.model.graph import Body
from netglass.model.model import Model
from netglass.model.walk import walk_body
from netglass.text import quoted

_Key = tuple[str, str, str]


def check_inlined_size(model: Model) -> None:
    """Raises for a model that a runtime would never finish loading."""
    if not model.functions or model.graph is None:
        return
    calls = {function.key: _calls(function) for function in model.functions}
    try:
        callees_first = list(TopologicalSorter(calls).static_order())
    except CycleError as error:
        _, name, _ = error.args[1][0]
        detail = f"the function {quoted(name)} calls itself"
        raise RunError("onnxruntime can't run the model", detail=detail) from None
    sizes: dict[_Key, int] = {}
    for key in filter(calls.__contains__, callees_first):
        sizes[key] = _size(calls[key], sizes)
    if _size(_calls(model.graph), sizes) > MAX_NODES:
        raise LimitError(
            f"the model's function calls expand past the limit of {MAX_NODES:,} nodes",
            detail="onnxruntime copies a function's body for each call",
            help="extract a smaller part with `netglass edit`, or do without running it",
        )


def _calls(body: Body) -> Counter[_Key]:
    nodes = (node for visit in walk_body(body) for node in visit.body.nodes)
    return Counter(node.key for node in nodes)


def _size(calls: Counter[_Key], sizes: dict[_Key, int]) -> int:
    """A call counts too, as empty functions also take time. The cap keeps the numbers short."""
    return min(sum(count * (1 + sizes.get(key, 0)) for key, count in calls.items()), MAX_NODES + 1)
