import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { Runtime } from "../../../extension/core/environment/runtime";
import { decide } from "../../../extension/core/review/decide";
import { runJob } from "../../../extension/core/rollout/job";
import { openPolicy } from "../../../extension/core/rollout/open-policy";
import type { Rate } from "../../../extension/core/runs/rates/rates";
import { loadTask, type Task } from "../../../extension/core/task/task";
import { exportChats } from "../../../extension/core/training/export/chat";
import { exportDataset } from "../../../extension/core/training/export/export";
import { publicLabels } from "../../../extension/core/training/export/published";
import { storeVerdict } from "../../support/verdicts";
import { silentOperation } from "../../../extension/core/util/operation";
import { runCli } from "../../support/cli";
import { type MemoryOptions, memoryWorkspace } from "../../support/memory-environment";
import { completion, modelServer, refusal, toolCall } from "../../support/model-server";
import { editRecords, storedText } from "../../support/records";
import { typed } from "../../support/specs";
import { readDecision } from "../../support/reviews";
import { type Files, taskFiles, tempFolder } from "../../support/workspace";

async function setUp(files?: Files, options?: MemoryOptions) {
  const { workspace, task, host, root } = await memoryWorkspace(files, options);
  return {
    root,
    workspace,
    task,
    async run(spec: string, trials = 1, baseUrl?: string) {
      const policy = await openPolicy(typed(spec), workspace, {
        endpoint: { baseUrl },
      });
      return runJob({ ...host, jobs: 1 }, { tasks: [task], policy, trials }, silentOperation());
    },
    async dataset(tasks: Task[] = [task], out = path.join(tempFolder(), "dataset")) {
      for (const { folder } of tasks) await storeVerdict(workspace, folder);
      const request = { folders: tasks.map(({ folder }) => folder), out };
      const result = await exportDataset(new Runtime(workspace), request, silentOperation());
      const read = (name: string) => fs.readFileSync(path.join(out, name), "utf8");
      return { ...result, out, read };
    },
    async chats(request: object = {}) {
      const out = path.join(tempFolder(), "chats.jsonl");
      const all = { tasks: [task], out, ...request };
      const result = await exportChats(workspace, all, silentOperation());
      return { ...result, text: storedText(path.dirname(out)) };
    },
  };
}

describe("an export does not publish", () => {
  test("a command's arguments, also from a job that stored its key", async () => {
    const { run, dataset, chats } = await setUp();
    const spec = "command:TEAM=private-team /bin/sh -c 'echo Done.' --api-key hunter2 private-word";
    const job = await run(spec);
    editRecords(job.folder, (key, value) =>
      key === "policy" ? { ...value, name: spec, model: spec.slice(8), setup: undefined } : value,
    );
    for (const text of [storedText((await dataset()).out), (await chats({ minReward: 0 })).text]) {
      expect(text).toContain('"command:sh"');
      expect(text).not.toMatch(/hunter2|private-/);
    }
  });

  test("an endpoint, though it keeps two apart", async () => {
    const { run, dataset, chats } = await setUp();
    const submits = () => modelServer(completion({ tool_calls: [toolCall("submit")] }));
    for (const { baseUrl } of [await submits(), await submits()]) await run("model:m", 1, baseUrl);
    for (const text of [storedText((await dataset()).out), (await chats({ minReward: 0 })).text]) {
      expect(text).toMatch(/model:m \(set-up 1\).*model:m \(set-up 2\)/s);
      expect(text).not.toContain("127.0.0.1");
    }
  });

  test.each([
    ["model:/home/ann/checkpoints/step-200", "model:step-200"],
    [
      "model:Qwen/Qwen3-8B [endpoint=gpu-2:8000, max-steps=30]",
      "model:Qwen/Qwen3-8B [max-steps=30]",
    ],
    ["harbor:aider//data/ann/m [api_base=gpu-2, top_p=0.9]", "harbor:aider/m [top_p=0.9]"],
    ["skills+command:/home/ann/bin/ask --fast [max-steps=5]", "skills+command:ask [max-steps=5]"],
    ["replay:../../home/ann/list.json", "replay:list.json"],
  ])("the host or the path in %s", (name, published) => {
    const rate = { policy: { name } } as Rate;
    expect(publicLabels([rate])(rate)).toBe(published);
  });

  test("who reviewed a task, or their note", async () => {
    const { workspace, task, root, dataset } = await setUp(taskFiles("tasks/b"));
    const other = await loadTask(path.join(root, "tasks/b"));
    await decide(workspace, [task.folder], "approved", { note: "A private word." });
    await decide(workspace, [other.folder], "rejected", { note: "A private word." });
    const { out, read, skipped } = await dataset([task, other]);
    expect(skipped[0]?.reason).toContain("A private word.");
    expect(read("README.md")).toContain("It has not passed review.");
    expect(storedText(out)).not.toMatch(/private word|"by"/);
    expect(storedText(out)).not.toContain(`${(await readDecision(workspace, other.folder))?.by} `);
  });

  test("where a task outside the workspace lies, and still knows its copy", async () => {
    const { dataset, root } = await setUp();
    const task = await loadTask(path.join(tempFolder(taskFiles("private/b")), "private/b"));
    const { out } = await dataset([task], path.join(root, "dataset"));
    expect(storedText(out)).not.toContain("private");
    const { skipped } = await dataset([await loadTask(path.join(out, "b"))]);
    expect(skipped).toMatchObject([{ ground: "duplicate" }]);
  });
});

describe("cheats, doubts, losses and errors", () => {
  async function withEach() {
    const suspicion = { message: "It replaced diff.", evidence: [] };
    const loss = { code: "verifier-timeout", cause: "agent" as const, message: "", remedy: "" };
    const remarks = [
      {},
      { cheat: { ...suspicion, testsReward: 1 } },
      { doubt: suspicion },
      { loss },
    ];
    const setting = await setUp({}, { remarks: () => remarks.shift() ?? {} });
    const calls = ["one", "two", "three", "four"].map((command) =>
      toolCall("bash", { command }, command),
    );
    const solves = completion({ tool_calls: [...calls, toolCall("submit")] });
    const { baseUrl } = await modelServer(solves, solves, solves, solves, refusal(400, "no"));
    return { ...setting, job: await setting.run("model:m", 5, baseUrl) };
  }

  test("stand beside a rate in the card, the manifest and the rates command", async () => {
    const { dataset, root } = await withEach();
    const { read } = await dataset();
    const figures = { passRate: 0.5, count: 4, cheats: 1, doubts: 1, errorCauses: { model: 1 } };
    expect(JSON.parse(read("manifest.json")).tasks[0].rates).toMatchObject([figures]);
    expect(read("README.md")).toContain(
      "0.50 (2/4, 0.15–0.85), 1 cheat, 1 doubt, 1 error from the model server",
    );
    expect((await runCli(root, ["rates", "--json"])).json().rates).toMatchObject([figures]);
    expect((await runCli(root, ["rates"])).stdout).toMatch(/1 cheat, 1 doubt.*1 from the model/);
  });

  test("are no wins in a chat export, and only a loss comes with the zeros", async () => {
    const { chats } = await withEach();
    const suspects = { "marked as a cheat": 1, "marked with a doubt, as a possible cheat": 1 };
    expect(await chats()).toMatchObject({
      conversations: 1,
      leftOut: { ...suspects, "with a reward below 1": 1, "ended in an error": 1 },
    });
    expect(await chats({ minReward: 0 })).toMatchObject({ conversations: 2, leftOut: suspects });
  });
});
