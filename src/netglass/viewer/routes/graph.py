"""The picture, and what the panel and the tabs say of it."""

from __future__ import annotations

from netglass.page.operators import describe_operator
from netglass.page.overview import describe_overview
from netglass.page.payloads import (
    ComparisonData,
    ItemData,
    OperatorData,
    OperatorId,
    OverviewData,
    SheetData,
)
from netglass.page.sheets import describe_sheet
from netglass.viewer.folds import Folds
from netglass.viewer.payloads import CheckReportData, LayoutData, SubjectData
from netglass.viewer.reference import describe_prose
from netglass.viewer.routes import route
from netglass.viewer.workspace import Workspace


@route
def overview(workspace: Workspace, subject: SubjectData) -> OverviewData:
    study = workspace.study(subject)
    described = describe_overview(study.diagram, is_saved=not study.versions[-1].edits)
    return {**described, "name": study.name}


@route
def sheet(workspace: Workspace, subject: SubjectData, layout: LayoutData) -> SheetData:
    folds = Folds(workspace.study(subject).diagram, layout)
    described = describe_sheet(folds.diagram, folds.sheet(), folds.inside)
    described["open"] = sorted(group.id for group in folds.chosen)
    described["shut"] = sorted(group.id for group in folds.start - folds.opened)
    return described


@route
def item(workspace: Workspace, subject: SubjectData, id: str) -> ItemData:
    study = workspace.study(subject)
    return study.details.describe(study.diagram.item(id))


@route
def operator(workspace: Workspace, operator: OperatorId) -> OperatorData:
    return {**describe_operator(*operator), "prose": describe_prose(*operator)}


@route
def targets(workspace: Workspace, subject: SubjectData) -> list[str]:
    from netglass.targets.registry import target_names

    return target_names(workspace.study(subject).diagram.model.format)


@route
def findings(
    workspace: Workspace, subject: SubjectData, target: str, scan: bool
) -> CheckReportData:
    from netglass.checks.runner import check_analysis
    from netglass.viewer.findings import describe_report

    study = workspace.study(subject)
    report = check_analysis(study.analysis, target=target or None, weights=scan)
    return describe_report(study.diagram, report)


@route
def comparison(workspace: Workspace, subject: SubjectData) -> ComparisonData:
    from netglass.page.comparison import describe_comparison

    diagram = workspace.study(subject).diagram
    assert diagram.diff is not None
    return describe_comparison(diagram, diagram.diff)
