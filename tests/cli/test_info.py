import onnx
import pytest
from onnx import helper

from tests.support.command import run, run_json
from tests.support.models import dense_model, onnx_model, save_external, value


def test_minilm_fits_one_screen(real_model):
    result = run("info", real_model("minilm"))

    lines = result.stdout.splitlines()
    assert len(lines) <= 36
    assert lines[0].endswith("ONNX v6, 86.2 MiB")
    for line in (
        "  producer    pytorch 2.0.1",
        "  parameters  22.6 M in 102 initializers, 86.1 MiB",
        "  input_ids          int64[batch_size,sequence_length]",
        "  and 7 more (--all)",
    ):
        assert line in lines
    assert "Tanh" not in result.stdout
    assert "Erf" in run("info", real_model("minilm"), "--all").stdout


def test_json_has_the_keys_of_the_contract(tmp_path):
    proto = dense_model(width=4)
    proto.producer_name, proto.producer_version = "maker", "1.2"
    proto.metadata_props.add(key="k", value="v")
    sequence = helper.make_tensor_sequence_value_info("s", onnx.TensorProto.INT64, None)
    proto.graph.input.extend([sequence, onnx.ValueInfoProto(name="bare"), value("any", None)])
    onnx.save(proto, tmp_path / "m.onnx")

    found = run_json("info", tmp_path / "m.onnx")

    expected = {
        "format": "onnx",
        "ir_version": 8,
        "opsets": {"": 17},
        "producer": "maker 1.2",
        "metadata": {"k": "v"},
        "nodes": 2,
        "total_nodes": 2,
        "initializers": 2,
        "parameters": 32,
        "weight_bytes": 128,
        "ops": {"MatMul": 2},
        "inputs": [
            {"name": "x", "dtype": "float32", "shape": ["n", 4]},
            {"name": "s", "dtype": "sequence<int64>", "shape": None},
            {"name": "bare", "dtype": None, "shape": None},
            {"name": "any", "dtype": "float32", "shape": None},
        ],
        "outputs": [{"name": "y", "dtype": "float32", "shape": ["n", 4]}],
    }
    assert {key: found[key] for key in expected} == expected


def test_a_missing_data_file_is_said(tmp_path):
    path = save_external(dense_model(), tmp_path / "m.onnx")
    (tmp_path / "away").mkdir()
    (tmp_path / "weights.bin").rename(tmp_path / "away" / "weights.bin")

    result = run("info", path)

    assert result.exit_code == 0
    assert "weights.bin is missing, so 2 tensors can't be read" in result.stdout
    assert "warning" not in run("info", path, "--data-dir", tmp_path / "away").stdout


@pytest.mark.parametrize("command", [["info"], ["info", "--all"], ["tensor"], ["tensor", "nope"]])
def test_text_from_a_model_stays_text(tmp_path, command):
    nasty = "a\x1b[2J\r\n\u202e\x9bQQ"
    weight = helper.make_tensor(nasty, onnx.TensorProto.FLOAT, [1], [1])
    nodes = [helper.make_node(nasty, [], [], domain=nasty)]
    proto = onnx_model(nodes, [], [value(nasty, [nasty])], [weight], doc_string=nasty)
    proto.metadata_props.add(key=nasty, value=nasty)
    (tmp_path / "m.onnx").write_bytes(proto.SerializeToString().replace(b"QQ", b"\xff\xfe"))

    output = run(command[0], tmp_path / "m.onnx", *command[1:], color=False).output

    assert output.replace("\n", "").isprintable()
    assert "nope" in command or r"a\x1b[2J\r\n\u202e\x9b\xff\xfe" in output
    assert run_json("info", tmp_path / "m.onnx")["outputs"][0]["name"].endswith(r"\xff\xfe")


def test_a_model_can_come_through_a_pipe():
    result = run("info", "-", input=dense_model(width=4).SerializeToString())

    assert "MatMul  2" in result.stdout
