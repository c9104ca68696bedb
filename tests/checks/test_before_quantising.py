"""ONNX models that are meant for a chip."""

import math

import pytest

from tests.support.checking import codes, findings, parse

CONV = "strides = [1, 1], dilations = [1, 1]"
NEAREST = 'y = Resize <mode = "nearest"> (x, "", s)'


def on_chip(nodes, weights="", x="float[1, 4, 7, 7]", **options):
    weights = f"<{weights}>" if weights else ""
    proto = parse(f"g ({x} x) => (y) {weights} {{ {nodes} }}")
    return findings(proto, target="esp32s3", ignore="untyped-output", **options)


def ones(name, *shape):
    return f"float{list(shape)} {name} = {{{', '.join('1' * math.prod(shape))}}}"


@pytest.mark.parametrize(
    ("nodes", "weights", "expected"),
    [
        ("y = Softplus (x)", "", "espdl-operator"),
        (f"y = Conv <group = 2, {CONV}> (x, w)", ones("w", 2, 2, 1, 1), "espdl-limit"),
        (f"y = Conv <group = 4, {CONV}> (x, w)", ones("w", 8, 1, 1, 1), "espdl-limit"),
        (f"y = Conv <group = 4, {CONV}> (x, w)", ones("w", 4, 1, 1, 1), None),
        ("y = Conv (x, w)", ones("w", 1, 4, 1, 1), "espdl-limit"),
        ('y = Resize <mode = "cubic"> (x, "", s)', "float[4] s = {1, 1, 2, 2}", "espdl-limit"),
        ('y = Resize (x, "", s)', "float[4] s = {1, 1, 2, 2}", "espdl-limit"),
        (NEAREST, "float[4] s = {1, 1, 2, 2}", None),
        (NEAREST, "float[4] s = {1, 1, 1.5, 1.5}", "espdl-ignored-attribute"),
        (
            "y = MaxPool <kernel_shape = [2, 2], strides = [2, 2], ceil_mode = 1> (x)",
            "",
            "espdl-ignored-attribute",
        ),
        ("y = MaxPool <kernel_shape = [3, 3], strides = [2, 2], ceil_mode = 1> (x)", "", None),
        ("p = GlobalAveragePool (x) y = Mul (p, w)", ones("w", 4, 1, 1), "espdl-constant-layout"),
        ("y = BatchNormalization (x, w, w, w, w)", ones("w", 4), None),
        ("s = Shape (x) t = Abs (s) y = Reshape (x, t)", "", None),
    ],
)
def test_what_will_block_deployment(nodes, weights, expected):
    assert [each.code for each in on_chip(nodes, weights)] == [expected] * bool(expected)


def test_inputs_must_have_fixed_sizes_and_float32():
    [finding] = on_chip("y = Relu (x)", x="float[n, 4]")

    assert (finding.code, finding.value) == ("espdl-dynamic-shape", "x")
    assert on_chip("y = Relu (x)", x="float[n, 4]", dims={"n": 1}) == []
    assert [each.code for each in on_chip("y = Relu (x)", x="double[1, 4]")] == ["espdl-type"]


def test_the_sources_of_the_sound_samples_pass(shared):
    sources = sorted((shared / "espdl/generated").glob("*.onnx"))

    assert [codes(path, target="esp32p4") for path in sources] == [[]] * 4
