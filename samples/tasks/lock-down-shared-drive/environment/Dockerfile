FROM python:3.11-slim-bookworm

COPY make_drive.sh /tmp/
RUN bash /tmp/make_drive.sh && rm /tmp/make_drive.sh

WORKDIR /srv/share
