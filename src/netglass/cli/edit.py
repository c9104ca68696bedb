"""`netglass edit`."""

from __future__ import annotations

from typing import Any

import click

from netglass.cli import options
from netglass.cli.output import report, show, show_json
from netglass.cli.progress import progress_bar
from netglass.cli.writing import output_form, show_written
from netglass.convert.models import save
from netglass.edit.applying import EditError, apply
from netglass.edit.steps import FLAGS, Step, parse

EXIT_REFUSED = 1


class _Edits(click.Command):
    """Adds a flag for each edit, and hands them to the command as `steps`, in the order given."""

    def __init__(self, *arguments: Any, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.params[2:2] = (
            click.Option(
                [name],
                metavar=flag.form or None,
                is_flag=not flag.form,
                multiple=bool(flag.form),
                expose_value=False,
                help=flag.help,
            )
            for name, flag in FLAGS.items()
        )

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # click gathers values by option. Only its parser knows how they were interleaved.
        values, _, order = self.make_parser(ctx).parse_args(list(args))
        given = ((each.opts[0], str(each.name)) for each in order if each.opts[0] in FLAGS)
        ctx.params["steps"] = [
            Step(flag, values[name].pop(0) if FLAGS[flag].form else "") for flag, name in given
        ]
        return super().parse_args(ctx, args)


@click.command("edit", cls=_Edits)
@click.argument("source", metavar="IN", type=options.FILE)
@click.option("-o", "--output", metavar="OUT", type=options.FILE, required=True, help="May be IN.")
@click.option("--force", is_flag=True, help="Write the result even if it has a new error.")
@options.json_option
@options.reading_options
def command(
    source: str, output: str, steps: list[Step], force: bool, as_json: bool, **reading: Any
) -> None:
    """Change a model. Edits may be repeated, and are made in the order given.

    The result is checked. If it has an error that IN did not, nothing is written and the exit
    status is 1.
    """
    if not steps:
        raise click.UsageError("name at least one edit, such as --rename OLD=NEW")
    output_form(output)
    edits = parse(steps)
    try:
        edited = apply(options.open_model(source, reading), edits, force=force)
    except EditError as error:
        report("error", str(error))
        raise click.exceptions.Exit(EXIT_REFUSED) from None
    with progress_bar(f"writing {output}") as progress:
        written = save(edited.model, output, progress=progress)
    if as_json:
        show_json({"changes": edited.changes, "written": list(map(str, written))})
        return
    show(edited.changes or ["nothing to change"])
    show_written(written)
