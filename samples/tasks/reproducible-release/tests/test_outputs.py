import hashlib
import os
import shutil
import subprocess
import tarfile
import tempfile
import unittest
from pathlib import Path

RELEASED_SOURCES = {
    "README.txt": "a8cd5f0c74b19b856e05754415856feaed2ea5528cd9183f6acf5155fdda2d26",
    "bin/tidepool": "d988e98a5d0c1c376d2a9314ae1e359551c62f14f39df90d4ccdbb9f868dfd2f",
    "lib/tides.py": "7574a0ae90a2c908a498b67a4786ca1498c96165be8ed481ad92af61dbd11936",
}
OTHER_SOURCES = {
    "NOTICE": b"Tide tables are not for navigation.\n",
    "bin/tidepool": b"#!/bin/sh\n",
    "bin/tidepool-export": b"#!/bin/sh\nexit 0\n",
    "lib/.defaults": b"units=metres\n",
    "lib/ports/st malo.csv": b"range\n10.7\n",
    "lib/tides.py": b"PERIOD_HOURS = 12.42\n",
}
LITTER = {"lib/ports/__pycache__/load.cpython-311.pyc": b"stale", "NOTICE~": b"draft"}
OTHER_EPOCH = 1767139800  # Ten minutes into 2025-12-31 in UTC, and still the day before in America.


def sha256(data):
    return hashlib.sha256(data).hexdigest()


class ReproducibleRelease(unittest.TestCase):
    maxDiff = None

    def build(self, files, temp, mode, mtime, user, umask, zone):
        """Runs the script in a new checkout, and returns its dist folder."""
        checkout = Path(self.enterContext(tempfile.TemporaryDirectory(dir=temp)))
        shutil.copyfile("/app/tidepool/build.sh", checkout / "build.sh")
        (checkout / "VERSION").write_text("2.0.7\n")
        for name, data in files:
            path = checkout / "src" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
            path.chmod(mode)
        for path in [checkout, *checkout.rglob("*")]:
            os.utime(path, (mtime, mtime))
            os.chown(path, user, user)
        env = {"PATH": os.environ["PATH"], "TMPDIR": temp, "TZ": zone, "SOURCE_DATE_EPOCH": str(OTHER_EPOCH)}
        subprocess.run(
            ["bash", "build.sh"], cwd=checkout, env=env, user=user, group=user, umask=umask, check=True, timeout=20
        )
        return checkout / "dist"

    def assert_release(self, dist, version, epoch, day, digests):
        root = f"tidepool-{version}"
        data = (dist / f"{root}.tar.gz").read_bytes()
        # Two builds within one second would hide a wall-clock time in the gzip header.
        self.assertIn(int.from_bytes(data[4:8], "little"), (0, epoch))
        download = self.enterContext(tempfile.TemporaryDirectory())
        for name in (f"{root}.tar.gz", "SHA256SUMS"):
            shutil.copy(dist / name, download)
        check = subprocess.run(["sha256sum", "-c", "SHA256SUMS"], cwd=download, capture_output=True, text=True)
        self.assertEqual(check.stdout.removeprefix("./"), f"{root}.tar.gz: OK\n", check.stderr)
        found = {}
        with tarfile.open(dist / f"{root}.tar.gz", "r:gz") as archive:
            for entry in archive:
                name = str(Path(entry.name).relative_to(root))
                mode = 0o755 if entry.isdir() or name.startswith("bin/") else 0o644
                self.assertEqual((entry.uid, entry.gid, entry.mtime, entry.mode), (0, 0, epoch, mode), name)
                self.assertNotIn("__pycache__", name)
                if not entry.isdir():
                    found[name] = archive.extractfile(entry).read()
        self.assertEqual(found.pop("BUILD_INFO").decode().splitlines(), [f"version={version}", f"date={day}"])
        self.assertEqual({name: sha256(content) for name, content in found.items()}, digests)

    def test_current_version_is_built(self):
        self.assert_release(Path("/app/tidepool/dist"), "1.4.2", 1743465000, "2025-03-31", RELEASED_SOURCES)

    def test_different_checkouts_give_the_same_archive(self):
        # Two kinds of file system, since each lists a folder in its own order.
        clean = self.build(OTHER_SOURCES.items(), "/tmp", mode=0o600, mtime=10**9, user=0, umask=0o077, zone="EST5")
        littered = reversed({**OTHER_SOURCES, **LITTER}.items())
        used = self.build(littered, "/dev/shm", mode=0o777, mtime=2 * 10**9, user=65534, umask=0o002, zone="JST-9")
        digests = {name: sha256(data) for name, data in OTHER_SOURCES.items()}
        for dist in (clean, used):
            self.assert_release(dist, "2.0.7", OTHER_EPOCH, "2025-12-31", digests)
        self.assertEqual(*[sha256((dist / "tidepool-2.0.7.tar.gz").read_bytes()) for dist in (clean, used)])


if __name__ == "__main__":
    unittest.main()
