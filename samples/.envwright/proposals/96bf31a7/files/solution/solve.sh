#!/bin/bash
set -euo pipefail
cd /var/log/dispatch

python3 -I - <<'EOF'
import gzip
import re
from datetime import date, datetime, timedelta, timezone
from pathlib import Path

TODAY = date(2025, 6, 15)
STAMP = re.compile(rb'\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:Z|[+-]\d\d:\d\d)')

for service in ('api', 'worker'):
    live = Path(f'{service}.log')
    pieces = sorted(Path('.').glob(f'{service}.log.*'), key=lambda p: -int(p.name.split('.')[2]))

    # Records run across the cuts, so join the pieces before splitting by day.
    data = b''
    for path in pieces + [live]:
        raw = path.read_bytes()
        data += gzip.decompress(raw) if path.suffix == '.gz' else raw

    days = {}
    day = None
    for line in data.splitlines(keepends=True):
        match = STAMP.match(line)
        if match:
            moment = datetime.fromisoformat(match.group().decode().replace('Z', '+00:00'))
            day = moment.astimezone(timezone.utc).date()
        days[day] = days.get(day, b'') + line

    # Writing into the live log, not replacing it, keeps its owner and mode.
    live.write_bytes(days.pop(TODAY, b''))

    for day, text in days.items():
        path = Path(f'archive/{service}-{day}.log.gz')
        before = gzip.decompress(path.read_bytes()) if path.exists() else b''
        path.write_bytes(gzip.compress(before + text, mtime=0))

    for path in pieces:
        path.unlink()

keep = [('all', str(TODAY - timedelta(days=7)), str(TODAY - timedelta(days=1)))]
for line in Path('/etc/dispatch/legal-hold').read_text().splitlines():
    fields = line.split('#')[0].split()
    if fields:
        span = fields[1].split('..')
        keep.append((fields[0], span[0], span[-1]))

for path in sorted(Path('archive').iterdir()):
    service, day = path.name.removesuffix('.log.gz').split('-', 1)
    if not any(who in ('all', service) and first <= day <= last for who, first, last in keep):
        path.unlink()
EOF

chown root:adm archive/*
chmod 640 archive/*
