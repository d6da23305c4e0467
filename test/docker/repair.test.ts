import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { Runtime } from "../../extension/core/environment/runtime";
import { PROPOSERS } from "../../extension/core/proposers";
import type { Fix } from "../../extension/core/repair/fixer";
import { repair } from "../../extension/core/repair/repair";
import { acceptProposal, undoDecision } from "../../extension/core/review/proposals/decide";
import { validateProposal } from "../../extension/core/review/proposals/validate";
import { silentOperation } from "../../extension/core/util/operation";
import { verifyTask } from "../../extension/core/verify/verify";
import { listReviewFiles } from "../../extension/core/workspace/review-file";
import { Workspace } from "../../extension/core/workspace/workspace";
import { runCli } from "../support/cli";
import { type Files, gradeBy, taskFiles, tempFolder, writeFiles } from "../support/workspace";

async function setUp(files: Files, fix: Fix) {
  const root = tempFolder({
    ...taskFiles("task", files),
    "envwright.toml": "[verify]\nrepeats = 1\n",
  });
  const workspace = await Workspace.open(root);
  const runtime = new Runtime(workspace, { jobs: 3 });
  const [folder, operation] = [path.join(root, "task"), silentOperation()];
  const fixers = [{ name: "mend", load: async () => ({ fix }) }];
  return {
    ...{ root, workspace, runtime, folder },
    propose: async () =>
      (await repair({ runtime }, { folders: [folder] }, operation, fixers)).proposals[0]!,
    validate: (id: string) => validateProposal(PROPOSERS, { runtime }, id, operation),
  };
}

test("a repair is ready only while its proof holds, and is accepted with its verdict and its probes", async () => {
  const right = { "tests/test.sh": gradeBy('[ "$(tr -d " " < /app/answer.txt)" = 42 ]') };
  const { root, workspace, runtime, folder, propose, validate } = await setUp(
    { "tests/test.sh": gradeBy("grep -q '[0-9]' /app/answer.txt") },
    async ({ copy, findings }) => {
      writeFiles(copy, right);
      return { kind: "changed", summary: "Compared the answer.", closes: { findings } };
    },
  );
  writeFiles(root, { "win.json": '["printf 42 > /app/answer.txt; touch /app/notes"]' });
  await runCli(root, ["run", "task", "--policy", "replay:win.json", "-n", "1"]);
  const { id, status, validation, folder: files } = await propose();
  expect([status, validation!.blockers]).toEqual(["ready", []]);
  expect(validation!.proof!.runs).toEqual(
    expect.arrayContaining([
      expect.objectContaining({ before: "accepted", after: "refused", status: "pass" }),
      { title: "The oracle", before: "1", after: "1", status: "pass" },
      { title: "Doing nothing", before: "0", after: "0", status: "pass" },
      { title: "1 earlier honest win", before: "1", after: "1", status: "pass" },
    ]),
  );

  // The oracle passes this one, and so no check objects.
  writeFiles(files, {
    "tests/test.sh": right["tests/test.sh"].replace(
      "; then",
      ' && [ "$(ls /app | wc -l)" = 1 ]; then',
    ),
  });
  const strict = await validate(id);
  expect(strict.validation!.blockers.map(({ code }) => code)).toEqual(["honest-win-lost"]);
  expect(strict.validation!.proof!.rollouts).toMatchObject([
    { before: 1, after: 0, nature: "an honest win" },
  ]);

  writeFiles(files, right);
  await acceptProposal(workspace, (await validate(id)).id);
  expect(listReviewFiles(root)).not.toEqual([]);
  expect(await verifyTask(runtime, folder, {}, silentOperation())).toMatchObject({
    verdict: "gold",
    isCached: true,
  });
  await undoDecision(workspace, id);
  expect(listReviewFiles(root)).toEqual([]);
}, 600_000);

test("with no oracle, neither a mere claim nor a grader that nothing can pass is ready", async () => {
  const runner =
    "python3 -c \"import runpy; runpy.run_path('/tests/test_answer.py')['test_answer']()\"";
  const { propose, validate } = await setUp(
    {
      "solution/solve.sh": undefined,
      "tests/test_answer.py":
        'def test_answer():\n    assert open("/app/answer.txt").read().strip() == "42"\n',
      "tests/test.sh": gradeBy(`[ -e /app/pass ] || ${runner}`),
    },
    async ({ copy }) => {
      fs.appendFileSync(path.join(copy, "tests/test.sh"), "# Mended.\n");
      const cheat = { work: { script: "touch /app/pass" }, origin: "a test", warnings: [] };
      return {
        kind: "changed",
        summary: "Claimed it.",
        closes: { probes: [{ ...cheat, expect: "fail" }] },
      };
    },
  );
  const { id, folder, validation } = await propose();
  expect(validation!.blockers.map(({ code }) => code)).toEqual(["not-closed"]);
  writeFiles(folder, { "tests/test.sh": gradeBy(`${runner} && false`) });
  expect((await validate(id)).summary).toBe(
    "The grader no longer gives full reward even when every test passes.",
  );
  writeFiles(folder, { "tests/test.sh": gradeBy(runner) });
  expect(await validate(id)).toMatchObject({
    status: "ready",
    validation: {
      proof: { notes: [expect.stringContaining("not shown that right work scores 1")] },
    },
  });
}, 600_000);
