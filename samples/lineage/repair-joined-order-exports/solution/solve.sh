#!/bin/bash
set -euo pipefail

mkdir -p /app/out

python3 - <<'PY'
import csv
import io
import re
from datetime import date
from decimal import Decimal
from pathlib import Path

data = Path("/app/data/orders-export.csv").read_bytes().replace(b"\xef\xbb\xbf", b"")

# A header may be glued to the last field of the export before it.
parts = [part for part in re.split(rb"(?=order_id;)", data) if part]

latest = {}
for part in parts:
    # Windows-1252 can be valid UTF-8 by chance, so the date format decides.
    text = part.decode("cp1252" if re.search(rb"\d{2}\.\d{2}\.\d{4}", part) else "utf-8")
    for row in csv.DictReader(io.StringIO(text, newline=""), delimiter=";"):
        order = int(row["order_id"])
        if order not in latest or int(row["revision"]) > int(latest[order]["revision"]):
            latest[order] = row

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
