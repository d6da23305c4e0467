import json
import subprocess
import sys
import unittest
from pathlib import Path

ALLOWED = [True, 0]


def wait(seconds):
    return [False, seconds]


# Rates and times are exact in binary, so that floats and fractions give the same results.
class RateLimiter(unittest.TestCase):
    def play(self, *steps):
        """Each step is (policy, time, key, optional cost, expected result)."""
        run = subprocess.run(
            [sys.executable, "-I", "-B", Path(__file__).with_name("replay.py")],
            input=json.dumps([step[:-1] for step in steps]),
            capture_output=True,
            text=True,
            timeout=5,
        )
        self.assertEqual(run.returncode, 0, run.stderr)
        self.assertEqual(json.loads(run.stdout.splitlines()[-1]), [step[-1] for step in steps])

    def test_a_full_bucket_allows_exactly_its_capacity(self):
        self.play(("2/second", 50, "a", ALLOWED), ("2/second", 50, "a", ALLOWED), ("2/second", 50, "a", wait(1)))

    def test_each_period_has_its_length(self):
        for count, period, seconds in [(4, "second", 1), (15, "minute", 60), (225, "hour", 3600), (675, "day", 86400)]:
            policy = f"{count}/{period}"
            self.play(
                (policy, 0, "a", count, ALLOWED),
                (policy, 0, "a", count, wait(seconds)),
                (policy, seconds, "a", count, ALLOWED),
            )

    def test_polling_loses_no_tokens_and_costs_none(self):
        polls = [("15/minute", second, "a", wait(4 - second)) for second in range(4)]
        self.play(("15/minute", 0, "a", 15, ALLOWED), *polls, ("15/minute", 4, "a", ALLOWED))

    def test_idle_time_does_not_overfill(self):
        self.play(
            ("30/minute", 0, "a", ALLOWED),
            ("30/minute", 9000, "a", 30, ALLOWED),
            ("30/minute", 9000, "a", wait(2)),
        )

    def test_retry_after_is_rounded_up(self):
        self.play(("15/minute", 0, "a", 14, ALLOWED), ("15/minute", 0.75, "a", 3, wait(8)))

    def test_keys_and_limiters_are_independent(self):
        self.play(
            ("1/second", 0, "a", ALLOWED),
            ("1/second", 0, "b", ALLOWED),
            ("8/second", 0, "a", 8, ALLOWED),
            ("1/second", 0, "a", wait(1)),
        )

    def test_clock_stepping_backwards(self):
        self.play(
            ("60/minute", 100, "a", 58, ALLOWED),
            ("60/minute", 40, "a", 2, ALLOWED),
            ("60/minute", 100, "a", wait(1)),
            ("60/minute", 101, "a", ALLOWED),
        )

    def test_impossible_costs_are_refused(self):
        self.play(*[("4/second", 0, "a", cost, "ValueError") for cost in (0, -3, 5)], ("4/second", 0, "a", 4, ALLOWED))


if __name__ == "__main__":
    unittest.main()
