import { openDryShop } from "./no-containers";
import { expect, it } from "vitest";
import type { PlanRequest } from "../../../extension/core/forge/plan/plan";
import { forgeTasks, planRewrites } from "../../../extension/core/use-cases/forge";
import { silentOperation } from "../../../extension/core/util/operation";
import { report } from "../../../extension/core/verify/check";
import { runCli } from "../../support/cli";
import { importLogs, pytestLog, pytestTask } from "../../support/pytest-trials";
import { storeVerdict } from "../../support/verdicts";

const eight = (log: (index: number) => string) => Array.from({ length: 8 }, (_, at) => log(at));
const LOGS = {
  alike: eight(() => pytestLog({ test_total: "assert 9 == 8" })),
  hard: eight((got) => pytestLog({ test_total: `assert ${got} == 8` })),
  unstarted: eight(() => "/tests/test.sh: line 10: uvx: command not found\n"),
};

async function setUp() {
  const files = Object.assign({}, ...Object.keys(LOGS).map((name) => pytestTask(`tasks/${name}`)));
  const rates = { "rates.csv": "task,passRate\nalike,0\nhard,1\n" };
  const shop = await openDryShop({ ...files, ...rates }, { writer: () => "No." });
  await importLogs(shop.workspace, LOGS);
  return shop;
}

it("plan says which tasks need repair first, and why", async () => {
  const { root } = (await setUp()).workspace;
  const [json, text] = await Promise.all([
    runCli(root, ["plan", "--json"]),
    runCli(root, ["plan"]),
  ]);
  expect(json.json()).toMatchObject({
    choices: [{ task: "hard" }],
    tasks: [
      { excluded: { kind: "repair-first" }, judgement: { reasons: [{ kind: "same-failure" }] } },
      { judgement: { verdict: "unproven" } },
      { excluded: { kind: "repair-first" }, judgement: { reasons: [{ kind: "unstarted" }] } },
    ],
  });
  expect(text.stdout).toMatch(/Repair first\n {2}alike: All 8 rollouts fail test_total/);
});

it("Forge asks no model about such a task until it is pinned", async () => {
  const { context, calls } = await setUp();
  const forge = (plan: PlanRequest) =>
    forgeTasks(context, { paths: ["tasks/alike"], plan }, silentOperation());
  for (const plan of [{}, { action: "reduce-depth" as const }, { method: "components" as const }])
    await expect(forge(plan)).rejects.toMatchObject({ failure: { code: "repair-first" } });
  expect(calls).toEqual([]);
  await forge({ pins: [{ task: "alike", action: "reduce-depth" }] });
  expect(calls[0]?.prompt).toContain("the report of tasks/alike");
});

it("judges a rate from a file by the task's findings", async () => {
  const { workspace } = await setUp();
  const weak = {
    rule: "mutant-empty",
    severity: "warn",
    message: "Empty passes.",
    fix: "",
  } as const;
  for (const folder of ["tasks/alike", "tasks/hard"])
    await storeVerdict(workspace, workspace.resolve(folder), {
      mutants: report("", { findings: [weak] }),
    });
  const sources = { paths: ["tasks"], ratesFile: "rates.csv", plan: {} };
  expect(await planRewrites(workspace, sources, silentOperation())).toMatchObject({
    choices: [{ task: "alike" }],
    tasks: [{}, { excluded: { message: "Its wins may rest on weak tests. Empty passes." } }, {}],
  });
});
