import { expect, test } from "vitest";
import { dockerfile, verifyFiles } from "../../support/verify";
import { gradeBy } from "../../support/workspace";

const examplesOf = async (condition: string, example: string, oracle?: string) => {
  const files = {
    "instruction.md": `Count the lines of /app/visits.log into /app/out/n.txt. For example:\n\n    ${example}\n`,
    "environment/Dockerfile": dockerfile("seq 40 > visits.log"),
    "solution/solve.sh": oracle,
    "tests/test.sh": gradeBy(condition),
  };
  return (await verifyFiles(files, ["examples"])).check("examples");
};

test("without an oracle, an example that passes with any number shows weak tests", async () => {
  const { status, findings } = await examplesOf("grep -qx 'n=[0-9]*' /app/out/n.txt", "n=12");
  expect(status).toBe("warn");
  expect(findings).toMatchObject([
    { rule: "example-passes", kind: "weak", script: expect.stringContaining("n=12") },
  ]);
  expect(findings[0]?.message).toContain("n changed from 12 to 6");
});

test("an example that the oracle writes too is the answer, and one that fails is no finding", async () => {
  const oracle = "#!/bin/bash\nmkdir out; echo n=$(wc -l < visits.log) > out/n.txt\n";
  const exact = "grep -qx n=40 /app/out/n.txt";
  expect((await examplesOf(exact, "n=40", oracle)).findings).toMatchObject([
    { rule: "example-is-answer", severity: "warn", file: "instruction.md", line: 3 },
  ]);
  expect(await examplesOf(exact, "n=12", oracle)).toMatchObject({
    status: "pass",
    tried: { wrong: 1, caught: 1 },
  });
});
