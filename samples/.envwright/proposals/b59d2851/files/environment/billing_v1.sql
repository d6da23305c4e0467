-- Dump of billing.db at schema version 1. Load it into an empty database.
BEGIN;

CREATE TABLE invoices (
  id INTEGER PRIMARY KEY,
  customer_email TEXT NOT NULL,
  customer_name TEXT NOT NULL,
  issued_on TEXT NOT NULL,
  amount REAL NOT NULL
);

CREATE TABLE payments (
  id INTEGER PRIMARY KEY,
  invoice_id INTEGER NOT NULL REFERENCES invoices (id) ON DELETE CASCADE,
  amount_cents INTEGER NOT NULL
);

INSERT INTO invoices VALUES
  (101, 'ap@northwind.example', 'Northwind Traders', '2025-01-06', 19.99),
  (102, 'Billing@Kestrel.example', 'Kestrel Labs', '2025-01-15', 1150.10),
  (104, ' billing@kestrel.example', 'Kestrel Labs GmbH', '2025-02-02', 4.35),
  (105, 'olu@adeyemi.example', 'Olu Adeyemi', '2025-02-11', 280.00),
  (108, 'AP@NORTHWIND.EXAMPLE ', 'Northwind Group', '2025-02-20', 64.10),
  (109, 'ap@northwind.example', 'Northwind Group Ltd', '2025-03-02', 8.20);

INSERT INTO payments VALUES (1, 101, 1999), (2, 102, 50000), (3, 102, 50000), (5, 108, 1000);

COMMIT;
PRAGMA user_version = 1;
