"""Rules by hand for printing, dialogues, classes, files and constructs."""

import pytest

from grader import about
from grader.assignment.compare.text import mismatch
from grader.assignment.constructs import Construct
from grader.core.sources import Sources
from grader.core.values import same
from grader.sandbox.runner.interface import Setup, Turn
from tests.helpers import CLASSIC, failures, graded, text

ASKED = [Turn("", "Name: ", "Sam"), Turn("Hi Sam\n")]


@pytest.mark.parametrize(
    ("dialogue", "passes"),
    [
        (ASKED, "exact usual loose"),
        ([Turn("Who?\n", "", "Sam"), Turn("Hi Sam  \n\n")], "usual loose"),
        ([Turn("Who? ", "", "Sam"), Turn("Hi Sam")], "usual loose"),
        ([Turn("", "", "Sam"), Turn("\nhi  sam\n")], "loose"),
        ([Turn("Hi Sam\nHi Sam\n", "Name: ", "Sam"), Turn("")], ""),
        ([Turn("", "Name: ", "Sam"), Turn("")], ""),
    ],
)
def test_what_counts_in_a_dialogue(dialogue, passes):
    levels = ("exact", "usual", "loose")
    assert [it for it in levels if not mismatch(ASKED, dialogue, it)] == passes.split()


def test_floats_have_a_tolerance_inside_containers():
    assert same(about({"a": [0.3, (2.0, {0.3})]}), {"a": [0.1 + 0.2, (2, {0.1 + 0.2})]})
    assert not any(same(about([0.3]), [it]) for it in (0.3001, "0.3", None, 10**400))
    assert not same(about(1.0), True)


@pytest.mark.parametrize(
    ("body", "line"),
    [
        ("def f(a):\n    a.sort()", 2),
        ("def g(a):\n    return sorted(a)\ndef f(a):\n    return g(a)", 2),
        ("s = sorted\ndef f(a): return s(a)", 1),
        ("def sort(a): pass\ndef f(a):\n    sort(a)\n    a.sort()", 4),
        ("def f(a):\n    'sorted(a)'  # a.sort()", None),
        ("def sorted(a): pass\ndef f(a): return sorted(a)", None),
        ("def f(a):\n    sorted = []\n    return sorted", None),
        ("def f(a): pass\nprint(f([]) == sorted([]))", None),
    ],
)
def test_only_the_real_sort_offends(body, line):
    sources, construct = Sources.of({"a.py": body}), Construct(["sort", "sorted"], False, ["f"])
    offence = construct.offence(sources.body, Setup("a.py"), sources)
    assert (offence and offence[0]) == line


def test_a_list_of_method_calls_is_shrunk_to_those_that_matter(by_hand):
    folder = by_hand("""
part = Part("Stack", "Stack()")
STORY = [Do("push", 1), Do("pop"), Do("pop"), Do("push", 2), Do("push", 3), Do("pop"), Do("pop")]
@part.rule(points=1, cases=lambda: [Given(then=STORY)])
def last_in(call):
    "The last in is the first out."
    items, results = [], []
    for do in call.args.then:
        push = do.name == "push"
        results.append(items.append(*do.args) if push else items.pop() if items else IndexError)
    call.returns(results)
""")
    source = "class Stack(list):\n  push = list.append\n  def pop(self): return list.pop(self, {})"
    assert graded(source.format(-1), folder)["score"] == 1
    (failure,) = failures(graded(source.format(0), folder))
    assert failure["earlier_calls"] == ["stack = Stack()", "stack.push(2)", "stack.push(3)"]
    assert (failure["call"], failure["expected"], failure["returned"]) == ("stack.pop()", "3", "2")


def test_the_classic_games_dialogue_can_be_graded(by_hand):
    """The typed lines follow the screen: the player fires along row A until a shot hits."""
    folder = by_hand("""
game = Part("The Game", seconds=5)

def player(screen):
    if "Shot " not in screen:
        return "no" if "own ships" in screen else "random"
    if "Shot 21" in screen or " and hit." in screen.rpartition("You fired")[2].split("\\n")[0]:
        return "q"
    fired = screen.count("Shot ") - 1
    return "AB"[fired // 10] + str(fired % 10 + 1)

@game.rule(points=1, cases=lambda: [Given(typed=player)])
def tells(call):
    "Each shot is reported, and q ends the game."
    shots = call.typed[2:-1]
    told = [f"You fired at {it} " in call.printed for it in shots]
    call.require(bool(told) and all(told), "a line about each shot")
    call.require(call.printed.endswith("Goodbye.\\n"), "a goodbye")
""")
    source = "import random, sys, types\n"
    for name in ("support", "project", "display", "referee", "compare"):
        code = text(CLASSIC.with_name(f"classic_{name}.py"))
        source += f"it = sys.modules['classic_{name}'] = types.ModuleType('classic_{name}')\n"
        source += f"exec({code!r}, vars(it))\n"
    source += text(CLASSIC.with_name("classic_driver.py"))
    assert graded(source, folder)["score"] == 1
    (failure,) = failures(graded(source.replace('describe("You"', 'describe("Me"'), folder))
    assert any(line["typed"] for line in failure["texts"][0]["lines"])
