"""Each of an author's files has one role, and only the student's code is graded."""

import json
import subprocess
import sys

import pytest

from grader.core.errors import InputError
from tests.courses.helpers import made, write
from tests.helpers import run, text

pytestmark = pytest.mark.slow

SHAPES = {
    "square.py": "def area(side):\n    return side * side\n",
    "cube.py": "def volume(side):\n    return side**3\n",
    "test_hw.py": "import cube, square\n"
    "def test_area(): assert square.area(3) == 9\n"
    "def test_volume(): assert cube.volume(3) == 27\n",
}
LIBRARY = {
    "library/__init__.py": "from .desk import fine\n",
    "library/desk.py": "from library.rules.rates import daily\n"
    "def fine(days):\n    return days * daily()\n",
    "library/rules/__init__.py": "",
    "library/rules/rates.py": "def daily():\n    return 25\n",
    "library/notice.txt": "Overdue",
    "conftest.py": "",
    "tests/test_desk.py": "from library import fine\n"
    "def test_fine(): assert fine(2) == 50\n"
    "def test_notice(): assert open('library/notice.txt').read() == 'Overdue'\n",
}


def score_of(folder, files):
    write(folder / "student", files)
    record = json.loads(run("student", "-a", "out", "--json", cwd=folder).stdout)
    assert record["faults"] == []
    return record["score"]


def published(folder):
    files = (path for path in (folder / "out").rglob("*") if path.is_file())
    return "\n".join(text(path) for path in files if "reference" not in path.parts)


def test_a_module_without_a_role_stops_the_command_and_each_role_then_works(tmp_path):
    with pytest.raises(InputError) as stop:
        made(tmp_path, SHAPES, "square.py")
    assert all(f"--{option} cube.py" in str(stop.value) for option in ("from", "given", "hidden"))
    assert not (tmp_path / "out").exists()

    said = made(tmp_path / "both", SHAPES, ["square.py", "cube.py"])
    assert "Students hand in:  cube.py, square.py" in said
    assert score_of(tmp_path / "both", {"square.py": SHAPES["square.py"], "cube.py": "#"}) == 5
    assert "side**3" not in published(tmp_path / "both")

    said = made(tmp_path / "given", SHAPES, "square.py", given=["cube.py"])
    assert "made from the solution, cube.py, test_hw.py" in said
    assert score_of(tmp_path / "given", {"square.py": SHAPES["square.py"], "cube.py": "#"}) == 10


@pytest.mark.parametrize("solution", ["library", "library/__init__.py"])
def test_a_package_is_the_students_with_all_that_it_imports(tmp_path, solution):
    said = made(tmp_path, LIBRARY, solution, ["tests"])
    assert "library/desk.py" in said and "library/rules/rates.py" in said
    own = {name: code for name, code in LIBRARY.items() if name.startswith("library/")}
    assert score_of(tmp_path, own) == 10
    assert score_of(tmp_path, {"library/rules/rates.py": "def daily():\n    return 20\n"}) == 5
    # Only a folder makes the data in it the students' too.
    assert score_of(tmp_path, {"library/notice.txt": "Late"}) == (0 if solution == "library" else 5)
    assert "return 25" not in published(tmp_path)


def test_the_courses_own_command_runs_in_the_starter(tmp_path):
    made(tmp_path, LIBRARY, "library", ["tests"])
    assert run("start", "mine", "-a", "out", cwd=tmp_path).returncode == 0
    command = [sys.executable, "-m", "pytest", "--disable-plugin-autoload", "-q"]
    ran = subprocess.run(command, cwd=tmp_path / "mine", capture_output=True, text=True)
    assert "2 failed" in ran.stdout and "assert None == 50" in ran.stdout


def test_what_the_starter_holds_unchanged_is_given_and_its_paths_count(tmp_path):
    starter = {f"starter/{name}": code for name, code in LIBRARY.items()}
    starter["starter/library/desk.py"] = "def fine(days): ...\n"
    said = made(tmp_path, LIBRARY | starter, "library", ["tests"], starter="starter")
    assert "Students hand in:  library/desk.py\n" in said
    files = {"library/desk.py": LIBRARY["library/desk.py"], "library/rules/rates.py": "daily = int"}
    assert score_of(tmp_path, files) == 10


def test_settings_above_the_solution_count_and_stay_with_the_staff(tmp_path):
    files = {
        "pytest.ini": "[pytest]\npythonpath = code\n",
        "code/square.py": SHAPES["square.py"],
        "code/checks/square_test.py": "from square import area\ndef test(): assert area(3) == 9\n",
    }
    said = made(tmp_path, files, "code/square.py", ["code/checks"])
    assert "Staff only:        the solution, pytest.ini" in said
    assert "add: --given pytest.ini" in said
    assert score_of(tmp_path, {"code/square.py": files["code/square.py"]}) == 10


def test_a_solution_that_is_kept_apart_takes_the_place_of_another_copy(tmp_path):
    files = SHAPES | {"solved/square.py": SHAPES["square.py"]}
    said = made(tmp_path, files, "solved/square.py", given=["cube.py"])
    assert "Students hand in:  square.py" in said
    assert score_of(tmp_path, {"square.py": "def area(side):\n    return 0\n"}) == 5


def test_a_file_whose_emptying_costs_nothing_is_named(tmp_path):
    files = SHAPES | {"extra.py": "def unused():\n    return 1\n"}
    said = made(tmp_path, files, ["square.py", "cube.py", "extra.py"])
    assert "No test fails if a student leaves this empty: extra.py." in said


@pytest.mark.parametrize(
    "body",
    [
        "print('right' if area(3) == 9 else 'wrong')",
        "try: assert area(3) == 9\n    except AssertionError: print('wrong')",
    ],
)
def test_tests_that_cannot_fail_are_refused(tmp_path, body):
    tests = f"from square import area\ndef test_area():\n    {body}\n"
    with pytest.raises(InputError, match=r"cannot fail.*--run"):
        made(tmp_path, SHAPES | {"test_hw.py": tests}, "square.py")


def test_a_hidden_test_is_not_handed_out_with_the_starter(tmp_path):
    secret = "import square\ndef test_more(): assert square.area(7) == 49\n"
    files = SHAPES | {"test_more.py": secret, "start/test_more.py": secret, "start/square.py": "#"}
    options = {"hidden": ["test_more.py"], "starter": "start"}
    with pytest.raises(InputError, match=r"test_more\.py holds a hidden test"):
        made(tmp_path, files, ["square.py", "cube.py"], **options)


def test_several_files_without_tests_all_count(tmp_path):
    typed = {
        name: code.replace("side)", "side: int)")
        for name, code in SHAPES.items()
        if "_" not in name
    }
    made(tmp_path, typed, ["square.py", "cube.py"], ())
    assert score_of(tmp_path, {"square.py": typed["square.py"], "cube.py": "# Not begun"}) == 10
    assert score_of(tmp_path, typed) == 20


def test_data_that_students_write_is_in_no_public_case(tmp_path):
    files = {
        "cards/greeting.py": "def greet(name):\n"
        "    return open('cards/text.txt').read()[:3] + name\n",
        "cards/text.txt": "Hi quokka",
        "test_hw.py": "from cards.greeting import greet\n"
        "def test(): assert greet('Al') == 'Hi Al'\n",
    }
    assert "hand in:  cards/greeting.py, cards/text.txt" in made(tmp_path, files, "cards")
    assert "quokka" not in published(tmp_path)


def test_a_starter_and_students_work_beside_the_course_are_not_taken_in(tmp_path):
    solution = "def total():\n    return int(open('data/rain.csv').read())\n"
    tests = "from hw import total\ndef test_total():\n    assert total() == 7\n"
    files = {"hw.py": solution, "data/rain.csv": "7", "test_hw.py": tests}
    for copy in ("handout", "class/sam"):
        files |= {f"{copy}/hw.py": "def total():\n    pass\n", f"{copy}/data/rain.csv": "7"}
    made(tmp_path, files)
    stored = [path.relative_to(tmp_path / "out") for path in (tmp_path / "out").rglob("*")]
    assert [path for path in stored if {"handout", "class"} & set(path.parts)] == []
