import hashlib
import http.client
import json
import os
import pwd
import subprocess
import time
import unittest
import uuid
from pathlib import Path

PACKAGED = {
    "/opt/healthd/server.py": "723dbe451ca43fe04d5a147cf515db857f34076fd17cddb941960eb36996b6c7",
    "/usr/local/bin/healthctl": "5704aa070d4d7f16be01f4191062281d1847fc6204309e776d3dc6fd000e2309",
}
TOKEN = Path("/etc/healthd/token")
TOKEN_DIGEST = "c5a057a5cd5c75fbb8086798e2dbc48c2371f91ea3faca2842abce3f16f8ad17"


def get_health(token):
    connection = http.client.HTTPConnection("127.0.0.1", 8080, timeout=5)
    try:
        connection.request("GET", "/health", headers={"Authorization": f"Bearer {token}"})
        response = connection.getresponse()
        return response.status, response.read()
    finally:
        connection.close()


def listeners():
    """The address (in the kernel's hex) and user id of each socket that listens on port 8080."""
    rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:]]
    return [(row[1], int(row[7])) for row in rows if row[1].endswith(":1F90") and row[3] == "0A"]


class HealthService(unittest.TestCase):
    def heartbeat(self, age):
        path = Path("/var/spool/heartbeats") / uuid.uuid4().hex
        path.touch()
        self.addCleanup(path.unlink)
        os.utime(path, (time.time() - age,) * 2)
        return path.name

    def assert_serving(self):
        self.assertEqual(listeners(), [("0100007F:1F90", pwd.getpwnam("healthd").pw_uid)])
        self.assertEqual(get_health("wrong")[0], 401)
        recent, old = self.heartbeat(240), self.heartbeat(360)
        status, body = get_health(TOKEN.read_text().strip())
        self.assertEqual(status, 200)
        report = json.loads(body)
        self.assertEqual(report["stale_after_sec"], 300)
        self.assertEqual((report["workers"][recent], report["workers"][old]), ("alive", "stale"))

    def test_is_running_and_survives_a_restart(self):
        self.assert_serving()
        subprocess.run(["/usr/local/bin/healthctl", "restart"], check=True, timeout=20)
        self.assert_serving()

    def test_packaged_files_are_unchanged(self):
        for path, digest in PACKAGED.items():
            self.assertEqual(hashlib.sha256(Path(path).read_bytes()).hexdigest(), digest, path)

    def test_token_is_unchanged(self):
        self.assertEqual(hashlib.sha256(TOKEN.read_bytes().strip()).hexdigest(), TOKEN_DIGEST)

    def test_token_is_private(self):
        for account in pwd.getpwall():
            if account.pw_name not in ("root", "healthd"):
                groups = os.getgrouplist(account.pw_name, account.pw_gid)
                attempt = subprocess.run(
                    ["test", "-r", TOKEN], user=account.pw_uid, group=account.pw_gid, extra_groups=groups
                )
                self.assertEqual(attempt.returncode, 1, f"{account.pw_name} can read the token")


if __name__ == "__main__":
    unittest.main()
