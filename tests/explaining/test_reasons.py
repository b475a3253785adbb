"""Each reason names its cause and its line, and the lines to try show the failure."""

import subprocess
import sys

import click
import pytest

from grader.assignment.compare.differences import Difference
from grader.assignment.compare.text import Line, Mismatch
from grader.feedback.explaining.account import in_words
from grader.feedback.reports.findings import findings
from grader.feedback.reports.text import render
from tests.courses.helpers import made
from tests.helpers import graded, text

CALLS = """
part = Part("F", "f(items)")
part.example([1, 1, 1, 1, 2], returns=[1, 2], points=1)
part.example([3, 2, 1], returns=[3, 2, 1], points=1)
part.example([2, 1, 2, 1, 3, 2], returns=[2, 1, 3], points=1)
"""
TYPED = """
part = Part("F")
part.example(Given(typed=["7"]), prints="Yes", points=1)
part.example(Given(typed=["7.5"]), prints="No", points=1)
"""
STORY = """
part = Part("Account", "Account(balance)")
for name, result in (("balance", 5), ("__len__", 1), (".owner", "")):
    part.example(Given(5, then=[Do(name)]), returns=[result], points=1)
"""
ACCOUNT = """class Account:
    def __init__(self, balance):
        self.money = balance
        self.owner = ""
    def balance(self):
        return self.money
    def __len__(self):
        return 1
"""
UNIQUE = "def f(items):\n    kept = []\n    for item in items:\n        if item not in kept:\n"

# The rules, a file whose line at fault ends in #, and some words of the reason.
CASES = {
    "removing": (
        CALLS,
        "def f(items):\n    items = items[:]\n    for item in items:\n"
        "        if items.count(item) > 1:\n            items.remove(item)  #\n"
        "    return items",
        "skips some",
    ),
    "one round": (
        CALLS,
        f"{UNIQUE}            kept.append(item)\n        return kept  #",
        "ends in the first round",
    ),
    "never stored": (CALLS, f"{UNIQUE}            kept + [item]  #\n    return kept", "it is lost"),
    "in place": (
        CALLS,
        f"{UNIQUE}            kept = kept.append(item)  #\n    return kept",
        "gives back None",
    ),
    "two names": (
        CALLS,
        "def f(items):\n    kept = items  #\n    kept.clear()\n    return [*{}.fromkeys(items)]",
        "two names for one list",
    ),
    "past the end": (CALLS, "def f(items):\n    return [items[len(items)]]  #", "last place is"),
    "unknown name": (CALLS, "def f(items):\n    return [itemz, itemz]  #", "There is a name items"),
    "hidden function": (
        CALLS,
        "def f(items):\n    list = dict.fromkeys(items)  #\n    return list(list)",
        "makes list a variable",
    ),
    "typed text": (
        TYPED,
        "n = input()  #\nprint('Yes' if n == 7 else 'No')",
        "input() always gives a string",
    ),
    "decimal": (TYPED, "n = int(input())  #\nprint('Yes')", "a decimal point"),
    "local": (
        STORY,
        ACCOUNT.replace('self.owner = ""', 'owner = ""  #'),
        "local variable, which is gone",
    ),
    "no len": (
        STORY,
        ACCOUNT.replace("Account:", "Account:  #").partition("    def __len__")[0],
        "no method __len__",
    ),
    "hidden method": (
        STORY,
        ACCOUNT.replace("money = balance", "balance = balance  #").replace("money", "balance"),
        "hides the method balance",
    ),
    "no self": (STORY, ACCOUNT.replace("balance(self):", "balance():  #"), "must be self"),
}


@pytest.mark.parametrize(("rules", "source", "says"), CASES.values(), ids=CASES)
def test_a_reason_has_its_words_and_its_line(by_hand, rules, source, says):
    failure = findings(graded(source, by_hand(rules)))[0].shown.failure
    marked = [at for at, line in enumerate(source.split("\n"), 1) if line.endswith("#")]
    assert says in failure["reason"]["text"]
    assert [failure["where"][0]["line"]] == marked


def test_pythons_message_is_shown_for_a_method_and_the_cause_comes_before_the_points(by_hand):
    record = graded(CASES["no len"][1], by_hand(STORY))
    report = " ".join(click.unstyle(render(record)).split())
    assert "Problem: The call raised TypeError: object of type 'Account' has no len()" in report
    assert report.index("Problem:") < report.index("Look at: line 1") < report.index("costs: -1")


def test_a_later_call_that_raises_is_not_said_to_lack_a_return(by_hand):
    source = ACCOUNT.replace("return self.money", "return self.money // len(self.owner)")
    failure = findings(graded(source, by_hand(STORY)))[0].shown.failure
    assert "Line 6 raised ZeroDivisionError" in failure["where"][0]["text"]
    assert "without a `return`" not in str(failure)


@pytest.mark.parametrize(
    ("answer", "says"),
    [
        ("reversed(sorted(set(items)))", "a list_reverseiterator object, which yields items"),
        ("tuple(dict.fromkeys(items))", "a tuple, where a list is expected"),
        ("[*dict.fromkeys(items), 9, 9]", "has 2 items too many, such as 9"),
    ],
)
def test_how_an_answer_differs_is_a_reason_as_it_is_for_a_test(by_hand, answer, says):
    failure = findings(graded(f"def f(items):\n    return {answer}", by_hand(CALLS)))[
        0
    ].shown.failure
    assert says in failure["reason"]["text"] and not failure["hint"]


def test_steps_that_lead_nowhere_are_left_out(by_hand):
    source = "def f(items):\n    spare = 1\n    print('hi')\n    kept = items[:1]\n    return kept"
    failure = findings(graded(source, by_hand(CALLS)))[0].shown.failure
    assert [step["line"] for step in failure["steps"]] == [4, 5]


@pytest.mark.slow
def test_the_lines_to_try_run_as_printed_and_spare_the_students_files(tmp_path):
    source = """def total(name):
    return sum(int(row.split(",")[1]) for row in open(name).readlines()[1:])
"""
    rows = "item,count\n" + "a name that is longer than a terminal is wide " * 2 + ",3\n"
    tests = "from sums import *\ndef test_it():\n    assert total('week.csv') == 3\n"
    files = {"sums.py": source, "test_sums.py": tests, "week.csv": rows}
    made(tmp_path, files, "sums.py", ["test_sums.py"], given=["week.csv"])
    wrong = source.replace("return sum", "return 1 + sum")
    report = click.unstyle(render(graded(wrong, str(tmp_path / "out"))))
    (mine := tmp_path / "mine").mkdir()
    (mine / "week.csv").write_text("my own")
    (mine / "sums.py").write_text(wrong + report.partition("run your code:\n")[2])
    ran = subprocess.run([sys.executable, "sums.py"], cwd=mine, capture_output=True, text=True)
    assert (ran.stdout, text(mine / "week.csv")) == ("4\n", "my own")


@pytest.mark.parametrize("prompt", ["", "Say something nice: ", "Greeting"])
def test_a_wrong_value_is_called_one_whatever_the_prompt(by_hand, prompt):
    rules = 'part = Part("F")\npart.example(Given(typed=["hey"]), prints="$20", points=1)\n'
    rules += 'part.example(Given(typed=["yo"]), prints="$100", points=1)'
    record = graded(f'input({prompt!r})\nprint("$100")', by_hand(rules))
    assert 'a wrong value: "$100", where "$20" is' in findings(record)[0].shown.failure["message"]


def test_a_value_is_not_too_much_where_the_prompt_was_taken_for_the_expected_line():
    expected = [Line("Greeting: ", 0, True, "hey", True), Line("$20", 0)]
    actual = [Line("Say it: ", 0, True, "hey", True), Line("$100", 0)]
    difference = Difference("screen", actual=Mismatch(expected, actual, 2, 1))
    assert in_words(None, difference) == 'printed a wrong value: "$100", where "$20" is expected'


def test_a_variable_without_a_value_is_blamed_on_the_line_that_reads_it(by_hand):
    source = "def f(items):\n    if not items:\n        kept = []\n    spare = []\n    return kept"
    failure = findings(graded(source, by_hand(CALLS)))[0].shown.failure
    assert failure["reason"]["text"].startswith("Line 5 uses kept before it has a value.")
