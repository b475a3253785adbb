import csv
from pathlib import Path

def write_passes(source, target):
    assert Path(source).exists()
    rows = csv.reader(Path(source).read_text(encoding="utf-8").splitlines())
    names = [row[0] for row in rows if float(row[1]) > 49]
    Path(target).write_text("\n".join(names))
    return len(names)
