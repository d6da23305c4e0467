#!/bin/bash
set -euo pipefail

python3 - <<'PYTHON'
import csv

with open("/app/team.csv") as team:
    away = {row["name"]: row["away"].split() for row in csv.DictReader(team)}


def complete(names):
    if len(names) == 14:
        return names
    for name in away:
        is_free = str(len(names) + 1) not in away[name]
        if is_free and names.count(name) < 4 and names[-1:] != [name]:
            if rota := complete(names + [name]):
                return rota
    return None


with open("/app/rota.csv", "w") as out:
    print("day,name", file=out)
    for day, name in enumerate(complete([]), 1):
        print(f"{day},{name}", file=out)
PYTHON
