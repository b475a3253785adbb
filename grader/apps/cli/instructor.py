"""The commands for a whole class."""

import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from grader.apps.cli import common
from grader.core.errors import InputError
from grader.core.printable import counted, status_in_words

if TYPE_CHECKING:
    from grader.classroom.choices import Choices
    from grader.classroom.folder import ClassFolder
    from grader.classroom.groups.doubts import Doubt
    from grader.classroom.lms import Gradebook
    from grader.classroom.manifest import Manifest
    from grader.classroom.run import RunReport

_PAIRS_PRINTED = 20
_CHANGES_PRINTED = 40
_DOUBTS_PRINTED = 8


@click.command("class")
@click.argument("source", metavar="[SOURCE]", type=common.PATH, required=False)
@click.option("--out", type=common.FOLDER, required=True, metavar="DIR", help="Where to write.")
@common.assignment_option
@click.option("--due", metavar="TIME", help="The last moment on time, like 2026-01-05T23:59.")
@click.option("--late", metavar="N,N", help="The percentage off for each day late, like 10,25,50.")
@click.option("--zone", metavar="NAME", help="The time zone of --due, for git repositories.")
@click.option("--gradebook", type=common.PATH, metavar="FILE", help="The LMS gradebook to fill in.")
@click.option("--column", metavar="TITLE", help="Which of the gradebook's columns, by title or id.")
@click.option(
    "--zero", multiple=True, metavar="STUDENT", help="Give 0. Repeat it for each student."
)
@click.option(
    "--drop", multiple=True, metavar="OPTION", help="Withdraw an option: late, or zero=STUDENT."
)
@common.jobs_option
@common.part_option
@common.seed_option
@common.salvage_option
@common.unconfined_option
def grade_class(out: Path, jobs: int | None, drop: tuple[str, ...], **options: Any) -> int:
    """Grade a whole class: an LMS download, or a folder of files or git repositories.

    DIR remembers its SOURCE and its options, until you give others or withdraw them with --drop.
    """
    from grader.classroom.folder import ClassFolder
    from grader.classroom.manifest import last_run

    folder = ClassFolder(out)
    waiting = f"Another run is using {out}. This one starts when that has finished."
    with folder.locked(lambda: common.show([waiting], sys.stderr)):
        last = last_run(folder)
        return _run_class(folder, last, _choices(options, drop, last, out), jobs)


def _run_class(
    folder: "ClassFolder", last: "Manifest | None", choices: "Choices", jobs: int | None
) -> int:
    wait_for_chardet = common.preload_chardet()
    from grader.assignment.assignment import Assignment
    from grader.classroom.outputs.term_notice import notice, tell_the_term
    from grader.classroom.run import ClassRun
    from grader.grading.pipeline import require_confinement
    from grader.grading.workers import cores

    if choices.gradebook and choices.part is not None:
        raise InputError("--gradebook takes whole scores, so it cannot go with --part")
    if choices.column and not choices.gradebook:
        raise InputError("--column needs --gradebook")
    suite = common.suite_of(Assignment(choices.assignment), choices.seed)
    if not choices.allow_unconfined:
        require_confinement(suite)
    wait_for_chardet()
    gradebook = None
    if choices.gradebook:
        gradebook, column = _open_gradebook(Path(choices.gradebook), choices.column)
        choices = choices._replace(column=column)
    run = ClassRun(suite, choices, folder, last, gradebook)
    with click.progressbar(
        length=100, label="Grading", file=sys.stderr, hidden=not sys.stderr.isatty()
    ) as bar:
        result = run.finish(
            jobs or cores(), lambda done, total: bar.update(100 * done // total - bar.pos)
        )
    common.show(_summary_lines(suite.assignment.title, result))
    if said := notice(folder, result.results):
        common.show([said])
    tell_the_term(folder, result.results)
    folder.told()
    return 3 if any(grade.status == "grader_error" for grade in result.results.grades) else 0


def _choices(
    options: dict[str, Any], drop: tuple[str, ...], last: "Manifest | None", out: Path
) -> "Choices":
    from grader.assignment.assignment import built_in_names
    from grader.classroom.choices import Choices

    context = click.get_current_context()
    typed = {
        key: value
        for key, value in options.items()
        if context.get_parameter_source(key) is ParameterSource.COMMANDLINE
    }
    typed = {
        key: str(value.parent.resolve() / value.name) if isinstance(value, Path) else value
        for key, value in typed.items()
    }
    if name := typed.pop("name", None):
        is_folder = name not in built_in_names() and Path(name).is_dir()
        typed["assignment"] = str(Path(name).resolve()) if is_folder else name
    kept = last.choices if last else Choices()
    for option in drop:
        kept = kept.without(option)
    typed["zero"] = tuple(dict.fromkeys([*kept.zero, *typed.get("zero", ())]))
    if "source" in typed:
        return kept._replace(**typed)
    if not last:
        raise InputError(f"{out} holds no earlier run, so name the SOURCE: a download or a folder")
    if not kept.source:
        earlier = " ".join(kept.flags().values()) or "none"
        raise InputError(
            f"{out} does not say what its source was. Run it once with the SOURCE, and with -a and"
            f" --gradebook if it had those. It remembers these options: {earlier}."
        )
    if not Path(kept.source).exists():
        raise InputError(
            f"{kept.source}, the last run's source, is gone. If it has moved, name its new place:"
            f" grade class NEW_PLACE --out {out}"
        )
    return kept._replace(**typed)


def _summary_lines(title: str, result: "RunReport") -> list[str]:
    from collections import Counter

    from grader.classroom.similar import TOO_SHORT
    from grader.core.record import part_name

    grades, changes, similar = result.results.grades, result.changes, result.similar
    statuses = Counter(grade.status for grade in grades)
    tally = ", ".join(
        f"{number} {status_in_words(status)}" for status, number in statuses.most_common()
    )
    lines = _doubts(result.results.doubts)
    lines.append(f"{title}, {len(grades)} students ({result.results.graded.lms}): {tally}.")
    if not any(grade.autograded for grade in grades):
        lines.append("Nobody earned a point. Is -a right?")
    untested = [group for group in result.results.groups if group.behaviour.kind == "untested"]
    for group in untested[:_DOUBTS_PRINTED]:
        size, (call, expected, got) = len(group.members), group.behaviour.witness.brief
        does = (
            f"pass your tests and {got.of_many}"
            if size > 1
            else f"passes your tests and {got.of_one}"
        )
        lines.append(
            f"{part_name(group.part.number)}: {counted(size, 'student')} {does} for {call}; the"
            f" solution {expected.of_one}. (group {group.id})"
        )
    if untested[_DOUBTS_PRINTED:]:
        lines.append(f"The dashboard has {len(untested) - _DOUBTS_PRINTED} more such groups.")
    if result.kept:
        lines.append(f"{result.kept} records were still valid, and were kept.")
    lines.append(
        f"Students who need attention: {result.attention}. Similar pairs: {similar.flagged}."
    )
    if similar.too_short:
        lines.append(TOO_SHORT)
    if changes or result.kept:
        lines.append(f"Changed since the last run: {len(changes)}")
    for student, before, after, why in changes[:_CHANGES_PRINTED]:
        lines.append(f"  {student}: {status_in_words(before)} -> {status_in_words(after)} ({why})")
    if len(changes) > _CHANGES_PRINTED:
        lines.append("  changes.csv has the rest.")
    return [*lines, *result.notes, *(f"wrote {path}" for path in result.written)]


def _doubts(doubts: "list[Doubt]") -> list[str]:
    if not doubts:
        return []
    lines = [
        f"  {doubt.line}" + (f" (group {doubt.group})" if doubt.group else "") for doubt in doubts
    ]
    if lines[_DOUBTS_PRINTED:]:
        lines[_DOUBTS_PRINTED:] = ["  The dashboard has the rest."]
    ending = "No score was changed. To accept a group, use `grade review` or rulings.csv."
    return ["Is the assignment right?", *lines, ending, ""]


def _open_gradebook(path: Path, column: str | None) -> tuple["Gradebook", str | None]:
    """Return the gradebook and its column, which is asked for if it is unclear."""
    from grader.classroom.lms import Gradebook, UnclearColumn

    try:
        return Gradebook.open(path, column), column
    except UnclearColumn as unclear:
        if not (sys.stdin.isatty() and unclear.choices):
            raise
        common.show(f"{number:>3}  {choice}" for number, choice in enumerate(unclear.choices, 1))
        number = click.prompt("Which column", type=click.IntRange(1, len(unclear.choices)))
        return Gradebook.open(path, unclear.choices[number - 1]), unclear.choices[number - 1]


@click.command()
@click.argument("folder", metavar="DIR", type=common.EXISTING_FOLDER)
@click.option(
    "--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="Default: a free one."
)
@click.option("--marker", metavar="NAME", help="Who marks. The default is your login.")
def review(folder: Path, port: int, marker: str | None) -> None:
    """Rule on groups and mark by hand, on a local page for the class in DIR."""
    import getpass
    import re

    from grader.classroom.folder import ClassFolder
    from grader.classroom.review.view import View

    with _needing_a_server():
        from grader.classroom.review.app import review_forever
    marker = marker or getpass.getuser()
    if not re.fullmatch(r"\w[\w .-]{0,59}", marker):
        raise InputError(
            "--marker takes a name of up to 60 letters, digits, spaces, dots and dashes"
        )
    view = View(ClassFolder(folder), marker)
    advice = f"Open that in a browser. Your marks go to {folder / view.marks_name}. Ctrl-C stops."
    review_forever(view, port, lambda address: common.show([address, advice]))
    view.close()


@contextlib.contextmanager
def _needing_a_server() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(
            f'{error.name} is missing. In the project\'s folder, run: pip install ".[serve]"'
        ) from None


@click.command()
@click.argument("folder", metavar="DIR", type=common.EXISTING_FOLDER)
@common.assignment_option
@click.option(
    "--template",
    type=common.EXISTING_FILE,
    help="Code that everyone was given. The default is the assignment's files.",
)
@common.json_option
def similar(folder: Path, name: str, template: Path | None, as_json: bool) -> None:
    """Rank the pairs of .py files in DIR by how alike they are."""
    import json

    from grader.assignment.assignment import Assignment
    from grader.classroom.similar import TOO_SHORT, rank, shortlist
    from grader.classroom.similar.loose_files import python_files
    from grader.submission.intake import decode

    assignment = Assignment(name)
    handed_out = [
        decode(data) for name, data in assignment.handouts().items() if name.endswith(".py")
    ]
    texts, notes = python_files(folder, handed_out)
    if notes:
        common.show(notes, sys.stderr)
    given = decode(template.read_bytes()) if template else assignment.given_code()
    if as_json:
        # Written pair by pair, since there can be millions.
        sys.stdout.write('{"pairs": [')
        for place, pair in enumerate(rank(texts, given)):
            separator = "," if place else ""
            sys.stdout.write(f"{separator}\n {json.dumps(pair._asdict())}")
        sys.stdout.write("\n]}\n")
        return
    if len(texts) < 2:
        raise InputError(f"{folder} holds fewer than two .py files, so there is nothing to compare")
    found = shortlist(texts, given)
    flagged, listed = found.flagged, len(found.listed)
    lines = [f"{len(texts)} files; flagged pairs: {flagged}. A flag is evidence, not a verdict."]
    if found.too_short:
        lines.append(TOO_SHORT)
    for pair in found.pairs[: max(listed, _PAIRS_PRINTED)]:
        flag = "flagged" if pair.flagged else ""
        lines.append(f"{pair.score:.2f} {flag:<8} {pair.a}  {pair.b}")
    if flagged > listed:
        lines.append(f"--json lists the other {flagged - listed} flagged pairs.")
    common.show(lines)


@click.command()
@common.assignment_option
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, metavar="N", help="Default: 8000."
)
@click.option("--host", default="127.0.0.1", help="Default: 127.0.0.1, this machine only.")
@click.option("--examples-only", is_flag=True, help="Run just the examples, and say so.")
@common.jobs_option
@common.unconfined_option
def serve(
    name: str, port: int, host: str, examples_only: bool, jobs: int | None, allow_unconfined: bool
) -> None:
    """Serve a page where students upload a file for a report."""
    from grader.assignment.suite import load_suite
    from grader.grading.pipeline import Options, require_confinement
    from grader.grading.workers import cores

    with _needing_a_server():
        from grader.apps.server.app import serve_forever
    suite = load_suite(name)
    if not allow_unconfined:
        require_confinement(suite)
    suite.assignment.confirm_frozen(with_its_checks=True)
    tests = suite.assignment.tests
    options = Options(examples_only=tests.has_more if tests else examples_only)
    serve_forever(suite, options, jobs or cores(), host, port, lambda line: common.show([line]))


@click.command()
@click.argument("out", metavar="OUT.zip", type=common.PATH)
@common.assignment_option
@click.option(
    "--visibility",
    type=click.Choice(["visible", "after_due_date", "after_published", "hidden"]),
    default="after_published",
    show_default=True,
    help="When students see the rules' results. They always see the examples'."
    " A course's tests keep their own.",
)
@common.seed_option
def gradescope(out: Path, name: str, visibility: str, seed: int | None) -> None:
    """Build a Gradescope autograder bundle."""
    from grader.apps.gradescope.bundle import build
    from grader.assignment.assignment import Assignment

    if out.suffix.lower() != ".zip":
        raise InputError(f"{out} must end in .zip")
    suite = common.suite_of(Assignment(name), seed)
    suite.assignment.confirm_frozen(with_its_checks=True)
    if suite.assignment.student_tests:
        suite.assignment.confirm_whole()
    data = build(suite, visibility)
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_bytes(data)
    holds = "The bundle holds the solution, since students' tests run on it. Keep it to yourself."
    secret = [holds] if suite.assignment.student_tests else []
    common.show([*suite.published(), *secret, f"wrote {out}"])


@click.command()
@click.argument("out", metavar="OUT", type=common.FOLDER)
@common.assignment_option
def classroom50(out: Path, name: str) -> None:
    """Write the public autograder of a Classroom 50 assignment."""
    from grader.apps.classroom50.bundle import write_bundle
    from grader.assignment.suite import load_suite

    suite = load_suite(name)
    suite.assignment.confirm_frozen(with_its_checks=True)
    write_bundle(suite, out)
    public = "Anyone can read it, so it has no hidden test. Those count in `grade class`."
    common.show([*suite.published(), f"wrote {out / 'autograder.py'} and its files. {public}"])


@click.command()
@click.argument("out", metavar="OUT", type=common.FOLDER)
@click.option(
    "-a",
    "--assignment",
    "names",
    metavar="NAME_OR_DIR",
    multiple=True,
    default=["battleship"],
    help="battleship (the default), classic, a folder, or a course's file. Repeat it for a list.",
)
@click.option("--pyodide", type=common.FOLDER, metavar="DIR", help="A local copy of Pyodide.")
def site(out: Path, names: tuple[str, ...], pyodide: Path | None) -> None:
    """Write a static page that checks a file in the browser."""
    from grader.apps.site.building import build_site
    from grader.assignment.suite import load_suite
    from grader.classroom.course.course_file import read_course

    def listed(name: str) -> list[str]:
        if not name.lower().endswith(".toml") or Path(name).name == "assignment.toml":
            return [name]
        return list(
            dict.fromkeys(entry.assignment for entry in read_course(Path(name)).assignments)
        )

    suites = [load_suite(assignment) for name in names for assignment in listed(name)]
    for suite in suites:
        suite.assignment.confirm_frozen(with_its_checks=True)
    size = build_site(suites, out, pyodide)
    for line in (line for suite in suites for line in suite.published()):
        common.show([line])
    common.show([f"wrote {out / 'index.html'} ({size / 2**20:.0f} MB in all), for any web host"])


COMMANDS = (grade_class, review, similar, serve, site, gradescope, classroom50)
