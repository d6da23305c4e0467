#!/bin/bash
set -euo pipefail

sort -k1,1 -k2,2n /app/requests.log > /tmp/sorted
awk '
  function percentile(endpoint, p) { return ms[endpoint, int((count[endpoint] * p + 99) / 100)] }
  { ms[$1, ++count[$1]] = $2 }
  END { for (endpoint in count) print endpoint, "p50=" percentile(endpoint, 50), "p95=" percentile(endpoint, 95) }
' /tmp/sorted | sort > /app/percentiles.txt
