"""Prints what Harbor reads from each task.toml text of a JSON list: its values, or null."""

import json
import sys
import warnings

from harbor.models.task.config import TaskConfig

warnings.simplefilter("ignore")


def read(text):
    try:
        return TaskConfig.model_validate_toml(text).model_dump(mode="json", exclude_none=True)
    except ValueError:
        return None


json.dump([read(text) for text in json.load(sys.stdin)], sys.stdout)
