"""A submission is a tree: a student's own modules and data count wherever it is graded."""

import json

import pytest
from starlette.testclient import TestClient

from grader.apps.server.app import create_app
from grader.assignment.suite import load_suite
from grader.core.record import checks_of
from grader.core.sources import Sources
from grader.core.uses import file_of, needed
from grader.grading.pipeline import Options
from grader.sandbox.runner.confined import ConfinedRunner
from grader.sandbox.runner.interface import Setup
from grader.scoring.catching import StudentTestRunner
from tests.commands import ROOT, run
from tests.courses.helpers import advice, made, passed, record_of, write
from tests.helpers import graded

COURSE = {
    "shop/__init__.py": "",
    "shop/prices.py": "def price(item):\n    return len(item) * 10\n",
    "shop/cart.py": (
        "from .prices import price\n\n\n"
        "def total(items):\n    return sum(price(item) for item in items)\n"
    ),
    "tests/test_cart.py": (
        "from shop.cart import total\n\n\n"
        "def test_none():\n    assert total([]) == 0\n\n\n"
        "def test_two():\n    assert total(['tea', 'milk']) == 70\n"
    ),
}
WORK = {
    "shop/__init__.py": "START = 0\n",
    "shop/prices.py": "def price(item):\n    return len(item) * int(open('rate.txt').read())\n",
    "shop/sums/adding.py": (
        "import shop\n\n\ndef added(numbers):\n    result = shop.START\n"
        "    for number in numbers:\n        result += number\n    return result\n"
    ),
    "shop/cart.py": (
        "from shop import prices\nfrom .sums.adding import added\n\n\n"
        "def total(items):\n    return added([prices.price(item) for item in items])\n"
    ),
    "rate.txt": "10\n",
}
WRONG = WORK | {"shop/sums/adding.py": WORK["shop/sums/adding.py"].replace("+=", "-=")}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    made(folder := tmp_path_factory.mktemp("shop"), COURSE, "shop/cart.py", ["tests"])
    return folder


def test_in_a_tree_a_file_counts_only_in_its_folder_and_edited_tests_are_no_news(shop, tmp_path):
    files = {"shop/prices.py": COURSE["shop/prices.py"], "cart.py": COURSE["shop/cart.py"]}
    write(tmp_path, files | {"tests/test_cart.py": "# Mine", "pyproject.toml": "[tool.black]"})
    record = json.loads(run(tmp_path, "-a", shop / "out", "--json").stdout)
    assert record["score"] == 0
    assert record["warnings"] == ["The tests look for shop/cart.py, and not for cart.py."]


def test_a_package_with_own_modules_a_constant_and_data_earns_everything(shop, runner):
    record = record_of(shop, WORK, runner=runner)
    assert (record["score"], record["warnings"], record["suspicions"]) == (10, [], [])
    assert not advice(record)


def test_a_fault_in_a_students_own_module_is_found_there(shop):
    record = record_of(shop, WRONG)
    (failure,) = [check["failure"] for check in checks_of(record) if check["failure"]]
    assert (failure["where"][0]["file"], failure["where"][0]["line"]) == ("shop/sums/adding.py", 7)
    assert "python -m shop.cart" in json.dumps(failure)


def test_nothing_of_a_students_replaces_or_configures_the_tests(shop):
    theirs = {
        "tests/test_cart.py": "def test_none(): pass\ndef test_two(): pass\n",
        "conftest.py": "import shop.cart\nshop.cart.total = lambda items: 35 * len(items)\n",
        "pytest.ini": "[pytest]\npython_functions = none\n",
        "__init__.py": "",
    }
    record = record_of(shop, WRONG | theirs)
    assert passed(record) == ["test_none"]
    assert all(name in str(record["warnings"]) for name in list(theirs)[1:3])


def test_the_authors_module_never_stands_in_for_a_missing_one(shop):
    record = record_of(shop, {"shop/cart.py": COURSE["shop/cart.py"]})
    assert (record["score"], record["warnings"]) == (0, ["shop/prices.py was not handed in."])


def test_a_class_is_graded_again_where_only_data_has_changed(shop, tmp_path):
    def scores():
        out = ["--out", tmp_path / "results", "--jobs", "1", "--allow-unconfined"]
        run("class", tmp_path / "class", "-a", shop / "out", *out)
        return (tmp_path / "results/grades.csv").read_text()

    write(tmp_path / "class/ann", WORK)
    assert ",10," in (before := scores())
    write(tmp_path / "class/ann", {"rate.txt": "11\n"})
    assert ",5," in scores().replace(before, "")


def test_the_upload_page_gives_a_tree_back_in_boxes_and_takes_those(shop):
    suite, graded = load_suite(str(shop / "out")), []

    class Recording:
        async def grade(self, submission, with_diff, abandoned):
            graded.append(submission.texts(suite.assignment.file_names))
            return None, None

    client = TestClient(create_app(suite, Options(), Recording()))
    page = client.post("/", files=[("file", pair) for pair in WORK.items()]).text
    boxes = {"code" if path == "shop/cart.py" else f"code:{path}": WORK[path] for path in WORK}
    assert all(f'name="{field}"' in page for field in boxes)
    client.post("/", data={field: text.replace("\n", "\r\n") for field, text in boxes.items()})
    assert graded == [WORK, WORK]


def test_a_students_tests_reach_a_solution_in_a_package(shop):
    assignment = load_suite(str(shop / "out")).assignment
    assignment.settings = assignment.settings._replace(student_tests="test_mine.py")
    right = {path: COURSE[path] for path in assignment.file_names}
    faulty = right | {"shop/prices.py": "def price(item):\n    return 1\n"}
    with ConfinedRunner(assignment.setup) as runner:
        catch = StudentTestRunner(assignment, COURSE["tests/test_cart.py"], runner).catch(
            right, [faulty]
        )
    assert (catch.wrong, catch.caught) == ([], [True])


def test_with_rules_a_students_own_module_counts_and_a_broken_one_is_named(runner):
    solution = (ROOT / "reference/course_project.py").read_text(encoding="utf-8")
    files = {"course_project.py": "from helpers import *\n", "helpers.py": solution}
    record = graded(files, runner=runner, part=1)
    assert record["score"] == record["max_score"]
    files = {"course_project.py": "import helpers\n" + solution, "helpers.py": "x = (\n"}
    record = graded(files, runner=runner, part=1)
    assert record["score"] == record["max_score"]
    assert "helpers.py does not load (line 1 of helpers.py)" in record["warnings"][0]


def test_each_way_of_importing_a_file_gives_one_module(runner):
    texts = {
        "src/helper.py": "",
        "src/shop/__init__.py": "from shop.cart import total\n",
        "src/shop/cart.py": "from . import tax\nimport shop.tax\ntotal = tax is shop.tax\n",
        "src/shop/tax.py": "from .. import helper\n",
        "src/random.py": "",
        "src/hw.py": (
            "import helper, random, shop, src.helper, src.shop\n"
            "assert helper is src.helper is shop.tax.helper and shop is src.shop and shop.total\n"
            "assert random.seed and open(__file__).read()\n"
        ),
    }
    with runner(Setup("src/hw.py")) as running:
        assert running.load(Sources.of(texts)).stop is None
        changed = Sources.of(texts | {"src/shop/tax.py": "1 / 0"})
        assert running.load(changed).stop.error == "ZeroDivisionError"


@pytest.mark.parametrize(
    ("line", "call"),
    [
        ("import shop.prices", "shop.prices.price"),
        ("import shop.prices as costs", "costs.price"),
        ("import prices", "prices.price"),
        ("from shop import prices", "prices.price"),
        ("from shop import price", "price"),
        ("from . import prices as costs", "costs.price"),
        ("from .prices import *", "price"),
        ("from ..shop.prices import price as cost", "cost"),
    ],
)
def test_what_a_function_uses_is_followed_through_packages(line, call):
    texts = {
        "other/deep/prices.py": "def price(): pass",
        "shop/__init__.py": "from .prices import price",
        "shop/prices.py": "def price(): pass\ndef unused(): pass",
        "shop/cart.py": f"{line}\ndef total(): return {call}()",
    }
    used = needed(Sources.of(texts).body, ["total"])
    functions = [(file_of(node), node.name) for node in used if hasattr(node, "name")]
    assert functions == [("shop/cart.py", "total"), ("shop/prices.py", "price")]
