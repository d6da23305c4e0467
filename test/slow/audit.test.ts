// A capable model's own replies, each written from the prompt alone. A recording is matched by the
// hash of its prompt, so rewording a prompt, or editing the sample, means recording again.
import { expect, test } from "vitest";
import { runCli } from "../support/cli";
import { copyFromRepository, tempFolder } from "../support/workspace";

const MODEL = ["--model", "recorded:recordings/audit.jsonl"];

test("the subtle sample is gold until it is audited, and then repaired, without a key", async () => {
  const root = tempFolder();
  copyFromRepository("samples", root);
  const cli = async (...args: string[]) => (await runCli(root, [...args, "--json"])).json();
  expect((await cli("verify", "subtle")).tasks).toMatchObject([{ verdict: "gold" }]);

  const [audited] = (await cli("verify", "subtle", ...MODEL)).tasks;
  expect(audited.verdict).toBe("flagged");
  expect(audited.checks.at(-1).findings).toContainEqual(
    expect.objectContaining({
      rule: "audit-wrong-passes",
      message: expect.stringContaining("two days in a row"),
    }),
  );

  const { proposals } = await cli("repair", "subtle", ...MODEL);
  expect(proposals).toMatchObject([
    { status: "ready", labels: ["model-written", "recorded replies"] },
  ]);
  await cli("proposals", "accept", proposals[0].id);
  expect((await cli("verify", "subtle")).tasks).toMatchObject([{ verdict: "gold" }]);
});
