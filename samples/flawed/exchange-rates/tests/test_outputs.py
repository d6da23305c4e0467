import unittest
from pathlib import Path


class ConvertedExpenses(unittest.TestCase):
    def test_each_expense_uses_the_rate_of_its_day(self):
        self.assertEqual(
            Path("/app/expenses-eur.csv").read_text().split(),
            ["id,eur", "E-2041,168.94", "E-2042,76.12", "E-2043,23.03", "E-2044,301.25", "E-2045,370.60"],
        )


if __name__ == "__main__":
    unittest.main()
