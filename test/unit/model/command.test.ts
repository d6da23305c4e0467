import fs from "node:fs";
import path from "node:path";
import { expect, it } from "vitest";
import { toFailure } from "../../../extension/core/errors/errors";
import { openModelAt } from "../../support/specs";
import { taskFiles, tempFolder } from "../../support/workspace";

const SECRET = "sk-live-4f9a81c2";

async function open(line: string) {
  const root = path.join(
    tempFolder({
      ...taskFiles("my work/tasks/a"),
      "my work/agent.sh": '#!/bin/sh\necho "ran${1:+ $1}"\n',
      "my work/agents/notes.txt": "noted\n",
    }),
    "my work",
  );
  fs.chmodSync(path.join(root, "agent.sh"), 0o755);
  const model = await openModelAt(`command:${line}`, { root, origin: "user", record: "r.jsonl" });
  const ask = () =>
    model.complete({ messages: [{ role: "user", content: "hi" }] }, new AbortController().signal);
  return { root, model, ask };
}

it("starts each time in an empty folder outside the workspace, and leaves none", async () => {
  const { root, ask } = await open("ls -A; touch left; pwd");
  for (const { text } of [await ask(), await ask()]) {
    expect(text).toMatch(/^\/[^\n]+$/);
    expect(text).not.toContain(root);
    expect(fs.existsSync(text)).toBe(false);
  }
});

it.each([
  ["./agent.sh", "ran"],
  ["sh agent.sh tasks", "ran tasks"],
  ["sh 'agent.sh' . | cat", "ran ."],
  ["./agent.sh --notes=agents/notes.txt", "ran --notes=ROOT/agents/notes.txt"],
  ['./agent.sh "$(cat agents/notes.txt)"', "ran noted"],
  ["cd agents && cat notes.txt", "noted"],
  ["cat < agents/notes.txt 2>&1", "noted"],
  ["PYTHONPATH=. printenv PYTHONPATH", "ROOT"],
  ["cat >> prompts.txt; cat agents/notes.txt", "noted"],
])("finds the workspace's files in %s", async (line, reply) => {
  const { root, ask } = await open(line);
  expect((await ask()).text).toBe(reply.replace("ROOT", root));
  expect(fs.existsSync(path.join(root, "prompts.txt"))).toBe(line.includes("prompts.txt"));
});

it.each([`true --key ${SECRET}`, `KEY=${SECRET} true`, `export KEY=${SECRET}; /usr/bin/true`])(
  "keeps the arguments of %s out of its name and its recording",
  async (line) => {
    const { root, model, ask } = await open(line);
    await ask();
    expect(model.name).toBe("true");
    expect(fs.readFileSync(path.join(root, "r.jsonl"), "utf8")).not.toContain(SECRET);
  },
);

it("keeps its arguments out of errors", async () => {
  const line = `ls --api-key=${SECRET}`;
  const failures = [
    await (await open(line)).ask().catch(toFailure),
    await openModelAt(`command:${line}`, { root: "." }).catch(toFailure),
  ];
  expect(failures).toMatchObject([
    { code: "model-command", detail: expect.stringContaining("--api-key") },
    { code: "command-from-file" },
  ]);
  expect(JSON.stringify(failures)).not.toContain(SECRET);
});

it("is not named with a key by a recording that holds one", async () => {
  const exchange = { version: 1, model: `llm --key ${SECRET}`, request: "0", reply: { text: "" } };
  const root = tempFolder({ "r.jsonl": JSON.stringify(exchange) });
  expect((await openModelAt("recorded:r.jsonl", { root })).name).toBe("llm --key [key]");
});

it("keeps its thinking apart from its answer", async () => {
  const { ask } = await open("echo 'rm it?</think> No.'");
  expect(await ask()).toMatchObject({ text: "No.", reasoning: "rm it?" });
});
