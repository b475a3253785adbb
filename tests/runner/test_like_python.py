"""The same programs under plain `python` and behind each runner. A new difference is a new row."""

import json
import random
import subprocess
import sys

import pytest

from grader.core.arguments import Start
from grader.core.cases.batch import Batch
from grader.core.cases.case import Given
from grader.core.cases.files import file_bytes
from grader.core.sources import Sources
from grader.sandbox.runner.interface import Function, Setup
from tests.helpers import RUNNERS

FILES = {"fruit.csv": b"apple;1\r\npe\xe4r;2\n", "notes/a.txt": b"one\ntwo\n", "raw.bin": bytes(9)}
HELPER = "COUNT = []\ndef area(): return __name__\nprint('imported')"
PROGRAMS = [
    "open('temp.txt', 'w').write('new'); os.replace('temp.txt', 'fruit.csv')",
    "print(sorted(os.listdir()), os.listdir('notes'), os.access('fruit.csv', os.R_OK))",
    "print(os.access('none', os.F_OK), os.path.getsize('raw.bin'), os.path.isdir('notes'))",
    "import tempfile\nwith tempfile.NamedTemporaryFile('w') as f: print(f.write('x'))",
    "import tempfile\nwith tempfile.TemporaryDirectory() as d: print(os.listdir(d))",
    "Path('new').touch(); Path('fruit.csv').touch()",
    "from io import open; print(open('notes/a.txt').read())",
    "out = open('notes/a.txt', 'w'); print(repr(open('notes/a.txt').read()))",
    "out = open('b', 'w'); out.write('unflushed'); print(repr(open('b').read()))",
    "open('fruit.csv', encode='utf-8')",
    "open('fruit.csv', 'append')",
    "open('notes/a.txt', 'a').write('three')",
    "open('fruit.csv', 'x')",
    "open('fruit.csv', encoding='utf-8').read()",
    "print(repr(open('fruit.csv', encoding='latin-1').read()), open('fruit.csv', 'rb').read())",
    "open('Fruit.csv')",
    "open('.\\\\fruit.csv')",
    "open('notes')",
    "open('none/a', 'w')",
    "f = open('notes/a.txt'); f.close(); f.read()",
    "open('notes/a.txt').write('x')",
    "import shutil; shutil.copy('raw.bin', 'notes'); shutil.copytree('notes', 'more')",
    "import shutil; shutil.move('raw.bin', 'b'); shutil.rmtree('notes')",
    "import glob; print(sorted(glob.glob('**/*.txt', recursive=True)))",
    "os.chdir('notes'); open('b', 'w').write(open('a.txt').read())",
    "print((Path(__file__).parent / 'notes' / 'a.txt').read_text(), Path(__file__).name)",
    "import sqlite3; sqlite3.connect('d').execute('create table t(a)'); os.remove('d')",
    "import pickle; pickle.dump([1], open('p', 'wb')); print(pickle.load(open('p', 'rb')))",
    "import helper; print(helper.area(), __name__, 'area' in globals())",
    "import helper, importlib; helper.COUNT.append(1); print(importlib.reload(helper).COUNT)",
    "from helper import area\ndef area(): return 'own'\nimport helper; print(helper.area())",
    "from helper import nothing",
    "import helper, inspect; print(inspect.getsource(helper.area))",
    "import importlib; Path('made.py').touch(); importlib.invalidate_caches(); import made, this",
    "import asyncio; print(asyncio.run(asyncio.sleep(0, 'done')))",
    "from zoneinfo import ZoneInfo; print(ZoneInfo('UTC'), ZoneInfo('Europe/Helsinki'))",
]
NAMES = ["fruit.csv", "notes", "notes/a.txt", "notes/b.txt", "new", "new/c.txt", "./raw.bin"]
OPERATIONS = [
    "open({0!r}, {mode!r}).close()",
    "(held := open({0!r}, {mode!r})).write({text!r})",
    "(held := open({0!r}, {mode!r})).read()",
    "held.close()",
    "held.seek(2)",
    "held.truncate()",
    "Path({0!r}).read_bytes()",
    "Path({0!r}).write_text({text!r})",
    "os.replace({0!r}, {1!r})",
    "os.remove({0!r})",
    "os.mkdir({0!r})",
    "os.rmdir({0!r})",
    "sorted(os.listdir({0!r}))",
    "os.path.exists({0!r})",
]
# Runs the file as `python main.py` does, and then says how it ended.
PLAIN = """
import json, runpy, sys
sys.path.insert(0, ".")
try:
    runpy.run_path("main.py", run_name="__main__")
    ending = None
except Exception as error:
    ending = [type(error).__name__, str(error).partition(" (")[0]]
json.dump(ending, sys.stderr)
"""


def generated(seed):
    rng, lines = random.Random(seed), []
    for _ in range(25):
        mode = rng.choice(["r", "w", "a", "x", "r+", "w+", "rb"])
        text = rng.choice(["", "x", "a\nb\n", "\u00e4"])
        step = rng.choice(OPERATIONS).format(*rng.sample(NAMES, 2), mode=mode, text=text)
        lines.append(f"try: print(repr({step}))\nexcept Exception as e: print(repr(e))")
    return "\n".join(lines)


def under_python(folder, texts):
    for name, data in (FILES | {name: it.encode() for name, it in texts.items()}).items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(data)
    command = [sys.executable, "-I", "-B", "-X", "utf8", "-c", PLAIN]
    ran = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
    paths = (it for it in folder.rglob("*") if it.is_file() and it.name not in texts)
    left = {it.relative_to(folder).as_posix(): it.read_bytes() for it in paths}
    return ran.stdout, json.loads(ran.stderr), left


def behind(runner, texts):
    case = Given(files=FILES).but(start=Start.RUN)
    with runner(Setup("main.py", modules=["helper.py"])) as running:
        job = Function(Sources.of(texts), "main.py", 5, prints=True), Batch([case], {})
        ((seen,),) = (run.seen for run in running.run([job]))
    left = {name: it for name, it in FILES.items() if name not in seen.removed}
    left |= {name: file_bytes(text) for name, text in seen.files.items()}
    ending = seen.stop and [seen.stop.error, seen.stop.detail.partition(" (")[0]]
    return "".join(turn.printed for turn in seen.dialogue), ending, left


@pytest.mark.parametrize("code", [*PROGRAMS, *range(30)])
def test_a_runner_does_what_python_does(code, tmp_path):
    code = generated(code) if type(code) is int else code
    texts = {"helper.py": HELPER, "main.py": f"import os\nfrom pathlib import Path\n{code}\n"}
    plain = under_python(tmp_path, texts)
    for runner in RUNNERS.values():
        assert behind(runner, texts) == plain, runner.__name__
