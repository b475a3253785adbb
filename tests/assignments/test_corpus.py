"""No correct solution loses a point, and no mistake gets through or gets a wrong hint."""

import pytest

from grader.feedback.reports.layout import WIDTH, width
from grader.feedback.reports.text import failure_text
from grader.sandbox.runner.in_process import InProcessRunner
from tests.corpus import BASE, CORRECT, MISTAKES
from tests.helpers import FULL, failures, graded, sampled, scores, unexplained

pytestmark = pytest.mark.slow

# The corpus's name for each kind of hint, where it is not the kind with hyphens.
LABELS = {"wrapped_index": "wrapped", "unseen_edge": "edge", "unstruck_edge": "edge"}
# One of our hints would be true of these mistakes, and none is given. All other such must get one.
WITHOUT_THEIR_HINT = {
    "valid-index-probe",
    "valid-square",
    "place-counts-from-zero",
    "place-reads-swapped",
    "place-or-bomb",
    "attack-or-last-only",
    "status-past-last-row",
    "status-indexes-swapped",
    "status-square",
    "status-or-bomb",
    "status-prints-loser",
    "move-unpacks-swapped",
    "move-clears-swapped",
    "strike-counts-from-zero",
    "strike-strikes-a-row",
    "strike-loops-over-cols",
    "strike-or-fog",
}


def quick_or_full(samples):
    """Give each sample by its name. Every fourth runs always, and the others in the full run."""
    return [
        pytest.param(sample, id=name, marks=[pytest.mark.full] if number % 4 else [])
        for number, (name, sample) in enumerate(samples.items())
    ]


def test_the_corpus_is_large_enough():
    assert len(CORRECT) >= 30
    assert len(MISTAKES) >= 100
    assert {mistake.id for mistake in MISTAKES if mistake.true_hints} > WITHOUT_THEIR_HINT


@pytest.mark.parametrize("source", quick_or_full({"base": BASE} | CORRECT))
def test_a_correct_solution_scores_100(source):
    assert scores(graded(source)) == FULL
    if source in sampled(CORRECT.values(), 6):
        assert scores(graded(source, runner=InProcessRunner)) == FULL


@pytest.mark.parametrize("mistake", quick_or_full({each.id: each for each in MISTAKES}))
def test_a_mistake_costs_its_own_part_only_and_gets_only_true_hints(mistake):
    record = graded(mistake.source)
    points, own = scores(record), mistake.part - 1
    assert points[own] < FULL[own]
    assert points[:own] + points[own + 1 :] == FULL[:own] + FULL[own + 1 :]
    if mistake.one_bound:
        assert points[own] >= FULL[own] / 2

    assert failures(record)
    assert all(it["where"] for it in failures(record) if it["kind"] != "missing")
    kinds = {failure["hint"]["kind"] for failure in failures(record) if failure["hint"]}
    assert {LABELS.get(kind, kind.replace("_", "-")) for kind in kinds} <= mistake.true_hints
    assert bool(kinds) == (bool(mistake.true_hints) and mistake.id not in WITHOUT_THEIR_HINT)
    for failure in failures(record):
        assert max(map(width, failure_text(failure).splitlines())) <= WIDTH

    if mistake in MISTAKES[::8]:
        alone = unexplained(mistake.source, runner=InProcessRunner, part=mistake.part)
        assert alone["score"] == points[own]
