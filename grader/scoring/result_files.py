"""Read the results that a course's command writes or prints. A student may have made them."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple
from xml.etree import ElementTree

from grader.core.record import Ranking

# The one entry of a results.json that has a score and no tests.
_WHOLE = "All of it"


class ReportedResult(NamedTuple):
    """One test's result. `most` is what it is worth, and `file` tells where the test lies."""

    name: str
    passed: bool
    message: str = ""
    score: float | None = None
    most: float | None = None
    title: str = ""
    group: str = ""
    number: str = ""
    visibility: str = "visible"
    file: str = ""


class Reported(NamedTuple):
    """Holds a command's results. Only Gradescope's have a `total`, which need not be their sum."""

    entries: list[ReportedResult]
    total: float | None = None
    leaderboard: Any = None

    @property
    def scale(self) -> float:
        """Return the total as a multiple of the sum of the entries."""
        scores, total = sum(entry.score or 0 for entry in self.entries), self.total or 0
        return total / scores if scores > 0 and total > 0 else 1


class Unreadable(Exception):
    """Says why results cannot be read, in words that complete "The file ..."."""


def read_results(text: str) -> Reported:
    """Take Gradescope's results.json, JUnit XML, or the report of pytest-json-report."""
    try:
        if text.lstrip().startswith("<"):
            return Reported(_numbered(_of_junit(ElementTree.fromstring(text.strip()))))
        stored = json.loads(text)
        if "summary" in stored and "exitcode" in stored:
            return Reported(_numbered(map(_of_pytest, stored.get("tests", ()))))
        return of_gradescope(stored)
    except (ElementTree.ParseError, json.JSONDecodeError) as error:
        raise Unreadable(f"is neither JSON nor XML ({error})") from None
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
        raise Unreadable(
            "is not Gradescope's results.json, JUnit XML or a report of pytest-json-report"
        ) from None


def of_gradescope(stored: Mapping[str, Any]) -> Reported:
    usual = stored.get("visibility") or "visible"
    if stored.get("tests") is None:
        whole = {"name": _WHOLE, "score": _number(stored["score"]), "output": stored.get("output")}
        stored = {**stored, "tests": [whole]}
    entries = _numbered(_of_gradescope(test, usual) for test in stored["tests"])
    total = _number(stored.get("score"))
    if total is None:
        total = sum(entry.score or 0 for entry in entries)
    return Reported(entries, total, stored.get("leaderboard"))


def leaderboard_in(stored: Any) -> list[Ranking]:
    """Return those columns of a results.json's leaderboard that are well formed."""
    found = []
    for column in stored[:100] if isinstance(stored, list) else ():
        if isinstance(column, dict) and "name" in column:
            value = column.get("value")
            if not (value is None or (isinstance(value, int | float) and abs(value) < 1e300)):
                value = str(value)[:200]
            order = "asc" if column.get("order") == "asc" else "desc"
            found.append(Ranking(name=str(column["name"])[:200], value=value, order=order))
    return found


def printed_results(pattern: str, printed: str) -> Reported:
    """Read results from printed lines. A name's last score counts, as in a closing summary."""
    found = (re.search(pattern, line[:2000]) for line in printed.splitlines())
    entries = [_of_a_line(match) for match in found if match and match["name"]]
    if "score" in re.compile(pattern).groupindex:
        entries = list({entry.name: entry for entry in entries}.values())
    return Reported(_numbered(entries))


def _of_gradescope(test: Mapping[str, Any], usual: str) -> ReportedResult:
    score, most = _number(test.get("score")), _number(test.get("max_score"))
    passed = test["status"] == "passed" if test.get("status") else (score or 0) >= (most or 0)
    return ReportedResult(
        str(test.get("name") or test.get("number") or "A test"),
        passed,
        str(test.get("output") or ""),
        0 if score is None and most else score,
        most,
        number=str(test.get("number") or ""),
        visibility=str(test.get("visibility") or usual),
    )


def _of_junit(root: ElementTree.Element) -> Iterator[ReportedResult]:
    if root.tag not in ("testsuite", "testsuites"):
        raise ValueError(root.tag)
    for case in root.iter("testcase"):
        owner, name = case.get("classname", ""), case.get("name", "")
        faults = [inner for inner in case if inner.tag in ("failure", "error", "skipped")]
        told = faults[0].get("message") if faults else ""
        if faults and (not told or told == "collection failure"):
            told = faults[0].text
        group = owner.rpartition(".")[2]
        yield ReportedResult(
            f"{owner}::{name}", not faults, told or "", title=name, group=group, file=owner
        )


def _of_pytest(test: Mapping[str, Any]) -> ReportedResult:
    name = str(test["nodeid"])
    *owners, last = name.split("::")
    stages = (test.get(stage) or {} for stage in ("setup", "call", "teardown"))
    message = next((str(stage["crash"]["message"]) for stage in stages if "crash" in stage), "")
    group = owners[-1].rpartition("/")[2].removesuffix(".py")
    return ReportedResult(
        name, test["outcome"] == "passed", message, title=last, group=group, file=owners[0]
    )


def _of_a_line(match: re.Match[str]) -> ReportedResult:
    groups = match.groupdict()
    try:
        score, most = (_number(groups.get(name)) for name in ("score", "max"))
    except ValueError:
        return ReportedResult(match["name"].strip(), False, match.string)
    return ReportedResult(
        match["name"].strip(), (score or 0) >= (most or 0), match.string, score, most
    )


def _number(value: Any) -> float | None:
    if value is None:
        return None
    if not math.isfinite(number := float(value)) or abs(number) >= 10**9:
        raise ValueError(value)
    return number


def _numbered(entries: Iterable[ReportedResult]) -> list[ReportedResult]:
    """Tell entries of one name apart by their order."""
    counts: Counter[str] = Counter()
    numbered = []
    for entry in entries:
        counts[name := " ".join(entry.name.split())[:300]] += 1
        if counts[name] > 1:
            name = f"{name} ({counts[name]})"
        numbered.append(entry._replace(name=name))
    return numbered
