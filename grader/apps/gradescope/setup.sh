#!/usr/bin/env bash
# Gradescope runs this once, as root, to build the image. The system's python3 is left as it is.
set -euo pipefail
umask 022
source_dir=$(cd "$(dirname "$0")" && pwd)
[ -f "$source_dir/requirements.txt" ] || source_dir=/autograder/source
home=${GRADE_HOME:-/opt/grade}
mkdir -p "$home"
# The Python that the assignment was made with. Its packages are pinned for that one.
read -r version <"$source_dir/python.txt"

if ! python3 -m pip --version >/dev/null 2>&1; then
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get install -y python3-pip
fi
tools=$(mktemp -d)
trap 'rm -rf "$tools"' EXIT
python3 -m pip install --quiet --target "$tools" pip

# Students' code may run as nobody, so it needs a Python that nobody can run.
suitable() {
    "$1" -S -c '
import os, sys
if os.getuid() == 0:
    os.setgroups([]); os.setgid(65534); os.setuid(65534)
import ctypes, decimal
found = "%d.%d" % sys.version_info[:2]
sys.exit(found != sys.argv[1] or sys.version_info.releaselevel != "final")' "$version" 2>/dev/null
}
find_python() {
    for candidate in "$home"/pythons/*/bin/python3 $(type -aP "python$version" python3); do
        if suitable "$candidate"; then
            "$candidate" -S -c 'import os, sys; print(os.path.realpath(sys.executable))'
            return
        fi
    done
    return 1
}
if ! python=$(find_python); then
    command -v uv >/dev/null || python3 -m pip install --quiet --target "$tools/uv" uv
    PATH="$PATH:$tools/uv/bin" uv python install --no-bin --install-dir "$home/pythons" "$version"
    python=$(find_python) || { echo "setup.sh: no usable Python $version" >&2; exit 1; }
fi
ln -sfn "$python" "$home/python"

rm -rf "$home/packages"
PYTHONPATH=$tools "$python" -m pip install --quiet --target "$home/packages" \
    --requirement "$source_dir/requirements.txt"
# What the assignment itself needs stays open to the students' code.
rm -rf "$home/libraries"
if [ -f "$source_dir/libraries.txt" ]; then
    PYTHONPATH=$tools "$python" -m pip install --quiet --target "$home/libraries" \
        --requirement "$source_dir/libraries.txt"
fi
"$python" -m compileall -q "$source_dir/grader"
chmod go-rwx "$home/packages" "$source_dir"
