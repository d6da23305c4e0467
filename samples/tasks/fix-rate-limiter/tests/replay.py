"""Plays the requests on stdin against the limiter, in a process that does not hold the expected results."""

import json
import sys

requests = json.load(sys.stdin)
sys.path.append("/app")
from ratelimit import Limiter

now = 0
limiters = {}
results = []
for policy, now, *arguments in requests:
    if policy not in limiters:
        limiters[policy] = Limiter(policy, lambda: now)
    try:
        results.append(limiters[policy].check(*arguments))
    except ValueError:
        results.append("ValueError")
print(json.dumps(results))
