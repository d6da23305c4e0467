import csv
import unittest
from pathlib import Path

ORDERS = [
    ["987", "Núria Català", "2025-01-12", "0.90"],
    ["998", "Zoë Adeyemi", "2025-01-28", "84.00"],
    ["1001", "Harlow, Finch & Co", "2025-01-30", "1234.50"],
    ["1002", "Tomás Ibarra", "2025-02-01", "295.00"],
    ["1003", "Mei Nakamura", "2025-02-02", "19.99"],
    ["1004", "Ingrid Søndergaard", "2025-02-03", "640.00"],
    ["1006", "Okafor; Sons", "2025-02-04", "2050.00"],
    ["1007", "Łukasz Wrona", "2025-02-05", "-35.10"],
    ["1008", "Dana Whitlock", "2025-02-06", "129.00"],
    ["1009", "Bäckerei Müller", "2025-02-07", "12480.75"],
    ["1010", 'Café "Le Phare" SARL', "2025-02-10", "58.40"],
    ["1011", "Renée O’Dwyer", "2025-02-11", "-1020.00"],
    ["1013", "Nordlicht GmbH\r\nEinkauf", "2025-02-12", "-1310.20"],
    ["1014", "Søren Holm", "2025-02-13", "-45.00"],
    ["1015", "Depot North\n1003;7;Gate B;2025-02-14;5.00", "2025-02-14", "-1075.00"],
    ["1016", "Amara Obi", "2025-02-15", "-12.30"],
    ["1017", "JOSÉ’S TAPAS", "2025-02-16", "1500.00"],
    ["1018", "Hanna Vogt", "2025-02-17", "-64.00"],
    ["1019", "Piet Jansen", "2025-02-18", "210.00"],
    ["1020", "Šárka Dvořák", "2025-02-19", "3400.00"],
    ["1022", "Import desk\norder_id;revision;customer;date;amount\n1003;8;Gate C;2025-02-21;6.00", "2025-02-21", "70.00"],
    ["1023", "Fête du 14.07.2024", "2025-02-22", "1100.00"],
    ["1024", "Anaïs\ufeffRoy", "2025-02-23", "15.00"],
    ["1025", "Günther Groß KG", "2025-02-25", "-2000.00"],
    ["1028", "Missing order_id", "2025-02-28", "8.00"],
    ["1029", "CAFÉ’S 2025-03-01", "2025-03-01", "1250.00"],
]

REJECTED = ["999", "1005", "1012", "1021", "1026", "1027"]


def rows():
    with open("/app/out/orders.csv", encoding="utf-8", newline="") as file:
        return [row for row in csv.reader(file) if row]


class RepairedOrders(unittest.TestCase):
    maxDiff = None

    def test_header_has_no_byte_order_mark(self):
        self.assertEqual(rows()[0], ["order_id", "customer", "date", "amount"])

    def test_each_order_occurs_once_in_numeric_order(self):
        self.assertEqual([row[0] for row in rows()[1:]], [row[0] for row in ORDERS])

    def test_values_result_from_all_revisions(self):
        self.assertEqual(rows()[1:], ORDERS)

    def test_rejected_orders_are_listed(self):
        self.assertEqual(Path("/app/out/rejected.txt").read_text().split(), REJECTED)


if __name__ == "__main__":
    unittest.main()
