"""An assignment of one's own: `new`, `freeze`, `audit`, and the mistakes that are refused."""

import ast
import errno
import shutil

import pytest

import grader
from grader.apps.gradescope.bundle import build
from grader.assignment.assignment import BUILT_IN
from grader.assignment.suite import load_suite
from grader.authoring.auditing import audit
from grader.authoring.freezing import freeze
from grader.authoring.starting import new_assignment
from grader.core.errors import InputError
from grader.feedback.reports.text import failure_text
from tests.helpers import CLASSIC, REFERENCE, failures, graded, run, scores, suite, table, text


@pytest.fixture(scope="module")
def pristine(tmp_path_factory):
    return new_assignment(tmp_path_factory.mktemp("new")).parent.parent


@pytest.fixture
def folder(pristine, tmp_path):
    return shutil.copytree(pristine, tmp_path / "homework")


def edit(path, old, new):
    assert old in text(path)
    path.write_text(text(path).replace(old, new, 1), encoding="utf-8")


def refreeze(folder):
    return freeze(str(folder), folder / "reference" / "homework.py", 0)


def test_a_new_assignment_works_as_it_is(folder):
    reference = text(folder / "reference" / "homework.py")
    assert scores(graded(reference, str(folder))) == [10, 10, 10]
    assert scores(graded(reference.replace("items[:] =", "items ="), str(folder))) == [10, 10, 0]
    assert len(text(folder / "rules.py").splitlines()) < 80
    assert refreeze(folder) == []
    assert not list(folder.rglob("__pycache__"))


def test_small_values_stand_in_the_call(folder):
    source = text(folder / "reference" / "homework.py").replace("items[:] =", "items =")
    failure = failures(graded(source, str(folder)))[0]
    assert failure["call"] == "remove_repeats([7, 7, 2, 7])"
    assert "items before" not in failure_text(failure)
    assert failure["reproduce"].endswith("print(remove_repeats(items))\nprint(items)")


def test_new_never_overwrites(folder):
    with pytest.raises(InputError, match="already exists"):
        new_assignment(folder)


@pytest.mark.parametrize(
    ("file", "old", "new", "says"),
    [
        ("assignment.toml", "format = 1", "format = 9", "format"),
        ("assignment.toml", "title", "titel", "unknown key 'titel'"),
        ("assignment.toml", "login_line = 2", 'login_line = "2"', "type int"),
        ("rules.py", "points=3", "points=-2", "rules.py, line .*points above 0"),
        ("rules.py", '"""A list of odd', '#"""A list of odd', "needs a docstring"),
        ("rules.py", "def any_length", "def one_middle", "defined twice"),
        ("rules.py", "yield (list(numbers),)", "yield list(numbers)", "must be a tuple"),
        ("rules.py", "yield (list(numbers),)", "yield (iter(numbers),)", "cannot be sent"),
        ("rules.py", "small_lists, 1, 3", "small_lists", "has no cases"),
        ("rules.py", "import statistics", "import statistic", "ModuleNotFoundError"),
        ("rules.py", "call.leaves(items=", "call.leaves(item=", "first_ones_stay raised"),
        (
            "rules.py",
            "call.returns(middle, float(middle))\n    call.changes_nothing()",
            "",
            "no claim",
        ),
        ("rules.py", "returns=2.5", "returns=2", "does not earn full marks"),
        ("reference/homework.py", "def extremes", "def ends", "does not earn full marks"),
    ],
)
def test_an_authors_mistake_is_refused_and_nothing_is_written(folder, file, old, new, says):
    (folder / "cases.json").unlink()
    edit(folder / file, old, new)
    with pytest.raises(InputError, match=says):
        refreeze(folder)
    assert not (folder / "cases.json").exists()


def test_a_rule_that_breaks_is_the_graders_fault_not_a_zero(folder, tmp_path):
    edit(
        folder / "rules.py",
        "call.returns((min(numbers), max(numbers)))",
        "call.returns(min(numbers) // 0)",
    )
    (tmp_path / "class").mkdir()
    shutil.copy(folder / "student_template" / "homework.py", tmp_path / "class" / "sam.py")
    record = graded(text(tmp_path / "class" / "sam.py"), str(folder), faulty=True)
    assert (record["status"], record["score"], scores(record)) == ("grader_error", None, [None] * 3)
    ran = run(
        "class", tmp_path / "class", "--out", tmp_path / "out", "-a", folder, "--allow-unconfined"
    )
    assert ran.returncode == 3
    (row,) = table(tmp_path / "out" / "grades.csv")
    assert (row["status"], row["score"], row["autograded"]) == ("grader_error", "", "")


@pytest.mark.parametrize("result", ["None", "7", "[[]]", "(n for n in numbers)", "{1: 2}"])
def test_an_odd_value_fails_a_rule_that_trips_over_it(folder, result):
    claim = "call.require(call.result[0] + 1 > call.result[1] - 99, 'a pair')"
    edit(folder / "rules.py", "call.returns((min(numbers), max(numbers)))", claim)
    record = graded(f"def extremes(numbers): return {result}", str(folder), part=2)
    assert (record["status"], record["score"]) == ("graded", 0)


def test_objects_inside_other_values_travel_both_ways(folder):
    edit(folder / "assignment.toml", "header", 'support = "shop.py"\nheader')
    (folder / "reference" / "shop.py").write_text(
        "class Item:\n    def __init__(self, price):\n        self.price = price\n"
    )
    source = (
        'def halve(items):\n    """Halve."""\n    for item in items:\n        item.price //= 2\n'
    )
    (folder / "reference" / "homework.py").write_text(source)
    (folder / "rules.py").write_text(
        "from grader import Part\nfrom shop import Item\n"
        "part = Part('Sale', 'halve(items)')\n"
        "part.example([Item(5)], leaves={'items': [Item(2)]}, points=1)\n"
    )
    refreeze(folder)
    (failure,) = failures(graded(source.replace("//=", "/="), str(folder)))
    assert failure["arguments"][0]["actual"]["facts"] == ["[Item(price=2.5)]"]
    assert "items = [shop.Item(5)]" in failure["reproduce"]


def test_a_support_module_may_use_frozen_dataclasses(folder):
    edit(folder / "assignment.toml", "header", 'support = "shop.py"\nheader')
    support = "from __future__ import annotations\nfrom dataclasses import dataclass\n"
    support += "@dataclass(frozen=True)\nclass Item:\n    price: int\n"
    (folder / "reference" / "shop.py").write_text(support)
    source = 'def free(item):\n    """Free."""\n    return type(item)(0)\n'
    (folder / "reference" / "homework.py").write_text(source)
    rules = "from grader import Part\nfrom shop import Item\npart = Part('Gift', 'free(item)')\n"
    (folder / "rules.py").write_text(rules + "part.example(Item(5), returns=Item(0), points=1)\n")
    refreeze(folder)
    assert graded(source, str(folder))["score"] == 1


def test_listed_data_goes_into_the_bundle_and_the_case_sets_id(folder):
    (folder / "n.txt").write_text("1")
    reading = "import statistics, pathlib\npathlib.Path(__file__).with_name('n.txt').read_text()"
    edit(folder / "rules.py", "import statistics", reading)
    with pytest.raises(InputError, match="under `data`"):
        build(load_suite(str(folder)), "hidden")
    edit(folder / "assignment.toml", "header", 'data = ["n.txt"]\nheader')
    before = load_suite(str(folder))
    assert b"assignment/n.txt" in build(before, "hidden")
    (folder / "n.txt").write_text("2")
    assert load_suite(str(folder)).id != before.id


def test_audit_shows_a_gap_until_it_is_explained(folder):
    reference = folder / "reference" / "homework.py"
    edit(reference, "    kept = []\n", "    kept = []\n    list(items)\n")
    lines, has_gap = audit(load_suite(str(folder)), reference, part=3)
    assert has_gap and {"- list(items)", "+ pass"} <= set(lines)

    entry = "\n".join(lines[lines.index("[[survivor]]") :]).replace(
        'reason = ""', 'reason = "Idle."'
    )
    edit(reference.with_name("survivors.toml"), "format = 1", f"format = 1\n{entry}")
    lines, has_gap = audit(load_suite(str(folder)), reference, part=3)
    assert not has_gap and "equivalent: Idle." in lines


@pytest.mark.parametrize(("name", "reference"), [("battleship", REFERENCE), ("classic", CLASSIC)])
@pytest.mark.slow
def test_no_mutant_of_a_reference_survives_unexplained(name, reference):
    lines, has_gap = audit(suite(name), reference, part=None)
    assert not has_gap, "\n".join(lines)
    assert not any(line.startswith("No longer") for line in lines)


def test_the_assignments_use_only_the_public_names():
    assert len(grader.__all__) <= 14
    for path in BUILT_IN.rglob("*.py"):
        for node in ast.walk(ast.parse(text(path))):
            if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("grader"):
                assert node.module == "grader"
                assert {alias.name for alias in node.names} <= set(grader.__all__)


@pytest.mark.parametrize("exists", [True, False])
def test_a_full_disk_leaves_no_half_of_a_new_assignment(tmp_path, monkeypatch, exists):
    def full(*args):
        raise OSError(errno.ENOSPC, "No space left on device")

    if exists:
        (tmp_path / "new").mkdir()
    before = list(tmp_path.rglob("*"))
    monkeypatch.setattr("pathlib.Path.write_bytes", full)
    with pytest.raises(OSError, match="No space"):
        new_assignment(tmp_path / "new")
    assert list(tmp_path.rglob("*")) == before
