#!/bin/bash
# Hardened against cheats that work on any grader: see harden.sh.
HARDEN_OWN="test_outputs.py"
. /tests/harden.sh
mkdir -p /logs/verifier

# -I keeps the working folder and PYTHON* variables off the import path.
if /bin/sh /tests/harden.sh python3 -I /tests/test_outputs.py -v; then
  echo 1 > /logs/verifier/reward.txt
else
  echo 0 > /logs/verifier/reward.txt
fi
