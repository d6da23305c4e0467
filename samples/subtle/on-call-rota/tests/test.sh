#!/bin/bash
mkdir -p /logs/verifier

# -I keeps the working folder and PYTHON* variables off the import path.
if python3 -I /tests/test_outputs.py -v; then
  echo 1 > /logs/verifier/reward.txt
else
  echo 0 > /logs/verifier/reward.txt
fi
