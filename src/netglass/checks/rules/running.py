"""Running: what only a run of the model can show."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from netglass.checks.findings import Severity
from netglass.checks.locations import WHOLE_FILE, at_node
from netglass.checks.registry import Level, Problem
from netglass.checks.subject import Subject, When
from netglass.graph.scope import ScopeTree

if TYPE_CHECKING:
    from netglass.run.feeds import FeedOptions

run_rule: Level[[Subject, FeedOptions]] = Level()
"""For a rule that runs the model. It applies only on request, and if no other found an error."""


@run_rule("fails-to-run", Severity.ERROR, When.ALWAYS)
def fails_to_run(subject: Subject, options: FeedOptions) -> Iterator[Problem]:
    """With `--run`: onnxruntime refuses the model, or fails, crashes or hangs while it runs it.

    Where sizes are made up, larger ones are tried too, and one run that succeeds is enough.
    """
    from netglass.run.child import AbortedError
    from netglass.run.failures import find_failure
    from netglass.run.runtime import LoadError

    tree, chips = subject.tree, getattr(subject.target, "chips", ())
    runnable = tree.dialect.runnable(tree.model, chips[0].name if chips else None)
    is_lowered = runnable is not tree.model
    if (failure := find_failure(ScopeTree(runnable) if is_lowered else tree, options)) is None:
        return
    error = failure.error
    fix = "export it again, or change the node so that onnxruntime takes it"
    if isinstance(error, AbortedError):
        fix = error.help
    elif failure.is_of_optimizer:
        fix = "it runs with graph_optimization_level set to ORT_DISABLE_ALL"
    elif failure.has_made_up_sizes:
        fix = "if the made-up sizes are at fault, give others with --dim or --shape"
    elif options.given is None and not isinstance(error, LoadError):
        fix = "if the made-up inputs are at fault, give real ones with --inputs"
    location = at_node(*failure.node) if failure.node and not is_lowered else WHOLE_FILE
    cause = " ".join(error.detail.split())
    yield Problem(location, f"{error.message}: {cause}" if cause else error.message, fix)
