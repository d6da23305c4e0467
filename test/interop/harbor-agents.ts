// Images in which Harbor's agents run without a download, and a model that follows a script.
import { execFile } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { promisify } from "node:util";
import { hashText } from "../../extension/core/files/tree";
import { type Answer, type ChatRequest, completion } from "../support/model-server";
import { peer } from "../support/peers";
import { BASE_IMAGE } from "../support/workspace";

const run = promisify(execFile);

/** Builds it unless the engine has it. Its tag follows from its recipe. */
async function image(dockerfile: string, installs: string[][] = []): Promise<string> {
  const tag = `envwright-test-agents:${hashText(dockerfile + installs.join()).slice(0, 12)}`;
  if ((await run("docker", ["image", "ls", "--quiet", tag])).stdout.trim()) return tag;
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "envwright-agents-"));
  try {
    // The host installs them, since it knows the way to its package index and the image may not.
    const pip = [
      "-m",
      "pip",
      "install",
      "--no-compile",
      "--python-version=3.11",
      "--only-binary=:all:",
    ];
    for (const packages of installs)
      await run(peer("python"), [...pip, "--target", path.join(folder, "packages"), ...packages]);
    fs.writeFileSync(path.join(folder, "Dockerfile"), dockerfile);
    await run("docker", ["build", "--network=host", "--tag", tag, folder]);
  } finally {
    fs.rmSync(folder, { recursive: true, force: true });
  }
  return tag;
}

/** Terminus runs on the host, and types into tmux in the container. */
export function terminusImage(): Promise<string> {
  return image(`FROM ${BASE_IMAGE}
RUN apt-get update && apt-get install -y --no-install-recommends tmux
`);
}

/** It comes without the libraries of its benchmark runner and its viewer, which are large. */
export function miniSweImage(): Promise<string> {
  const launcher =
    '#!/bin/sh\\nPYTHONPATH=$PYTHONPATH:/opt/mini exec python3 -m minisweagent.run.mini "$@"\\n';
  return image(
    `FROM ${BASE_IMAGE}
COPY packages /opt/mini
RUN printf '${launcher}' > /usr/local/bin/mini-swe-agent && chmod +x /usr/local/bin/mini-swe-agent
`,
    [
      [
        "litellm==1.115.1",
        ..."typer rich platformdirs prompt_toolkit tenacity orjson fastapi".split(" "),
      ],
      ["--no-deps", "mini-swe-agent==2.4.6"],
    ],
  );
}

/** Answers Terminus with the commands that `choose` gives. With none, it says that the task is done. */
export function terminusModel(
  choose: (turn: number, request: ChatRequest) => string[] | undefined,
): Answer {
  return (response, request) => {
    const turn = request.messages.filter(({ role }) => role === "assistant").length;
    const typed = choose(turn, request) ?? [];
    const commands = typed.map((command) => ({ keystrokes: `${command}\n`, duration: 0.3 }));
    const reply = {
      analysis: "Scripted.",
      plan: "Scripted.",
      commands,
      task_complete: !typed.length,
    };
    completion({ role: "assistant", content: JSON.stringify(reply) }, 100)(response, request);
  };
}

/** A server for a sidecar, which has mini-swe-agent run these commands and then submit. */
export function miniSweModel(...commands: string[]): string {
  return `import json
from http.server import BaseHTTPRequestHandler, HTTPServer

COMMANDS = ${JSON.stringify([...commands, "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"])}

class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        turn = sum(message["role"] == "assistant" for message in request["messages"])
        function = {"name": "bash", "arguments": json.dumps({"command": COMMANDS[min(turn, len(COMMANDS) - 1)]})}
        call = {"id": f"call{turn}", "type": "function", "function": function}
        message = {"role": "assistant", "content": "Scripted.", "tool_calls": [call]}
        usage = {"prompt_tokens": 100, "completion_tokens": 10}
        body = json.dumps({"choices": [{"message": message, "finish_reason": "tool_calls"}], "usage": usage})
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(body.encode())

HTTPServer(("", 8000), Model).serve_forever()
`;
}
