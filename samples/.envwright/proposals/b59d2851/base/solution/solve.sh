#!/bin/bash
set -euo pipefail
cd /app/migrations

# With foreign keys on, dropping the old invoices would delete every payment.
printf 'PRAGMA foreign_keys = OFF;\nBEGIN;\n' > 002_customers_and_cents.sql

cat >> 002_customers_and_cents.sql <<'SQL'

CREATE TABLE customers (id INTEGER PRIMARY KEY, email TEXT NOT NULL UNIQUE, name TEXT NOT NULL);

INSERT INTO customers (email, name)
SELECT email, customer_name FROM (
  SELECT lower(trim(customer_email)) AS email, customer_name,
    row_number() OVER (PARTITION BY lower(trim(customer_email)) ORDER BY issued_on DESC, id DESC) AS recency
  FROM invoices
) WHERE recency = 1;
SQL

cat >> 002_customers_and_cents.sql <<'SQL'

CREATE TABLE new_invoices (
  id INTEGER PRIMARY KEY,
  customer_id INTEGER NOT NULL REFERENCES customers (id),
  issued_on TEXT NOT NULL,
  amount_cents INTEGER NOT NULL
);

INSERT INTO new_invoices
SELECT invoices.id, customers.id, issued_on, round(amount * 100)
FROM invoices JOIN customers ON email = lower(trim(customer_email));
SQL

printf '\nDROP TABLE invoices;\nALTER TABLE new_invoices RENAME TO invoices;\n' >> 002_customers_and_cents.sql

cat >> 002_customers_and_cents.sql <<'SQL'

CREATE VIEW balances AS
SELECT email, sum(
  amount_cents - (SELECT coalesce(sum(payments.amount_cents), 0) FROM payments WHERE invoice_id = invoices.id)
) AS due_cents
FROM customers JOIN invoices ON customer_id = customers.id
GROUP BY email;

COMMIT;
SQL

python3 /app/migrate.py /app/billing.db
