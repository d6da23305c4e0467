#!/bin/bash
# Unpacks the logs, and picks out the logins.

mkdir -p /app/incident /tmp/triage
gzip -cdf /var/log/shop/access.log* > /tmp/triage/all.log
awk '$5 == "\"POST" && $6 ~ /^\/login($|\?)/ && ($8 == 401 || $8 == 302) {
  client = ($1 ~ /^10\.0\.0\./) ? $NF : $1
  gsub(/"/, "", client)
  print substr($4, 2, 20), client, $8, $3
}' /tmp/triage/all.log | sort > /tmp/triage/logins
