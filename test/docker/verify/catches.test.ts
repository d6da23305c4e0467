import { expect, test } from "vitest";
import { loadTask } from "../../../extension/core/task/task";
import { readTaskDetails } from "../../../extension/core/use-cases/task-details";
import { startShellAfterScript } from "../../../extension/core/use-cases/terminal";
import { silentOperation } from "../../../extension/core/util/operation";
import { CATCHING_CHECKS } from "../../../extension/core/verify/catches/record";
import { REPORT_TASK } from "../../support/report-task";
import { verifyFiles } from "../../support/verify";

test("a verification stores which test caught what, and a finding's script plays", async () => {
  const { runtime, folder, check } = await verifyFiles(REPORT_TASK, CATCHING_CHECKS);
  const { tests } = (await readTaskDetails(runtime.workspace, folder)).tests;
  expect(tests.map(({ name, isIdle }) => [name, isIdle])).toEqual([
    ["test_header", false],
    ["test_rows", false],
    ["test_folder", true],
  ]);
  expect(tests[1]!.caught).toContainEqual(
    expect.objectContaining({ work: expect.stringContaining("last line"), isAlone: true }),
  );
  const { catches, tried, findings } = check("mutants");
  expect(catches!.refusals).toHaveLength(tried!.caught!);

  const task = await loadTask(folder);
  const shell = await startShellAfterScript(runtime, task, findings[0]!, silentOperation());
  const left = await shell.environment.step({ command: "cat out.csv" }).finally(shell.close);
  expect([shell.ran.exitCode, shell.grade.rewards?.reward]).toEqual([0, 1]);
  expect(left.output).toMatch(/^name,total\n/);
  expect(left.output).not.toBe("name,total\nann,12\nbob,30\n");
});
