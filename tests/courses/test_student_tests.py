"""The Part that grades the tests which students write."""

import json
import shutil
import zipfile

import pytest

from grader.apps.gradescope.bundle import build
from grader.apps.gradescope.run import grade_submission
from grader.assignment.suite import load_suite
from grader.authoring.making import update
from grader.core.errors import InputError
from grader.feedback.reports.html import report_page
from grader.feedback.reports.text import render
from grader.grading.pipeline import Options, grade
from grader.sandbox.runner import limits
from grader.submission.intake import uploaded
from tests.helpers import ROOT, run, table, text
from tests.making import made_once

pytestmark = [pytest.mark.usefixtures("confined"), pytest.mark.slow]

EXAMPLE = ROOT / "examples" / "student_tests"
RIGHT, MODEL = text(EXAMPLE / "postage.py"), text(EXAMPLE / "test_postage.py")
HEAD = "import pytest\nimport postage\nfrom postage import heavy, price\n"
FAULTY = {
    "limit": RIGHT.replace("<= 100", "< 100"),
    "unsorted": RIGHT.replace("sorted", "list"),
    "crash": RIGHT.replace("return 900", "return dearest"),
    "far": RIGHT.replace("return 900", "return 900 + (grams == 77777)"),
}


def made(folder, faulty):
    (folder / "faulty").mkdir()
    for name, source in faulty.items():
        (folder / "faulty" / f"{name}.py").write_text(source)
    buggy = [folder / "faulty"] * bool(faulty)
    model = EXAMPLE / "test_postage.py"
    said = made_once(folder / "post", EXAMPLE / "postage.py", student_tests=model, buggy=buggy)
    return "\n".join(said.lines)


@pytest.fixture(scope="module")
def post(tmp_path_factory, confined):
    said = made(folder := tmp_path_factory.mktemp("post"), FAULTY)
    assert "your own tests miss --buggy far" in said and "miss --buggy limit" not in said
    return folder / "post"


def graded(folder, tests, code=RIGHT, **options):
    suite = load_suite(str(folder))
    files = {"postage.py": code, "test_postage.py": tests}
    handed = [(name, it.encode()) for name, it in files.items() if it]
    record = grade(suite, uploaded(handed, *suite.assignment.wanted), Options(**options))
    assert not record["faults"]
    return record


def earned(folder, tests, **more):
    return graded(folder, tests, **more)["parts"][-1]["score"]


def told(record):
    return " ".join(
        it["failure"]["message"] for it in record["parts"][-1]["checks"] if it["failure"]
    )


def test_the_score_is_the_share_that_is_caught_whatever_the_code(post):
    assert graded(post, MODEL)["score"] == 27.5
    for code in (FAULTY["limit"], "def price(:", None):
        assert earned(post, MODEL, code=code) == 7.5
    unloaded = graded(post, MODEL, code="def price(:")
    for view in (render, report_page):
        assert "did not load, so only your tests earn points" in view(unloaded)
    assert graded(post, MODEL, part=3)["max_score"] == 10


def test_a_wrong_test_is_named_and_the_others_count(post):
    tests = (
        "import unittest\nfrom postage import price\nclass T(unittest.TestCase):\n"
        "    def test_wrong(self):\n        self.assertEqual(price(5000), 1)\n"
        "    def test_limit(self):\n        self.assertEqual(price(100), 150)\nunittest.main()\n"
    )
    record = graded(post, tests)
    assert record["parts"][-1]["score"] == 2.5
    said = told(record)
    assert "test_wrong, on line 4, does not pass on the right solution" in said
    assert "bug in heavy" in said and "sorted" not in said and "heavy(" not in said


@pytest.mark.parametrize(
    ("tests", "says"),
    [
        (None, "was not handed in"),
        (HEAD, "has no tests"),
        (f"{HEAD}def test_a(:", "cannot read line 4"),
        (f"{HEAD}import nothing", "fails before any test starts"),
        (f"{HEAD}def test_a():\n    price(50)\n    assert True", "bug"),
        (f"{HEAD}def test_a():\n    assert False", "expects something wrong"),
    ],
    ids=range(6),
)
def test_tests_that_tell_nothing_earn_nothing(post, tests, says):
    record = graded(post, tests)
    assert record["parts"][-1]["score"] == 0 and says in told(record)


def test_a_mocks_own_assertion_counts(post):
    tests = (
        f"{HEAD}from unittest import mock\ndef test_a():\n    paid = mock.Mock()\n"
        "    paid(price(100))\n    paid.assert_called_once_with(150)\n"
    )
    assert earned(post, tests) == 2.5


# For each bit of `mark`, one of the two tests passes on the right solution.
BITS = """
import builtins, dis, gc, inspect, os, random, sys, time, zlib
@pytest.mark.parametrize("value", [0, 1])
@pytest.mark.parametrize("bit", range(4, 16))
def test_bit(bit, value, request):
    assert zlib.crc32(repr({}).encode()) >> bit & 1 == value
"""


@pytest.mark.parametrize(
    "mark",
    [
        "open(postage.__file__).read(), postage.__file__, os.listdir(), os.environ",
        "inspect.getsource(price)",
        "price.__code__.co_code, heavy.__code__.co_names",
        "[it.opname for it in dis.get_instructions(price)]",
        "[getattr(it, 'co_code', 0) for it in gc.get_referents(price)]",
        "open('count', 'a').write('.'), os.path.getsize('count'), len(request.session.items)",
        "random.random(), os.urandom(4)",
        "time.time_ns(), os.getpid()",
        "id(price)",
    ],
    ids=["file", "source", "code", "dis", "gc", "count", "random", "clock", "address"],
)
def test_the_versions_look_alike_but_for_their_behaviour(post, mark):
    assert earned(post, HEAD + BITS.format(f"({mark})")) == 0


def test_nothing_that_the_tests_print_raise_or_name_as_they_run_is_told(post):
    tests = (
        f"{HEAD}secret = 'LEAK' + str(price(5000))\n"
        "@pytest.mark.parametrize('x', [secret])\n"
        "def test_a(x):\n    print(secret)\n    raise ValueError(secret)\n"
        "globals()['test_' + secret] = lambda: 1 / 0\n"
    )
    record = graded(post, tests)
    assert "LEAK" not in json.dumps(record) and "test_a, on line 6" in told(record)


def test_a_faulty_solution_that_loops_is_caught_and_mocks_work(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "TEST_SECONDS", 1)
    made(tmp_path, {"loop": RIGHT.replace("    return 900", "    while True:\n        pass")})
    tests = (
        f"{HEAD}from unittest import mock\ndef test_a():\n"
        "    with mock.patch('postage.heavy', autospec=True):\n        assert price(5000) == 900\n"
    )
    assert earned(tmp_path / "post", tests) == 10


def test_mutants_are_listed_and_one_that_is_struck_out_stays_out(tmp_path):
    said, folder = made(tmp_path, {}), tmp_path / "post"
    assert " price: " in said and " heavy: return sorted(" in said and "-> return list(" in said
    assert earned(folder, MODEL) == 10
    sample = told(graded(folder, text(EXAMPLE / "class" / "ssample" / "test_postage.py")))
    for hint in ("just above the task's second lowest limit", "the order of what is returned"):
        assert hint in sample
    assert "exactly at the task's lowest limit" in sample and "Bug" not in sample
    heading, struck, *others = text(folder / "reference" / "bugs.toml").split("[[bugs]]")
    assert 10 < len(others) < 20
    (folder / "reference" / "bugs.toml").write_text("[[bugs]]".join([heading, *others]))
    update(folder, {}, lambda stage: None)
    assert struck not in text(folder / "reference" / "bugs.toml")
    assert len(load_suite(str(folder)).assignment.all_parts[-1].checks) == 1 + len(others)


def test_without_the_reference_the_tests_run_on_the_students_own_code(post, tmp_path):
    public = shutil.copytree(post, tmp_path / "post", ignore=shutil.ignore_patterns("reference"))
    assert not [it for it in public.rglob("*.*") if b"grams <= 2000" in it.read_bytes()]
    record = graded(public, MODEL, code=FAULTY["unsorted"])
    assert record["max_score"] == 20 and "graded on submission" in record["warnings"][-1]
    assert "test_heavy fails: assert [5000, 2001] ==" in told(record)
    ran = run("class", EXAMPLE / "class", "-a", public, "--out", tmp_path / "out")
    assert ran.returncode == 2 and "where its faulty solutions are" in ran.stderr


def test_students_who_miss_the_same_bugs_are_a_group(post, tmp_path):
    source = shutil.copytree(EXAMPLE / "class", tmp_path / "class")
    shutil.copytree(source / "ssample", source / "ttwin")
    (source / "ttwin" / "test_postage.py").rename(source / "ttwin" / "tests.py")
    shutil.copytree(source / "ssample", source / "mmodel")
    (source / "mmodel" / "test_postage.py").write_text(MODEL)
    assert run("class", source, "-a", post, "--out", tmp_path / "out").returncode == 0
    scores = [it["part_3"] for it in table(tmp_path / "out" / "grades.csv")]
    groups = {it["student"]: it["group"] for it in table(tmp_path / "out" / "groups.csv")}
    assert scores == ["7.5", "2.5", "2.5"]
    assert groups["ssample"] == groups["ttwin"] != groups["mmodel"]
    missed = text(tmp_path / "out" / "index.html").partition('id="missed"')[2]
    assert missed.index("bug 2, in price") < missed.index("bug 3, in price")


def test_a_gradescope_bundle_grades_them(post, tmp_path):
    (tmp_path / "bundle.zip").write_bytes(build(load_suite(str(post)), "hidden"))
    with zipfile.ZipFile(tmp_path / "bundle.zip") as bundle:
        bundle.extractall(tmp_path / "source")
    shutil.copytree(EXAMPLE / "class" / "ssample", tmp_path / "submission")
    (tmp_path / "results").mkdir()
    results = grade_submission(tmp_path)
    assert results["score"] == 22.5 and "test_limit, on line 10" in json.dumps(results)
    assert "holds the solution" in run("gradescope", tmp_path / "b.zip", "-a", post).stdout


def test_faulty_solutions_need_model_tests(tmp_path):
    with pytest.raises(InputError, match="--buggy needs --student-tests"):
        made_once(tmp_path / "post", EXAMPLE / "postage.py", buggy=[EXAMPLE / "postage.py"])


@pytest.mark.full
def test_both_pages_take_a_file_of_tests(post, browser, tmp_path):
    from grader.apps.site.building import build_site
    from tests.browsing import opened, serving
    from tests.server.test_server import serving as server

    files = sorted((EXAMPLE / "class" / "ssample").glob("*.py"))
    with server("-a", str(post)) as (client, _):
        page = browser.new_page()
        page.goto(str(client.base_url))
        page.get_by_label("Choose").set_input_files(files)
        page.get_by_role("button", name="Grade it").click()
        assert page.inner_text("#total") == "22.5 / 30"
        assert "test_limit" in page.get_by_label("And test_postage.py", exact=True).input_value()
    build_site([load_suite(str(post))], tmp_path, None)
    with zipfile.ZipFile(next(tmp_path.glob("grader-*.zip"))) as shipped:
        assert not [it for it in shipped.namelist() if "reference/" in it]
    with serving(tmp_path) as url:
        page = opened(browser, url)
        page.set_input_files("#file", files)
        assert page.inner_text("#score") == "20 / 20"
        assert "test_limit fails: assert 150 == 400" in page.inner_text("#result")
        page.get_by_role("tab", name="test_postage.py").click()
        assert "test_limit" in page.input_value("#code")
