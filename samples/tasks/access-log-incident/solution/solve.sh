#!/bin/bash
set -euo pipefail

mkdir -p /app/incident /tmp/triage
gzip -cdf /var/log/shop/access.log* > /tmp/triage/all.log

# One line per login: time, client, status, account.
awk '$5 == "\"POST" && $6 ~ /^\/login($|\?)/ && ($8 == 401 || $8 == 302) {
  client = ($1 ~ /^10\.0\.0\./) ? $NF : $1
  gsub(/"/, "", client)
  print substr($4, 2, 20), client, $8, $3
}' /tmp/triage/all.log | sort > /tmp/triage/logins

awk '$3 == 401 { print $2 }' /tmp/triage/logins | sort | uniq -c | sort -rn > /tmp/triage/ranking

awk 'BEGIN { print "client,failures" } $1 >= 10 { print $2 "," $1 }' /tmp/triage/ranking > /app/incident/failed-logins.csv

awk 'NR == 1 { attacker = $2 } NR != FNR && $2 == attacker' /tmp/triage/ranking /tmp/triage/logins > /tmp/triage/attack

python3 - > /app/incident/report.json <<'PY'
import json

attempts = [line.split() for line in open("/tmp/triage/attack")]
print(json.dumps({
    "attacker": attempts[0][1],
    "first_attempt": attempts[0][0],
    "last_attempt": attempts[-1][0],
    "compromised_accounts": sorted({account for _, _, status, account in attempts if status == "302"}),
}, indent=2))
PY
