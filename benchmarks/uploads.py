"""Send 200 uploads from 50 clients, some of them looping, to a server of our own on loopback.

Run from the project's folder: python -m benchmarks.uploads
"""

import statistics
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx

from benchmarks.common import GRADE, ROOT, megabytes

UPLOADS, CLIENTS = 200, 50
REFERENCE = (ROOT / "reference/course_project.py").read_bytes()
# Each file with its right score. One upload in ten loops.
FILES = [
    *[(REFERENCE, 100), ((ROOT / "examples/two_slips.py").read_bytes(), 92)] * 4,
    (b"def attack(:", 0),
    (REFERENCE + b"\ndef attack(*args):\n    while True: pass\n", 80),
]


def upload(url: str, number: int) -> tuple[str, float]:
    data, score = FILES[number % len(FILES)]
    start = time.perf_counter()
    response = httpx.post(f"{url}api/grade", files={"file": data}, timeout=300, trust_env=False)
    outcome = f"refused with {response.status_code}"
    if response.status_code == 200:
        outcome = "right score" if response.json()["score"] == score else "WRONG SCORE"
    return outcome, time.perf_counter() - start


def main() -> None:
    with subprocess.Popen([GRADE, "serve", "--port", "0"], stdout=subprocess.PIPE) as server:
        assert server.stdout
        url = server.stdout.readline().decode().split()[-1]
        memory, health = [], []
        try:
            with ThreadPoolExecutor(CLIENTS) as pool, httpx.Client(trust_env=False) as client:
                start = time.perf_counter()
                jobs = [pool.submit(upload, url, number) for number in range(UPLOADS)]
                while not all(job.done() for job in jobs):
                    time.sleep(0.25)
                    health.append(client.get(f"{url}health", timeout=60).elapsed.total_seconds())
                    memory.append(megabytes(server.pid))
        finally:
            server.terminate()
    outcomes, waits = zip(*(job.result() for job in jobs), strict=True)
    quarter = len(memory) // 4
    print(f"{dict(Counter(outcomes))} in {time.perf_counter() - start:.0f} s")
    print(f"wait: median {statistics.median(waits):.1f} s, longest {max(waits):.1f} s")
    print(f"/health: median {statistics.median(health) * 1000:.0f} ms, longest {max(health):.2f} s")
    print("MB by quarter:", [round(max(memory[at * quarter :][:quarter])) for at in range(4)])


if __name__ == "__main__":
    main()
