"""Arrays, series and frames."""

import json
import subprocess
import sys
import zipfile

import pytest

from grader.apps.gradescope.bundle import build
from grader.apps.site.building import build_site
from grader.core.errors import InputError
from grader.core.values import Table, about, pack, same, unpack
from grader.feedback.reports.text import render
from grader.sandbox.runner import packages
from tests.helpers import ROOT, failures, graded, run, scores, suite

NAN = float("nan")


def frame(cells, index=(0, 1), columns=("a", "b")):
    return Table("frame", [2, 2], ["float64"] * 2, cells, index, columns)


def test_shape_labels_and_values_count_and_types_of_number_do_not():
    expected = about(frame([1, 0.3, NAN, "x"]))
    assert same(expected, unpack(pack(frame([1.0, 0.1 + 0.2, NAN, "x"])), {}))
    others = [
        frame([1, 0.31, NAN, "x"]),
        frame([True, 0.3, NAN, "x"]),
        frame([1, 0.3, 0, "x"]),
        frame([1, 0.3, NAN, "x"], index=(0, 2)),
        frame([1, 0.3, NAN, "x"], columns=("b", "a")),
        Table("array", [2, 2], ["object"], [1, 0.3, NAN, "x"]),
        [[1, 0.3], [NAN, "x"]],
    ]
    assert [same(expected, it) for it in others] == [False] * len(others)
    with pytest.raises(ValueError, match="shape"):
        unpack(pack(frame([1, 2, 3])), {})


def python(code):
    return subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True)


@pytest.mark.slow
def test_real_ones_come_back_as_they_went():
    ran = python("""
import numpy as np, pandas as pd
from grader.core.values import copy, pack, same, show, unpack
days = pd.DataFrame({"n": [1, 2], "x": [0.5, None], "s": ["a", None], "b": [True, False]})
days["d"], days["c"] = pd.to_datetime(["2024-02-29", None]), pd.Categorical(["u", "v"])
for value in (days, days.set_index("n"), days[["n", "s"]][:0], days.groupby(["b", "n"]).x.sum()):
    assert copy(unpack(pack(value), {})).equals(value), value
for value in (np.arange(8).reshape(2, 2, 2), np.array(["ab", "c"]), np.zeros((0, 3)), np.array(5)):
    back = copy(unpack(pack(value), {}))
    assert np.array_equal(back, value) and back.dtype == value.dtype
for value in (days[["n", "x"]], days.x, np.eye(2)):
    assert same(value, eval(show(value)))
assert unpack(pack([np.int64(3), np.float32(0.5), np.True_]), {}) == [3, 0.5, True]
""")
    assert (ran.returncode, ran.stderr) == (0, "")


@pytest.mark.slow
def test_nothing_imports_them_for_another_assignment():
    ran = python("""
import sys
from tests.helpers import TWO_SLIPS, graded
assert graded(TWO_SLIPS.read_bytes())["score"] == 92
assert not {"numpy", "pandas"} & set(sys.modules)
""")
    assert (ran.returncode, ran.stderr) == (0, "")


SOLUTION = """import numpy as np
import pandas as pd
def scaled(values):
    return values / values.max()
def best(marks):
    return marks.groupby("group")["mark"].max().reset_index()
def total(path):
    return np.loadtxt(path).sum()
"""
TESTS = """import numpy as np, pandas as pd
from task import *
def test_scaled():
    np.testing.assert_allclose(scaled(np.array([1, 2, 4])), [0.25, 0.5, 1])
def test_best():
    marks = pd.DataFrame({"group": ["a", "b", "a"], "mark": [3, 5, 8]})
    pd.testing.assert_frame_equal(best(marks), pd.DataFrame({"group": ["a", "b"], "mark": [8, 5]}))
def test_total(tmp_path):
    (tmp_path / "n.txt").write_text("1\\n2\\n4\\n")
    assert total(str(tmp_path / "n.txt")) == 7
"""


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    (folder / "task.py").write_text(SOLUTION)
    (folder / "test_task.py").write_text(TESTS)
    ran = run(
        "new",
        "out",
        "--from",
        "task.py",
        "--tests",
        "test_task.py",
        "--added-points",
        10,
        cwd=folder,
    )
    assert ran.returncode == 0, ran.stderr
    return str(folder / "out")


@pytest.mark.slow
def test_from_tests_to_a_report_a_bundle_and_no_site(made, tmp_path, confined):
    other = SOLUTION.replace("np.loadtxt(path).sum()", "sum(map(float, open(path)))")
    assert scores(graded(other.replace("values.max()", "max(values)"), made)) == [20]
    record = graded(SOLUTION.replace('"].max()', '"].first()'), made)
    assert record["score"] <= 10
    assert {"landlock", "seccomp", "resource_limits"} <= set(record["protections"])
    marked = [line.split() for line in render(record).split("\n") if "> |" in line]
    assert marked and all("[" in line[-1] for line in marked)

    prying = f"open({__file__!r}).read()\n{SOLUTION}".replace("open", "__import__('_io').FileIO", 1)
    assert failures(graded(prying, made))[0]["error"] == "PermissionError"
    hog = SOLUTION.replace("values / values.max()", "np.ones(10**9)")
    assert "MemoryError" in render(graded(hog, made))

    (tmp_path / "b.zip").write_bytes(build(suite(made), "visible"))
    pinned = zipfile.ZipFile(tmp_path / "b.zip").read("libraries.txt").decode().split()
    assert f"pandas=={packages.installed(('pandas',)).versions['pandas']}" in pinned
    with pytest.raises(InputError, match="needs numpy and pandas"):
        build_site([suite(made)], tmp_path / "site", None)


@pytest.mark.slow
def test_from_a_type_hint_alone_to_a_written_file(tmp_path):
    source = """import pandas as pd
def save(days: pd.DataFrame, path: str) -> None:
    days.groupby("city")["rain"].sum().to_csv(path)
"""
    (tmp_path / "task.py").write_text(source)
    assert run("new", "out", "--from", "task.py", cwd=tmp_path).returncode == 0
    other = source.replace('["rain"].sum()', '.agg({"rain": "sum"})')
    found = [
        graded(it, str(tmp_path / "out"))["score"] for it in (other, source.replace("sum", "max"))
    ]
    assert found[0] == 10 > found[1]


@pytest.mark.slow
def test_rules_by_hand_get_real_arrays(by_hand, tmp_path):
    folder = by_hand("""
import numpy as np
part = Part("Double", "double(values)")
part.example(np.array([1, 2]), returns=np.array([2, 4]), points=1)
@part.rule(points=2, cases=lambda: [(np.eye(2),)])
def keeps_its_shape(call, values):
    "The shape stays."
    call.require(call.result.shape == values.shape, "that shape")
    call.changes_nothing()
""")
    with open(f"{folder}/assignment.toml", "a") as settings:
        settings.write('packages = ["numpy"]')
    found = []
    for body in ("return values * 2", "return (values * 2).ravel()", "values *= 2; return values"):
        (tmp_path / "mine.py").write_text(f"def double(values): {body}")
        found.append(json.loads(run(tmp_path / "mine.py", "-a", folder, "--json").stdout)["score"])
    assert found == [3, 1, 0]


def test_a_package_that_is_missing_is_nobodys_zero(by_hand, monkeypatch):
    folder = by_hand('part = Part("A", "f()")\npart.example(returns=1, points=1)')
    with open(f"{folder}/assignment.toml", "a") as settings:
        settings.write('packages = ["pandas"]')
    packages.installed.cache_clear()
    monkeypatch.setattr("importlib.metadata.Distribution.discover", lambda **_: iter(()))
    with pytest.raises(InputError, match="pip install pandas"):
        suite(folder)
