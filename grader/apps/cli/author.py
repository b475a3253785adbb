"""The commands for writing an assignment."""

import sys
import warnings
from pathlib import Path
from typing import Any

import click

from grader.apps.cli import common
from grader.core.errors import InputError


@click.command()
@click.argument("folder", metavar="DIR", type=common.PATH)
@click.option(
    "--from",
    "solutions",
    type=common.PATH,
    multiple=True,
    metavar="PATH",
    help="What students write, as you have solved it: a Python file, a notebook or a folder."
    " Repeat it for each.",
)
@click.option(
    "--tests",
    type=common.PATH,
    multiple=True,
    metavar="PATH",
    help="Your own tests, which then give the points: pytest, unittest, doctest, check50, otter,"
    " pairs of NAME.in and NAME.out, a Gradescope bundle, or a Classroom's tests in JSON.",
)
@click.option("--run", metavar="COMMAND", help="The course's own command, for any other tests.")
@click.option(
    "--results",
    metavar="FILE",
    help="The file that the command writes: Gradescope's results.json, JUnit XML or pytest's JSON.",
)
@click.option(
    "--result-line",
    metavar="PATTERN",
    help="A regular expression for a line that the command prints of each test, with the group"
    " `name`, and perhaps `score` and `max`.",
)
@click.option(
    "--hidden",
    type=common.PATH,
    multiple=True,
    metavar="PATH",
    help="Further tests, all hidden, or a module that only the tests may see.",
)
@click.option(
    "--starter",
    type=common.PATH,
    metavar="PATH",
    help="The file or folder that students start from.",
)
@click.option("--handout", type=common.PATH, metavar="FILE", help="The instructions.")
@click.option(
    "--added-points",
    type=click.FloatRange(0, 10**6),
    metavar="N",
    help="The points of the check that is added to each Part's tests. The default is 0.",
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
    metavar="PATH",
    help="A module, data file or folder that students get, and do not hand in.",
)
@click.option(
    "--student-tests",
    type=common.PATH,
    metavar="test_NAME.py",
    help="Students hand in tests under this name too, for 10 points. This file is your model.",
)
@click.option(
    "--buggy",
    type=common.PATH,
    multiple=True,
    metavar="PATH",
    help="A faulty solution for their tests to catch, or a folder of them. The default is mutants.",
)
@click.option(
    "--update", is_flag=True, help="Read DIR's sources again, and keep what you changed in it."
)
def new(folder: Path, update: bool, **options: Any) -> None:
    """Make an assignment of your own in DIR."""
    options = {name: value for name, value in options.items() if value not in (None, ())}
    if options and not (update or "solutions" in options):
        option = next(iter(options)).replace("_", "-")
        raise InputError(
            f"--{option} needs --from, or --update if {folder} is an assignment already"
        )
    if options or update:
        from grader.authoring import making
        from grader.authoring.recipe import Recipe

        warnings.simplefilter("ignore", SyntaxWarning)  # about the course's files, as we read them

        def progress(stage: str) -> None:
            common.show([f"{stage} ..."], sys.stderr)

        if update:
            lines, ending = making.update(folder, options, progress)
        else:
            lines, ending = making.make(folder, Recipe(**options), progress)
            first, *more = options["solutions"]
            tried = "." if more or first.is_dir() else first
            lines.append(f"Made the assignment in {folder}. Try: grade {tried} -a {folder}")
        common.show([*lines, *ending])
        return
    from grader.authoring.starting import new_assignment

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
    from grader.assignment.assignment import folder_of
    from grader.assignment.settings import read_settings
    from grader.authoring import freezing, making

    if not read_settings((folder := folder_of(name)) / "assignment.toml").has_tests:
        lines = freezing.freeze_whole(name, reference, seed)
    elif reference.resolve().is_relative_to(folder / "reference"):
        lines = making.refreeze(Path(name), seed)
    else:
        raise InputError(
            f"{reference} is not in {name}/reference. To take it in, run: grade new {name} --update"
        )
    common.show(lines or ["Everything was up to date."])


@click.command()
@click.argument("reference", type=common.EXISTING_FILE)
@common.assignment_option
@common.part_option
def audit(reference: Path, name: str, part: int | None) -> int:
    """Measure the rules against mutants of the reference."""
    from grader.assignment.suite import load_suite
    from grader.authoring import auditing

    if (suite := load_suite(name)).assignment.tests:
        raise InputError(
            f"{name} has a course's own tests, and no rules. `grade new {name} --update` says which"
            " mutants those tests miss."
        )
    lines, has_gap = auditing.audit(suite, reference, part)
    common.show(lines)
    return int(has_gap)


COMMANDS = (new, freeze, audit)
