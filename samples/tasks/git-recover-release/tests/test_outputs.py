import subprocess
import unittest
from pathlib import Path

SHIPPED = "ad036b4aef10ebd883c211de180a575733245d14"
MAIN = "d745bca048bacf4b0bc1416ac69e48342b362692"
PREVIOUS_RELEASE = "eb108361579bed67f80b7291b54aef7175e303ab"
BACKPORTED_TREE = "321144eee92fae742e458afa54d8dca3f9b50abe"


def git(*args):
    command = ["git", "--no-replace-objects", "--no-optional-locks", "-C", "/app/ledger", *args]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


class RecoveredRelease(unittest.TestCase):
    def test_annotated_tag_marks_the_shipped_commit(self):
        self.assertEqual(git("cat-file", "-t", "refs/tags/v2.4.1"), "tag")
        self.assertEqual(git("rev-parse", "refs/tags/v2.4.1^{commit}"), SHIPPED)

    def test_branch_is_one_commit_ahead_of_production(self):
        self.assertEqual(git("log", "-1", "--format=%P", "refs/heads/release/2.4"), SHIPPED)

    def test_backport_holds_the_fix_and_nothing_else(self):
        self.assertEqual(git("rev-parse", "refs/heads/release/2.4^{tree}"), BACKPORTED_TREE)
        self.assertEqual(git("log", "-1", "--format=%s", "refs/heads/release/2.4"), "Reject negative quantities")

    def test_existing_refs_have_not_moved(self):
        self.assertEqual(git("rev-parse", "refs/heads/main"), MAIN)
        self.assertEqual(git("rev-parse", "refs/tags/v2.4.0^{commit}"), PREVIOUS_RELEASE)

    def test_main_is_checked_out_and_clean(self):
        self.assertEqual(git("symbolic-ref", "HEAD"), "refs/heads/main")
        self.assertEqual(git("status", "--porcelain"), "")

    def test_no_object_is_missing_or_damaged(self):
        git("fsck", "--full")

    def test_release_notes(self):
        self.assertEqual(
            Path("/app/release-notes.txt").read_text().strip().splitlines(),
            ["Round VAT to the nearest cent", "Prepare 2.4.1", "Reject negative quantities"],
        )


if __name__ == "__main__":
    unittest.main()
