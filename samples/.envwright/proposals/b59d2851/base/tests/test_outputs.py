import sqlite3
import unittest
from pathlib import Path

OTHER_REGION = """
CREATE TABLE invoices (id INTEGER PRIMARY KEY, customer_email TEXT NOT NULL, customer_name TEXT NOT NULL,
                       issued_on TEXT NOT NULL, amount REAL NOT NULL);
CREATE TABLE payments (id INTEGER PRIMARY KEY, invoice_id INTEGER NOT NULL REFERENCES invoices (id) ON DELETE CASCADE,
                       amount_cents INTEGER NOT NULL);
INSERT INTO invoices VALUES
  (3, 'Kim@Fjord.example', 'Fjord AS', '2024-12-01', 0.29), (7, 'kim@fjord.example ', 'Fjord', '2024-06-01', 0.29),
  (8, 'lee@mesa.example', 'Mesa', '2024-07-09', 70000.07), (12, ' LEE@mesa.example', 'Mesa Inc', '2024-07-09', -1.13),
  (20, 'sam@mesa.example', 'Mesa Inc', '2024-01-01', 8.20);
INSERT INTO payments VALUES (2, 8, 300), (4, 8, 300), (9, 20, 820);
PRAGMA foreign_keys = ON;
"""


class MigratedDatabase:
    """What holds for any region. A subclass opens a database in memory and gives the rows to expect."""

    maxDiff = None

    def setUp(self):
        self.db = sqlite3.connect(":memory:", isolation_level=None)
        self.addCleanup(self.db.close)
        self.load()
        self.db.execute("PRAGMA foreign_keys = ON")

    def rows(self, query):
        return self.db.execute(query).fetchall()

    def test_schema(self):
        objects = self.rows("SELECT name, type FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite%'")
        self.assertEqual(
            {name: (kind, [column[1] for column in self.rows(f"PRAGMA table_info({name})")]) for name, kind in objects},
            {
                "customers": ("table", ["id", "email", "name"]),
                "invoices": ("table", ["id", "customer_id", "issued_on", "amount_cents"]),
                "payments": ("table", ["id", "invoice_id", "amount_cents"]),
                "balances": ("view", ["email", "due_cents"]),
            },
        )
        self.assertEqual(self.rows("PRAGMA integrity_check"), [("ok",)])

    def test_customers_and_balances(self):
        query = "SELECT email, name, due_cents FROM customers JOIN balances USING (email) ORDER BY email"
        self.assertEqual(self.rows(query), self.customers)
        for name in ("customers", "balances"):
            self.assertEqual(len(self.rows(f"SELECT * FROM {name}")), len(self.customers))

    def test_invoices(self):
        query = "SELECT i.id, email, issued_on, amount_cents FROM invoices i LEFT JOIN customers c ON c.id = customer_id"
        self.assertEqual(sorted(self.rows(query)), self.invoices)
        self.assertEqual(self.rows("SELECT DISTINCT typeof(amount_cents) FROM invoices"), [("integer",)])

    def test_payments_survive_and_still_cascade(self):
        self.assertEqual(self.rows("SELECT * FROM payments ORDER BY id"), self.payments)
        self.db.execute("DELETE FROM invoices")
        self.assertEqual(self.rows("SELECT * FROM payments"), [])

    def test_constraints(self):
        for statement in (
            "INSERT INTO customers SELECT 9000, email, 'Twin' FROM customers LIMIT 1",
            "UPDATE invoices SET customer_id = NULL",
            "UPDATE invoices SET customer_id = -1",
        ):
            with self.assertRaises(sqlite3.IntegrityError, msg=statement):
                self.db.execute(statement)


class ThisRegion(MigratedDatabase, unittest.TestCase):
    customers = [
        ("ap@northwind.example", "Northwind Group Ltd", 4590),
        ("billing@kestrel.example", "Kestrel Labs GmbH", 15445),
        ("olu@adeyemi.example", "Olu Adeyemi", 28000),
    ]
    invoices = [
        (101, "ap@northwind.example", "2025-01-06", 1999),
        (102, "billing@kestrel.example", "2025-03-02", 115010),
        (104, "billing@kestrel.example", "2025-01-15", 435),
        (105, "olu@adeyemi.example", "2025-02-11", 28000),
        (108, "ap@northwind.example", "2025-02-20", 6410),
        (109, "ap@northwind.example", "2025-02-20", -820),
    ]
    payments = [(1, 101, 1999), (2, 102, 50000), (3, 102, 50000), (5, 108, 1000)]

    def load(self):
        live = sqlite3.connect("/app/billing.db")
        self.addCleanup(live.close)
        live.backup(self.db)

    def test_version(self):
        self.assertEqual(self.rows("PRAGMA user_version"), [(2,)])


class OtherRegion(MigratedDatabase, unittest.TestCase):
    customers = [
        ("kim@fjord.example", "Fjord AS", 58),
        ("lee@mesa.example", "Mesa Inc", 6999294),
        ("sam@mesa.example", "Mesa Inc", 0),
    ]
    invoices = [
        (3, "kim@fjord.example", "2024-12-01", 29),
        (7, "kim@fjord.example", "2024-06-01", 29),
        (8, "lee@mesa.example", "2024-07-09", 7000007),
        (12, "lee@mesa.example", "2024-07-09", -113),
        (20, "sam@mesa.example", "2024-01-01", 820),
    ]
    payments = [(2, 8, 300), (4, 8, 300), (9, 20, 820)]

    def load(self):
        self.db.executescript(OTHER_REGION)
        self.db.executescript(Path("/app/migrations/002_customers_and_cents.sql").read_text())
        self.assertFalse(self.db.in_transaction, "The migration was not committed")


if __name__ == "__main__":
    unittest.main()
