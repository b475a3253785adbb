"""Groups by behaviour, doubts about the assignment, and rulings."""

import shutil

import pytest

from grader.core.errors import InputError
from tests.classroom.reviewed import RIGHT, Term
from tests.helpers import run, table, text
from tests.making import made_once

HEADER = "group,ruling,comment\n"


def test_files_in_different_styles_share_a_group_if_they_behave_alike(term):
    assert len({term.group(it) for it in RIGHT}) == 1
    assert len({term.group(it) for it in ("ssample", "pplaceholder", "ddummy")}) == 3
    row = table(term.out / "groups.csv")[0]
    assert [*row.values()][1:] == ["1", "eexample", "passes([50])", "0", "1"]


@pytest.mark.slow
def test_a_bug_of_the_solution_is_said_first_and_changes_no_score(term):
    before = term.column("score")
    sentence = "Part I: 4 of 6 return 1 for passes([50]); the solution returns 0."
    assert sentence in run("class", "--out", term.out).stdout.splitlines()[1]
    page = text(term.out / "index.html")
    assert page.index(sentence) < page.index("<h2>Scores")
    assert term.column("score") == before == term.column("autograded")


def test_an_accepted_behaviour_earns_its_points_and_no_others(term):
    before = term.column("autograded")
    term.write("rulings.csv", f"{HEADER}{term.group('ssample').upper()},Accept,<b>50 passes</b>\n")
    result = term.run()
    parts = term.column("part_1")
    assert [parts[it] for it in RIGHT] == ["10"] * 4
    assert float(parts["pplaceholder"]) < 10 and parts["ddummy"] == "0"
    assert term.column("autograded") == before != term.column("ruled") == term.column("score")
    assert (result.kept, result.results.doubts) == (6, [])
    assert "&lt;b&gt;50 passes" in term.page("ssample")
    whys = {it["student"]: it["why"] for it in table(term.out / "history.csv")}
    assert whys["ssample"] == "a ruling: an answer of Part I is accepted"


def test_a_ruling_reaches_later_work_and_spares_the_solutions_behaviour(term):
    group = term.group("ssample")
    term.write("rulings.csv", f"{HEADER}{group},accept,\n")
    late = "passes = lambda it: sum(50 <= x for x in it)\nspread = lambda it: max(it) - min(it)\n"
    (term.path / "class" / "late.py").write_text(f"def unused(): pass\n{late}")
    (term.path / "class" / "alike.py").write_text(text(term.path / "stats/reference/stats.py"))
    term.run()
    assert term.group("late") == group
    assert term.column("score")["late"] == term.column("score")["alike"] == "20"


def test_a_number_sets_the_part_and_a_lowered_score_is_named(term):
    rows = f"{term.group('ddummy')},2.5,\n{term.group('ssample')},0,\n"
    term.write("rulings.csv", HEADER + rows)
    notes = term.run().notes
    assert term.column("score")["ddummy"] == "12.5"
    assert "Note: rulings.csv, row 3, lowers Part I to 0 for 4 students." in notes


def test_a_comment_alone_is_in_the_history_and_is_no_change(term):
    term.write("rulings.csv", f"{HEADER}{term.group('ddummy')},,Come and see me\n")
    assert term.run().changes == []
    assert "Come and see me" in term.page("ddummy")
    assert [it["student"] for it in table(term.out / "history.csv")] == ["ddummy"]


@pytest.mark.slow
def test_a_ruling_that_fits_nobody_after_a_correction_is_named(term):
    group = term.group("ssample")
    term.write("rulings.csv", f"{HEADER}{group},accept,\n")
    solution = text(term.path / "stats/reference/stats.py").replace("> 50", ">= 50")
    (term.path / "stats.py").write_text(solution)
    shutil.rmtree(term.path / "stats")
    made_once(term.path / "stats", term.path / "stats.py")
    result = term.run()
    assert any(f"row 2: nobody is in the group {group}" in it for it in result.notes)
    assert group in text(term.out / "rulings.csv") and result.results.doubts == []


@pytest.mark.parametrize(
    ("rows", "says"),
    [
        ("{},11,", "row 2: Part I has 0 to 10 points, not 11"),
        ("{},maybe,", "row 2: 'maybe' under ruling"),
        ("{0},accept,\n{0},5,", "row 3: its ruling .* disagrees with row 2"),
        (",accept,", "row 2: it names no group"),
    ],
)
def test_a_bad_ruling_names_its_row(term, rows, says):
    term.write("rulings.csv", HEADER + rows.format(term.group("ssample")))
    with pytest.raises(InputError, match=says):
        term.run()


def test_rulings_that_are_gone_stop_the_run_and_a_header_withdraws_them(term):
    term.write("rulings.csv", f"{HEADER}{term.group('ssample')},accept,\n")
    term.run()
    (term.out / "rulings.csv").unlink()
    with pytest.raises(InputError, match=r"gone.*put back .*decisions_read/rulings\.csv"):
        term.run()
    term.write("rulings.csv", HEADER)
    assert "a ruling no longer holds" in term.run().changes[0].why
    (term.out / "rulings.csv").unlink()
    assert term.run().changes == []


def small_class(tmp_path, solution, files, typed=(), tests=""):
    (tmp_path / "class").mkdir()
    for name, source in files.items():
        (tmp_path / "class" / f"{name}.py").write_text(source)
    (tmp_path / "stats.py").write_text(solution)
    for at, lines in enumerate(typed):
        (tmp_path / f"{at}.txt").write_text(lines)
    (tmp_path / "test_it.py").write_text(tests)
    given = [tmp_path / "test_it.py"] if tests else []
    typed = sorted(tmp_path.glob("*.txt"))
    made_once(tmp_path / "stats", tmp_path / "stats.py", given, typed=typed)
    return Term(tmp_path)


@pytest.mark.slow
def test_other_words_do_not_split_a_group_and_still_cost_their_point(tmp_path, confined):
    program = "age = int(input('Age: '))\nprint({!r} if age {} 18 else 'You are a child.')\n"
    files = {
        "same": program.format("You are an adult.", ">="),
        "worded": program.format("you are an adult!", ">="),
    }
    term = small_class(tmp_path, program.format("You are an adult.", ">"), files, ["30", "5"])
    term.run()
    assert term.group("same") == term.group("worded")
    term.write("rulings.csv", f"{HEADER}{term.group('same')},accept,\n")
    term.run()
    assert term.column("score") == {"same": "10", "worded": "9"}


@pytest.mark.slow
def test_a_class_that_passes_the_tests_and_sides_against_the_solution_is_asked(tmp_path, confined):
    code = "def passes(mark):\n    return mark {} 50\n"
    files = {f"s{at}": code.format(">=" if at < 3 else ">") for at in range(5)}
    tests = "from stats import passes\ndef test():\n    assert passes(70) and not passes(20)\n"
    term = small_class(tmp_path, code.format(">"), files, tests=tests)
    (doubt,) = term.run().results.doubts
    assert doubt.sentence == "3 of 5 return True for passes(50); the solution returns False."
    assert doubt.group == term.group("s0") and set(term.column("score").values()) == {"10"}


@pytest.mark.slow
def test_a_check_that_nearly_everybody_fails_in_their_own_way_is_named(term):
    for at, path in enumerate(sorted((term.path / "class").iterdir()), 1):
        path.write_text(f"{text(path)}\ndef spread(marks):\n    return max(marks) + {at}\n")
    doubts = term.run().results.doubts
    assert [(it.kind, it.part) for it in doubts] == [("group", 1), ("check", 2)]
    assert doubts[1].sentence.startswith("6 of 6 fail the check")
