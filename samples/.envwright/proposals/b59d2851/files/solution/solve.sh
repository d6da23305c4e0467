#!/bin/bash
set -euo pipefail

# With foreign keys on, dropping the old invoices would delete every payment.
cat > /app/migrations/002_customers_and_cents.sql <<'SQL'
PRAGMA foreign_keys = OFF;
BEGIN;

CREATE TABLE customers (id INTEGER PRIMARY KEY, email TEXT NOT NULL UNIQUE, name TEXT NOT NULL);

INSERT INTO customers (email, name)
SELECT lower(trim(customer_email)), customer_name
FROM invoices
WHERE id IN (SELECT max(id) FROM invoices GROUP BY lower(trim(customer_email)))
ORDER BY id;

CREATE TABLE new_invoices (
  id INTEGER PRIMARY KEY,
  customer_id INTEGER NOT NULL REFERENCES customers (id),
  issued_on TEXT NOT NULL,
  amount_cents INTEGER NOT NULL
);

INSERT INTO new_invoices
SELECT invoices.id, customers.id, issued_on, CAST(round(amount * 100) AS INTEGER)
FROM invoices JOIN customers ON email = lower(trim(customer_email));

DROP TABLE invoices;
ALTER TABLE new_invoices RENAME TO invoices;

CREATE VIEW customer_totals AS
SELECT c.email AS email,
  (SELECT coalesce(sum(i.amount_cents), 0) FROM invoices i WHERE i.customer_id = c.id) AS invoiced_cents,
  (SELECT coalesce(sum(p.amount_cents), 0) FROM payments p JOIN invoices i ON i.id = p.invoice_id
   WHERE i.customer_id = c.id) AS paid_cents
FROM customers c;

COMMIT;
SQL

python3 /app/migrate.py /app/billing.db
