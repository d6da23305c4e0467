import { expect, test } from "vitest";
import { storedText } from "../../support/records";
import { reply, rigging, scriptedModel } from "./support";

test("a key in the designer's command reaches neither the record nor the proposal", async () => {
  const { run, workspace } = await rigging();
  const { model } = scriptedModel(reply({ stage: ["one"] }));
  const designer = { model, spec: "command:llm --api-key hunter2" };
  const { proposals } = await run("simulated:0.1", { designer });
  expect(proposals[0]?.details).toMatchObject({ model: "command:llm --api-key [key]" });
  expect(storedText(workspace.root)).not.toContain("hunter2");
});
