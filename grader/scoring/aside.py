"""Start pytest on another core, while this process builds the cases and judges the calls."""

import json
import os
import sys
from collections.abc import Callable, Mapping

from grader.core.errors import GraderFault

# From each check's complaint, which is empty if it has none, to whether its test passed.
Tests = Callable[[Mapping[str, str]], dict[str, bool]]
_has_passed: dict[tuple[str, str], bool] = {}


def here(complaints: Mapping[str, str]) -> dict[str, bool]:
    """Run the tests in this process, each only once, since many files of a class make the same."""
    from grader.scoring.session import run_tests

    if new := dict(test for test in complaints.items() if test not in _has_passed):
        passed = run_tests(lambda: new)
        _has_passed.update({test: passed[test[0]] for test in new.items()})
    return {test[0]: _has_passed[test] for test in complaints.items()}


def started_early() -> Tests:
    """Start pytest in a fork that can test one submission. Call this before any thread starts."""
    if sys.platform != "linux":
        return here
    (asked, asking), (answered, answering) = os.pipe(), os.pipe()
    if os.fork() == 0:
        try:
            os.close(asking)
            for descriptor in (0, 1, 2):
                os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
            from grader.scoring.session import run_tests

            with open(asked, "rb") as question, open(answering, "wb") as answer:
                answer.write(json.dumps(run_tests(lambda: json.load(question))).encode())
        finally:
            os._exit(0)
    os.close(asked)
    os.close(answering)

    def there(complaints: Mapping[str, str]) -> dict[str, bool]:
        with open(asking, "wb") as question:
            question.write(json.dumps(complaints).encode())
        with open(answered, "rb") as answer:
            if not (text := answer.read()):
                raise GraderFault("pytest gave no report")
        return dict(json.loads(text))

    return there
