"""The rule of an operator for data whose channels come last, from its usual rule."""

from __future__ import annotations

from netglass.operators.call import Call, Result, Rule


def channels_last(rule: Rule) -> Rule:
    def moved(call: Call) -> Result:
        batch, *spatial, channels = call.shape(0)
        data = call.input(0).with_shape((batch, channels, *spatial))
        result = rule(call.with_inputs([data, *call.inputs[1:]]))
        shape = result[0] if isinstance(result, list) else result
        assert isinstance(shape, tuple)
        return (shape[0], *shape[2:], shape[1])

    return moved
