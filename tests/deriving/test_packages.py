"""An assignment may use whatever is installed. Only what confinement forbids costs it a Part."""

import pytest

from tests.deriving.helpers import derived, share
from tests.helpers import graded, text


def test_any_installed_package_and_a_part_that_cannot_run(tmp_path):
    source = """import turtle
from dateutil.easter import easter
from zoneinfo import ZoneInfo

def month(year: int):
    return f"{easter(2000 + year % 50).month} {ZoneInfo('UTC')}"

def draw(size: int):
    turtle.forward(size * 31415)

if __name__ == "__main__":
    draw(3)
"""
    said = derived(tmp_path, source)
    assert "draw: no Part, since it needs turtle, which opens a window" in said
    assert 'packages = ["dateutil"]' in text(tmp_path / "out" / "assignment.toml")
    assert "31415" not in text(tmp_path / "out" / "student_template" / "task.py")
    assert share(tmp_path, source) == 1


@pytest.mark.slow
def test_matplotlib_draws_without_a_window(by_hand):
    folder = by_hand('part = Part("A", "f()", seconds=5)\npart.example(returns=True, points=1)')
    with open(f"{folder}/assignment.toml", "a") as settings:
        settings.write('packages = ["matplotlib"]')
    source = """import matplotlib.pyplot as plt
def f():
    plt.bar(["a", "b"], [1, 2])
    plt.title("Bars")
    plt.show()
    plt.savefig("bars.png")
    return open("bars.png", "rb").read(4) == b"\\x89PNG"
"""
    assert graded(source, folder)["score"] == 1
