import math
import unittest
from collections import defaultdict
from pathlib import Path


def percentile(values, share):
    return sorted(values)[math.ceil(len(values) * share / 100) - 1]


class LatencyPercentiles(unittest.TestCase):
    def test_percentiles_match_the_log(self):
        latencies = defaultdict(list)
        for line in Path("/app/requests.log").read_text().splitlines():
            endpoint, ms = line.split()
            latencies[endpoint].append(int(ms))
        expected = [
            f"{endpoint} p50={percentile(values, 50)} p95={percentile(values, 95)}"
            for endpoint, values in sorted(latencies.items())
        ]
        self.assertEqual(Path("/app/percentiles.txt").read_text().splitlines(), expected)


if __name__ == "__main__":
    unittest.main()
