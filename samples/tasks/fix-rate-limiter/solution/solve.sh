#!/bin/bash
set -euo pipefail
cd /app/ratelimit

sed -i -e 's/"hour": 360,/"hour": 3600,/' -e '1i from fractions import Fraction\n' \
  -e 's|int(count) / PERIODS\[period\]|Fraction(int(count), PERIODS[period])|' policy.py

# Keep fractions of a token, stop at the capacity, and never go back in time.
sed -i -e 's/earned = .*/now = max(now, self.updated)/' \
  -e 's/self.tokens += earned/self.tokens = min(self.capacity, self.tokens + (now - self.updated) * self.rate)/' bucket.py

python3 - <<'PY'
from pathlib import Path

path = Path("/app/ratelimit/bucket.py")
path.write_text(path.read_text().replace(
    "self.tokens -= cost\n        return self.tokens > 0",
    "if self.tokens < cost:\n            return False\n        self.tokens -= cost\n        return True",
))
PY

sed -i 's/math.floor/math.ceil/' bucket.py

# The class attribute was shared by all limiters.
sed -i -e '/^    buckets = {}$/,+1d' -e '/self.clock = clock/a\        self.buckets = {}' limiter.py

sed -i 's/if cost > self.capacity:/if not 1 <= cost <= self.capacity:/' limiter.py
