FROM python:3.11-slim-bookworm

RUN useradd --system --user-group --shell /usr/sbin/nologin healthd

COPY server.py /opt/healthd/
COPY healthctl /usr/local/bin/
COPY healthd.ini /etc/healthd/

# The state in which the migration left the host.
RUN chmod 755 /usr/local/bin/healthctl \
    && chmod 644 /opt/healthd/server.py /etc/healthd/healthd.ini \
    && echo sample-token-5d1c09e7 > /etc/healthd/token \
    && chmod 600 /etc/healthd/token \
    && mkdir -p /var/lib/healthd /var/log/healthd /var/spool/heartbeats \
    && echo 4194000 > /var/lib/healthd/pid \
    && touch /var/spool/heartbeats/billing /var/spool/heartbeats/mailer \
    && chmod 700 /var/spool/heartbeats

WORKDIR /etc/healthd
