"""The commands for writing an assignment."""

import sys
from pathlib import Path

import click

from grader.cli import common
from grader.errors import InputError


@click.command()
@click.argument("folder", metavar="DIR", type=common.PATH)
@click.option(
    "--from",
    "solution",
    type=common.PATH,
    metavar="SOLUTION.py",
    help="Make it from this solution, a Python file or a notebook.",
)
@click.option(
    "--tests",
    type=common.PATH,
    multiple=True,
    metavar="PATH",
    help="Your pytest or unittest file or folder, which shows what the task is.",
)
@click.option(
    "--typed",
    type=common.PATH,
    multiple=True,
    metavar="SAMPLE.txt",
    help="Lines that a user types. Repeat it for each sample.",
)
@click.option(
    "--args",
    multiple=True,
    metavar='"WORDS"',
    help="What follows the file's name on the command line. Repeat it for each sample.",
)
@click.option(
    "--given",
    type=common.PATH,
    multiple=True,
    metavar="FILE",
    help="A module or data file that students get, and do not hand in.",
)
def new(
    folder: Path,
    solution: Path | None,
    tests: tuple[Path, ...],
    typed: tuple[Path, ...],
    args: tuple[str, ...],
    given: tuple[Path, ...],
) -> None:
    """Start an assignment of your own in DIR."""
    options = {"--tests": tests, "--typed": typed, "--args": args, "--given": given}
    if not solution and (used := [name for name, values in options.items() if values]):
        raise InputError(f"{used[0]} needs --from")
    if solution:
        from grader.tools.from_solution import from_solution

        def progress(stage: str) -> None:
            common.show([f"{stage} ..."], sys.stderr)

        lines = from_solution(folder, solution, typed, tests, args, given, progress)
        common.show([*lines, f"Made the assignment in {folder}. Try: grade {solution} -a {folder}"])
        return
    from grader.tools.starting import new_assignment

    reference = new_assignment(folder)
    common.show(
        [
            f"Made a working assignment in {folder}.",
            f"Edit {folder / 'rules.py'} and {reference}, then run:",
            f"  grade freeze {reference} -a {folder}",
        ]
    )


@click.command()
@click.argument("reference", type=common.EXISTING_FILE)
@common.assignment_option
@click.option("--seed", type=int, metavar="N", default=0, help="Draw other large cases.")
def freeze(reference: Path, name: str, seed: int) -> None:
    """Regenerate the cases, template and expected output."""
    from grader.tools import freezing

    changed = freezing.freeze(name, reference, seed)
    common.show([f"wrote {path}" for path in changed] or ["Everything was up to date."])


@click.command()
@click.argument("reference", type=common.EXISTING_FILE)
@common.assignment_option
@common.part_option
def audit(reference: Path, name: str, part: int | None) -> int:
    """Measure the rules against mutants of the reference."""
    from grader.authoring.suite import load_suite
    from grader.tools import auditing

    lines, has_gap = auditing.audit(load_suite(name), reference, part)
    common.show(lines)
    return int(has_gap)


COMMANDS = (new, freeze, audit)
