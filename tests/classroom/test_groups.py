"""What a group shows, and what becomes of its ruling when the cases change."""

import re

import pytest

from grader.authoring.freezing import freeze
from grader.classroom.folder import ClassFolder
from grader.classroom.outputs import similar_files
from grader.core.errors import InputError
from tests.classroom.reviewed import Term
from tests.corpus import CORRECT
from tests.courses.helpers import write
from tests.deriving.test_behaviours import PASSWORD
from tests.helpers import table, text
from tests.making import made_once

pytestmark = pytest.mark.slow


def calls(term):
    rows = table(term.out / "groups.csv")
    return {it["student"]: it["call"] for it in rows if it["part"] == "1"}


def pass_rates(term):
    return sum(map(int, re.findall(r">(\d+)%<", text(term.out / "index.html"))))


def frozen_again(term, old="", new="", seed=7):
    solution = term.path / "stats" / "reference" / "stats.py"
    solution.write_text(text(solution).replace(old, new))
    freeze(str(term.path / "stats"), solution, seed)


def test_a_group_shows_a_call_that_tells_it_from_the_others(term):
    shown = calls(term)
    assert shown["ssample"] == "passes([50])"
    assert len(eval(shown["pplaceholder"].removeprefix("passes"))) > 3


def test_a_file_that_does_not_load_is_one_group_with_one_score(term):
    (term.path / "class" / "broken.py").write_text("def passes(:\n")
    term.run()
    (row,) = (it for it in table(term.out / "groups.csv") if it["student"] == "broken")
    term.write("rulings.csv", f"group,ruling,comment\n{row['group']},7,Only a bracket\n")
    term.run()
    assert term.column("score")["broken"] == "7"
    assert term.page("broken").count("Only a bracket") == 1


def test_pass_rates_count_rulings_and_a_comment_hides_no_doubt(term):
    term.write("rulings.csv", f"group,ruling,comment\n{term.group('ssample')},,You are right\n")
    assert term.run().results.doubts
    before = pass_rates(term)
    term.write("rulings.csv", f"group,ruling\n{term.group('ssample')},accept\n")
    assert not term.run().results.doubts
    assert pass_rates(term) > before


def test_a_ruling_follows_its_behaviour_to_new_cases(term):
    old = term.group("ssample")
    term.write("rulings.csv", f"group,ruling\n{old},accept\n")
    frozen_again(term)
    notes = term.run().notes
    assert f"Note: the group {old} is now {term.group('ssample')}. Its ruling" in "".join(notes)
    frozen_again(term, seed=8)
    for _ in range(2):
        term.run()
        assert term.column("score")["ssample"] == "20"


def test_a_ruling_whose_group_is_unclear_stops_the_run(term):
    term.write("rulings.csv", f"group,ruling\n{term.group('ssample')},accept\n")
    term.run()
    frozen_again(term, "mark > 50", "50 <= mark < 51")
    with pytest.raises(InputError, match=r"row 2: the cases have changed.* now in: p1-.*ssample"):
        term.run()
    assert term.column("score")["ssample"] == "20"


def test_one_ruling_accepts_other_words_and_no_wrong_answer(tmp_path, confined):
    other_words = PASSWORD.replace("Invalid password", "The password is invalid")
    files = {"same": other_words, "too": f"# Mine\n{other_words}", "right": PASSWORD}
    files["short"] = other_words.replace("< 8", "< 4")
    write(tmp_path, {f"class/{name}.py": it for name, it in files.items()})
    samples = {"1.txt": "secret123\n", "2.txt": "abc\n", "3.txt": "elephants\n"}
    write(tmp_path, {"password.py": PASSWORD, **samples})
    typed = [tmp_path / name for name in samples]
    made_once(tmp_path / "stats", tmp_path / "password.py", typed=typed)
    (term := Term(tmp_path)).run()
    assert term.column("score")["same"] == "7"
    term.write("rulings.csv", f"group,ruling\n{term.group('same')},accept\n")
    term.run()
    scores = term.column("score")
    assert float(scores.pop("short")) < 9
    assert scores == {"right": "10", "same": "10", "too": "10"}


def test_each_group_of_similar_files_shows_code(tmp_path, monkeypatch):
    monkeypatch.setattr(similar_files, "FIRST_GROUPS", 1)
    files = {f"own{at}": it for at, it in enumerate(CORRECT.values())}
    files |= {f"copy{at}": files[f"own{at}"] for at in (3, 9, 15)}
    folder = ClassFolder(tmp_path / "out")
    with folder.locked(lambda: None):
        groups = similar_files.likeness(folder, files, "").groups
    assert [bool(it["pairs"][0]["rows"]) for it in groups] == [True] * 3
