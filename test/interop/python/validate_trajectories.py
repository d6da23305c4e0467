"""Prints the errors that Harbor's validator finds in each trajectory file, as JSON."""

import json
import sys
from pathlib import Path

from harbor.utils.trajectory_validator import TrajectoryValidator


def errors_of(file):
    validator = TrajectoryValidator()
    validator.validate(Path(file))
    return validator.get_errors()


json.dump([errors_of(file) for file in sys.argv[1:]], sys.stdout)
