import { BASE_IMAGE, compareScript, taskToml, type Template } from "./shared";

export const SERVICE: Template = {
  title: "Service with a sidecar",
  description: "The agent talks to a second container, which Compose starts.",
  files: {
    "task.toml": taskToml(["http", "compose"]),
    "instruction.md": `A weather service runs at \`http://127.0.0.1:8000\`. \`GET /stations\` gives a JSON list of station names, and \`GET /stations/NAME\` a JSON list of that station's daily rainfall in millimetres.

Write one \`NAME TOTAL\` line per station to \`/app/rainfall.txt\`, sorted by name.
`,
    "environment/Dockerfile": `FROM ${BASE_IMAGE}
WORKDIR /app
`,
    "environment/docker-compose.yaml": `services:
  # The agent's container, built from the Dockerfile beside this file.
  main:
    # Sharing the sidecar's network puts the service on 127.0.0.1.
    network_mode: service:weather
    depends_on:
      weather:
        condition: service_healthy
  weather:
    build: ./weather
    init: true
    healthcheck:
      test: ["CMD", "bash", "-c", "echo > /dev/tcp/127.0.0.1/8000"]
      interval: 1s
      timeout: 5s
      retries: 30

networks:
  default:
    # Remove this if the agent needs the internet.
    internal: true
`,
    "environment/weather/Dockerfile": `FROM ${BASE_IMAGE}
COPY server.py /srv/
CMD ["python3", "/srv/server.py"]
`,
    "environment/weather/server.py": `import json
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer

RAINFALL = {"quay": [4, 0, 11], "airfield": [0, 2, 7], "ridge": [13, 9, 21]}
PAGES = {f"/stations/{name}": days for name, days in RAINFALL.items()}
PAGES["/stations"] = list(RAINFALL)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path not in PAGES:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(PAGES[self.path]).encode())


ThreadingTCPServer(("127.0.0.1", 8000), Handler).serve_forever()
`,
    "solution/solve.sh": `#!/bin/bash
set -euo pipefail
python3 - > /app/rainfall.txt <<'EOF'
import json
from urllib.request import urlopen


def get(path):
    return json.load(urlopen(f"http://127.0.0.1:8000{path}"))


for name in sorted(get("/stations")):
    print(name, sum(get(f"/stations/{name}")))
EOF
`,
    "tests/expected.txt": "airfield 9\nquay 15\nridge 43\n",
    "tests/test.sh": compareScript("expected.txt", "/app/rainfall.txt"),
  },
};
