"""Take the scores of unittest's tests from what gradescope-utils' runner has written."""

import json
from collections.abc import Mapping
from typing import Any

from grader.sandbox.harness.request import STEP
from grader.sandbox.runner.sessions import Job, Result, Session
from grader.scoring.commands import REST, rest_of
from grader.scoring.result_files import Reported, ReportedResult, leaderboard_in, of_gradescope

_MISSHAPEN = (AttributeError, LookupError, RecursionError, TypeError, ValueError)


def judge(job: Job, session: Session) -> None:
    """Score each test by its rows, unless the course's script has edited them since."""
    own: dict[str, list[ReportedResult]] = {}
    for step, result in session.results.items():
        if "rows" in result.about:
            try:
                tests, leaderboard = json.loads(result.about["rows"])
                own[step] = of_gradescope({"tests": tests}).entries
                session.leaderboard += leaderboard_in(leaderboard)
            except _MISSHAPEN:
                session.results[step] = Result(False, "The test gave a score that is no number.")
    edited = _edited(job, session, own)
    scale = session.scale if job.only is None else job.scale
    for step, entries in own.items():
        result = session.results[step]
        if edited is not None and entries:
            result = _as_edited(result, entries[0], edited.get(step, []))
            entries = edited.get(step, entries)
        session.results[step] = _scored(result, entries, scale)


def _edited(
    job: Job, session: Session, own: Mapping[str, list[ReportedResult]]
) -> dict[str, list[ReportedResult]] | None:
    """Return each test's entries in the script's final results, and judge the rest of its total.

    Only a script that edits the solution's results may edit a student's.
    """
    ran, rest = session.results.get(job.runner), f"{job.runner}::{REST}"
    if not (ran and ran.passed and "written" in ran.about):
        return None
    if not (ran.about.get("edits") if job.only is None else rest in job.only):
        return None
    try:
        written: Any = ran.about["written"]
        reported = of_gradescope({**written, "tests": written.get("tests") or []})
        steps = [str(row.get(STEP, "")) for row in written.get("tests") or []]
    except _MISSHAPEN:
        session.results[job.runner] = Result(False, "Its results are not in Gradescope's format.")
        return None
    edited: dict[str, list[ReportedResult]] = {}
    for step, entry in zip(steps, reported.entries, strict=True):
        edited.setdefault(step, []).append(entry)
    strangers = edited.pop("", [])
    dropped = [
        entry._replace(visibility="hidden")
        for step in own
        if step not in edited
        for entry in own[step]
    ]
    known = [*dropped, *(entry for entries in edited.values() for entry in entries)]
    if job.only is None:
        session.scale = Reported([*known, *strangers], reported.total).scale
    scale = session.scale if job.only is None else job.scale
    shown = [entry for entry in strangers if entry.visibility == "visible"]
    result = rest_of(reported, known, scale, shown)
    about = {**result.about, "points": max(0, result.score or 0)}
    session.results.setdefault(rest, result._replace(about=about))  # unless a foul has failed it
    session.leaderboard = leaderboard_in(reported.leaderboard)
    return edited


def _as_edited(result: Result, before: ReportedResult, after: list[ReportedResult]) -> Result:
    """Return the result as the script has edited it. A test that it takes out is hidden."""
    visibility = after[0].visibility if after else "hidden"
    result = result._replace(about={**result.about, "visibility": visibility})
    if after and before.message not in after[0].message:
        return result._replace(message=after[0].message[:4000], is_terse=True)
    return result


def _scored(result: Result, entries: list[ReportedResult], scale: float) -> Result:
    """Add a test's points. Without an entry it has none, and a negative weight is a penalty."""
    most = entries[0].most if entries else None
    score = scale * sum(entry.score or 0 for entry in entries)
    points = None if most is None else round(max(0, most) * scale, 9)
    result = result._replace(about={**result.about, "points": points})
    if most is not None and most < 0:
        message = "This test takes points off where it passes."
        return result._replace(passed=score >= 0, score=score, message=message, stop=None)
    is_implied = not entries or score == result.passed * (most or 0) * scale
    return result if is_implied else result._replace(score=round(score, 9))
