"""A marker in every file that only the staff has turns up in nothing that is public."""

import json
import random
import re

import pytest

from grader.assignment.export import exported
from grader.assignment.suite import load_suite
from grader.assignment.task import task_of
from grader.feedback.reports.findings import concealed
from grader.feedback.reports.html import report_page
from tests.courses.helpers import made, passed, record_of

pytestmark = pytest.mark.slow

# Every secret is a number of this form, so that it can also stand in a call.
MARKER = re.compile(r"90417\d\d")
HIDING = "from gradescope_utils.autograder_utils.decorators import visibility\n"
# Each is a way to keep the secret N: the lines before the tests, and a test's expression for it.
KEEPERS = {
    "a constant": ("SECRET = {N}\n", "SECRET"),
    "a table": ("TABLE = {{'open': 1}}\nTABLE['shut'] = {N}\n", "TABLE['shut']"),
    "a helper module": ("from keeper import SECRET\n", "SECRET"),
    "a data file": ("", "int(open('tests/secret.txt').read())"),
    "a model solution": ("import model\n", "model.double({N}) // 2"),
}
HIDDEN_TESTS = {
    "in a file of their own": "def test_shut(): assert double({V}) == 2 * {V}\n",
    "beside the visible ones": "@visibility('hidden')\n"
    "def test_shut(): assert double({V}) == 2 * {V}\n",
    "made in a loop": "for name in 'ab':\n"
    "    def check(): assert double({V}) == 2 * {V}\n"
    "    globals()['test_' + name] = visibility('hidden')(check)\n",
}


def generated_course(seed):
    """Return its files, its further options, and whether students can run the visible test."""
    chance = random.Random(seed)
    markers = (f"90417{number:02}" for number in chance.sample(range(100), 100))
    before, value = list(KEEPERS.values())[seed % len(KEEPERS)]
    way, hidden = list(HIDDEN_TESTS.items())[seed % len(HIDDEN_TESTS)]
    opening = f"from hw import double\n{HIDING}"
    visible = "def test_open(): assert double(4) == 8\n"
    secret = (before + hidden.replace("{V}", value)).format(N=next(markers))
    files = {
        "hw.py": f"def double(number):\n    return 2 * number  # {next(markers)}\n",
        "tests/keeper.py": f"SECRET = {next(markers)}\n",
        "tests/secret.txt": next(markers),
        "tests/model.py": f"def double(number):\n    return number + number  # {next(markers)}\n",
        "tests/conftest.py": f"import pytest\n@pytest.fixture\ndef own(): return {next(markers)}",
        "marks.csv": next(markers),
    }
    if way == "in a file of their own":
        files |= {"tests/test_open.py": opening + visible, "tests/test_shut.py": opening + secret}
        return files, {"hidden": ["tests/test_shut.py"]}, True
    return files | {"tests/test_all.py": opening + visible + secret}, {}, False


@pytest.mark.parametrize("seed", range(len(KEEPERS) + 1))
def test_no_public_output_holds_a_marker(tmp_path, seed):
    pytest.importorskip("gradescope_utils")
    files, options, is_public = generated_course(seed)
    made(tmp_path, files, tests=["tests"], **options)
    out = tmp_path / "out"
    suite = load_suite(str(out))
    stored = {path: path.read_text() for path in out.rglob("*") if path.is_file()}
    assert any(MARKER.search(text) for path, text in stored.items() if "tests" in path.parts)

    outputs = [text for path, text in stored.items() if "reference" not in path.parts]
    site = exported(suite, is_public=True)
    outputs += [data.decode() for name, data in site.items() if name.startswith("assignment/")]
    outputs += [task_of(suite.assignment), *map(bytes.decode, suite.assignment.handouts().values())]
    telling = "def double(number):\n    raise ValueError(number)\n"
    shown = record_of(tmp_path, telling, examples_only=True)
    outputs += [json.dumps(shown), report_page(shown)]
    if not options:  # a test that is hidden for good shows in no feedback either
        outputs.append(json.dumps(concealed(record_of(tmp_path, telling))))
    assert MARKER.findall("\n".join(outputs)) == []

    assert passed(record_of(tmp_path, files["hw.py"], examples_only=True)) == ["test_open"]
    assert ("tests/test_open.py" in suite.assignment.handouts()) == is_public
