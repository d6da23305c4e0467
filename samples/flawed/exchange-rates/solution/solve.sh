#!/bin/bash
set -euo pipefail

echo id,eur > /app/expenses-eur.csv
python3 - >> /app/expenses-eur.csv <<'PY'
import csv
from decimal import ROUND_HALF_UP, Decimal

rates = list(csv.DictReader(open("/app/rates.csv")))
for expense in csv.DictReader(open("/app/expenses.csv")):
    known = [rate for rate in rates if rate["currency"] == expense["currency"] and rate["date"] <= expense["date"]]
    euros = Decimal(expense["amount"]) * Decimal(max(known, key=lambda rate: rate["date"])["eur"])
    print(f"{expense['id']},{euros.quantize(Decimal('0.01'), ROUND_HALF_UP)}")
PY
