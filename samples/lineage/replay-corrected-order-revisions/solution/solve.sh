#!/bin/bash
set -euo pipefail

mkdir -p /app/out

python3 - <<'PY'
import csv
import re
from datetime import date
from decimal import Decimal
from pathlib import Path

# A header may be glued to the last field of the export before it.
# The first alternative consumes quoted text, so that nothing in it counts as a header.
HEADER = rb'"[^"]*"|(?:\xef\xbb\xbf)?(order_id(?:;(?:revision|customer|date|amount)){4})\r?\n'
FIELD = rb'(?:"((?:[^"]|"")*)"|([^;\r\n"]*))(;|\r?\n)'


def records(body):
    """Yields lists of undecoded values. An omitted value is None, a cleared one is empty."""
    record = []
    for field in re.finditer(FIELD, body + b"\n"):
        if field.group(1) is not None:
            record.append(field.group(1).replace(b'""', b'"'))
        else:
            record.append(field.group(2) or None)
        if field.group(3) != b";":
            if record != [None]:
                yield record
            record = []


def encoding_of(rows):
    """Windows-1252 can be valid UTF-8 by chance, so the date and amount columns decide."""
    for row in rows:
        if re.fullmatch(rb"\d{2}\.\d{2}\.\d{4}", row["date"] or b""):
            return "cp1252"
        if re.search(rb",\d{2}(?!\d)", row["amount"] or b""):
            return "cp1252"
    return "utf-8"


data = Path("/app/data/orders-export.csv").read_bytes()
headers = [match for match in re.finditer(HEADER, data) if match.group(1)]
ends = [match.start() for match in headers[1:]] + [len(data)]

revisions = {}
for header, end in zip(headers, ends):
    columns = header.group(1).decode("ascii").split(";")
    rows = [dict(zip(columns, record)) for record in records(data[header.end():end])]
    encoding = encoding_of(rows)
    for raw in rows:
        row = {name: None if value is None else value.decode(encoding) for name, value in raw.items()}
        revisions.setdefault(int(row["order_id"]), {})[int(row["revision"])] = row

entries = {}
for line in Path("/app/data/corrections.txt").read_text(encoding="utf-8").splitlines():
    if line.strip():
        number, action, *arguments = line.split()
        entries[int(number)] = (action, [int(argument) for argument in arguments])

# Only a higher entry can cancel an entry, so one pass from the top settles them all.
cancelled = set()
for number in sorted(entries, reverse=True):
    action, arguments = entries[number]
    if number not in cancelled and action == "undo":
        cancelled.add(arguments[0])

for number in sorted(entries):
    action, arguments = entries[number]
    if number in cancelled or action == "undo":
        continue
    if action == "drop":
        a, r = arguments
        revisions.get(a, {}).pop(r, None)
    elif action == "move":
        a, r, b, s = arguments
        if r in revisions.get(a, {}) and s not in revisions.get(b, {}):
            revisions.setdefault(b, {})[s] = revisions[a].pop(r)
    elif action == "merge":
        a, b = arguments
        offset = max(revisions.get(b, {}), default=0)
        for r, row in revisions.pop(a, {}).items():
            revisions.setdefault(b, {})[r + offset] = row

latest = {}
for order, history in revisions.items():
    if not history:
        continue
    state = {"customer": "", "date": "", "amount": ""}
    # A row's own revision field is stale after a move or merge, so the keys give the order.
    for revision in sorted(history):
        row = history[revision]
        for name in ("customer", "date", "amount"):
            if row[name] is not None:
                state[name] = row[name]
    latest[order] = state

rejected = []
with open("/app/out/orders.csv", "w", encoding="utf-8", newline="") as target:
    out = csv.writer(target, lineterminator="\n")
    out.writerow(["order_id", "customer", "date", "amount"])
    for order in sorted(latest):
        row = latest[order]
        try:
            day = date.fromisoformat(re.sub(r"(\d{2})\.(\d{2})\.(\d{4})", r"\3-\2-\1", row["date"]))
            cents = int(re.sub(r"[^0-9]", "", row["amount"]))
        except ValueError:
            rejected.append(order)
            continue
        if any(mark in row["amount"] for mark in ("-", "\u2212", "(")):
            cents = -cents
        out.writerow([order, row["customer"].strip(), day.isoformat(), Decimal(cents).scaleb(-2)])

Path("/app/out/rejected.txt").write_text("".join(f"{order}\n" for order in rejected), encoding="utf-8")
PY
