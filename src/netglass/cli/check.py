"""`netglass check`."""

from __future__ import annotations

from functools import partial
from typing import Any

import click

from netglass.checks.files import Checked, SharedSizes, check_file, model_paths
from netglass.checks.runner import check, known_codes
from netglass.cli import options
from netglass.cli.findings import as_annotations, as_text
from netglass.cli.help import Command, lookup_option
from netglass.cli.output import show, show_json
from netglass.cli.rules_text import explanations, rule_table
from netglass.targets.registry import target_named
from netglass.targets.vendor import Vendor
from netglass.text import plural


@click.command("check", cls=Command)
@click.argument("paths", metavar="MODEL...", nargs=-1, required=True, type=options.FILE)
@click.option(
    "--target",
    metavar="TARGET",
    help="What it must run on: onnxruntime, a release such as onnxruntime:1.17, tensorrt, "
    "webgpu, qnn, qnn:SOC, openvino, a provider such as cuda, esp32, esp32s3 or esp32p4.",
)
@click.option("--weights", is_flag=True, help="Also scan the weights for NaN, Inf and zero scales.")
@click.option("--run", is_flag=True, help="Also have onnxruntime load and run it.")
@click.option("--strict", is_flag=True, help="Exit with 1 on warnings too.")
@click.option("--select", metavar="CODES", multiple=True, help="Report only these rules.")
@click.option("--ignore", metavar="CODES", multiple=True, help="Do not report these rules.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "json", "github"]),
    default="text",
    help="github prints annotations for GitHub Actions.",
)
@lookup_option("--rules", lambda _: rule_table(), is_flag=True, help="List the rules.")
@lookup_option("--explain", explanations, metavar="CODE", help="Describe one rule in full.")
@options.inputs_option()
@options.timeout_option
@options.all_option
@options.json_option
@options.size_options
@options.reading_options
def command(
    paths: tuple[str, ...], strict: bool, show_all: bool, form: str, as_json: bool, **asked: Any
) -> None:
    """Say whether models will run, and if not, why and what fixes it.

    A MODEL may be a folder. The exit status is 1 if there is an error.
    """
    reading = options.take_reading(asked)
    # A slip in these is the user's, and must not pass for a fault of the first model.
    known_codes(asked["select"] + asked["ignore"])
    if asked["target"] is not None and isinstance(target := target_named(asked["target"]), Vendor):
        from netglass.placement.asking import vendor_process

        # Its libraries load while the first model is read, and once for all.
        click.get_current_context().with_resource(vendor_process(target))

    form = "json" if as_json else form
    results: list[Checked] = []
    files = dict.fromkeys(found for each in paths for found in model_paths(each))
    sizes = SharedSizes(asked["dims"], asked["shapes"])
    judge = partial(sizes.check if len(files) > 1 else check, **asked)
    for path in files:
        for checked in check_file(options.source(path), path, judge, **reading):
            if form != "json":
                lines = (as_text if form == "text" else as_annotations)(checked, unfold=show_all)
                is_apart = results and (results[-1].report.findings or checked.report.findings)
                show(["", *lines] if is_apart and form == "text" else lines)
            results.append(checked)

    if len(files) > 1:
        sizes.confirm_all_used()
    verdicts = [each.report.verdict for each in results]
    if form == "json":
        show_json({"files": [each.to_dict(unfold=show_all) for each in results]})
    elif len(results) > 1:
        counts = f"{verdicts.count('error')} with errors, {verdicts.count('warning')} with warnings"
        show(["", f"{plural(len(results), 'model')}: {counts}, {verdicts.count('ok')} ok"])
    raise click.exceptions.Exit(int("error" in verdicts or (strict and "warning" in verdicts)))
