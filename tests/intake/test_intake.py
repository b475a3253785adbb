"""Reading files as students hand them in."""

import bz2
import codecs
import gzip
import importlib.util
import io
import json
import os
import pickle
import random
import stat
import tarfile
import zipfile
from pathlib import Path

import pytest

from grader.core.errors import InputError
from grader.submission.intake import (
    MAX_FILE_BYTES,
    Refused,
    count_definitions,
    decode,
    header_lines,
    read_submission,
    uploaded,
    walk,
)

ROOT = Path(__file__).parents[2]
FUNCTIONS = ["place_ship", "attack"]
NAME = "course_project.py"
SOLUTION = """\
# Zo\u00eb Sample \u2013 it\u2019s mine
def place_ship(board, row, col):
    return board.cells[row][col] == "\u25a1"

def attack(board, row, col):
    return "\u26f5" in board.cells[row]
"""
OTHER = SOLUTION.replace("[row]", "[row - 1]")
TEMPLATE = '''\
def place_ship(
    board: Board, at: tuple[int, int]  # (row, col)
) -> bool:
    """Put a ship (if there is room):

return True."""
    # Your code here.
    return None

def attack(board, row, col): pass

if __name__ == "__main__":
    print(attack(1, 2, 3))
'''
COURSE_FILES = {
    name: (ROOT / "reference" / name).read_bytes()
    for name in ("battleship.py", "course_project_driver.py")
}
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs links and pipes")


def zipped(files, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name) if isinstance(name, str) else name, data, method)
    return buffer.getvalue()


def tarred():
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        archive.addfile(tarfile.TarInfo(NAME))
    return buffer.getvalue()


def entry_of_type(name, file_type):
    info = zipfile.ZipInfo(name)
    info.external_attr = (file_type | 0o644) << 16
    return info


def encrypted():
    data = bytearray(zipped({NAME: SOLUTION}))
    data[data.index(b"PK\x01\x02") + 8] |= 1
    return bytes(data)


def upload(data, name=NAME):
    return uploaded([(name, data)], FUNCTIONS, NAME)


@pytest.fixture(params=["folder", "zip"])
def hand_in(request, tmp_path):
    def read(files):
        path = tmp_path / "work"
        if request.param == "zip":
            path.write_bytes(zipped(files))
        else:
            path.mkdir()
            for name, data in files.items():
                (path / name).parent.mkdir(parents=True, exist_ok=True)
                (path / name).write_bytes(data if isinstance(data, bytes) else data.encode())
        return read_submission(path, FUNCTIONS, NAME)

    return read


@pytest.mark.parametrize("tail", ["", "\x1a", "\0" * 9])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "\r\r\n"])
def test_every_unicode_form_reads_the_same(line_end, tail):
    text = SOLUTION.replace("\n", line_end) + tail
    for encoding in ("utf-8", "utf-16-le", "utf-16-be"):
        assert upload(text.encode(encoding)).text == SOLUTION
        assert upload(text.encode(encoding) + b"\x1a").text == SOLUTION
    for encoding in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"):
        assert upload(("\ufeff" + text).encode(encoding)).text == SOLUTION


@pytest.mark.parametrize("codec", ["ascii", "utf-16", "nope", "rot13", "zlib", "unicode_escape"])
def test_a_coding_line_that_cannot_be_right_spoils_no_symbol(codec):
    text = f'# -*- coding: {codec} -*-\n# Zo\u00eb\u2019s \\n\nSHIP = "\u26f5"\n'
    assert decode(text.encode()) == text


@pytest.mark.parametrize(
    ("codec", "words"),
    [("gbk", "\u4f60\u597d \u25a1"), ("shift_jis", "\u8868 \u25ce"), ("koi8-r", "\u0434\u0430")],
)
def test_a_right_coding_line_is_followed(codec, words):
    text = f"#!/usr/bin/python\n# coding={codec}\nx = '{words}'\n"
    assert decode(text.encode(codec)) == text


def test_windows_1252_needs_no_coding_line():
    assert decode(b"# caf\xe9 \x93x\x94 Pe\xf1a\n") == "# caf\u00e9 \u201cx\u201d Pe\u00f1a\n"


def test_header_lines_are_the_leading_comments():
    text = "#!/usr/bin/python\n# coding: utf-8\n\n####\n#Sam Sample \n\n  ## ssample\nx = 1\n# no\n"
    assert header_lines(text) == ["Sam Sample", "ssample"]
    assert header_lines("") == header_lines("x = 1  # no") == []


@pytest.mark.parametrize(
    "name", ["course_project (1).py", NAME + ".txt", "battleship.py", "work", "a.pdf", ".hidden"]
)
def test_the_name_does_not_matter(tmp_path, name):
    (tmp_path / name).write_bytes(SOLUTION.encode())
    found = read_submission(tmp_path / name, FUNCTIONS, NAME)
    assert (found.name, found.text, found.problem) == (name, SOLUTION, None)
    assert found.data == SOLUTION.encode()
    assert pickle.loads(pickle.dumps(found)) == found == upload(found.data, f"C:\\work\\{name}")


@pytest.mark.parametrize("text", ["x = 1\n", "BMI = 2\n", "PK = 1", " \r\r\nx = 1", "# \0\n", "{}"])
def test_a_lone_text_file_is_always_source(text):
    assert upload(text.encode(), "notes").problem is None


NOT_SOURCE = {
    "PDF": b"%PDF-1.7\n" + b"x" * MAX_FILE_BYTES,
    "Word document": zipped({"[Content_Types].xml": "", "word/document.xml": SOLUTION}),
    "Word or other Office": b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(99),
    "RTF": b"{\\rtf1\\ansi\ndef attack(): return 1}",
    "OpenDocument": zipped({"mimetype": "", "content.xml": ""}),
    "notebook": codecs.BOM_UTF8 + json.dumps({"cells": [SOLUTION]}, indent=1).encode(),
    ".pyc": importlib.util.MAGIC_NUMBER + bytes(12) + b"\xe3",
    "image": b"\x89PNG\r\n\x1a\n",
    "web page": b"\n<!DOCTYPE html><pre>",
    "gzip": gzip.compress(b"x", mtime=0),
    "bzip2": bz2.compress(b"x"),
    "tar": tarred(),
    "RAR": b"Rar!\x1a\x07\x00",
    "7-Zip": b"7z\xbc\xaf\x27\x1c",
    "binary": random.Random(1).randbytes(2000),
    "damaged or incomplete zip": zipped({NAME: SOLUTION})[:-30],
    "damaged inside": zipped({NAME: SOLUTION}, zipfile.ZIP_STORED).replace(b"board", b"beard"),
    "password": encrypted(),
    "unusual zip method": zipped({NAME: SOLUTION}, zipfile.ZIP_BZIP2),
    "no Python file": zipped({}),
    "inside 2 others": zipped({"b.zip": zipped({"c.zip": zipped({NAME: SOLUTION})})}),
    "larger than 256 KB": b"#" * (MAX_FILE_BYTES + 1),
    "empty": b"\r\n ",
}


@pytest.mark.parametrize("kind", NOT_SOURCE)
def test_what_is_not_source_is_named_whatever_its_ending(kind):
    found = upload(NOT_SOURCE[kind])
    assert kind in found.problem
    assert (found.name, found.data, found.text) == (NAME, b"", "")


def test_a_file_at_the_size_limit_is_read_even_when_it_packs_well():
    data = SOLUTION.encode().ljust(MAX_FILE_BYTES, b"#")
    assert upload(data).data == upload(zipped({NAME: data})).data == data


@pytest.mark.parametrize(
    ("text", "counts"),
    [
        (SOLUTION, (2, 2)),
        (TEMPLATE, (0, 2)),
        (TEMPLATE + SOLUTION, (2, 2)),
        (TEMPLATE.replace("return None", "return True"), (1, 2)),
        (SOLUTION.replace("):", ")"), (2, 2)),
        ("attack = lambda *a: True\n", (1, 1)),
        ("class Board:\n    def attack(self):\n        return 1\n# def place_ship():\n", (0, 0)),
    ],
)
def test_written_functions_are_told_from_stubs(text, counts):
    assert count_definitions(text, FUNCTIONS) == counts


@pytest.mark.parametrize("piece", ["def attack(\n", " ", '"""', "\r", "def attack", "a"])
def test_a_repetitive_file_of_the_largest_size_is_read(piece):
    data = (SOLUTION + piece * MAX_FILE_BYTES).encode()[:MAX_FILE_BYTES]
    assert upload(data).problem is None


@pytest.mark.parametrize(
    ("files", "name"),
    [
        ({f"a/b/{NAME}": SOLUTION}, NAME),
        ({**COURSE_FILES, "mine": SOLUTION, "shot.png": NOT_SOURCE["image"]}, "mine"),
        ({NAME: TEMPLATE, "battleship.py": SOLUTION}, "battleship.py"),
        ({NAME: SOLUTION, "a.py": OTHER, "course_project (1).py": OTHER}, NAME),
        ({"course_project-1.py": SOLUTION, "a.py": OTHER}, "course_project-1.py"),
        ({"b.py": SOLUTION, "a.py~": OTHER}, "b.py"),
        ({NAME: OTHER.split("def attack")[0], "final.py": SOLUTION}, "final.py"),
        ({"a.py": SOLUTION, "b.py": SOLUTION.replace("\n", " \r\n")}, "a.py"),
        ({NAME: TEMPLATE, "inner.zip": zipped({"x/a.py": SOLUTION})}, "a.py"),
        ({"a.py": SOLUTION, "env/pyvenv.cfg": "", f"env/lib/{NAME}": OTHER}, "a.py"),
        (
            {"a.py": SOLUTION} | {f"{d}/{NAME}": OTHER for d in ("__MACOSX", ".idea", "venv")},
            "a.py",
        ),
        ({f"{n}.txt": "note" for n in range(510)} | {"z.py": SOLUTION}, "z.py"),
    ],
)
def test_the_file_that_defines_the_functions_is_picked(hand_in, files, name):
    found = hand_in(files)
    assert (found.name, found.text, found.problem) == (name, SOLUTION, None)


def test_a_solution_with_a_syntax_error_still_beats_the_template(hand_in):
    broken = SOLUTION.replace("):", "")
    assert hand_in({**COURSE_FILES, NAME: TEMPLATE, "a.py": broken}).text == broken


def test_the_expected_name_is_taken_when_no_file_defines_anything(hand_in):
    assert hand_in({**COURSE_FILES, NAME: "def atack(): return 1"}).name == NAME


def test_two_different_solutions_are_both_named(hand_in):
    problem = hand_in({f"old/{NAME}": SOLUTION, f"new/{NAME}": OTHER}).problem
    assert f"old/{NAME}" in problem
    assert f"new/{NAME}" in problem


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({}, "work holds no Python file"),
        (COURSE_FILES, "battleship.py defines none of the graded functions"),
        ({"battleship.py": COURSE_FILES["battleship.py"]}, "defines none"),
        ({**COURSE_FILES, "mine.doc": NOT_SOURCE["RTF"]}, "mine.doc is a Word"),
    ],
)
def test_without_a_solution_the_problem_says_what_is_there(hand_in, files, words):
    assert words in hand_in(files).problem


@pytest.mark.parametrize(
    ("entry", "data", "words"),
    [
        ("../a.py", OTHER, "leads out"),
        ("a\\..\\..\\a.py", OTHER, "leads out"),
        ("/a.py", OTHER, "leads out"),
        ("C:\\a.py", OTHER, "leads out"),
        ("a/" * 40 + "a.py", OTHER, "32 folders deep"),
        (entry_of_type("a.py", stat.S_IFLNK), "b.py", "is a link"),
        (entry_of_type("a.py", stat.S_IFIFO), "", "device, pipe"),
        ("a.py", "#" * 5_000_000, "larger than 256 KB"),
    ],
    ids=range(8),
)
def test_a_bad_entry_is_refused_and_costs_only_itself(entry, data, words):
    assert words in upload(zipped({entry: data})).problem
    assert upload(zipped({entry: data, "./b.py": SOLUTION})).text == SOLUTION


@posix_only
def test_links_and_pipes_in_a_folder_are_not_opened(tmp_path):
    (tmp_path / "outside.py").write_bytes(SOLUTION.encode())
    work = tmp_path / "work"
    work.mkdir()
    (work / NAME).symlink_to(tmp_path / "outside.py")
    (work / "up").symlink_to(tmp_path)
    os.mkfifo(work / "pipe.py")
    problem = read_submission(work, FUNCTIONS, NAME).problem
    assert (problem.count("is a link"), problem.count("pipe or socket")) == (2, 1)
    assert read_submission(work / NAME, FUNCTIONS, NAME).text == SOLUTION
    with pytest.raises(InputError, match="pipe"):
        read_submission(work / "pipe.py", FUNCTIONS, NAME)


def test_too_many_entries_are_refused(tmp_path):
    for name in "abc":
        (tmp_path / name).touch()
    for source in (tmp_path, zipped(dict.fromkeys("abc", ""))):
        with pytest.raises(Refused, match="more than 2 entries"), walk(source, 2):
            pass


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "a.zip").open("wb") as file:
        file.truncate(257 << 20)
    assert "larger than 256 MB" in read_submission(tmp_path / "a.zip", FUNCTIONS, NAME).problem


def test_a_missing_or_unreadable_path_is_the_callers_mistake(tmp_path, monkeypatch):
    with pytest.raises(InputError, match=r"no file or folder named .*gone\.py"):
        read_submission(tmp_path / "gone.py", FUNCTIONS, NAME)

    def denied(*_):
        raise PermissionError(13, "Permission denied")

    (tmp_path / NAME).touch()
    monkeypatch.setattr(Path, "open", denied)
    with pytest.raises(InputError, match="Permission denied"):
        read_submission(tmp_path / NAME, FUNCTIONS, NAME)


def test_names_carry_no_escape_codes():
    found = upload(zipped({"\x1b[2Ja.pdf": b"%PDF-"}), "\x1b[31m\udcff.zip")
    assert (found.name + found.problem).isprintable()


def test_damaged_files_and_zips_never_raise():
    rng = random.Random(3)
    originals = [SOLUTION.encode(codec) for codec in ("utf-8", "utf-16", "utf-16-be", "utf-32")]
    originals += [b"# coding: gbk\n\xc4\xe3" + TEMPLATE.encode()]
    originals += 3 * [zipped({"a/b.py": SOLUTION, "\u00e9.zip": zipped({NAME: TEMPLATE})})]
    outcomes = set()
    for _ in range(3000):
        data = bytearray(rng.choice(originals))
        for _ in range(rng.randint(1, 4)):
            at, size = rng.randrange(len(data) + 1), rng.choice([1, 1, 2, 4, 60])
            data[at : at + size] = rng.choice(
                [rng.randbytes(size), bytes(size), b"\xff" * size, b""]
            )
        found = upload(bytes(data))
        assert bool(found.problem) != bool(found.text)
        assert b"\r" not in (decode(bytes(data)) + found.text + (found.problem or "")).encode()
        outcomes.add(found.problem is None)
    assert outcomes == {True, False}


@pytest.mark.parametrize(
    ("codec", "words"),
    [
        ("cp950", "\u8acb\u6aa2\u67e5\u908a\u754c\u689d\u4ef6"),
        ("gb18030", "\u8bf7\u68c0\u67e5\u8fb9\u754c\u6761\u4ef6"),
        ("cp949", "\uacbd\uacc4 \uc870\uac74\uc744 \ud655\uc778"),
        ("cp932", "\u3088\u304f\u3067\u304d\u307e\u3057\u305f"),
        ("cp1252", "it\u2019s Gr\u00f6\u00dfe"),
    ],
)
def test_a_comment_in_a_table_is_read_in_its_own_code_page(codec, words):
    text = f"student,comment\nsam,{words}\n"
    assert decode(text.encode(codec)) == text
