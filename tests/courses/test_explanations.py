"""A failed test is explained from its own run, whatever the tool."""

import pytest

from grader.core.sources import Sources
from grader.feedback.explaining import failed_test_repairs
from grader.feedback.reports.findings import findings
from grader.sandbox.runner import limits
from grader.sandbox.runner.sessions import stop_in
from tests.courses.helpers import by_name, made, record_of

pytestmark = [pytest.mark.slow, pytest.mark.by_version]

SHOP = """\
class Till:
    def __init__(self):
        self.total = 0

    def add(self, price, count):
        self.total += price * count


def dearest(prices):
    best = prices[0]
    for price in prices:
        if price > best:
            best = price
    return best


def postage(grams):
    if grams <= 100:
        return 150
    return 400


if __name__ == "__main__":
    grams = int(input("Grams? "))
    print("Parcel")
    print(f"That costs ${postage(grams)}")
"""
TESTS = """\
import subprocess, sys
import pytest
import hw

@pytest.fixture
def till():
    return hw.Till()

def test_till(till):
    till.add(3, 4)
    assert till.total == 12

@pytest.mark.parametrize("prices", [[1, 5, 2], [7, 9]])
def test_dearest(prices):
    assert hw.dearest(prices) == max(prices)

def test_postage():
    assert [hw.postage(100), hw.postage(101)] == [150, 400]

def test_program():
    ran = subprocess.run([sys.executable, "hw.py"], input="20", capture_output=True, text=True)
    assert ran.stdout.splitlines()[-1] == "That costs $150"
"""


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    made(folder := tmp_path_factory.mktemp("shop"), {"hw.py": SHOP, "test_hw.py": TESTS})
    return folder


def failure_of(folder, test, *slips, **options):
    code = SHOP
    for old, new in slips:
        assert old in code
        code = code.replace(old, new)
    return by_name(record_of(folder, code, **options))[test]["failure"]


def first(failure):
    return failure["where"][0]["line"], failure["where"][0]["why"]


def test_a_repair_is_tried_on_the_test_itself_also_through_a_fixture(shop):
    failure = failure_of(shop, "test_till", ("price * count", "price + count"))
    assert first(failure) == (6, "repair")
    assert failure["steps"][-1]["variables"]["self.total"] == "7"


def test_without_fork_the_same_repair_is_found(shop, monkeypatch):
    monkeypatch.setattr(failed_test_repairs, "CAN_FORK", False)
    assert first(failure_of(shop, "test_postage", ("<= 100", "< 100"))) == (18, "repair")


def test_a_missing_parameter_is_named_at_its_own_line(shop):
    failure = failure_of(shop, "test_till", ("price, count)", "price)"), (" * count", ""))
    assert first(failure)[0] == 5 and "add has 2 parameters" in failure["reason"]["text"]
    assert "without a `return`" not in str(failure)


def test_two_bugs_are_two_causes_and_each_gives_back_what_it_promises(shop):
    slips = SHOP.replace("price > best", "price < best").replace("<= 100", "< 100")
    record = record_of(shop, slips)
    causes = {found.shown.failure["where"][0]["line"]: found.points for found in findings(record)}
    assert causes == {12: 4, 18: 2}
    mended = record_of(shop, slips.replace("price < best", "price > best"))
    assert mended["score"] == record["score"] + causes[12]


def test_failures_that_only_look_alike_are_not_one_cause(shop):
    record = record_of(shop, SHOP + "def dearest(prices):\n    return sum(prices) * 100 - 17\n")
    assert [len(found.lost) for found in findings(record)] == [1, 1]
    failure = findings(record)[0].shown.failure
    assert failure["call"].startswith("dearest([") and first(failure) == (28, "returned")


def test_a_python_that_the_test_starts_is_traced_too(shop):
    failure = failure_of(shop, "test_program", ("That costs", "It is"))
    assert first(failure) == (26, "wrote") and 'printed "It is $150"' in failure["where"][0]["text"]
    assert failure["call"] == "python hw.py, typing 20"


def test_an_exception_has_the_values_of_its_line(shop):
    failure = failure_of(shop, "test_dearest[prices1]", ("prices[0]", "prices[len(prices) * 3]"))
    assert failure["error"] == "IndexError" and "prices is [7, 9]" in str(failure["where"])


def test_a_loop_is_named_with_what_never_changes(shop, monkeypatch):
    monkeypatch.setattr(limits, "TEST_SECONDS", 0.5)
    loop = "    while grams == 101:\n        size = grams\n    return 400"
    failure = failure_of(shop, "test_postage", ("    return 400", loop))
    assert any("grams stayed 101" in place["text"] for place in failure["where"])


def test_a_pair_of_files_is_repaired_by_what_it_prints(tmp_path):
    pairs = {"pairs/1.in": "100", "pairs/1.out": "Grams? Parcel\nThat costs $150\n"}
    made(tmp_path, {"hw.py": SHOP} | pairs, tests=["pairs"])
    assert first(failure_of(tmp_path, "run", ("<= 100", "< 100"))) == (18, "repair")


def test_a_command_that_reports_its_own_tests_is_explained_test_by_test(tmp_path):
    files = {"hw.py": SHOP, "test_hw.py": TESTS.partition("def test_program")[0]}
    made(tmp_path, files, run="python -m pytest --junitxml=out.xml", results="out.xml")
    slips = SHOP.replace("price * count", "count").replace("return 400", "return grams * 7")
    failures = [found.shown.failure for found in findings(record_of(tmp_path, slips))]
    assert sorted(failure["where"][0]["line"] for failure in failures) == [6, 20]


def test_a_test_that_fails_only_after_another_is_traced_after_it(shop):
    remembering = "seen = []\ndef dearest(prices):\n seen.extend(prices)\n return max(seen[:3])\n"
    failure = by_name(record_of(shop, SHOP + remembering))["test_dearest[prices1]"]["failure"]
    assert failure["steps"][-1]["outcome"] == "5"


def test_another_wanted_name_is_no_near_miss(tmp_path):
    code = "def add_pet_to_owner(): return 1\ndef sell_pet_to_owner(): return 2\n"
    tests = "from hw import *\ndef test(): assert add_pet_to_owner() < sell_pet_to_owner()\n"
    made(tmp_path, {"hw.py": code, "test_hw.py": tests})
    failure = by_name(record_of(tmp_path, code.partition("\n")[0]))["test"]["failure"]
    assert failure["reason"]["text"].endswith("which your code does not define.")


CARDS = """\
def value(card):
    check(card)
    return 10 if card in "JQK" else int(card)


def check(card):
    if card == "X":
        raise ValueError("no such card")
"""
CARD_TESTS = """\
import unittest
import hw

class Cards(unittest.TestCase):
    def test_values(self):
        for card, points in [("2", 2), ("J", 10), ("K", 10), ("5", 5)]:
            with self.subTest(card):
                self.assertEqual(hw.value(card), points)

    def test_refusal(self):
        with self.assertRaises(ValueError) as caught:
            hw.value("X")
        self.assertEqual(str(caught.exception), "no such card")
"""


@pytest.mark.parametrize("top", ["", "import pytest\n"], ids=["unittest", "pytest"])
def test_the_call_and_the_line_are_those_of_the_failure_that_is_told(tmp_path, top):
    made(tmp_path, {"hw.py": CARDS, "test_hw.py": top + CARD_TESTS})
    code = CARDS.replace("return 10 if", "return 77 if").replace("no such card", "what?")
    checks = by_name(record_of(tmp_path, code))
    assert checks["test_values"]["failure"]["call"] == "value('J')"
    assert first(checks["test_refusal"]["failure"]) == (8, "raised")


def test_an_answer_that_is_printed_in_pieces_is_named(shop):
    pieces = "def dearest(prices):\n    print(' ', max(prices))\n    print('done')\n"
    failure = by_name(record_of(shop, SHOP + pieces))["test_dearest[prices0]"]["failure"]
    assert failure["reason"]["kind"] == "printed" and first(failure)[0] == 28


def test_a_librarys_main_py_is_not_taken_for_the_students():
    paths = ("/opt/grader/sandbox/harness/main.py", "/usr/lib/python3.11/unittest/main.py")
    frames = [f'  File "{path}", line 1, in run\n' for path in paths]
    text = f"Traceback (most recent call last):\n{''.join(frames)}"
    text += '  File "/tmp/project/main.py", line 2, in half\nValueError: odd\n'
    stop = stop_in(text, Sources.of({"main.py": "def half():\n    raise ValueError\n"}))
    assert [(frame.line, frame.function) for frame in stop.frames] == [(2, "half")]


def test_tests_that_end_in_one_loop_are_one_cause(shop):
    body = "".join(f"        {name} = len(str(prices))\n" for name in "abcdefgh")
    record = record_of(shop, f"{SHOP}def dearest(prices):\n    while prices:\n{body}")
    assert [len(found.lost) for found in findings(record)] == [2]
