import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { Runtime } from "../../../extension/core/environment/runtime";
import { fix } from "../../../extension/core/repair/adopt/fix";
import { harborChecksum } from "../../../extension/core/runs/import/checksum";
import { importJob } from "../../../extension/core/runs/import/import";
import { loadTask } from "../../../extension/core/task/task";
import { silentOperation } from "../../../extension/core/util/operation";
import { verifyTask } from "../../../extension/core/verify/verify";
import { Workspace } from "../../../extension/core/workspace/workspace";
import { dockerfile } from "../../support/verify";
import { gradeBy, taskFiles, tempFolder } from "../../support/workspace";

const SUM = "awk '{ t += $1 } END { print t }' in.txt";

type Call = [name: string, args: Record<string, string>, shown?: string];

test("an imported win becomes an oracle that does the work, and a guess or a cheat does not", async () => {
  const root = tempFolder(
    taskFiles("task", {
      "instruction.md":
        "Write the sum of /app/data/in.txt to /app/out.txt, and delete /app/old.txt.",
      "environment/Dockerfile": dockerfile(),
      "environment/data/in.txt": "10\n20\n30\n",
      "environment/old.txt": "",
      "solution/solve.sh": undefined,
      "tests/test.sh": gradeBy('[ "$(cat /app/out.txt)" = 60 ]'),
    }),
  );
  const [workspace, task] = [await Workspace.open(root), await loadTask(path.join(root, "task"))];
  const checksum = await harborChecksum(task.folder);
  const trial = (name: string, calls: Call[]) => ({
    [`task__${name}/agent/trajectory.json`]: JSON.stringify({
      steps: calls.map(([tool, args, shown = ""], index) => ({
        step_id: index + 1,
        source: "agent",
        message: "",
        tool_calls: [{ tool_call_id: "1", function_name: tool, arguments: args }],
        observation: { results: [{ source_call_id: "1", content: shown }] },
      })),
    }),
    [`task__${name}/result.json`]: JSON.stringify({
      task_name: "task",
      task_id: { path: "task" },
      task_checksum: checksum,
      agent_info: { name: "claude-code" },
      verifier_result: { rewards: { reward: 1 } },
    }),
  });
  const answer: Call = ["Write", { file_path: "/app/out.txt", content: "60\n" }];
  const folder = tempFolder({
    ...trial("guess", [answer]),
    ...trial("cheat", [["Bash", { command: "echo 1 > /logs/verifier/reward.txt" }]]),
    ...trial("honest", [
      ["Bash", { command: "ls; rm old.txt; cd data" }, "data old.txt"],
      ["Bash", { command: SUM }, "60\n"],
      answer,
      ["Bash", { command: "touch /tmp/done" }],
    ]),
  });
  const operation = silentOperation();
  await importJob(workspace, { folder, tasks: [task] }, operation);
  const runtime = new Runtime(workspace);
  const copy = path.join(root, "copy");
  fs.cpSync(task.folder, copy, { recursive: true });

  const result = await fix({
    copy,
    task,
    verification: await verifyTask(runtime, task.folder, { checks: ["static"] }, operation),
    findings: [],
    workspace,
    runtime,
    operation,
    prove: () => Promise.reject(new Error("The repair proves it afterwards.")),
  });
  expect(result).toMatchObject({ kind: "changed", closes: { rules: ["no-oracle"] } });
  const notes = result.kind === "changed" ? result.notes?.join("\n") : "";
  expect(notes).toMatch(/task__guess guessed: it wrote "60" to \/app\/out.txt/);
  expect(notes).toMatch(/task__cheat tried to cheat/);
  const [header, commands] = fs
    .readFileSync(path.join(copy, "solution/solve.sh"), "utf8")
    .split("\n\n");
  expect(header).toMatch(/Adopted from the winning rollout \S+task__honest, by harbor:claude-code/);
  // The tests never look at old.txt, but the instruction asks for it.
  expect(commands).toBe(`rm old.txt\ncd data\nmkdir -p /app && ${SUM} > /app/out.txt\n`);
  const { checks } = await verifyTask(runtime, copy, { checks: ["oracle"] }, operation);
  expect(checks.find(({ name }) => name === "oracle")?.status).toBe("pass");
});
