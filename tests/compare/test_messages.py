"""What a line says, and which of a student's messages stands for which of the solution's."""

import pytest

from grader.assignment.compare.matching import Matcher, Phrasing
from grader.assignment.compare.messages import messages_of, vocabulary
from grader.assignment.compare.phrasing import TextPair, learn
from grader.assignment.compare.text import mismatch
from grader.sandbox.runner.interface import Turn

TEXTS = ["1 - add an entry", "Total: ", " is prime", " is not prime", "Found "]
OUTPUTS = [
    (["1 - add an entry", "Total:  5", "5 is prime", "Found an"], {"an"}),
    (["Total:  12.5", "8 is not prime"], set()),
]


@pytest.mark.parametrize(
    ("expected", "actual", "says_it", "worded_alike"),
    [
        ("1 - add an entry", "1 - Add an entyr", True, False),
        ("Total:  5", "total 5.0", True, False),
        ("Total:  1252.5", "Total:  1,252.50", True, False),
        ("Total:  5", "Total:  6", False, True),
        ("Total:  5", "Total:  -5", False, True),
        ("Total:  2.3333", "Total:  2.33", True, False),
        ("Total:  2.3333", "Total:  2", False, True),
        ("5 is prime", "5 isn't prime", False, False),
        ("8 is not prime", "8 is prime", False, False),
        ("5 is prime", "5 is prime\n5 is not prime", False, False),
        ("5 is prime", "5 is prime\nThank you!", True, False),
        ("Found an", "Found AN", False, False),
    ],
)
def test_a_line_is_judged_twice(expected, actual, says_it, worded_alike):
    matcher = Matcher(messages_of(TEXTS, OUTPUTS), {"an"})
    turns = [Turn(expected)], [Turn(actual)]
    assert (mismatch(*turns, "meaning", False, matcher) is None) == says_it
    assert (mismatch(*turns, "wording") is None) == worded_alike


@pytest.mark.parametrize(
    ("printed", "meanings"),
    [
        (["Fine", "Nope", "Nope", "Fine"], {"fine": "valid", "nope": "invalid"}),
        (["Invalid", "Valid", "Valid", "Invalid"], {}),
        (["Valid", "Invalid", "Banana", "Valid"], {}),
        (["Valid\nBye", "Bye", "Bye", "Valid\nBye"], {}),
        (["Valid", "Oh\nNope", "Oh\nNope", "Oh\nValid"], {"nope": "invalid"}),
    ],
    ids=["own words", "swapped", "not consistent", "a remark", "the closer of two"],
)
def test_words_are_learnt_only_where_they_hold_over_all_cases(printed, meanings):
    expected = [["Valid"], ["Invalid"], ["Invalid"], ["Valid"]]
    matcher = Matcher(
        messages_of(["Valid", "Invalid"], [(it, ()) for it in expected]),
        (),
        Phrasing(words=vocabulary(printed)),
    )
    texts = [
        TextPair(matcher, one, it.split("\n")) for one, it in zip(expected, printed, strict=True)
    ]
    assert dict(learn(texts, vocabulary(printed)).meanings) == meanings


@pytest.mark.parametrize("printed", ["71\n", ""])
def test_the_solutions_prompt_stands_for_none_of_its_lines(printed):
    messages = messages_of(["Change: "], [(["72"], ()), (["3"], ())])
    matcher = Matcher(messages, (), Phrasing(is_lenient=True))
    expected, actual = ([Turn("", "Change: ", "17.56"), Turn(it)] for it in ("72\n", printed))
    found = mismatch(expected, actual, "meaning", False, matcher)
    assert (found.expected_at, found.actual_at) == (1, 1)
