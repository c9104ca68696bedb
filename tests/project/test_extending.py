"""Worked examples of extending netglass. Each addition then serves every command."""

from dataclasses import dataclass
from typing import ClassVar

import pytest

import netglass as ng
from netglass.build.example import example_model
from netglass.edit.draft import Edit
from netglass.edit.lookup import find_node, node_label
from netglass.formats.form import Encoded, Form
from netglass.formats.forms import BINARY, FORMS
from netglass.formats.onnx.messages import MODEL
from netglass.operators.categories import Category
from netglass.operators.choices import POSITIVE
from netglass.operators.entry import OPERATORS, define
from netglass.targets.registry import TARGETS
from netglass.targets.target import Target, When
from netglass.wire.derived import JoinedSource
from netglass.wire.sources import Span


def fold(call):
    """A shape rule. Asking for a rank that the input lacks is a conflict."""
    *outer, last = call.shape(0, least=1)
    return (*outer, last // call.integer("parts", 2))


def test_an_operator(request):
    define("org.example:Fold", Category.SHAPE, fold, accepts={"parts": POSITIVE})
    request.addfinalizer(lambda: OPERATORS.pop(("org.example", "Fold")))
    node = ng.Node("Fold", ["x"], ["y"], domain="org.example")
    x = ng.ValueInfo("x", ng.TensorType(ng.DType.FLOAT32, ("n", 8)))

    assert ng.infer(ng.Model(ng.Graph("g", [node], [x])))["y"].shape == ("n", 4)


class Kiosk(Target):
    """A product that ships with onnxruntime 1.17."""

    name = "kiosk"
    occasions: ClassVar = {"onnx": When.RUNTIME}  # Which rules apply to each format that it takes.
    runtime_version = "1.17"

    @classmethod
    def named(cls, name):
        return cls() if name == cls.name else None

    @classmethod
    def usual_names(cls):
        return [cls.name]


def test_a_target(request):
    TARGETS.append(Kiosk)
    request.addfinalizer(lambda: TARGETS.remove(Kiosk))
    model = example_model()
    model.ir_version = 10

    report = ng.check(model, target="kiosk")

    assert (report.target, [each.code for each in report]) == ("kiosk", ["ir-version-too-new"])


@dataclass(frozen=True)
class Negate(Edit):
    """Copying the model and checking the result are done for it."""

    node: str
    keeps_results = False  # So --verify only reports the difference.
    is_local = True  # It uses only draft.editor, which the next edit can go on with.

    def run(self, draft):
        draft.expect_new_types()  # Declared types then follow.
        graph, node = find_node(draft.editor, self.node)
        graph.set_input(node, 0, graph.at(node).Neg(node.inputs[0]))
        draft.say(f"negated the input of {node_label(node)}")


def test_an_edit():
    edited = ng.edit.apply(example_model(), [Negate("/head/Flatten")])

    assert [node.op_type for node in edited.model.graph.nodes[-4:-2]] == ["Neg", "Flatten"]


class SignedForm(Form):
    """Binary ONNX behind a signature."""

    name = "signed"
    title = "signed ONNX"
    suffixes = (".signed",)

    def detect(self, source, name):
        return MODEL if source.read(0, 4) == b"SIGN" else None

    def read(self, request):
        rest = Span(request.source, 4, request.source.size - 4)
        return BINARY.read(request._replace(source=JoinedSource([rest], request.name)))

    def write(self, request):
        inner = BINARY.write(request)
        return Encoded([b"SIGN", *inner.blobs], inner.losses)


@pytest.mark.parametrize("external_data", [False, True])
def test_a_format(tmp_path, request, external_data):
    FORMS.insert(0, SignedForm())  # The forms are tried in this order.
    request.addfinalizer(lambda: FORMS.pop(0))

    ng.save(example_model(), tmp_path / "model.signed", external_data=external_data)

    assert (tmp_path / "model.signed").read_bytes().startswith(b"SIGN")
    assert ng.diff(example_model(), ng.load(tmp_path / "model.signed")).identical
