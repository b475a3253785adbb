"""The commands for one file."""

import gc
import os
from pathlib import Path

import click
from click.core import ParameterSource

from grader.apps.cli import common
from grader.core.errors import InputError

FILE_COMMAND = "FILE"


class _Unnamed(click.Command):
    def format_usage(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        formatter.write_usage("grade", "[OPTIONS] FILE")


@click.command(FILE_COMMAND, cls=_Unnamed, hidden=True)
@click.argument("file", type=common.PATH)
@common.assignment_option
@common.json_option
@click.option("--html", type=common.PATH, help="Also write the report as a page.")
@common.part_option
@common.seed_option
@common.salvage_option
@click.option("--examples-only", is_flag=True, help="Run just the examples or public tests.")
@click.option("--fail-under", type=float, metavar="N", help="Exit with 1 if the score is below N.")
def grade_file(
    file: Path,
    name: str,
    as_json: bool,
    html: Path | None,
    part: int | None,
    seed: int | None,
    salvage: bool,
    examples_only: bool,
    fail_under: float | None,
) -> int:
    """Grade FILE: a Python file, or a folder or zip that holds it."""
    gc.set_threshold(1_000_000)  # the run is short
    from grader.scoring import aside

    tests = aside.started_early()
    wait_for_chardet = common.preload_chardet()
    import json

    from grader.assignment.assignment import Assignment
    from grader.sandbox.runner.confined import ConfinedRunner

    if html and (html.resolve() == file.resolve() or (html.exists() and not _is_page(html))):
        raise InputError(f"--html would overwrite {html}; name a page, such as report.html")
    assignment = Assignment(name)
    with ConfinedRunner(assignment.setup) as runner:  # its child starts during what follows
        from grader.core.record import Record
        from grader.feedback.reports.text import account_lines, points_lines
        from grader.grading.pipeline import Options, grade
        from grader.submission.intake import count_definitions, read_submission

        suite = common.suite_of(assignment, seed)
        wait_for_chardet()
        submission = read_submission(file, *assignment.wanted)
        shown: list[Record] = []

        def show_points(record: Record) -> None:
            if not as_json and not any(earlier is record for earlier in shown):
                shown.append(record)
                common.show(points_lines(record, common.encoding()))

        options = Options(part, salvage, examples_only, search=True)
        record = grade(suite, submission, options, runner, tests, show_points)
    show_points(record)
    if as_json:
        common.show([json.dumps(record, indent=1)])
    elif lines := account_lines(record, common.encoding()):
        common.show(lines)
        if (
            record["status"] == "did_not_load"
            and submission.text
            and not (salvage or assignment.tests)
        ):
            common.show(["With --salvage, the definitions that do load are scored."])
        is_the_default = (
            click.get_current_context().get_parameter_source("name") is ParameterSource.DEFAULT
        )
        has_functions = count_definitions(submission.text, assignment.functions)[1]
        if is_the_default and submission.text and not has_functions:
            common.show(["", "If this file is for another assignment, name that with -a FOLDER."])
    if html:
        from grader.feedback.reports.html import report_page

        html.parent.mkdir(parents=True, exist_ok=True)
        html.write_text(report_page(record), encoding="utf-8")
    if record["status"] == "grader_error":
        return 3
    return int(fail_under is not None and (record["score"] or 0) < fail_under)


def _is_page(path: Path) -> bool:
    return path.suffix.lower() in (".html", ".htm") or not path.stat().st_size


@click.command()
@click.argument("folder", metavar="[DIR]", type=common.PATH, default=".")
@common.assignment_option
def start(folder: Path, name: str) -> None:
    """Copy the template and instructions into DIR.

    The expected output comes too. A file that is already there is left as it is.
    """
    from grader.assignment.assignment import Assignment
    from grader.core.staging import Stage

    assignment = Assignment(name)
    assignment.confirm_frozen(with_its_checks=True)
    files = assignment.handouts()
    (stage := Stage(folder, ".grade-start", theirs=files)).finish()
    new = {path: data for path, data in files.items() if not os.path.lexists(folder / path)}
    stage.switch_to(new)
    for file_name in files:
        path = folder / file_name
        click.echo(
            f"wrote {path}" if file_name in new else f"kept  {path}, which was already there"
        )
    if data_files := assignment.data_files():
        click.echo(f"Data files: {', '.join(data_files)}")
    name = (
        assignment.file_name
        if assignment.file_name in files
        else f"{assignment.file_name[:-3]}.ipynb"
    )
    names = [name, *(module for module in assignment.settings.modules if module in files)]
    click.echo(f"Write your code in {' and '.join(str(folder / own) for own in names)}.")


@click.command()
@click.argument("file", type=common.PATH)
@common.assignment_option
@click.option("--exact", is_flag=True, help="Count line endings and trailing spaces too.")
def diff(file: Path, name: str, exact: bool) -> int:
    """Compare what FILE prints with the expected output."""
    from grader.assignment.assignment import Assignment
    from grader.feedback.reports.diff import diff_lines
    from grader.feedback.reports.layout import encodable
    from grader.grading.output import compare_output
    from grader.sandbox.runner.confined import ConfinedRunner
    from grader.submission.intake import read_submission

    assignment = Assignment(name)
    if not assignment.has_expected_output:
        raise InputError(f"{name} has tests, and no expected output. Run: grade {file} -a {name}")
    submission = read_submission(file, *assignment.wanted)
    comparison = compare_output(assignment, submission, ConfinedRunner(assignment.setup), exact)
    common.show(encodable(list(diff_lines(comparison)), assignment.legend, common.encoding()))
    return int(not comparison.matches)


@click.command()
@common.assignment_option
def rules(name: str) -> None:
    """List every check, its points, and what is not graded."""
    from grader.apps.cli.rules import rule_lines
    from grader.assignment.suite import load_suite

    common.show(rule_lines(load_suite(name)))


COMMANDS = (grade_file, start, diff, rules)
