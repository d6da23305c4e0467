FROM python:3.11-slim-bookworm

RUN command -v git || (apt-get update && apt-get install -y --no-install-recommends git && rm -rf /var/lib/apt/lists/*)

COPY make_repository.sh /tmp/
RUN bash /tmp/make_repository.sh && rm /tmp/make_repository.sh

WORKDIR /app
