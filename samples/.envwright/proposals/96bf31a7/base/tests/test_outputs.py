import gzip
import hashlib
import stat
import unittest
from pathlib import Path

ARCHIVE = Path("/var/log/dispatch/archive")

# The number of lines and the digest of each log's text.
LIVE = {
    "/var/log/dispatch/api.log": (7, "b468a95639d66ffd"),
    "/var/log/dispatch/worker.log": (9, "5ea023401766a10b"),
}
ARCHIVES = {
    "api-2025-05-19.log.gz": (6, "a30ee0d0a829e06f"),
    "api-2025-06-08.log.gz": (6, "0da2489221d31963"),
    "api-2025-06-12.log.gz": (11, "b9aa34a5c2d6b938"),
    "api-2025-06-13.log.gz": (6, "32283bc3aadd1dd8"),
    "api-2025-06-14.log.gz": (3, "5869b2572c5086c2"),
    "worker-2025-05-19.log.gz": (6, "2dd548b2386afad6"),
    "worker-2025-06-03.log.gz": (4, "fc25b41b465c102e"),
    "worker-2025-06-09.log.gz": (6, "74e02623148d7d60"),
    "worker-2025-06-13.log.gz": (3, "acb4afe1f4d78651"),
    "worker-2025-06-14.log.gz": (2, "da9155cf4c1c2e9b"),
}


def summary(data):
    return len(data.splitlines()), hashlib.sha256(data).hexdigest()[:16]


def access(path):
    return f"{path.owner()}:{path.group()} {stat.S_IMODE(path.stat().st_mode):o}"


class RotatedLogs(unittest.TestCase):
    maxDiff = None

    def test_live_logs_hold_only_todays_records(self):
        self.assertEqual({path: summary(Path(path).read_bytes()) for path in LIVE}, LIVE)

    def test_live_logs_keep_their_owner_and_mode(self):
        for path in LIVE:
            self.assertEqual(access(Path(path)), "dispatch:adm 660", path)

    def test_only_recent_and_held_days_are_kept(self):
        self.assertEqual({path.name for path in ARCHIVE.iterdir()}, set(ARCHIVES))

    def test_archives_hold_whole_records_in_order(self):
        self.assertEqual({name: summary(gzip.decompress((ARCHIVE / name).read_bytes())) for name in ARCHIVES}, ARCHIVES)

    def test_archives_are_restricted(self):
        for name in ARCHIVES:
            self.assertEqual(access(ARCHIVE / name), "root:adm 640", name)


if __name__ == "__main__":
    unittest.main()
