"""No correct solution loses a point, and no mistake gets through or gets a wrong hint."""

import pytest

from grader.reports.layout import WIDTH, width
from grader.reports.text import failure_text
from grader.runner.in_process import InProcessRunner
from tests.corpus import BASE, CORRECT, MISTAKES
from tests.helpers import FULL, failures, graded, sampled, scores, unexplained

pytestmark = pytest.mark.slow

# The corpus's name for each kind of hint, where it is not the kind with hyphens.
LABELS = {"wrapped_index": "wrapped", "unseen_edge": "edge", "unstruck_edge": "edge"}


def test_the_corpus_is_large_enough():
    assert len(CORRECT) >= 30
    assert len(MISTAKES) >= 100


@pytest.mark.parametrize("source", [BASE, *CORRECT.values()], ids=["base", *CORRECT])
def test_a_correct_solution_scores_100(source):
    assert scores(graded(source)) == FULL
    if source in sampled(CORRECT.values(), 6):
        assert scores(graded(source, runner=InProcessRunner)) == FULL


@pytest.mark.parametrize("mistake", MISTAKES, ids=lambda mistake: mistake.id)
def test_a_mistake_costs_its_own_part_only_and_gets_no_wrong_hint(mistake):
    is_explained = mistake in sampled(MISTAKES, 4)
    record = (graded if is_explained else unexplained)(mistake.source)
    points, own = scores(record), mistake.part - 1
    assert points[own] < FULL[own]
    assert points[:own] + points[own + 1 :] == FULL[:own] + FULL[own + 1 :]
    if mistake.one_bound:
        assert points[own] >= FULL[own] / 2
    if not is_explained:
        return

    assert failures(record)
    assert all(it["where"] for it in failures(record) if it["kind"] != "missing")
    kinds = {failure["hint"]["kind"] for failure in failures(record) if failure["hint"]}
    assert {LABELS.get(kind, kind.replace("_", "-")) for kind in kinds} <= mistake.true_hints
    for failure in failures(record):
        assert max(map(width, failure_text(failure).splitlines())) <= WIDTH

    if mistake in MISTAKES[::8]:
        alone = unexplained(mistake.source, runner=InProcessRunner, part=mistake.part)
        assert alone["score"] == points[own]
