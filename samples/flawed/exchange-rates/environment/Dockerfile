FROM python:3.11-slim-bookworm

WORKDIR /app
COPY expenses.csv rates.csv ./
COPY cache/ /var/cache/fx/
