"""The classic assignment. The audit covers the reference, the template and the first five Parts."""

import pytest

from grader.feedback.reports.html import report_page
from tests.helpers import CLASSIC, failures, graded, text

pytestmark = pytest.mark.slow

REFERENCE = text(CLASSIC)
BEGINNER = """
def open_cells(shots):
    fired = [(row, col) for row, col, _ in shots]
    return [(row, col) for row in range(1, 11) for col in range(1, 11) if (row, col) not in fired]

def hunt_shot(shots, rng):
    hits = {(row, col) for row, col, result in shots if result != "miss"}
    free = open_cells(shots)
    near = [(r, c) for r, c in free if hits & {(r - 1, c), (r + 1, c), (r, c - 1), (r, c + 1)}]
    return rng.choice(near or free)
"""
# The instructions at their plainest: a sinking explains every hit, and the weights add up.
PLAIN_DENSITY = """
def density_shot(shots, rng):
    hits, blocked, afloat = [], set(), list(SHIPS)
    for row, col, result in shots:
        if result == MISS:
            blocked.add((row, col))
            continue
        hits.append((row, col))
        if result != HIT:
            afloat.remove(result)
            blocked.update(hits)
            hits = []
    scores = dict.fromkeys(ALL_CELLS, 0)
    for name in afloat:
        for cells in PLACEMENTS[name]:
            if not cells & blocked:
                count = len(cells.intersection(hits))
                for cell in cells:
                    scores[cell] += 1 + 10 * count
    return max(new_cells(shots), key=scores.get)
"""


def part(number, code):
    return graded(f"{REFERENCE}\n{code}\n", "classic", part=number)


def test_a_bare_hunter_earns_the_hunting_part_but_not_the_density_part():
    assert part(7, BEGINNER)["score"] == 15
    record = part(8, BEGINNER + "density_shot = hunt_shot")
    assert record["score"] == 7
    assert "the most allowed is 55" in failures(record)[0]["message"]


def test_a_plain_reading_of_the_density_instructions_earns_the_part():
    assert part(8, PLAIN_DENSITY)["score"] == 15


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("return rng.randint(1, 10), rng.randint(1, 10)", "has not been fired at"),
        ("return rng.randint(0, 9), 11", "on the board"),
        ("return list(right(shots, rng))", "a tuple"),
    ],
)
def test_an_illegal_shot_is_shown_as_a_call(body, expected):
    record = part(7, f"right = hunt_shot\ndef hunt_shot(shots, rng): {body}")
    failure = failures(record)[-1]
    assert record["score"] <= 3
    assert expected in failure["expected"]
    assert "random.Random(" in failure["reproduce"] and report_page(record)


def test_a_shooter_may_not_change_the_shots():
    record = part(
        7,
        "def hunt_shot(shots, rng):\n    shots.reverse()\n    return random_shot(shots, rng)",
    )
    assert "left shots wrong" in failures(record)[-1]["message"]


@pytest.mark.parametrize(
    "choice", ["free[0]", "random.choice(free)", "rng.choice(free[:-1] or free)"]
)
def test_the_random_shooter_must_follow_rng_to_every_cell(choice):
    code = f"def random_shot(shots, rng):\n    free = sorted(new_cells(shots))\n    return {choice}"
    assert part(6, code)["score"] == 7


def test_each_game_gets_a_fresh_load_and_no_sight_of_the_fleet():
    code = """
right, firsts = random_shot, []
def hunt_shot(shots, rng):
    if not shots:
        firsts.append(rng.getstate())
        assert firsts == [random.Random(0).getstate()]
    return right(shots, rng)
"""
    assert [failure["kind"] for failure in failures(part(7, code))] == ["series"]


def test_one_legal_fleet_every_time_earns_nothing():
    code = "right = random_fleet\ndef random_fleet(rng): return right(random.Random(1))"
    assert part(2, code)["score"] == 0
