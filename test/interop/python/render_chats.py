"""Renders each line of a chat export in a chat template, set up as Transformers does, as JSON."""

import json
import sys
from datetime import datetime
from pathlib import Path

from jinja2.sandbox import ImmutableSandboxedEnvironment


def raise_exception(message):
    raise ValueError(message)


jinja = ImmutableSandboxedEnvironment(
    trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
)
jinja.filters["tojson"] = lambda value, **options: json.dumps(
    value, **{"ensure_ascii": False, **options}
)
jinja.globals.update(raise_exception=raise_exception, strftime_now=datetime.now().strftime)

template_file, chats_file = map(Path, sys.argv[1:])
template = jinja.from_string(template_file.read_text())
chats = [json.loads(line) for line in chats_file.read_text().split("\n") if line]
texts = [template.render(messages=chat["messages"], tools=chat.get("tools")) for chat in chats]
json.dump(texts, sys.stdout)
