import pytest
from hypothesis import given
from hypothesis import strategies as st

import netglass as ng
from netglass import edit
from netglass.edit import Step
from netglass.edit.steps import parse

NAMES = st.text("a=,:\\ \n-", min_size=1, max_size=6)


@given(NAMES, NAMES, NAMES)
def test_any_name_survives_being_spelled(first, second, third):
    assert Step.of("--rename", first, second).edit() == edit.Rename(first, second)
    assert Step.of("--remove-node", first).edit() == edit.RemoveNode(first)
    assert Step.of("--extract-nodes", first, second).edit().nodes == (first, second)
    typed = Step.of("--set-attribute", first, "alpha", third).edit()
    assert typed == edit.SetAttribute(first, "alpha", third)


def test_only_neighbouring_cuts_are_joined():
    steps = [("--outputs", "c"), ("--inputs", "a,b"), ("--sort", ""), ("--outputs", "d")]

    assert parse(steps) == [edit.Extract(["a", "b"], ["c"]), edit.Sort(), edit.Extract((), ("d",))]


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (("--rename", "a"), "takes OLD=NEW"),
        (("--rename", "=a"), "takes OLD=NEW"),
        (("--rename", r"a\=b"), "takes OLD=NEW"),
        (("--set-attribute", "alpha=1"), "takes NODE:NAME=VALUE"),
        (("--inputs", ","), "takes A,B"),
        (("--prune", "all"), "takes no text"),
        (("--prun", ""), "did you mean '--prune'"),
    ],
)
def test_malformed_steps_show_their_form(step, message):
    with pytest.raises(ng.UsageError, match=message):
        parse([step])
