import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { hashFolder } from "../../extension/core/files/tree";
import { runCli } from "../support/cli";
import { taskFiles, tempFolder } from "../support/workspace";

const ORACLE = "#!/bin/bash\necho 6 > a\necho 7 > b\necho $(($(cat a) * $(cat b))) > answer.txt\n";

test("a harness is proposed, edited, refused while stale, validated, accepted and undone", async () => {
  const root = tempFolder(taskFiles("tasks/a", { "solution/solve.sh": ORACLE }));
  const taskHash = await hashFolder(path.join(root, "tasks/a"));
  const cli = (...args: string[]) => runCli(root, [...args, "--json"]);
  const proposalOf = async (...args: string[]) => (await cli(...args)).json().proposals[0];

  const aim = ["--policy", "simulated:1", "--steps", "2,3", "--preset", "cheap"];
  const { id, folder, status, validation } = await proposalOf("rig", "tasks/a", ...aim);
  expect(status).toBe("ready");
  expect(validation.after).toMatchObject({ rate: 1, trials: 5, label: "simulated" });
  expect(fs.existsSync(path.join(root, "harnesses"))).toBe(false);

  const file = path.resolve(root, folder, "stage.sh");
  fs.writeFileSync(
    file,
    fs.readFileSync(file, "utf8").replace("echo 6 > a", "set -eu\ntouch mine\necho 6 > a"),
  );
  const refused = await cli("proposals", "accept", id);
  expect(refused.status).not.toBe(0);
  expect(refused.stdout).toContain("stale");

  expect((await proposalOf("proposals", "validate", id)).status).toBe("ready");
  const accepted = await proposalOf("proposals", "accept", id);
  const placed = path.join(root, accepted.path);
  expect(fs.readFileSync(path.join(placed, "stage.sh"), "utf8")).toContain("touch mine");
  const run = await cli("run", "tasks/a", "--harness", placed, "--policy", "oracle", "-n", "1");
  expect(run.json().tasks[0].passRate).toBe(1);

  expect((await proposalOf("proposals", "undo", id)).status).toBe("ready");
  expect(fs.existsSync(placed)).toBe(false);
  expect(await hashFolder(path.join(root, "tasks/a"))).toBe(taskHash);
});
