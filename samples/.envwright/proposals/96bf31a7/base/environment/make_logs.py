"""Writes the live logs and the old archives, the same on every build."""

import gzip
import random
import sys
from pathlib import Path

rng = random.Random(15)


def records(days, hour):
    lines = []
    for minute, day in enumerate(days):
        stamp, job = f"2025-{day}T{hour}:{minute:02}:{rng.randrange(60):02}Z", rng.randrange(1000, 9999)
        if minute % 4 == 1:
            lines.append(f"{stamp} ERROR job {job} failed\nTraceback (most recent call last):")
            lines.append(f'  File "route.py", line {rng.randrange(10, 90)}, in assign\nTimeoutError: due 2025-06-15T08:00:00Z')
        else:
            lines.append(f"{stamp} INFO job {job} assigned to van {rng.randrange(1, 30)}")
    return "".join(f"{line}\n" for line in lines).encode()


folder = Path(sys.argv[1])
(folder / "archive").mkdir(parents=True)
for service, days in {
    "api": "05-19 05-27 06-07 06-08 06-12",
    "worker": "05-19 06-02 06-09",
}.items():
    for day in days.split():
        (folder / f"archive/{service}-2025-{day}.log.gz").write_bytes(gzip.compress(records([day] * 3, "07"), mtime=0))

(folder / "api.log").write_bytes(records("06-12 06-12 06-13 06-13 06-14 06-13 06-15 06-14 06-15 06-15 06-14 06-15".split(), 11))
(folder / "worker.log").write_bytes(records("06-13 06-03 06-13 06-05 06-14 06-15 06-14 06-15 06-13 06-15".split(), 11))
