FROM python:3.11-slim-bookworm

WORKDIR /app/tidepool
COPY tidepool/ ./

# What a developer's checkout collects over time.
RUN python3 -m compileall -q src/lib && echo "# unsaved draft" > src/lib/tides.py~
