"""A failed test's reason says what the run bears out, and nothing where it bears out nothing."""

import pytest

from grader.feedback.explaining.contrasts import text_difference, value_difference
from tests.courses.helpers import by_name, made, record_of

SHOP = """\
class Till:
    def __init__(self, owner):
        self.owner = owner

    def greet(self):
        print(f"Welcome to {self.owner}'s shop")

    def receipt(self):
        print("Total: 2")


def half(number):
    return number / 2


def quarter(number):
    return half(number) / 2


def double(number):
    return number * 2


def mean(numbers):
    print(f"The mean is {sum(numbers) / len(numbers):.1f}")


def size(grams):
    if grams > 100:
        print("Parcel")
    else:
        print("Letter")


def repeat(text: str, count: int):
    return [text for _ in range(count)]


def price(name):
    return {"tea": 3}[name]


def postage():
    return 150


def check(age):
    if age < 0:
        raise ValueError(age)
"""
TESTS = """\
import pytest
import hw

def test_keyword():
    assert hw.Till(owner="Al").owner == "Al"

def test_greet(capsys):
    hw.Till("Al").greet()
    assert capsys.readouterr().out == "Welcome to Al's shop\\n"

def test_receipt(capsys):
    hw.Till("Al").receipt()
    assert capsys.readouterr().out == "Total: 2\\n"

def test_quarter():
    assert hw.quarter(8) == 2

def test_double():
    assert hw.double(8) == 16

def test_mean(capsys):
    hw.mean([1, 2, 2])
    if "The mean is 1.7" not in (out := capsys.readouterr().out):
        pytest.fail(f"It should print\\nThe mean is 1.7\\nbut printed\\n{out}")

def test_size(capsys):
    hw.size(500)
    assert capsys.readouterr().out == "Parcel\\n"

def test_repeat():
    assert hw.repeat("a", 2) == ["a", "a"]

def test_price():
    assert hw.price("tea") == 3

def test_postage():
    assert hw.postage() == 150

def test_check():
    with pytest.raises(ValueError):
        hw.check(-1)
"""
SLIPS = {
    "owner):\n        self.owner = owner": "name):\n        self.owner = name",
    "Welcome to": "welcome to",
    'print("Total: 2")': 'return "Total: 2"',
    "return number / 2": '"""Halve it."""',
    "return number * 2": "print(number * 2)",
    ":.1f": "",
    "grams > 100": "len(str(grams)) > 100",
    "text: str, count: int": "count: int, text: str",
    'return {"tea": 3}[name]': "raise KeyError(name)",
    "def postage": "def Postage",
    "raise ValueError(age)": "return 'negative'",
}


@pytest.fixture(scope="module")
def tests(tmp_path_factory):
    made(folder := tmp_path_factory.mktemp("shop"), {"hw.py": SHOP, "test_hw.py": TESTS})
    code = SHOP
    for old, new in SLIPS.items():
        assert old in code
        code = code.replace(old, new)
    return by_name(record_of(folder, code))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("test", "line", "words"),
    [
        ("keyword", 2, "by the name owner, but Till.__init__ on line 2 has no parameter"),
        ("greet", 6, "They differ only in capitals."),
        ("receipt", 9, "returns the text, but the test wants it printed"),
        ("quarter", 12, "half is not started"),
        ("double", 21, "prints the answer, but double returns None"),
        ("mean", 25, "in the rounding of a number: 1.6666666666666667 for 1.7"),
        ("size", 29, "as line 30 has it. For this input your conditions led to line 32"),
        ("repeat", 35, "in another order than the test's arguments: count gets 'a'"),
        ("postage", 43, "The nearest is Postage, on line 43"),
        ("check", 49, "check ended without raising one"),
    ],
)
def test_the_first_line_and_the_reason(tests, test, line, words):
    failure = tests[f"test_{test}"]["failure"]
    assert words in failure["reason"]["text"]
    assert failure["where"][0]["line"] == line


@pytest.mark.slow
def test_an_exception_that_the_student_raises_is_not_put_down_to_a_dictionary(tests):
    assert not tests["test_price"]["failure"].get("reason")


@pytest.mark.parametrize(
    ("wanted", "found", "words"),
    [
        ("Total: 5", "Total:  5", "only in spaces"),
        ("Hello, Al!", "hello Al", "only in capitals and punctuation"),
        ("$20", "$100", "in a number: 100 for 20"),
        ("Sum 1.5", "Sum 15", "in a number: 15 for 1.5"),
        ("Sum -5", "Sum 5", "in a number: 5 for -5"),
        ("Sum 2.50", "Sum 2.5", "in how a number is written: 2.5 for 2.50"),
        ("Sum 2.67", "Sum 2.666", "in the rounding of a number: 2.666 for 2.67"),
        ("Bob is watching", "Bob is watchin", 'in the wording: "watchin" for "watching"'),
        ("It costs 5 euros", "It costs 5", 'in that "euros" is missing'),
        ("VISA", "INVALID", ""),
    ],
)
def test_what_two_lines_differ_in(wanted, found, words):
    assert text_difference(wanted, found) == words


@pytest.mark.parametrize(
    ("wanted", "found", "words"),
    [
        (5, "5", "The answer is a string, where a number is expected."),
        ([1, 2], [2, 1], "The answer has the right items in the wrong order."),
        ([1, 2], [1], "The answer lacks 1 item, namely 2."),
        ({"a": 1}, {"a": 1, "b": 0}, "The answer has 1 key too many, namely 'b'."),
        ({"a": 1}, {"a": 2}, "Under the key 'a' the answer has 2, where 1 is expected."),
        ("a\nb\nc", "a\nc", 'The line "b" is missing.'),
        ("a\nc", "a\n\nc", "An empty line is one too many there."),
        ("a\nc", "a  \nc", "The answer differs only in the spaces at the ends of its lines."),
        ([1, 2], [1, 3], ""),
        (4, 5, ""),
    ],
)
def test_what_two_answers_differ_in(wanted, found, words):
    assert value_difference(wanted, found) == words
