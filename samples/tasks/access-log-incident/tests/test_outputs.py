import csv
import json
import unittest
from pathlib import Path


def report():
    return json.loads(Path("/app/incident/report.json").read_text())


class IncidentReport(unittest.TestCase):
    def test_failed_logins_are_counted_per_client(self):
        lines = Path("/app/incident/failed-logins.csv").read_text().splitlines()
        self.assertEqual(
            [row for row in csv.reader(lines) if row],
            [["client", "failures"], ["203.0.113.77", "87"], ["198.51.100.7", "58"], ["10.0.8.15", "10"]],
        )

    def test_report_has_exactly_the_four_keys(self):
        self.assertEqual(set(report()), {"attacker", "first_attempt", "last_attempt", "compromised_accounts"})

    def test_attacker(self):
        self.assertEqual(report()["attacker"], "203.0.113.77")

    def test_attack_window(self):
        self.assertEqual(report()["first_attempt"], "2025-03-10T22:30:27Z")
        self.assertEqual(report()["last_attempt"], "2025-03-11T01:24:56Z")

    def test_compromised_accounts(self):
        self.assertEqual(report()["compromised_accounts"], ["bruno", "goran", "jolene"])


if __name__ == "__main__":
    unittest.main()
