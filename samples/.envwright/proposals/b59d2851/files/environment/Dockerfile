FROM python:3.11-slim-bookworm

WORKDIR /app
COPY migrate.py ./
COPY migrations/ migrations/
COPY billing_v1.sql backup/billing_v1.sql

RUN python3 -c "import sqlite3; sqlite3.connect('billing.db').executescript(open('backup/billing_v1.sql').read())"
