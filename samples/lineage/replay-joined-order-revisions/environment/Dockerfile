FROM python:3.11-slim-bookworm

COPY make_export.py /tmp/
RUN mkdir -p /app/data && python3 /tmp/make_export.py > /app/data/orders-export.csv && rm /tmp/make_export.py

WORKDIR /app
