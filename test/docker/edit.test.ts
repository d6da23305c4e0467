import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { runCli } from "../support/cli";
import { copyFromRepository, tempFolder, writeFiles } from "../support/workspace";

test("a person's edit is verified, shown, accepted from inside the task, and undone", async () => {
  const root = tempFolder({ "envwright.toml": "" });
  const task = path.join(root, "tasks/errors");
  copyFromRepository("test/fixtures/workspace/tasks/error-summary", task);
  const proposals = async (...args: string[]) =>
    (await runCli(task, ["proposals", ...args, "--json"])).json().proposals[0];
  const read = (folder: string, file: string) => fs.readFileSync(path.join(folder, file), "utf8");
  // Without -S, a .pth file of the agent's would run in the tests' Python, and be a caution.
  writeFiles(task, { "tests/test.sh": read(task, "tests/test.sh").replace(" -I ", " -I -S ") });
  const [instruction, oracle] = [read(task, "instruction.md"), read(task, "solution/solve.sh")];

  const { id, folder } = await proposals("new", ".", "--reason", "Clearer.");
  expect(await proposals("validate", id)).toMatchObject({
    validation: { blockers: [{ code: "unchanged" }] },
  });
  writeFiles(folder, { "solution/solve.sh": "#!/bin/bash\ntrue\n" });
  expect(await proposals("validate", id)).toMatchObject({
    status: "failed",
    summary: expect.stringContaining("oracle"),
  });
  writeFiles(folder, {
    "solution/solve.sh": oracle,
    "instruction.md": `${instruction}\nThank you.\n`,
  });
  expect(await proposals("validate", id)).toMatchObject({
    status: "ready",
    validation: { cautions: [] },
  });
  expect((await proposals("diff", id)).diff).toContain("+Thank you.");

  expect(await proposals("accept", id)).toMatchObject({ status: "accepted", path: "tasks/errors" });
  expect(read(task, "instruction.md")).toContain("Thank you.");
  await proposals("undo", id);
  expect(read(task, "instruction.md")).toBe(instruction);
}, 600_000);
