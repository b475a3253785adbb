"""The copy check, on invented classes with planted copies."""

import os
import random
import subprocess
import sys
import warnings
from itertools import combinations
from pathlib import Path

import pytest

from benchmarks import copies
from grader.classroom.similar import aligned, rank, ranking, shared_lines, shortlist
from tests.corpus import CORRECT

CLASS = dict(list(CORRECT.items())[:12])
ORIGINAL = CORRECT["long-elif"]
MAIN = 'if __name__ == "__main__":\n' + "".join(
    f"    print(attack(Board({n}, {n + 1}), {n % 3}, -{n}), [{n}] * {n + 2})\n" for n in range(30)
)
HELPER = CORRECT["wrapper-class"].partition("def is_valid_location")[0]
STUBS = "".join(f'def part{n}(board):\n    """Part {n}."""\n    return None\n' for n in range(6))


def flagged(files, template=""):
    return {(pair.a, pair.b) for pair in rank(files, template) if pair.flagged}


@pytest.mark.parametrize("disguise", copies.DISGUISES)
def test_a_disguised_copy_is_the_only_flagged_pair(disguise):
    copy = disguise(ORIGINAL, random.Random(1))
    assert flagged({**CLASS, "copy": copy}) == {("copy", "long-elif")}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("return a < b[0]", "return b[0] > a"),
        ("return a <= b[0]", "return not a > b[0]"),
        ("return a != b[0]", "return not b[0] == a"),
        ("a += b[0]; return a", "a = a + b[0]\n    return a"),
        ("return sum(a) + b", "LIST = a[0]; max = LIST; return sum(a) + b"),
        ("if a: return b\n    else: a.pop()", "if not a: a.pop()\n    else: return b"),
        ("print('well done', a)", "print 'good job', a"),
    ],
)
def test_two_spellings_of_one_function_score_as_identical_files(one, other):
    one, other = (f"def f(a, b):\n    {body}\n" for body in (one, other))
    assert rank({"a": one, "b": other}) == rank({"a": one, "b": one}) != []


def test_a_half_copy_is_flagged_for_its_three_rare_functions(monkeypatch):
    files = dict(CORRECT)
    files["copy"] = copies.half(ORIGINAL, files.pop("nested-ifs"), random.Random(0))
    assert flagged(files) == {("copy", "long-elif")}
    monkeypatch.setattr(ranking, "LIFT", 0)
    assert flagged(files) == set()


@pytest.mark.parametrize("size", [2, 3, 5, 10])
def test_a_small_class_has_no_flag_until_it_has_a_copy(size):
    honest = list(CLASS.items())[:size]
    assert flagged(dict(honest)) == set()
    assert flagged({**dict(honest[:-1]), "copy": ORIGINAL}) == {("copy", "long-elif")}


@pytest.mark.parametrize(("ring", "others"), [(3, 0), (4, 1), (6, 4), (8, 11)])
def test_every_pair_of_a_ring_is_flagged(ring, others):
    members = {f"ring{number}": ORIGINAL for number in range(ring)}
    honest = dict(list(CLASS.items())[1 : 1 + others])
    assert flagged(members | honest) == set(combinations(members, 2))


@pytest.mark.parametrize("template", ["", STUBS + MAIN])
@pytest.mark.parametrize("others", [0, 3])
def test_blank_and_untouched_files_are_never_flagged(template, others):
    idle = {"a": "", "b": "", "c": "# later", "d": STUBS + MAIN, "e": STUBS + MAIN}
    assert flagged(idle | dict(list(CLASS.items())[:others]), template) == set()


def test_too_few_files_make_no_pair():
    assert rank({}) == rank({"a": ORIGINAL}) == []


def test_main_blocks_and_docstrings_change_no_score():
    dressed = {
        name: source.replace("):\n    ", '):\n    """Say\n    what."""\n    ', 1) + MAIN
        for name, source in list(CLASS.items())[:2]
    }
    assert rank(dressed) == rank({name: CLASS[name] for name in dressed})


def test_the_usual_main_block_does_not_count_outside_its_if():
    loose = MAIN.partition("\n")[2].replace("    ", "")
    files = {name: source + MAIN for name, source in CLASS.items()}
    assert flagged(files | {"a": STUBS + loose, "b": STUBS + loose}) == set()


def test_handed_out_code_does_not_count():
    idle = {"a": HELPER + STUBS, "b": HELPER + STUBS}
    assert flagged(idle) == {("a", "b")}
    assert flagged(idle, HELPER) == set()
    assert flagged(idle | {name: HELPER + source for name, source in CLASS.items()}) == set()


def test_a_script_without_functions_is_compared():
    assert flagged({**CLASS, "a": MAIN, "b": MAIN}) == {("a", "b")}


@pytest.mark.parametrize(
    "damage",
    ['"""never closed', "x = (1,", "\0", "\ud800", "x = " + "-" * 9000 + "1", "x = 1if y else 2"],
    ids=["docstring", "bracket", "nul", "surrogate", "deep", "warns"],
)
def test_a_damaged_copy_is_found_without_a_warning(damage):
    with warnings.catch_warnings(record=True, action="always") as caught:
        found = flagged({**CLASS, "copy": f"{damage}\n{ORIGINAL}"})
    assert found == {("copy", "long-elif")}
    assert not caught


def test_any_text_gets_scores_and_lines_in_range():
    rng = random.Random(0)
    scraps = [*"()[]{}:;'\"\\#\n\r\t\0 ", '"""', "if ", "else", "elif ", "def ", "\n  ", "x", "1"]
    scores, marked = [], 0
    for _ in range(100):
        text = "".join(rng.choices(scraps, k=60))
        scores += [pair.score for pair in rank({"a": text, "b": text})]
        lines = shared_lines(text, text)[0]
        assert lines <= set(range(1, len(text.splitlines()) + 1))
        marked += len(lines)
    assert marked and 0 <= min(scores) <= max(scores) <= 1


@pytest.mark.parametrize("scrap", ["(", '\\"""', "a+", "if a:", "f'{a}'"])
def test_a_huge_file_matches_nobody(scrap):
    assert flagged({"a": ORIGINAL, "huge": scrap * (2**18 // len(scrap))}) == set()


def test_the_list_holds_the_best_pairs_and_every_flagged_one(monkeypatch):
    files = CLASS | {f"ring{number}": ORIGINAL for number in range(3)}
    everything = rank(files)
    assert [pair.score for pair in everything] == sorted(p.score for p in everything)[::-1]
    monkeypatch.setattr(ranking, "LISTED", 2)
    assert rank(files) == everything[:6] == [pair for pair in everything if pair.flagged]
    monkeypatch.setattr(ranking, "LISTED", 20)
    assert [pair.score for pair in rank(files)] == [pair.score for pair in everything[:20]]


def test_the_shortlist_counts_a_large_ring_whole_and_lists_each_of_its_files(monkeypatch):
    files = CLASS | {f"ring{number}": ORIGINAL for number in range(9)}
    assert shortlist(files).pairs == rank(files)
    monkeypatch.setattr(ranking, "LISTED", 2)
    monkeypatch.setattr(ranking, "CLOSEST", 2)
    short = shortlist(files)
    assert short.flagged == len(flagged(files)) == 45
    assert len(short.pairs) <= 2 + 2 * 10
    assert set(short.partners.values()) == {9}
    assert {name for pair in short.pairs for name in (pair.a, pair.b)} == set(short.partners)


def test_skipping_files_without_rare_functions_changes_no_score(monkeypatch):
    rng = random.Random(0)
    files, _ = copies.planted_class(copies.idiomatic(60, rng), rng)
    quick = rank(files)
    monkeypatch.setattr(ranking, "may_give_evidence", lambda *_: True)
    assert rank(files) == quick
    monkeypatch.setattr(ranking, "may_give_evidence", lambda *_: False)
    assert rank(files) != quick


@pytest.mark.slow
def test_a_large_class_has_few_honest_flags_and_loses_no_whole_copy():
    rng = random.Random(0)
    files, planted = copies.planted_class(copies.idiomatic(700, rng), rng)
    found = flagged(files)
    assert {pair for pair, kind in planted.items() if kind != "half"} <= found
    assert len(found - planted.keys()) < 20


def test_flagged_pairs_join_into_groups_and_a_short_exercise_is_named():
    other = CORRECT["wrapper-class"]
    found = shortlist(CLASS | {"a": ORIGINAL, "b": ORIGINAL, "c": other, "d": other})
    assert sorted(len(group) for group in found.groups())[-1] == 3 and len(found.groups()) == 2
    assert not found.too_short
    rng = random.Random(0)
    assert shortlist(
        {str(n): copies.honest_function("distinct(xs)", rng) for n in range(9)}
    ).too_short


def test_reordered_functions_are_aligned():
    one, other = "def f(a):\n    return a[0] + a[1]\n", "def g(b):\n    print(len(b), b.x)\n"
    assert aligned(one + other, other + one) == [(1, 3), (2, 4), (3, 1), (4, 2)]


def test_neither_input_order_nor_hash_seed_matters():
    program = (
        "from grader.classroom.similar import rank; from tests.corpus import CORRECT;"
        "print(rank(dict(list(CORRECT.items())[11::-1])))"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", program],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"PYTHONHASHSEED": "123"},
        text=True,
    )
    assert printed.strip() == str(rank(CLASS))


def test_shared_lines_skip_comments_own_work_and_the_template():
    given = "def show(rows):\n    print(len(rows), rows[0])\n"
    a = (
        "def total(rows):\n"
        '    """Add\n    them."""\n'
        "    result = 0\n"
        "    for row in rows:\n"
        "        result += max(row,\n"
        "                      key=abs)\n"
        "    return result\n"
    )
    b = (
        "def own(x):\r\n"
        "    return {x: -1}\r\n"
        "def add(xs):\r\n"
        "    # mine\r\n"
        "    n = 0\r\n"
        "    for x in xs: n = n + max(x, key=abs)\r\n"
        "    return n\r\n"
    )
    assert shared_lines(a + given, b + given, given) == ({1, 4, 5, 6, 7, 8}, {3, 5, 6, 7})
    assert shared_lines(a + given, b + given)[0] >= {9, 10}
