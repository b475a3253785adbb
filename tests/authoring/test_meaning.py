"""What a line says, apart from its wording."""

import pytest

from grader.authoring.console import mismatch
from grader.authoring.meaning import Listener, voice_of
from grader.runner.interface import Turn

LITERALS = ["1 - add an entry", "Total: ", " is prime", " is not prime", "Found "]
OUTPUTS = [
    (["1 - add an entry", "Total:  5", "5 is prime", "Found an"], {"an"}),
    (["Total:  12.5", "8 is not prime"], set()),
]


@pytest.mark.parametrize(
    ("expected", "actual", "says_it", "worded_alike"),
    [
        ("1 - add an entry", "1 - Add entry", True, False),
        ("Total:  5", "total 5.0", True, False),
        ("Total:  5", "Total:  6", False, True),
        ("Total:  5", "Total:  -5", False, True),
        ("Total:  2.3333", "Total:  2.33", True, False),
        ("Total:  2.3333", "Total:  2", False, True),
        ("5 is prime", "5 is a prime!", True, False),
        ("5 is prime", "5 isn't prime", False, False),
        ("8 is not prime", "8 is prime", False, False),
        ("5 is prime", "5 is prime\n5 is not prime", False, False),
        ("5 is prime", "5 is prime\nThank you!", True, False),
        ("Found an", "Found AN", False, False),
    ],
)
def test_a_line_is_judged_twice(expected, actual, says_it, worded_alike):
    listener = Listener(voice_of(LITERALS, OUTPUTS), {"an"})
    turns = [Turn(expected)], [Turn(actual)]
    assert (mismatch(*turns, "meaning", False, listener) is None) == says_it
    assert (mismatch(*turns, "wording") is None) == worded_alike
