import unittest
from pathlib import Path


def lines():
    return Path("/app/report.csv").read_text().splitlines()


class InventoryReport(unittest.TestCase):
    def test_header(self):
        self.assertEqual(lines()[0], "sku,on_hand")

    def test_one_row_per_sku(self):
        self.assertEqual(len(lines()[1:]), 4)

    def test_rows_hold_a_sku_and_a_quantity(self):
        for line in lines()[1:]:
            self.assertRegex(line, r"^\w+,\d+$")


if __name__ == "__main__":
    unittest.main()
