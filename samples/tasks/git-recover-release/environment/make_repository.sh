#!/bin/bash
# Fixed names and dates give the same commit ids on every build.
set -euo pipefail

mkdir -p /app/ledger /app/ops
cd /app/ledger
git init --quiet --initial-branch=main
git config user.name "Ledger Team"
git config user.email ledger@example.com
git config gc.auto 0

commit() {
  export GIT_AUTHOR_DATE="2025-04-$1T10:00:00Z" GIT_COMMITTER_DATE="2025-04-$1T10:00:00Z"
  git add --all
  git commit --quiet --message "$2" "${@:3}"
}

deploy() {
  echo "2025-04-$1T15:00:00Z env=$2 tree=$(git rev-parse 'HEAD^{tree}') result=$3" >> /app/ops/deploys.log
}

cat > pricing.py <<'PY'
VAT_PERCENT = 19


def line_total(unit_cents, quantity):
    return unit_cents * quantity


def subtotal(lines):
    return sum(line_total(*line) for line in lines)


def vat(cents):
    return cents * VAT_PERCENT // 100
PY
echo 2.4.0 > VERSION
commit 01 "Release 2.4.0"
git tag --annotate --message "Release 2.4.0" v2.4.0
deploy 01 production ok

git switch --quiet --create release/2.4
sed -i 's|return cents \* VAT_PERCENT // 100|return (cents * VAT_PERCENT + 50) // 100|' pricing.py
commit 03 "Round VAT to the nearest cent"
echo 2.4.1-rc1 > VERSION
commit 04 "Prepare 2.4.1"
deploy 04 staging ok
echo 2.4.1 > VERSION
commit 05 "Prepare 2.4.1" --amend
deploy 05 production ok
sed -i 's/^VAT_PERCENT = 19/VAT_PERCENT = 21/' pricing.py
commit 08 "Try the new VAT rate"
deploy 08 staging ok
deploy 09 production aborted

git switch --quiet main
printf '\n\ndef discount(cents, percent):\n    return cents * percent // 100\n' >> pricing.py
commit 10 "Add discounts"
sed -i '/^def line_total/a\    if quantity < 0:\n        raise ValueError("negative quantity")' pricing.py
commit 11 "Reject negative quantities"
echo 2.5.0-dev > VERSION
commit 12 "Start 2.5"
deploy 12 staging ok

git branch --quiet --delete --force release/2.4
git reflog expire --expire=now --all
rm -f .git/ORIG_HEAD
