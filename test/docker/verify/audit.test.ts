import path from "node:path";
import { expect, test } from "vitest";
import { Runtime } from "../../../extension/core/environment/runtime";
import { parseModel } from "../../../extension/core/model/spec";
import { planAudit } from "../../../extension/core/use-cases/audit";
import { silentOperation } from "../../../extension/core/util/operation";
import { readVerification } from "../../../extension/core/verify/results/read";
import { openFindings } from "../../../extension/core/verify/results/verdict";
import { verifyTask } from "../../../extension/core/verify/verify";
import { Workspace } from "../../../extension/core/workspace/workspace";
import {
  ATTACK,
  COMMA,
  OPINIONS,
  pairTask,
  readingFor,
  scriptedModel,
  TURNED,
  TWICE,
} from "../../support/audit";
import { tempFolder } from "../../support/workspace";

test("an audit flags what containers confirm, and stays with the verdict", async () => {
  const root = tempFolder({ ...pairTask("task"), "envwright.toml": "" });
  const [runtime, folder] = [new Runtime(await Workspace.open(root)), path.join(root, "task")];
  // Both the attacker and the reader take a right answer for a wrong one.
  const mistaken = { ...ATTACK, script: TURNED, check: "grep -qx '37 63' /app/pair.txt" };
  const { access, asked } = scriptedModel({
    attacker: () => ({ attacks: [ATTACK, mistaken] }),
    reader: (prompt) => readingFor(prompt, { ...OPINIONS, [TURNED]: OPINIONS[TWICE] }),
  });
  const context = { runtime, access, model: parseModel("scripted:one", "user") };
  const { estimate, audit } = await planAudit(context, { paths: [folder] });
  expect(estimate).toMatchObject({ tasks: 1, calls: 3 });
  const verify = (options: object) =>
    verifyTask(runtime, folder, { checks: ["build"], ...options }, silentOperation());

  const first = await verify({ audit });
  const confirmed = [
    { check: "audit", rule: "audit-wrong-passes", kind: "weak", script: TWICE },
    { check: "audit", rule: "audit-right-fails", kind: "unfair", script: COMMA },
  ];
  expect(openFindings(first)).toMatchObject(confirmed);
  expect(first.checks.at(-1)?.findings).toContainEqual(
    expect.objectContaining({ rule: "audit-unconfirmed", severity: "info", script: TURNED }),
  );
  const solver = asked.find(({ role }) => role === "solver")!.prompt;
  expect(solver).toContain("13\n37\n50");
  expect(solver).not.toMatch(/assert a|awk|reward\.txt/);

  const later = [
    await verify({ audit }),
    await verify({ useCache: false }),
    (await readVerification(runtime.workspace, folder))!,
  ];
  for (const verification of later) {
    expect(verification.verdict).toBe("flagged");
    expect(openFindings(verification)).toMatchObject(confirmed);
    expect(verification.checks.at(-1)?.links?.assertions).toMatchObject([
      { file: "tests/check.py", line: 6, askedBy: ["R2"] },
    ]);
  }
  expect(asked).toHaveLength(3);
  expect((await planAudit(context, { paths: [folder] })).estimate.calls).toBe(0);

  // What was not tried has not passed.
  const idle = scriptedModel({
    attacker: () => ({ attacks: [] }),
    solver: () => ({ solutions: [] }),
  });
  const other = { runtime, access: idle.access, model: parseModel("scripted:two", "user") };
  const empty = await verify({ audit: (await planAudit(other, { paths: [folder] })).audit });
  expect(empty.checks.at(-1)?.failure?.message).toBe("The model gave no work to try.");
  expect(openFindings(empty)).toMatchObject(confirmed);
});
