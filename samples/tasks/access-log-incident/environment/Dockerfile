FROM python:3.11-slim-bookworm

COPY make_logs.py /tmp/
RUN python3 /tmp/make_logs.py /var/log/shop && rm /tmp/make_logs.py

WORKDIR /app
