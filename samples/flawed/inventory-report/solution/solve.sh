#!/bin/bash
set -euo pipefail

echo sku,on_hand > /app/report.csv
awk -F, 'NR > 1 { stock[$2] += ($3 == "shipped" ? -$4 : $4) } END { for (sku in stock) print sku "," stock[sku] }' /app/movements.csv |
  sort >> /app/report.csv
