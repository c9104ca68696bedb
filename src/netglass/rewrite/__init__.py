"""Changing a model's graphs: an editor, and passes written as patterns or as functions.

@ng.rewrite.rewrite("fuse-swish")
def swish(op, x):
    return ng.rewrite.Replacement(x * op.Sigmoid(x), by=op.Swish(x))

edited = ng.edit.apply(model, [ng.edit.Rewrite([swish])])
"""

from netglass.rewrite.editor import Editor
from netglass.rewrite.graph_editor import GraphEditor
from netglass.rewrite.matching import Match
from netglass.rewrite.patterns import Replacement, rewrite
from netglass.rewrite.runner import Effect, Pass, graph_pass, run_passes
from netglass.rewrite.terms import Term, Terms

__all__ = [
    "Editor",
    "Effect",
    "GraphEditor",
    "Match",
    "Pass",
    "Replacement",
    "Term",
    "Terms",
    "graph_pass",
    "rewrite",
    "run_passes",
]
