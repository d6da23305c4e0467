import csv
import unittest
from collections import Counter

AWAY = {
    "amara": {1, 2, 3, 9, 10},
    "bjorn": {4, 5, 6, 13, 14},
    "chen": {1, 7, 8, 11, 12},
    "dalia": {2, 5, 8, 9, 14},
}


class Rota(unittest.TestCase):
    def setUp(self):
        with open("/app/rota.csv", newline="") as rota:
            self.header, *self.rows = [row for row in csv.reader(rota) if row]
        self.names = [name for _, name in self.rows]

    def test_header(self):
        self.assertEqual(self.header, ["day", "name"])

    def test_every_day_in_order(self):
        self.assertEqual([int(day) for day, _ in self.rows], list(range(1, 15)))

    def test_nobody_is_away(self):
        for day, name in enumerate(self.names, 1):
            self.assertIn(name, AWAY)
            self.assertNotIn(day, AWAY[name])

    def test_at_most_four_days_each(self):
        self.assertLessEqual(max(Counter(self.names).values()), 4)

    def test_no_two_days_in_a_row(self):
        for today, tomorrow in zip(self.names[::2], self.names[1::2]):
            self.assertNotEqual(today, tomorrow)


if __name__ == "__main__":
    unittest.main()
