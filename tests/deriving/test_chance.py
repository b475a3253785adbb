"""Chance: which outcomes can occur and about how often, and never which calls were made."""

import pytest

from tests.deriving.helpers import derived, shares
from tests.helpers import failures, graded

DIE = """
part = Part("Die", "roll()")
@part.rule(points=1, cases=lambda: [Given(runs=3000)])
def fair(call):
    "Each of 1 to 6 is as likely."
    call.returns_by_chance(range(1, 7))
"""


def die(expression):
    return f"import secrets\nfrom random import *\ndef roll():\n    return {expression}"


@pytest.mark.parametrize(
    ("expression", "says"),
    [
        ("choice(range(1, 7))", ""),
        ("int(random() * 6) + 1", ""),
        ("SystemRandom().randint(1, 6)", ""),
        ("Random().randrange(2) * 3 + secrets.randbelow(3) + 1", ""),
        ("seed() or randint(1, 6)", ""),
        ("seed(7) or randint(1, 6)", "never gave"),
        ("randint(0, 6)", "gave 0 in"),
        ("randrange(1, 6)", "never gave 6 in 3,000 runs"),
        ("round(random() * 5) + 1", "where about 17% is right"),
        ("[1, 2, 3, 4, 5, 6][randint(0, 6)]", "raised IndexError"),
    ],
)
def test_a_die_by_hand(by_hand, runner, expression, says):
    record = graded(die(expression), by_hand(DIE), runner=runner)
    assert record["score"] == (0 if says else 1)
    for failure in failures(record):
        assert says in failure["message"]
        assert failure["where"][0]["line"] == 4


def test_the_report_is_the_same_on_every_run(by_hand):
    folder, source = by_hand(DIE), die("secrets.randbelow(7)")
    assert graded(source, folder) == graded(source, folder)


def test_weights_and_a_rule_of_ones_own(by_hand):
    folder = by_hand("""
part = Part("Coin", "flip()")
@part.rule(points=1, cases=lambda: [Given(runs=3000)])
def loaded(call):
    "Heads come three times as often."
    call.returns_by_chance({"H": 3, "T": 1})
@part.rule(points=2, cases=lambda: [Given(runs=50)])
def varies(call):
    "Both occur."
    call.require(len(call.results) == 50 and set(call.results) == {"H", "T"}, "both")
""")
    source = "import random\ndef flip(): return random.choice({!r})"
    assert [graded(source.format(it), folder)["score"] for it in ("HHHT", "HT", "H")] == [3, 2, 0]


@pytest.mark.slow
def test_the_tests_say_what_is_free_in_a_password_and_a_lottery(tmp_path):
    source = """import random
def password():
    return "".join(random.sample("abcdefgh", 3))
def lottery():
    return sorted(random.sample(range(1, 21), 3))
"""
    tests = """from task import *
def test_password():
    assert len(word := password()) == 3 and set(word) <= set("abcdefgh")
def test_lottery():
    assert len(set(numbers := lottery())) == 3 and numbers == sorted(numbers)
"""
    derived(tmp_path, source, tests=tests)
    changes = [
        ('sample("abcdefgh", 3)', 'choices("abcdefgh", k=3)'),
        ("sample(range(1, 21), 3)", "choices(range(1, 21), k=3)"),
        ("sorted(", "list("),
        ("21", "20"),
        ('gh"', 'ghi"'),
    ]
    with_repeats, *wrong = shares(tmp_path, source, changes)
    assert with_repeats == 1 > max(wrong)


@pytest.mark.slow
def test_a_game_in_other_words_and_one_outcome_too_few(tmp_path):
    source = """import random
mine, theirs = input("Your side: "), random.choice(["heads", "tails", "edge"])
print("I chose", theirs)
print("You win" if mine == theirs else "You lose")
"""
    derived(tmp_path, source, typed=["heads\n"])
    changes = [('"I chose"', '"I choose:"'), (', "edge"', ""), ("==", "!=")]
    reworded, too_few, swapped = shares(tmp_path, source, changes)
    assert reworded == 1 > too_few >= 0.5 > swapped


@pytest.mark.slow
def test_a_shuffle_in_place_and_what_leaves_nothing_to_chance(tmp_path):
    source = """import random
def mix(cards):
    if not cards:
        raise ValueError("no cards")
    random.shuffle(cards)
"""
    tests = """import pytest
from task import mix
def test_mix():
    mix(cards := [1, 2, 3, 4])
    assert sorted(cards) == [1, 2, 3, 4]
    with pytest.raises(ValueError):
        mix([])
"""
    derived(tmp_path, source, tests=tests)
    changes = [
        ("random.shuffle(cards)", "cards.sort(key=lambda card: random.random())"),
        ("shuffle(cards)", "shuffle(cards[:])"),
        ("random.shuffle(cards)", "cards.append(cards.pop(random.randrange(len(cards))))"),
        ("not cards", "False"),
    ]
    right, *wrong = shares(tmp_path, source, changes)
    assert right == 1 > max(wrong)
