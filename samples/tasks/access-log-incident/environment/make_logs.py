"""Writes three days of access logs, the same on every build."""

import gzip
import random
import sys
from datetime import datetime, timedelta
from pathlib import Path

START = datetime(2025, 3, 10)
DAY = 86400
ACCOUNTS = "abena bruno chidi dagny emeka farah goran hana imran jolene kofi lucia".split()
rng = random.Random(7)
events = []


def add(count, client, request, status, accounts=("-",), window=(0, 3 * DAY), claims=None, direct=False):
    for _ in range(count):
        second = rng.randrange(*window)
        time = (START + timedelta(seconds=second)).strftime("%Y-%m-%dT%H:%M:%SZ")
        chain = [rng.choice(claims)] if claims else []
        if not direct:
            chain.append(client)
        peer = client if direct else f"10.0.0.{rng.randint(2, 4)}"
        line = f'{peer} - {rng.choice(accounts)} [{time}] "{request} HTTP/1.1" {status} {rng.randint(180, 9000)}'
        events.append((second, f'{line} "{", ".join(chain) or "-"}"\n'))


for host in range(20, 44):
    customer, account = f"198.51.100.{host}", [rng.choice(ACCOUNTS)]
    add(rng.randint(0, 3), customer, "POST /login", 401, account)
    add(rng.randint(1, 2), customer, "POST /login", 302, account)
    add(rng.randint(3, 9), customer, f"GET /products/{rng.randint(100, 140)}", 200, account)

# Noise that outranks the attacker under a careless reading.
add(120, "192.0.2.10", "GET /login", 401, direct=True)
add(110, "192.0.2.55", "POST /login-help", 401)
add(58, "198.51.100.7", "POST /login", 401, ["kofi"], (2 * DAY, 3 * DAY))
add(10, "10.0.8.15", "POST /login", 401, ["hana"], claims=["192.0.2.99"], direct=True)
add(9, "198.51.100.9", "POST /login", 401, ["lucia"])

attacker, night = "203.0.113.77", (DAY - 5400, DAY + 5400)
decoys = [f"198.51.100.{host}" for host in range(20, 30)]
add(2, attacker, "GET /login", 200, window=(DAY - 9000, DAY - 8000))
add(41, attacker, "POST /login", 401, ACCOUNTS, night, decoys)
add(27, attacker, "POST /login?next=/account", 401, ACCOUNTS, night, decoys)
add(19, attacker, "POST /login", 401, ACCOUNTS, night, decoys, direct=True)
add(2, attacker, "POST /login", 302, ["goran"], night, decoys)
add(1, attacker, "POST /login?next=/account", 302, ["bruno"], night, decoys)
add(1, attacker, "POST /login", 302, ["jolene"], night, decoys, direct=True)
add(6, attacker, "POST /login", 429, ACCOUNTS, (DAY + 5400, DAY + 6000), decoys)

folder = Path(sys.argv[1])
folder.mkdir(parents=True)
for day, name in enumerate(["access.log.2.gz", "access.log.1", "access.log"]):
    data = "".join(line for second, line in sorted(events) if second // DAY == day).encode()
    (folder / name).write_bytes(gzip.compress(data, mtime=0) if name.endswith(".gz") else data)
