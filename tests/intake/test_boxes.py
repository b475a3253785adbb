"""Files that are chosen on a page, beside what its boxes or tabs hold."""

import pytest

from grader.submission.intake import NO_LAYOUT, choose, chosen_beside
from grader.submission.intake.walk import Member
from tests.courses.helpers import notebook
from tests.intake import test_projects as project
from tests.intake.test_intake import zipped

WANTED = ["area", "main"], "main.py", ["shapes.py"], "test_mine.py", NO_LAYOUT
BOXES = {
    "main.py": "import shapes, util\ndef main():\n    return 1\n",
    "shapes.py": "def area():\n    return 2\n",
    "util.py": "SIDES = 4\n",
    "test_mine.py": "def test_it():\n    assert 1\n",
}
MAIN = "import shapes, util\ndef main():\n    return 3"


def beside(name, content, boxes=BOXES, wanted=WANTED):
    data = content if isinstance(content, bytes) else content.encode()
    return chosen_beside([(name, data)], boxes, *wanted)


@pytest.mark.parametrize(
    ("name", "text", "box"),
    [
        ("main.py", MAIN, "main.py"),
        ("homework.py", MAIN, "main.py"),
        ("homework.txt", MAIN, "main.py"),
        ("broken.py", "import shapes, util\nprint('hello'", "main.py"),
        ("shapes (1).py", "def area(:\n", "shapes.py"),
        ("util.py", "SIDES = 5\n", "util.py"),
        ("test_other.py", "def test_more():\n    assert 2\n", "test_mine.py"),
    ],
)
def test_a_file_replaces_its_own_box_and_no_other(name, text, box):
    found = beside(name, text).texts(["shapes.py", "main.py"])
    assert {"util.py": BOXES["util.py"]} | found == BOXES | {box: text}


def test_a_new_module_and_a_notebook_join_the_boxes():
    without = {name: text for name, text in BOXES.items() if name != "util.py"}
    assert beside("util.py", BOXES["util.py"], without).texts(["shapes.py", "main.py"]) == BOXES
    found = beside("Untitled.ipynb", notebook(MAIN))
    assert found.texts(["shapes.py", "main.py"]) == BOXES | {"main.py": MAIN}
    assert "This page supplied shapes.py and util.py" in found.notes[-1]


@pytest.mark.parametrize("path", ["shop/cart.py", "shop/util.py", "templates/a.html", "rates.csv"])
def test_a_loose_file_goes_to_its_folder_in_a_project(path):
    text = project.WORK[path] + "# more\n"
    found = beside(path.rpartition("/")[2], text, project.WORK, project.WANTED)
    assert found.texts([*project.MODULES, project.MAIN]) == project.WORK | {path: text}


def test_a_zip_is_the_whole_project():
    assert [file.role for file in beside("a.zip", zipped({"main.py": MAIN})).files] == ["main.py"]


@pytest.mark.parametrize("boxes", [BOXES, {}])
@pytest.mark.parametrize(
    ("name", "content", "says"),
    [
        ("notes.txt", "It was hard (for me), since x = 3.", "is not Python code"),
        ("main.py", "Dear Sam, here is my work (late).", "is not Python code"),
        ("shapes.py", b"%PDF-1.7", "is a PDF document"),
        ("shapes.py", " ", "is empty"),
    ],
)
def test_what_is_not_code_is_refused(boxes, name, content, says):
    found = beside(name, content, boxes)
    assert found.is_refused and f"{name} {says}" in found.problem


def test_a_licence_is_not_one_of_two_solutions_that_tie():
    files = {"a.py": MAIN, "b.py": MAIN + "4", "LICENSE": "Permission is granted."}
    members = [
        Member(name, len(text), lambda limit, text=text: text.encode()[:limit])
        for name, text in files.items()
    ]
    reasons = {member.name: why for member, why in choose(members, *WANTED).ignored.items()}
    assert "different solutions" in reasons["a.py"] and "defines none" in reasons["LICENSE"]
