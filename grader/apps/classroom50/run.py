"""Grade the checkout, and write Classroom 50's two files. autograder.py starts this."""

import json
import os
import sys
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from grader.assignment.suite import load_suite
from grader.core.record import Record, part_name
from grader.feedback.reports.markdown import as_markdown
from grader.feedback.reports.text import render
from grader.grading.pipeline import grade
from grader.submission.intake import read_submission

_NOT_FINAL = (
    "This score is for practice. Your instructor grades your work, and more tests may count."
)
_IN_HUNDREDTHS = "Classroom 50 takes only whole numbers, so it shows these points times 100."


def scale_of(record: Record) -> int:
    """Return what the points are multiplied by, to make them whole numbers."""
    checks = [check for part in record["parts"] for check in part["checks"]]
    points = [record["score"], *(check[key] for check in checks for key in ("score", "max_score"))]
    return 1 if all(abs((number or 0) - round(number or 0)) < 1e-6 for number in points) else 100


def result_of(record: Record, variables: Mapping[str, str]) -> dict[str, Any]:
    """Return result.json. Its scores lie between 0 and the most, whatever the bonus or penalty."""
    scale, tests, so_far = scale_of(record), list[dict[str, Any]](), 0.0
    for part in record["parts"]:
        for check in (
            check for check in part["checks"] if check["max_score"] or check["kind"] == "test"
        ):
            # Rounding the running sum keeps three thirds a whole.
            most = round((so_far + check["max_score"]) * scale) - round(so_far * scale)
            so_far += check["max_score"]
            share = (check["score"] or 0) / check["max_score"] if check["max_score"] else 0
            tests.append(
                {
                    "test-name": f"{part_name(part['number'])}: {check['title']}",
                    "passed": check["outcome"] == "passed",
                    "score": max(0, min(most, round(most * share))),
                    "max-score": max(0, most),
                }
            )
    most, added = (sum(test[key] for test in tests) for key in ("max-score", "score"))
    score = max(0, min(most, round((record["score"] or 0) * scale)))
    is_a_rounding = scale > 1 and abs(added - score) <= len(tests)
    return {
        "schema": "classroom50/result/v1",
        "classroom": variables["CLASSROOM"],
        "assignment": variables["ASSIGNMENT"],
        "assignment_type": variables.get("ASSIGNMENT_TYPE") or "individual",
        "owner": variables.get("OWNER") or variables["USERNAME"],
        "submission": variables["SUBMISSION_TAG"],
        "commit": variables["COMMIT_URL"],
        "release": variables["RELEASE_URL"],
        "review": variables.get("REVIEW_URL") or variables["COMMIT_URL"],
        # Classroom 50 puts the commit's time in its place.
        "datetime": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}",
        "score": added if is_a_rounding else score,
        "max-score": most,
        "tests": tests,
    }


def main(bundle: Path) -> None:
    suite = load_suite(str(bundle / "assignment"))
    checkout = Path.cwd()
    record = grade(suite, read_submission(checkout, *suite.assignment.wanted))
    if record["score"] is None:
        problem = record["problem"]
        sys.exit(f"Not graded. Tell your instructor: {problem['message'] if problem else ''}")
    notes = [_NOT_FINAL]
    if "CLASSROOM" in os.environ:
        try:
            result = result_of(record, os.environ)
        except KeyError as name:
            sys.exit(f"Not graded: Classroom 50 has not set the variable {name}.")
        (checkout / "result.json").write_text(json.dumps(result, indent=1), encoding="ascii")
        if scale_of(record) > 1:
            notes.append(_IN_HUNDREDTHS)
    (checkout / "release-body.md").write_text(as_markdown(render(record), notes), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
