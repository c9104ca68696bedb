import onnx
import pytest

from netglass.operators import schemas
from netglass.operators.catalog import category_of
from netglass.operators.categories import Category
from tests.support.command import run_python
from tools import generate_ops, generate_runtime


def test_the_generated_data_is_fresh():
    on_disk = {path.name: path.read_text() for path in generate_ops.FOLDER.iterdir()}

    is_fresh = on_disk == generate_ops.generate() | generate_runtime.generate()
    assert is_fresh, "run `make generate`"


def test_every_operator_at_every_opset_is_the_one_that_onnx_finds():
    for theirs in onnx.defs.get_all_schemas():
        for opset in range(1, 31):
            ours = schemas.find_schema(theirs.domain, theirs.name, opset)
            if not onnx.defs.has(theirs.name, opset, theirs.domain):
                assert ours is None
                continue
            expected = onnx.defs.get_schema(theirs.name, opset, theirs.domain)
            most = None if expected.max_input == 2**31 - 1 else expected.max_input

            assert ours.since == expected.since_version
            assert schemas.arity(ours.inputs) == (expected.min_input, most)
            assert schemas.arity(ours.outputs)[0] == expected.min_output
            assert ours.attributes.keys() == expected.attributes.keys()


def test_lookup_is_by_domain_and_type():
    assert schemas.find_schema("com.microsoft", "Gelu", 1).domain == "com.microsoft"
    assert schemas.find_schema("ai.onnx", "Gelu", 20).attributes["approximate"].default == b"none"
    assert schemas.find_schema("org.example", "Relu", 1) is None
    assert schemas.find_schema("../versions", "Relu", 1) is None


def test_types_are_named_as_netglass_prints_them():
    assert "sequence<float32>" in schemas.find_schema("", "Identity", 16).inputs[0].types
    zip_map = schemas.find_schema("ai.onnx.ml", "ZipMap", 1)
    assert "sequence<map<int64,float32>>" in zip_map.outputs[0].types


def test_only_the_domains_in_use_are_read():
    script = (
        "import sys, netglass as ng; "
        "sys.addaudithook(lambda e, a: e == 'open' and '.json' in str(a[0]) and print(a[0])); "
        "g = ng.GraphBuilder(); g.op.Relu(g.input('x'))"
    )

    opened = run_python(script).stdout
    assert "ai.onnx.json" in opened
    assert "com.microsoft" not in opened


@pytest.mark.parametrize(
    ("category", "operators"),
    [
        (Category.LAYER, "Conv MatMulInteger DynamicQuantizeLSTM Attention"),
        (Category.ACTIVATION, "Relu Gelu LogSoftmax HardSwish Tanh"),
        (Category.NORMALIZATION, "BatchNormalization SkipLayerNormalization"),
        (Category.REDUCTION, "MaxPool ReduceMean ArgMax"),
        (Category.MATH, "Add Log Exp Atanh Where"),
        (Category.SHAPE, "Reshape Expand GatherND Split Constant"),
        (Category.QUANTIZATION, "QuantizeLinear DequantizeLinear Cast"),
        (Category.CONTROL, "Loop SequenceAt"),
        (Category.OTHER, "RandomNormal StringNormalizer Twist"),
    ],
)
def test_categories(category, operators):
    assert {category_of("", name) for name in operators.split()} == {category}
