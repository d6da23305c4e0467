#!/bin/bash
set -euo pipefail

mkdir -p /app/out /tmp/repair

# Each export starts with its own header, and has its own encoding.
csplit --quiet --elide-empty-files --prefix=/tmp/repair/part /app/data/orders-export.csv '/order_id;/' '{*}'
iconv -f WINDOWS-1252 -t UTF-8 /tmp/repair/part01 | tr -d '\r' | cat /tmp/repair/part00 - > /tmp/repair/utf8

grep '^[0-9]' /tmp/repair/utf8 | sort -t';' -k1,1n -k2,2nr | awk -F';' '!seen[$1]++' > /tmp/repair/latest

sed -E -i 's/;([0-9]{2})\.([0-9]{2})\.([0-9]{4});/;\3-\2-\1;/' /tmp/repair/latest

python3 - <<'PY'
import csv
import re
from datetime import date
from decimal import Decimal

with open("/tmp/repair/latest", encoding="utf-8") as source, open("/app/out/orders.csv", "w", encoding="utf-8") as target:
    out = csv.writer(target, lineterminator="\n")
    out.writerow(["order_id", "customer", "date", "amount"])
    for order, _, customer, day, amount in csv.reader(source, delimiter=";"):
        try:
            cents = int(re.sub(r"[^-0-9]", "", amount))
            out.writerow([order, customer.strip(), date.fromisoformat(day), Decimal(cents).scaleb(-2)])
        except ValueError:
            continue
PY

awk -F'[,;]' 'NR == FNR { kept[$1]; next } !($1 in kept) { print $1 }' /app/out/orders.csv /tmp/repair/latest > /app/out/rejected.txt
