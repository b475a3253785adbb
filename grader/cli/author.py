"""The commands for writing an assignment."""

from pathlib import Path

import click

from grader.cli import common


@click.command()
@click.argument("reference", type=common.EXISTING_FILE)
@common.assignment_option
@click.option("--seed", type=int, metavar="N", default=0, help="Draw other large cases.")
def freeze(reference: Path, name: str, seed: int) -> None:
    """Regenerate the cases, template and expected output."""
    from grader.tools import freezing

    changed = freezing.freeze(name, reference, seed)
    common.show([f"wrote {path}" for path in changed] or ["Everything was up to date."])


COMMANDS = (freeze,)
