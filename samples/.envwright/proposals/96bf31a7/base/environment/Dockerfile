FROM python:3.11-slim-bookworm

RUN useradd --system --user-group dispatch

COPY legal-hold /etc/dispatch/
COPY make_logs.py /tmp/
RUN python3 /tmp/make_logs.py /var/log/dispatch && rm /tmp/make_logs.py \
    && chown dispatch:adm /var/log/dispatch/*.log \
    && chmod 660 /var/log/dispatch/*.log

WORKDIR /var/log/dispatch
