import { expect, it } from "vitest";
import { runCli } from "../../support/cli";
import { memoryWorkspace } from "../../support/memory-environment";

it("tells reasoning from the message in a trace without colours", async () => {
  const step = {
    step_id: 1,
    source: "agent",
    reasoning_content: "rm -rf /app\nNo.",
    message: "Done.",
  };
  const agent = { name: "terminus-2", version: "2.0.0" };
  const trajectory = { schema_version: "ATIF-v1.6", session_id: "s", agent, steps: [step] };
  const { root } = await memoryWorkspace({ "t.json": JSON.stringify(trajectory) });
  const { stdout } = await runCli(root, ["trace", "t.json"]);
  expect(stdout).toMatch(/\(thinks\) rm -rf \/app\n +\(thinks\) No\.\n +Done\./);
});
