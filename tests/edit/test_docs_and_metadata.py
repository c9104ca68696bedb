import pytest

import netglass as ng
from netglass.edit import SetMetadata, StripDocs
from tests.edit.support import NESTED, edited, parsed


def test_doc_strings_and_traces_go_at_every_depth():
    plain, wordy = parsed(NESTED, ir_version=10), parsed(NESTED, ir_version=10)
    for proto in (plain, wordy):
        proto.graph.node[0].metadata_props.add(key="namespace", value="kept")
    graph, function = wordy.graph, wordy.functions[0]
    body = graph.node[3].attribute[0]
    for part in (wordy, graph, graph.input[0], graph.initializer[0], body, body.g, function):
        part.doc_string = "words"
    for node in (graph.node[0], body.g.node[1], function.node[0]):
        node.doc_string = "model.py(12): forward"
        node.metadata_props.add(key="pkg.torch.onnx.stack_trace", value="model.py, line 12")

    assert edited(wordy, StripDocs()) == plain


def test_metadata_is_set_in_place_and_removed():
    before = edited(parsed(NESTED), SetMetadata("a", "1"), SetMetadata("b", "2"))

    changed = edited(before, SetMetadata("a", "x=y"))

    assert [(each.key, each.value) for each in changed.metadata_props] == [("a", "x=y"), ("b", "2")]
    assert edited(changed, SetMetadata("a", None), SetMetadata("b", None)) == parsed(NESTED)
    with pytest.raises(ng.UsageError, match="did you mean 'a'"):
        edited(changed, SetMetadata("A", None))
