"""Applies the migrations that a database has not had yet. Usage: migrate.py DATABASE"""

import sqlite3
import sys
from pathlib import Path

db = sqlite3.connect(sys.argv[1], isolation_level=None)
(current,) = db.execute("PRAGMA user_version").fetchone()
for script in sorted(Path(__file__).with_name("migrations").glob("*.sql")):
    version = int(script.name[:3])
    if version > current:
        db.execute("PRAGMA foreign_keys = ON")
        db.executescript(script.read_text())
        db.execute(f"PRAGMA user_version = {version}")
        print(f"Applied {script.name}")
db.execute("VACUUM")
