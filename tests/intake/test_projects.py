"""Finding a student's project in what they handed in."""

import pytest

from grader.classroom.lms import read_class
from grader.core.layout import Ignored, Layout
from grader.submission.intake import read_submission, uploaded
from tests.courses.helpers import notebook, write
from tests.intake.test_intake import zipped

MAIN, MODULES = "shop/cart.py", ["shop/tax/models.py", "shop/models.py"]
PROJECT = {
    "shop/__init__.py": b"",
    "shop/given.py": b"RATE = 2\n",
    "tests/__init__.py": b"",
    "tests/unit/test_cart.py": b"open('plot.png')\n",
    "conftest.py": b"import os\n",
}
LAYOUT = Layout([*MODULES, MAIN], packages=["flask"], own_data=["templates/a.html"]).within(
    PROJECT, ".", ["tests/unit/test_cart.py"], []
)
WANTED = ["total"], MAIN, MODULES, "", LAYOUT
CART = "from .util import add\n\ndef total(items):\n    return add(open('rates.csv'))\n"
WORK = {
    MAIN: CART,
    "shop/models.py": "A = 1\n",
    "shop/tax/models.py": "B = 2\n",
    "shop/util.py": "from shop import given\nimport extra.deep\n",
    "extra/deep.py": "C = 3\n",
    "templates/a.html": "<html>",
    "rates.csv": "1,2\n",
}
CODE = {path: text for path, text in WORK.items() if path.endswith(".py")}


def under(folder, files):
    return {folder + path: text for path, text in files.items()}


def code_of(submission):
    return {file.role: file.text for file in submission.files}


@pytest.fixture(params=["folder", "zip", "upload"])
def hand_in(request, tmp_path):
    def read(files, wanted=WANTED):
        if request.param == "upload":
            given = [(path, it if type(it) is bytes else it.encode()) for path, it in files.items()]
            return uploaded(given, *wanted)
        write(
            tmp_path,
            under("work/", files) if request.param == "folder" else {"work": zipped(files)},
        )
        return read_submission(tmp_path / "work", *wanted)

    return read


@pytest.mark.parametrize("top", ["", "repo-main/week 3/"])
def test_a_project_is_found_under_any_folders_with_its_own_modules_and_data(hand_in, top):
    found = hand_in(under(top, WORK | PROJECT | {"notes.md": "Hello"}))
    assert (code_of(found), found.name, found.notes) == (CODE, MAIN, ())
    assert [*dict(found.others)] == [
        "notes.md",
        "rates.csv",
        "shop/__init__.py",
        "templates/a.html",
    ]
    assert found.needed == ("rates.csv", "templates/a.html")
    assert found.sources([*MODULES, MAIN]).files[-1] == MAIN


def test_the_file_at_its_own_path_counts_whatever_copies_there_are(hand_in):
    stub = "def total(items):\n    pass\n"
    found = hand_in(under("backup/", WORK) | WORK | {MAIN: stub, "shop/cart (1).py": CART})
    assert code_of(found)[MAIN] == stub
    assert (
        "shop/cart.py was graded, and not backup/shop/cart.py or shop/cart (1).py." in found.notes
    )


def test_two_projects_side_by_side_are_a_tie_unless_one_is_more_complete(hand_in):
    other = WORK | {MAIN: CART + "x = 1\n"}
    assert "different solutions" in hand_in(under("a/", WORK) | under("b/", other)).problem
    assert code_of(hand_in(under("a/", WORK | PROJECT) | under("b/", other))) == CODE


def test_files_in_other_folders_are_matched_by_name_and_namesakes_by_folder(hand_in):
    moved = {path.replace("shop/", "mine/"): text for path, text in WORK.items()}
    found = code_of(hand_in(moved))
    assert [found[path] for path in (MAIN, *MODULES)] == [WORK[it] for it in (MAIN, *MODULES)]
    assert found["shop/util.py"] == WORK["shop/util.py"]


def test_loose_files_that_an_lms_has_renamed_find_their_places():
    files = {"cart-1.py": CART, "util-1.py": "D = 4\n", "a.html": "<p>", "given.py": "RATE = 3"}
    found = uploaded([(name, text.encode()) for name, text in files.items()], *WANTED)
    assert code_of(found) == {MAIN: CART, "shop/util.py": "D = 4\n"}
    assert dict(found.others) == {"templates/a.html": b"<p>"}


def test_an_empty_or_missing_module_is_the_students_own(hand_in):
    found = hand_in({MAIN: CART, "shop/models.py": "\n", "old/models.py": "A = 1\n"})
    assert code_of(found) == {MAIN: CART, "shop/models.py": ""}
    assert set(found.notes) >= {"shop/models.py is empty.", "templates/a.html was not handed in."}
    assert "shop/tax/models.py was not handed in." in found.notes


@pytest.mark.parametrize(
    ("path", "reason"),
    {
        "shop/given.py": Ignored.AUTHORS,
        "Shop/Given.py": Ignored.AUTHORS,
        "tests/__init__.py": Ignored.AUTHORS,
        "shop/conftest.py": Ignored.CONFIGURATION,
        "pyproject.toml": Ignored.CONFIGURATION,
        "a.pth": Ignored.CONFIGURATION,
        "tests/mine.py": Ignored.AMONG_TESTS,
        "pytest.py": Ignored.SHADOWS,
        "flask/__init__.py": Ignored.SHADOWS,
        "random.py": Ignored.SHADOWS,
        "shop.py": Ignored.SHADOWS,
        "__init__.py": Ignored.UNFIT,
        "shop": Ignored.UNFIT,
        "shop/cart.py/a.txt": Ignored.UNFIT,
        "shop/cart.so": Ignored.UNFIT,
        "../a.py": Ignored.UNFIT,
        "/a.py": Ignored.UNFIT,
        "a" * 300: Ignored.UNFIT,
        "shop/__init__.py": None,
        "shop/random.py": None,
        "html/page.html": None,
        "models/net.pth": None,
    }.items(),
    ids=lambda value: str(value)[:20],
)
def test_what_a_student_may_lay_where(path, reason):
    assert LAYOUT.why_ignored(path) is reason


def test_of_two_files_that_collide_only_the_first_is_laid():
    assert list(LAYOUT.fitting(["a", "a/b", "c/d", "c", "C/D"])) == ["a", "c/d"]


def test_the_report_names_what_was_ignored_only_where_that_could_matter(hand_in):
    same = {"conftest.py": "import os\r\n", "tests/test_mine.py": "x = 1", "__init__.py": ""}
    found = hand_in(WORK | same | {"shop/given.py": "RATE = 3\n", "pytest.ini": "[pytest]"})
    assert code_of(found) == CODE
    assert [*dict(found.others)] == ["rates.csv", "templates/a.html"]
    assert sorted(found.notes) == [
        "Your pytest.ini was not used: only the course configures the tests.",
        "Your shop/given.py was not used: the course's own version counts.",
    ]


def test_what_else_a_repository_holds_crowds_nothing_out(monkeypatch):
    monkeypatch.setattr("grader.submission.intake.unpacking.MAX_ENTRIES", 1000)
    bulk = {f"{top}/{n}.py": "" for top in (".git", "env/lib", "node_modules") for n in range(500)}
    images = {f"images/{n}.png": bytes(4000) for n in range(600)} | {"plot.png": bytes(2 << 20)}
    archive = zipped(under("repo/", bulk | images | WORK | {"env/pyvenv.cfg": ""}))
    found = uploaded([("repo.zip", archive)], *WANTED)
    assert (code_of(found), found.notes) == (CODE, ())
    assert {"rates.csv", "plot.png"} < dict(found.others).keys()
    assert sum(len(data) for _, data in found.others) < 3.01 * 2**20


def test_named_data_past_the_limit_is_named():
    found = uploaded([("a.zip", zipped(WORK | {"rates.csv": bytes(17 << 20)}))], *WANTED)
    assert "rates.csv is past the limit for data, 16 MB" in found.notes[0]


@pytest.mark.parametrize("named", [MAIN, "shop/tax/models.py"])
def test_one_file_brings_along_only_what_belongs_to_it(tmp_path, named):
    write(tmp_path, WORK | {"diary.txt": "Dear", "shop/unused.py": "x = 1", "photos/a.png": ""})
    found = read_submission(tmp_path / named, *WANTED)
    assert (code_of(found), found.notes) == (CODE, ())
    assert [*dict(found.others)] == ["rates.csv", "templates/a.html"]


def test_a_file_that_is_named_counts_before_the_one_at_the_path(tmp_path):
    write(tmp_path, WORK | {"shop/second.py": CART + "x = 2\n"})
    assert code_of(read_submission(tmp_path / "shop/second.py", *WANTED))[MAIN].endswith("x = 2\n")


def test_a_notebook_brings_the_modules_beside_it_but_not_those_that_it_writes(tmp_path):
    cells = "%%writefile b.py\nB = 2", "import a, b, mine", "oops(", "def total(): return 1"
    files = {"ps.ipynb": notebook(*cells), "a.py": "A = 1", "b.py": "B = 1", "mine.py": "M = 1"}
    write(tmp_path / "source", files)
    layout = Layout(["a.py", "b.py", "ps.py"], notebooks=["ps.ipynb"]).within({}, ".", [], [])
    found = read_submission(
        tmp_path / "source/ps.ipynb", ["total"], "ps.py", ["a.py", "b.py"], "", layout
    )
    assert ([file.role for file in found.files], found.notes) == (["ps.py", "a.py", "mine.py"], ())


def test_with_rules_a_module_that_the_file_imports_is_no_rival(hand_in):
    files = {"hw.py": "from helpers import *\nimport random", "helpers.py": "def total(): return 1"}
    found = hand_in(files | {"random.py": "x = 1", "a.txt": ""}, (["total"], "hw.py"))
    assert ([file.name for file in found.files], found.others) == (["hw.py", "helpers.py"], ())


def test_a_class_accounts_for_each_file_and_holds_equal_data_once(tmp_path):
    write(tmp_path, under("ann/", WORK | {"pytest.ini": ""}) | under("bob/repo/", WORK))
    download = read_class(tmp_path, ["total"], MAIN, modules=MODULES, layout=LAYOUT)
    ann, bob = (dict(student.submission.others) for student in download.students)
    assert ann["rates.csv"] is bob["rates.csv"]
    assert len(download.entries) == 2 * len(WORK) + 1
    assert [entry.path for entry in download.entries if entry.fate != "graded"] == [
        "ann/pytest.ini"
    ]


def test_names_that_start_from_the_solutions_folder_find_it_and_its_package(tmp_path):
    layout = Layout(["cart.py"]).within(PROJECT, "shop", ["tests/unit/test_cart.py"], ["shop"])
    files = {"shop/cart.py": "from shop import util", "shop/util.py": "A = 1", "cart.py": "B = 2"}
    write(tmp_path, files)
    for path in (tmp_path, tmp_path / "shop/cart.py"):
        found = read_submission(path, ["total"], "cart.py", [], "", layout)
        assert [file.text for file in found.files] == ["from shop import util", "A = 1"]
