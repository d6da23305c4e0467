FROM python:3.11-slim-bookworm

WORKDIR /app
COPY migrate.py ./
COPY migrations/ migrations/

COPY seed.sql /tmp/
RUN python3 migrate.py billing.db \
    && python3 -c "import sqlite3; sqlite3.connect('billing.db').executescript(open('/tmp/seed.sql').read())" \
    && rm /tmp/seed.sql
