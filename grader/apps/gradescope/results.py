"""Turn records into Gradescope's results.json."""

from typing import Any

import click

from grader.core.record import CheckRecord, Record, checks_of, part_name
from grader.feedback.reports.text import failure_text, not_loaded, problem_lines

Results = dict[str, Any]


def not_graded(reason: str, status: str = "grader_error") -> Results:
    """Return a result that says that its 0 is no score. Gradescope's specification wants one."""
    output = f"NOT GRADED. The 0 is not your score: please tell your instructor.\n\n{reason}"
    test = {"name": "NOT GRADED", "status": "failed", "output": output, "visibility": "visible"}
    return _results(0, output, status, [test])


def has_a_grade(made: Results) -> bool:
    return made["extra_data"]["status"] in ("graded", "did_not_load")


def results(shown: Record, whole: Record, visibility: str) -> Results:
    """Points come from `whole`. What students see at once comes only from `shown`.

    That is a run of the examples alone, in a process that has seen no hidden input.
    """
    for record in (shown, whole):
        if record["score"] is None and record["problem"]:
            return not_graded(record["problem"]["message"], record["status"])
    public = {check["id"]: check for check in checks_of(shown)}
    public |= {
        check["id"]: check for check in checks_of(whole) if check["id"].startswith("your_tests.")
    }
    has_secrets = any(check.get("hidden") for check in checks_of(whole))

    def output(check: CheckRecord) -> str:
        if check["id"] not in public and check.get("visibility") == "visible" and has_secrets:
            return (
                "This test ran beside hidden ones, so no more is shown." if check["failure"] else ""
            )
        return _output(check, public.get(check["id"], check))

    tests = [
        {
            "name": check["title"]
            if check["kind"] == "test"
            else f"{part_name(part['number'])}, {part['function']}: {check['title']}",
            "number": f"{part['number']}.{index}",
            "score": check["score"],
            "max_score": check["max_score"],
            "status": "passed" if check["outcome"] == "passed" else "failed",
            "output": output(check),
            "output_format": "text",
            "visibility": check.get("visibility")
            or ("visible" if check["kind"] == "example" else visibility),
        }
        for part in whole["parts"]
        for index, check in enumerate(part["checks"], 1)
        if check["max_score"] or check["kind"] == "test" or check["failure"]
    ]
    lines = [f"{shown['title']}: {shown['file']['name']}"]
    lines += [f"Warning: {warning}" for warning in shown["warnings"]]
    if problem := shown["problem"]:
        lines += map(click.unstyle, [*not_loaded(shown), *problem_lines(problem)])
    elif any(test["visibility"] != "visible" for test in tests):
        lines.append("Some results are shown now. More checks count as well.")
    made = _results(whole["score"] or 0, "\n".join(lines), whole["status"], tests)
    made["extra_data"] |= {key: whole.get(key) for key in ("case_set", "protections", "file")}
    if leaderboard := whole.get("leaderboard"):
        made["leaderboard"] = leaderboard
    return made


def _output(scored: CheckRecord, shown: CheckRecord) -> str:
    if scored["outcome"] == "passed":
        return ""
    if scored["outcome"] == "not_run":
        return "Not run, because the file did not load."
    if shown["failure"]:
        return failure_text(shown["failure"]).strip("\n")
    if not scored["failure"]:
        return "This check failed. The time ran out before that could be explained."
    if scored["kind"] in ("test", "added"):
        return "It fails only when all tests run."
    return "The function gives the same answer whatever it is asked, or its answer varies by run."


def _results(score: float, output: str, status: str, tests: list[dict[str, Any]]) -> Results:
    return {
        "score": score,
        "output": output,
        "output_format": "text",
        "test_output_format": "text",
        "test_name_format": "text",
        "visibility": "visible",
        "stdout_visibility": "hidden",
        "extra_data": {"status": status},
        "tests": tests,
    }
