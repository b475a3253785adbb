"""`pytest --submission FILE`: the same checks as ordinary tests, for an IDE to show.

pytest loads this module in every project, so it imports the grader only when asked.
"""

from pathlib import Path

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("grade")
    group.addoption("--submission", metavar="FILE", help="run an assignment's checks on FILE")
    group.addoption(
        "--assignment",
        metavar="NAME_OR_DIR",
        default="battleship",
        help="the assignment that --submission answers (default: %(default)s)",
    )


@pytest.hookimpl(tryfirst=True)
def pytest_collection(session: pytest.Session) -> bool | None:
    config = session.config
    if not config.option.submission:
        return None
    from grader.assignment.suite import load_suite
    from grader.core.errors import InputError
    from grader.core.record import checks_of
    from grader.feedback.reports.text import failure_text, problem_lines
    from grader.grading.pipeline import Options, grade
    from grader.scoring.items import SubmissionFile
    from grader.submission.intake import read_submission

    path = Path(config.option.submission)
    try:
        suite = load_suite(config.option.assignment)
        submission = read_submission(path, *suite.assignment.wanted)
    except InputError as error:
        raise pytest.UsageError(str(error)) from None
    record = grade(suite, submission, Options(search=True))
    complaints = {
        check["id"]: f"{check['title']}\n{failure_text(check['failure'])}"
        if check["failure"]
        else ""
        for check in checks_of(record)
        if check["max_score"] or check["kind"] != "added"
    }
    problem = "\n".join(problem_lines(record["problem"])) if record["problem"] else ""
    file = SubmissionFile.from_parent(
        session, path=path.resolve(), complaints=complaints, problem=problem
    )
    file.hand_to(session)
    config.hook.pytest_collection_modifyitems(session=session, config=config, items=session.items)
    session.testscollected = len(session.items)
    config.hook.pytest_collection_finish(session=session)
    return True
