#!/bin/bash
set -euo pipefail
cd /app

mkdir -p /app/bin /app/rendered

cat > /app/bin/layers.py <<'PY'
import json
import re


def merge(below, layer):
    merged = dict(below) if isinstance(below, dict) else {}
    for key, value in layer.items():
        if key.endswith("+"):
            merged[key[:-1]] = merged.get(key[:-1], []) + value
        elif value is None:
            merged.pop(key, None)
        elif isinstance(value, dict):
            merged[key] = merge(merged.get(key), value)
        else:
            merged[key] = value
    return merged


def load(folder, environment):
    fragments = [path for path in folder.glob("conf.d/*.json") if re.match(r"\d+-", path.name)]
    fragments.sort(key=lambda path: int(path.name.split("-")[0]))
    settings = {}
    for path in [folder / "base.json", *fragments, folder / "env" / f"{environment}.json"]:
        settings = merge(settings, json.loads(path.read_bytes()))
    return settings
PY

cat > /app/bin/references.py <<'PY'
import re

REFERENCE = re.compile(r"\$\{([^}]+)\}")


def look_up(path, settings, trail):
    if path in trail:
        raise ValueError(path)
    value = settings
    for key in path.split("."):
        value = value[key]
    return resolve(value, settings, (*trail, path))


def resolve(value, settings, trail=()):
    if isinstance(value, dict):
        return {key: resolve(item, settings, trail) for key, item in value.items()}
    if isinstance(value, list):
        return [resolve(item, settings, trail) for item in value]
    if not isinstance(value, str):
        return value
    if whole := REFERENCE.fullmatch(value):
        return look_up(whole[1], settings, trail)
    return REFERENCE.sub(lambda match: str(look_up(match[1], settings, trail)), value)
PY

cat > /app/bin/render-config <<'PY'
#!/usr/bin/env python3
import json
import sys
from pathlib import Path

from layers import load
from references import resolve

settings = load(Path(sys.argv[1]), sys.argv[2])
print(json.dumps(resolve(settings, settings), indent=2))
PY

chmod +x /app/bin/render-config

for environment in staging production; do
  /app/bin/render-config /app/config "$environment" > "/app/rendered/$environment.json"
done
