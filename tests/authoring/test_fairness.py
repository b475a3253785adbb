"""Rules by hand: what once gave a wrong grade at the seams between functions and classes."""

import pytest

from tests.helpers import failures, graded

SHARED = """
part = Part("Order", "ordered(items)")
CASES = lambda: [([3, 1, 2],), ([2, 1],), ([5, 4, 9],)]

@part.rule(points=1, cases=CASES)
def same_items(call, items):
    "It keeps the items."
    call.require(isinstance(call.result, list), "a list")
    {meddling}
    call.require(True, "")

@part.rule(points=9, cases=CASES)
def in_order(call, items):
    "They are in order."
    call.returns(sorted(items))
"""


@pytest.mark.parametrize("meddling", ["call.result.sort()", "call.result.pop()", "items.pop()"])
def test_nothing_that_a_rule_does_reaches_another_rule_or_student(by_hand, meddling, runner):
    folder = by_hand(SHARED.format(meddling=meddling))
    files = ["def ordered(a): return list(a)", "def ordered(a): return sorted(a)"] * 2
    assert [graded(it, folder, runner=runner)["score"] for it in files] == [1, 10, 1, 10]


@pytest.mark.parametrize("error", ["NotImplementedError", "ValueError"])
def test_a_function_that_always_raises_earns_nothing(by_hand, error):
    folder = by_hand("""
part = Part("Total", "total(items)")
part.example([1, 2], returns=3, points=4)
part.example([], raises=ValueError, points=4)
part.forbids("sum", points=2)
""")
    assert graded(f"def total(items):\n    raise {error}", folder)["score"] == 0
    assert graded("def total(items): return items[0] + items[1]", folder)["score"] == 6


@pytest.mark.parametrize(
    ("step", "points"),
    [("1 + self.next.size()", 2), ("1 + Node.size(self.next)", 2), ("len(self.next.items)", 0)],
)
def test_a_method_that_calls_itself_on_another_object_is_recursion(by_hand, step, points):
    folder = by_hand('part = Part("Node", "Node()")\npart.requires("recursion", points=2)')
    source = f"class Node:\n    def size(self):\n        return {step} if self.next else 1"
    assert graded(source, folder)["score"] == points


def test_a_slow_files_ending_counts_as_a_quick_ones_does(by_hand):
    folder = by_hand('part = Part("Depth", "depth(n)")\npart.example(3000, returns=3000, points=1)')
    source = "import sys, threading\ndef depth(n): return n and 1 + depth(n - 1)\n"
    source += "threading.Event().wait(0.15)\nsys.setrecursionlimit(5000)\n"
    assert graded(source, folder)["score"] == 1


def test_a_function_that_uses_random_is_not_told_that_it_remembers(by_hand):
    folder = by_hand("""
part = Part("Same", "same(n)")
@part.rule(points=1, cases=lambda: [(n,) for n in range(40)])
def same(call, n):
    "It gives its argument."
    call.returns(n)
""")
    source = "import random\ndef same(n): return n if random.random() > 0.1 else -1"
    (failure,) = failures(graded(source, folder))
    assert (failure["hint"] or {}).get("kind") != "earlier_calls"


def test_an_edit_that_mends_one_check_by_luck_is_no_repair(by_hand):
    folder = by_hand("""
part = Part("Primes", "is_prime(n)")
part.example(9, returns=False, points=1)
part.example(2, returns=True, points=1)
@part.rule(points=1, cases=lambda: [(n,) for n in range(2, 60)])
def primes(call, n):
    "It knows the primes."
    call.returns(all(n % it for it in range(2, n)))
""")
    found = failures(graded("def is_prime(n):\n    return n == 2 or n % 2 == 1", folder))
    reasons = [place["why"] for failure in found for place in failure["where"]]
    assert reasons and "repair" not in reasons


def test_a_class_that_is_still_the_template_earns_nothing_for_its_constant(by_hand):
    folder = by_hand("""
part = Part("Dice", "Die()")
part.example(Given(then=[Do(".SIDES")]), returns=[6], points=1)
part.example(Given(then=[Do("top")]), returns=[1], points=1)
""")
    source = "class Die:\n    SIDES = 6\n    def top(self):\n        return {}"
    assert [graded(source.format(it), folder)["score"] for it in (None, 2, 1)] == [0, 1, 2]
