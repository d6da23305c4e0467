#!/bin/bash
set -euo pipefail

sed -i -e 's/^host = .*/host = 127.0.0.1/' -e 's/^port = .*/port = 8080/' /etc/healthd/healthd.ini
sed -i -e 's|^spool = .*|spool = /var/spool/heartbeats|' -e 's/^stale_after_sec = .*/stale_after_sec = 300/' /etc/healthd/healthd.ini

chgrp healthd /etc/healthd/token /var/spool/heartbeats
chmod g+rX /etc/healthd/token /var/spool/heartbeats

# The pid file came over from the old host.
rm /var/lib/healthd/pid
chown healthd: /var/lib/healthd

healthctl start
