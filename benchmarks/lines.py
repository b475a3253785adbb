"""How often the report names the line at fault, and what finding it costs.

Run from the project's folder: python -m benchmarks.lines [SEED]
"""

import contextlib
import difflib
import random
import statistics
import sys
import time
from collections.abc import Iterator
from typing import NamedTuple
from unittest import mock

from cosmic_ray import plugins
from cosmic_ray.ast import ast_nodes, get_ast
from cosmic_ray.mutating import mutate_code

from benchmarks.common import invented_class
from grader.assignment.suite import Suite, load_suite
from grader.core.record import Record, checks_of
from grader.feedback.reports.findings import findings
from grader.grading.pipeline import grade
from grader.grading.workers import Workers, cores
from grader.submission.intake import Submission
from tests.corpus import BASE, CORRECT, MISTAKES

SLIPS_FOR_EACH_STYLE = 6
CLASS_SIZE = 200
# Operators that need arguments, or that write what no beginner would.
NO_SLIPS = ("Variable", "Shift", "Bit", "Pow", "Invert", "Exception", "ZeroIteration")


class Sample(NamedTuple):
    source: str
    lines: set[int]


def planted(seed: str) -> Iterator[Sample]:
    """Slips made by Cosmic Ray, which knows nothing of our own edits, in each correct sample."""
    names = [it for it in plugins.operator_names() if not any(word in it for word in NO_SLIPS)]
    for style, source in CORRECT.items():
        rng, tree = random.Random(style + seed), get_ast(source)
        places = []
        for name in names:
            operator = plugins.get_operator(name)()
            count = sum(1 for node in ast_nodes(tree) for _ in operator.mutation_positions(node))
            places += [(operator, occurrence) for occurrence in range(count)]
        for operator, occurrence in rng.sample(places, min(len(places), SLIPS_FOR_EACH_STYLE)):
            slipped = mutate_code(source, operator, occurrence)
            yield Sample(slipped, changed_lines(source, slipped))


def changed_lines(right: str, wrong: str) -> set[int]:
    """Where lines are missing, the lines on either side count."""
    matcher = difflib.SequenceMatcher(None, right.split("\n"), wrong.split("\n"), autojunk=False)
    spans = [(start, end) for tag, _, _, start, end in matcher.get_opcodes() if tag != "equal"]
    return {at for start, end in spans for at in range(start + 1, end + 1) or (start, start + 1)}


def graded(suite: Suite, source: str, lines: bool) -> Record:
    """Without `lines` there is no trace and no search for a repair."""
    without = mock.patch(
        "grader.feedback.explaining.failures.instrumented", side_effect=RecursionError
    )
    with contextlib.nullcontext() if lines else without:
        return grade(suite, Submission.of("course_project.py", source))


def timed(suite: Suite, source: str) -> tuple[Record, float]:
    """The record, and how much longer it took than without lines."""
    graded(suite, source, True)
    start = time.perf_counter()
    record = graded(suite, source, True)
    middle = time.perf_counter()
    graded(suite, source, False)
    return record, 2 * middle - start - time.perf_counter()


def class_seconds(suite: Suite, lines: bool) -> float:
    sources, start = invented_class(CLASS_SIZE).values(), time.perf_counter()
    with Workers(suite, cores()) as workers:
        for job in [workers.submit(graded, source, lines) for source in sources]:
            job.result()
    return time.perf_counter() - start


def measure(title: str, samples: list[Sample], workers: Workers) -> None:
    jobs = [workers.submit(timed, sample.source) for sample in samples]
    results = [(it, *job.result()) for it, job in zip(samples, jobs, strict=True)]
    faulty = [it for it in results if findings(it[1])]
    first = among = repaired = single = 0
    for sample, record, _ in faulty:
        found = findings(record)
        places = found[0].shown.failure["where"]
        first += any(it["line"] in sample.lines for it in places[:1])
        among += any(it["line"] in sample.lines for it in places)
        repaired += any(at["why"] == "repair" for it in found for at in it.shown.failure["where"])
        single += len(found) == 1
    failures = [it["failure"] for _, record, _ in faulty for it in checks_of(record)]
    ran = [it for it in failures if it and it["kind"] != "missing"]
    added = sorted(seconds for _, _, seconds in faulty)
    shares = " | ".join(f"{it / len(faulty):.0%}" for it in (first, among, repaired, single))
    print(
        f"| {title} | {len(faulty)} | {shares} | {sum(bool(it['where']) for it in ran)} of"
        f" {len(ran)} | {statistics.median(added):.2f} s, {added[-1]:.2f} s |",
        flush=True,
    )


def main() -> None:
    suite = load_suite("battleship")
    print("| Samples | Files | First | Among three | Repaired | One cause | With a line | Added |")
    with Workers(suite, cores()) as workers:
        measure("Slips by Cosmic Ray", list(planted("".join(sys.argv[1:]))), workers)
        written = [Sample(it.source, changed_lines(BASE, it.source)) for it in MISTAKES]
        measure("Model-written mistakes", written, workers)
    with_lines, without = class_seconds(suite, True), class_seconds(suite, False)
    print(f"a class, half faulty: {with_lines:.1f} s, and {without:.1f} s without lines")


if __name__ == "__main__":
    main()
