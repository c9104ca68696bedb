"""Recurrent layers."""

from __future__ import annotations

from collections.abc import Iterable

from netglass.model.dtypes import DType
from netglass.operators.call import Call, Demand, Result
from netglass.operators.categories import Category
from netglass.operators.choices import POSITIVE, words
from netglass.operators.demands import needs, not_of_type, require, require_within, setting
from netglass.operators.entry import define
from netglass.operators.lanes import Lane, LaneRule, sharing_a_scale
from netglass.operators.layout import Layout
from netglass.operators.sizes import Size, product

_ACTIVATIONS = "Affine Relu LeakyRelu ThresholdedRelu Tanh ScaledTanh Sigmoid HardSigmoid Elu "
_ACTIVATIONS += "Softsign Softplus"


def _directions(call: Call) -> int:
    return 2 if call.text("direction") == "bidirectional" else 1


def _recurrent(call: Call) -> list[Result]:
    first, second, _ = call.shape(0, rank=3)
    directions = _directions(call)
    hidden: Size = call.integer("hidden_size", 0) or call.shape(2, rank=3)[2]
    if call.integer("layout", 0):
        return [(first, second, directions, hidden), *[(first, directions, hidden)] * 2]
    return [(first, directions, second, hidden), *[(directions, second, hidden)] * 2]


def _fits(gates: int, **others: str) -> Demand:
    """In a layout, `{d}` is the number of directions, and `{rows}` those of all gates."""
    inputs = {
        "X": "steps batch width",
        "W": "{d} {rows} width",
        "R": "{d} {rows} hidden_size",
        "B": "{d} 2*{rows}",
        "sequence_lens": "batch",
        "initial_h": "{d} batch hidden_size",
        "initial_c": "{d} batch hidden_size",
        "P": "{d} 3*hidden_size",
    } | others

    def demand(call: Call) -> None:
        if not call.integer("layout", 0):
            given = {"d": _directions(call), "rows": f"{gates}*hidden_size"}
            Layout(**{name: text.format(**given) for name, text in inputs.items()})(call)
            steps = call.shape(0)[0]
            require_within(call, "sequence_lens", 0, steps + 1, f"the {steps} steps")

    return demand


def _activations(count: int) -> Demand:
    def demand(call: Call) -> None:
        given, wanted = call.items("activations"), count * _directions(call)
        is_default = count == 1 and len(given) == 2  # RNN's schema has two, for either direction.
        require(len(given) in (0, wanted) or is_default, f"it needs {wanted} activations")
        for name in (each.decode(errors="replace") for each in given[:wanted]):
            # Only RNN minds the case.
            known = _ACTIVATIONS if count == 1 else _ACTIVATIONS.lower()
            require(
                (name if count == 1 else name.lower()) in known.split(),
                f"there is no activation {name!r}",
            )

    return demand


def _memory_lengths(call: Call) -> None:
    steps = call.shape("M", 3)[1]
    require_within(call, "memory_seq_lens", 1, steps + 1, f"1 to {steps} steps of memory")


def _takes_the_context(call: Call) -> None:
    source = {"AW" if call.has("AW") else "M": "_ _ context"}
    Layout(**source, X="_ _ width", W="_ _ width+context")(call)


def _steps_first(call: Call) -> None:
    require(
        not call.integer("layout", 0),
        "the batch can't come first; use layout=0 between two Transposes",
    )


def _macs(call: Call) -> Size:
    return product(call.shape(0)[:2]) * (product(call.shape(1)) + product(call.shape(2)))


def _recurrent_lanes(call: Call) -> Iterable[Lane]:
    """Of the sequence, its lengths, and the initial states."""
    axes = {4: 0, **dict.fromkeys((0, 5, 6), 0 if call.integer("layout", 0) else 1)}
    return [Lane({at: axis for at, axis in axes.items() if call.has(at)})]


def _define(
    names: str,
    demands: list[Demand],
    limits: list[Demand],
    lanes: LaneRule | None = _recurrent_lanes,
) -> None:
    define(
        names,
        Category.LAYER,
        _recurrent,
        accepts={"direction": words("forward reverse bidirectional"), "hidden_size": POSITIVE},
        demands=demands,
        limits=[needs("hidden_size"), _steps_first, *limits],
        macs=_macs,
        lanes=lanes,
    )


_GATED = [not_of_type("X", DType.FLOAT64), setting("clip", POSITIVE)]
_LSTM: list[Demand] = [*_GATED, Layout(X="_ batch _", where="batch > 0")]
_SCALES = dict.fromkeys(("W_scale", "W_zero_point", "R_scale", "R_zero_point"), "{d} | {d} {rows}")
_ATTENDING = _fits(
    4,
    M="batch memory depth",
    memory_seq_lens="batch",
    MW="{d} depth attention",
    QW="{d} hidden_size attention",
    V="{d} attention",
    AW="{d} depth+hidden_size context",
    W="{d} {rows} _",
)

_define("RNN", [_fits(1), _activations(1)], [])
_define("GRU", [_fits(3), _activations(2)], [*_GATED, Layout(X="steps _ _", where="steps > 0")])
_define("LSTM", [_fits(4), _activations(3)], _LSTM)
_define(
    "ms:DynamicQuantizeLSTM",
    [_fits(4, W="{d} width {rows}", R="{d} hidden_size {rows}", **_SCALES), _activations(3)],
    _LSTM,
    sharing_a_scale(_recurrent_lanes),
)
_define(
    "ms:AttnLSTM",
    [needs("QW MW V M"), _ATTENDING, _activations(3), _memory_lengths, _takes_the_context],
    _LSTM,
    lanes=None,
)
