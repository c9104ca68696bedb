"""Losses and optimisers."""

from __future__ import annotations

from collections.abc import Iterable

from netglass.operators.call import Call, Result
from netglass.operators.categories import Category
from netglass.operators.demands import require
from netglass.operators.entry import define
from netglass.operators.lanes import Lane, first_axis
from netglass.operators.layout import Layout
from netglass.operators.values import extremes_of

_LOSS = Layout(
    input="batch classes *rest",
    scores="batch classes *rest",
    target="batch *rest",
    labels="batch *rest",
    weight="_",
    weights="_",
)


def _loss(call: Call) -> list[Result]:
    return [call.input(1).shape if call.text("reduction") == "none" else (), call.input(0).shape]


def _labels_are_classes(call: Call) -> None:
    classes, ignored = call.shape(0, least=2)[1], call.items("ignore_index")
    # The weights are looked up by label too.
    for count in (classes, *(call.input(2).shape or ())):
        for label in call.input(1).values or extremes_of(call.input(1)):
            if isinstance(count, int) and isinstance(label, int) and label not in ignored:
                require(-count <= label < count, f"the label {label} is not one of {count} classes")


def _optimiser(call: Call) -> list[Result]:
    """After a rate and a count come groups of tensors. All but the gradients come out updated."""
    count = len(call.inputs) - 2 - len(call.node.outputs)
    updated = [*call.inputs[2 : 2 + count], *call.inputs[2 + 2 * count :]]
    return [fact and fact.with_shape(fact.shape) for fact in updated]


def _loss_lanes(call: Call) -> Iterable[Lane]:
    return first_axis(1)(call) if call.text("reduction") == "none" else []


define(
    "NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss",
    Category.REDUCTION,
    _loss,
    demands=[_LOSS, _labels_are_classes],
    tolerated=[
        Layout(input="_ classes ...", scores="_ classes ...", weight="classes", weights="classes")
    ],
    lanes=_loss_lanes,
)
define("training:Adagrad training:Adam training:Momentum", Category.OTHER, _optimiser)
define(
    "training:Gradient",
    Category.OTHER,
    lambda call: [fact and fact.with_shape(fact.shape) for fact in call.inputs],
)
