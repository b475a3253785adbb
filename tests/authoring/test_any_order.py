"""Printed lines that may come in any order."""

from grader.assignment.compare.text import mismatch
from grader.sandbox.runner.interface import Turn

WANTED = [Turn("Totals:\nSum 5\n\nMean 2\n")]


def test_a_missing_line_is_shown_where_the_solution_prints_it():
    found = mismatch(WANTED, [Turn("Sum 5\nMean 2\n")], "usual", any_order=True)
    assert [it.text for it in found.expected] == ["Totals:", "Sum 5", "Mean 2", ""]
    assert (found.expected_at, found.actual_at) == (0, 0)


def test_a_wrong_number_is_not_also_wrong_wording():
    printed = [Turn("Totals:\nSum 6\nMean 2\n")]
    assert mismatch(WANTED, printed, "usual", any_order=True).expected_at == 1
    assert mismatch(WANTED, printed, "wording", any_order=True) is None


def test_the_order_is_free():
    printed = [Turn("Mean 2\nTotals:\nSum 5\n")]
    assert mismatch(WANTED, printed, "usual", any_order=True) is None
    assert mismatch(WANTED, printed, "usual")
