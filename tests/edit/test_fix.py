import inspect
import shutil

import numpy as np
import onnx
import pytest

import netglass as ng
from netglass.checks.registry import RULES
from netglass.edit import Fix
from netglass.edit.edits.fix import REPAIRS
from tests.edit.support import NESTED, assert_same_results, edited, feeds_for, parsed
from tests.support.command import run
from tests.support.models import session, weights_of

FIXABLE = [
    *("unsorted-nodes.onnx", "duplicate-node-names.onnx", "newer-ir-version.onnx"),
    "wrong-declared-output-shape.onnx",
    *(
        f"external-data-{fault}/model.onnx"
        for fault in ("backslash", "absolute-path", "orphaned-bytes", "length-zero")
    ),
]


def test_every_fixable_code_has_a_repair():
    marked = {code for code, rule in RULES.items() if "fixable=" in inspect.getsource(rule.find)}

    assert marked == set(REPAIRS)


@pytest.mark.parametrize("where", ["elsewhere", "beside", "over"])
@pytest.mark.parametrize("case", FIXABLE)
def test_a_fixed_case_checks_clean_and_runs(case, where, cases, tmp_path):
    source = tmp_path / "in" / case.rpartition("/")[2]
    if "/" in case:
        shutil.copytree((cases / case).parent, source.parent)
    else:
        source.parent.mkdir()
        shutil.copy(cases / case, source)
    target = {"elsewhere": tmp_path / "out.onnx", "beside": source.with_name("out.onnx")}
    target = target.get(where, source)
    original = ng.load(source, data_dir=source.parent, mmap=False)
    assert any(finding.fixable for finding in ng.check(ng.load(source)))

    assert run("edit", source, "-o", target, "--fix").exit_code == 0

    assert ng.check(ng.load(target)).findings == []
    onnx.checker.check_model(target, full_check=True)
    proto = onnx.load(target)
    assert all(np.isfinite(each).all() for each in session(target).run(None, feeds_for(proto)))
    assert weights_of(proto) == {w.name: w.tobytes() for w in original.graph.initializers}


def test_several_faults_are_fixed_at_any_depth():
    text = NESTED.replace("[squash]", "[grow]").replace("(float[n,4] a)", "(float[n,9] a)")
    text = text.replace("[add] half = Add(p, p) [keep] q = Relu(half)", "q = Relu(h) h = Add(p, p)")

    after = edited(parsed(text, ir_version=99), Fix())

    assert after.ir_version == 8
    assert ng.check(ng.load(after)).findings == []
    assert_same_results(parsed(NESTED), after)


def test_a_sound_model_is_left_as_it_is():
    assert edited(parsed(NESTED), Fix()) == parsed(NESTED)


def test_what_has_no_safe_fix_is_left_and_mentioned(cases):
    model = ng.load(cases / "dangling-input.onnx")

    result = ng.edit.apply(model, [Fix()])

    assert result.model == model
    assert "without a safe fix" in result.changes[-1]
