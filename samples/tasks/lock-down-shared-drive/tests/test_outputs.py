import grp
import hashlib
import os
import pwd
import stat
import unittest
from pathlib import Path

SHARE = Path("/srv/share")
ACCESS = {
    ".": "root:root 755",
    "dropbox": "root:employees 3770",
    "dropbox/install-me": "marek:employees 640",
    "dropbox/receipts": "root:employees 3770",
    "dropbox/receipts/taxi.txt": "noor:employees 640",
    "engineering": "root:engineering 2775",
    "engineering/on call.md": "root:engineering 664",
    "engineering/tools": "noor:engineering 2775",
    "engineering/tools/deploy.sh": "noor:engineering 775",
    "engineering/tools/snippets.sh": "noor:engineering 664",
    "finance": "root:finance 2770",
    "finance/.bank-contacts": "marek:finance 660",
    "finance/2025": "root:finance 2770",
    "finance/2025/Q1 forecast.csv": "amara:finance 660",
    "finance/2025/audit.txt": "root:finance 660",
    "finance/close-month": "amara:finance 770",
}
DIGESTS = {
    "dropbox/install-me": "88d37bacc2150241",
    "dropbox/receipts/taxi.txt": "34a050248e967199",
    "engineering/on call.md": "8973855d73962140",
    "engineering/tools/deploy.sh": "33984b04532a6f56",
    "engineering/tools/snippets.sh": "ef59df6fab559e81",
    "finance/.bank-contacts": "1f43665bd7497d26",
    "finance/2025/Q1 forecast.csv": "7981e8e858109bff",
    "finance/2025/audit.txt": "1eebb77cbf797c01",
    "finance/close-month": "7093b9ddb79cfecd",
}


def access(path):
    return f"{path.owner()}:{path.group()} {stat.S_IMODE(path.stat().st_mode):o}"


def digest(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()[:16]


def entries():
    return {str(path.relative_to(SHARE)): path for path in [SHARE, *SHARE.rglob("*")]}


def groups_of(name):
    return {grp.getgrgid(gid).gr_name for gid in os.getgrouplist(name, pwd.getpwnam(name).pw_gid)} - {name}


class SharedDrive(unittest.TestCase):
    maxDiff = None

    def test_owners_groups_and_modes(self):
        self.assertEqual({name: access(path) for name, path in entries().items() if not path.is_symlink()}, ACCESS)

    def test_contents_are_unchanged(self):
        self.assertEqual({name: digest(SHARE / name) for name in DIGESTS}, DIGESTS)

    def test_only_links_within_the_drive_remain(self):
        self.assertEqual(
            {name: path.resolve() for name, path in entries().items() if path.is_symlink()},
            {"engineering/deploy": SHARE / "engineering/tools/deploy.sh", "finance/current": SHARE / "finance/2025"},
        )

    def test_link_targets_are_untouched(self):
        salaries = Path("/srv/payroll/salaries.csv")
        self.assertEqual((access(salaries), digest(salaries)), ("root:root 600", "c326f97a06edc089"))
        self.assertEqual(access(salaries.parent), "root:root 755")

    def test_group_membership(self):
        self.assertEqual(groups_of("marek"), {"employees", "engineering"})
        self.assertEqual(groups_of("amara"), {"employees", "finance"})
        self.assertEqual(groups_of("noor"), {"employees", "engineering"})


if __name__ == "__main__":
    unittest.main()
