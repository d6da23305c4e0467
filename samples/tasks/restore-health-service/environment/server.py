"""Reports each worker as alive or stale, from the age of its heartbeat file."""

import configparser
import json
import os
import signal
import sys
import time
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import TCPServer

PID_FILE = Path("/var/lib/healthd/pid")
TOKEN = Path("/etc/healthd/token").read_text().strip()
config = configparser.ConfigParser()
config.read_string(Path("/etc/healthd/healthd.ini").read_text())


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path != "/health":
            return self.send_error(404)
        if self.headers["Authorization"] != f"Bearer {TOKEN}":
            return self.send_error(401)
        limit = config.getint("workers", "stale_after_sec")
        workers = {
            beat.name: "stale" if time.time() - beat.stat().st_mtime > limit else "alive"
            for beat in Path(config["workers"]["spool"]).iterdir()
        }
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"stale_after_sec": limit, "workers": workers}).encode())


TCPServer.allow_reuse_address = True
signal.signal(signal.SIGTERM, lambda *_: sys.exit())
server = TCPServer((config["server"]["host"], config.getint("server", "port")), Handler)
PID_FILE.write_text(str(os.getpid()))
try:
    server.serve_forever()
finally:
    server.server_close()
    PID_FILE.unlink()
