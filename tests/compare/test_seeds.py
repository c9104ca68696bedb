"""Models that draw random numbers."""

import onnx

import netglass as ng


def test_a_dropout_in_training_mode_agrees_with_itself():
    model = ng.load(
        onnx.parser.parse_model("""<ir_version: 8, opset_import: ["" : 17]>
        g (float[99] x) => (float[99] y) <float r = {0.5}, bool on = {1}>
        { y = Dropout (x, r, on) }""")
    )

    assert ng.diff(model, model, run=True).run.agrees
    assert ng.edit.apply(model, [ng.edit.Rename("x", "data")], verify=True).outputs[0].agrees
