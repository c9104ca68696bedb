"""What the server works out only once."""

import onnx

from netglass.viewer.showing import workspace_of
from tests.support.models import dense_model


def test_only_sizes_infer_again_and_nothing_compares_again(tmp_path):
    paths = [tmp_path / f"{seed}.onnx" for seed in (0, 1)]
    for seed, path in enumerate(paths):
        onnx.save(dense_model(seed), path)
    workspace = workspace_of(paths, dims=None, shapes=None)
    models = [workspace.latest(document).id for document in workspace.given]
    subject = {"models": models, "dims": {}, "body": "graph", "grouping": "auto", "hidden": []}

    first, flat, coloured, sized = (
        workspace.study(subject | {"costed": False} | change)
        for change in ({}, {"grouping": "flat"}, {"costed": True}, {"dims": {"n": 2}})
    )

    assert first.analysis is flat.analysis is coloured.analysis is not sized.analysis
    assert all(each.diagram.diff is first.diagram.diff is not None for each in (flat, sized))
    workspace.close()
