#!/bin/bash
set -euo pipefail
cd /var/log/dispatch

mkdir -p /tmp/days

for service in api worker; do
  awk -v service="$service" '
    /^[0-9]+-[0-9]+-[0-9]+T/ { day = substr($0, 1, 10) }
    { print > ("/tmp/days/" service "-" day ".log") }
  ' "$service.log"
done

# Writing into the live logs, not replacing them, keeps their owner and mode.
for service in api worker; do
  cat "/tmp/days/$service-2025-06-15.log" > "$service.log"
done

# A gzip file may hold several streams, one after another.
for day in /tmp/days/*.log; do
  gzip -n < "$day" >> "archive/${day##*/}.gz"
done

{ seq -f '2025-06-%02g' 8 14; grep '^[0-9]' /etc/dispatch/legal-hold; } > /tmp/days/keep
find archive -type f | grep -vFf /tmp/days/keep | xargs rm

chown root:adm archive/*
chmod 640 archive/*
