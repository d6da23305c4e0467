#!/bin/bash
set -euo pipefail
cd /app/ledger

sed -n 's/.* env=production tree=\([0-9a-f]*\) result=ok$/\1/p' /app/ops/deploys.log | tail -n 1 > /tmp/shipped-tree

# The reflog is gone, and the shipped commit is not the tip of the lost history.
git fsck --unreachable --no-progress | awk '$2 == "commit" { print $3 }' | xargs git log --no-walk --format='%H %T' > /tmp/lost-commits

git tag --annotate --message "Release 2.4.1" v2.4.1 "$(grep -Ff /tmp/shipped-tree /tmp/lost-commits | cut -d' ' -f1)"
git switch --create release/2.4 v2.4.1
git cherry-pick -x "$(git log main --format=%H --grep='^Reject negative quantities$')"
git switch main
git log --reverse --format=%s v2.4.0..release/2.4 > /app/release-notes.txt
