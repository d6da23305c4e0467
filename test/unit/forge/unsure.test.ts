import { describe, expect, it, vi } from "vitest";
import { Runtime } from "../../../extension/core/environment/runtime";
import { EnvwrightError } from "../../../extension/core/errors/errors";
import { PAPER_SHIFTS } from "../../../extension/core/forge/actions";
import type { PlanRequest } from "../../../extension/core/forge/plan/plan";
import { settle } from "../../../extension/core/forge/plan/settle";
import { solvePlan } from "../../../extension/core/forge/plan/solve-plan";
import { inContainers } from "../../../extension/core/rollout/host";
import { runJob } from "../../../extension/core/rollout/job";
import { openPolicy } from "../../../extension/core/rollout/open-policy";
import { wilson } from "../../../extension/core/runs/rates/statistics";
import { loadTask } from "../../../extension/core/task/task";
import { probePlan } from "../../../extension/core/use-cases/forge";
import { silentOperation } from "../../../extension/core/util/operation";
import { compare, EXTREME_RATES } from "../../../scripts/bench/probing";
import { runCli } from "../../support/cli";
import { memoryHost, memoryWorkspace } from "../../support/memory-environment";
import { typed } from "../../support/specs";
import { taskFiles, tempFolder } from "../../support/workspace";

// The rollouts are real, in an environment that needs no engine.
vi.mock("../../../extension/core/rollout/host");

function planOf(tallies: Record<string, [number, number]>, request: PlanRequest = {}) {
  const seeds = Object.entries(tallies).map(([task, [wins, trials]]) => ({
    task,
    measured: { rate: wins / trials, trials, interval: wilson(wins, trials) },
    skills: [],
    tokens: 0,
  }));
  const frontier = { target: 0.5, width: 0.2, shifts: PAPER_SHIFTS };
  return solvePlan({ seeds, frontier }, request, new AbortController().signal);
}

const unsureOf = async (...given: Parameters<typeof planOf>) =>
  (await planOf(...given)).unsure.map(({ task }) => task);

describe("a choice is unsure", () => {
  it.each(["actions", "components"] as const)(
    "where few rollouts leave another rewrite likely, by %s",
    async (method) => {
      const plan = await planOf(
        { few: [1, 2], some: [3, 6], many: [24, 48], lost: [0, 12], won: [12, 12] },
        { method },
      );
      expect(plan.unsure.map(({ task }) => task)).toEqual(["few", "some"]);
      expect(plan.unsure[0]?.message).toMatch(/ at 0\.09 or .* at 0\.91 would be better/);
    },
  );

  it("where another task could take its place, or it another's", async () => {
    expect(await unsureOf({ a: [2, 8], b: [23, 48] }, { count: 1 })).toEqual(["a"]);
    expect(await unsureOf({ a: [2, 8] }, { action: "reduce-depth" })).toEqual([]);
    expect(await unsureOf({ a: [40, 40], b: [0, 2] }, { count: 1 })).toEqual(["b"]);
    expect(await unsureOf({ a: [24, 48], b: [0, 2] }, { count: 1 })).toEqual([]);
  });

  it("never where it is pinned or banned", async () => {
    const rules = { pins: [{ task: "a", action: "reduce-depth" as const }], bans: [{ task: "b" }] };
    expect(await unsureOf({ a: [1, 2], b: [1, 2], c: [1, 2] }, rules)).toEqual(["c"]);
  });
});

it("plan lists the unsure choices, and will not probe for the rates of a file", async () => {
  const root = tempFolder({ "r.csv": "task,passRate,trials\nA,0.5,4\nB,0.5,60\nC,0.5,\n" });
  const [listed, refused] = await Promise.all(
    [[], ["--probe-unsure"]].map((flag) => runCli(root, ["plan", "--rates", "r.csv", ...flag])),
  );
  expect(listed!.stdout).toMatch(
    /Unsure\n {2}A: Within its interval, reduce-depth at 0.15 .*\nMore/,
  );
  expect([refused!.status, refused!.stderr]).toEqual([2, expect.stringContaining("of a file")]);
});

it("gives up on a task whose rollouts add nothing", async () => {
  const plan = await planOf({ a: [1, 2] });
  expect(await settle(plan, 1000, async () => plan)).toMatchObject({ rounds: 1, rollouts: 4 });
});

describe("probing", () => {
  async function setUp() {
    const { workspace, task, host } = await memoryWorkspace(taskFiles("tasks/sure"));
    vi.mocked(inContainers).mockReturnValue(host as never);
    const policy = await openPolicy(typed("simulated:0.5"), workspace);
    const sure = await loadTask(workspace.resolve("tasks/sure"));
    const limits = { maxSteps: 30 };
    const run = { policy, limits, seed: 1 };
    await runJob(host, { ...run, tasks: [task], trials: 1 }, silentOperation());
    await runJob(host, { ...run, tasks: [sure], trials: 64 }, silentOperation());
    const request = { paths: [], policy: "simulated:0.5", plan: {}, onCost: () => undefined };
    const probe = (rollouts?: number) =>
      probePlan({ runtime: new Runtime(workspace) }, { ...request, rollouts }, silentOperation());
    return { workspace, probe };
  }

  it("adds to the rates of the unsure tasks alone, under the budgets that they were measured with", async () => {
    const { probe } = await setUp();
    expect(await probe()).toMatchObject({
      rounds: 1,
      rollouts: 4,
      plan: { tasks: [{ measured: { trials: 5 } }, { measured: { trials: 64 } }] },
    });
    const { plan, rollouts } = await probe(1000);
    expect(plan.unsure).toEqual([]);
    expect(plan.tasks.map(({ measured }) => measured?.trials)).toEqual([5 + rollouts, 64]);
  });

  it("says so where every rollout fails", async () => {
    const { workspace, probe } = await setUp();
    const answer = () => Promise.reject(new EnvwrightError("start-failed", "No start.", "Mend."));
    vi.mocked(inContainers).mockReturnValue(memoryHost(workspace, { answer }) as never);
    await expect(probe()).rejects.toMatchObject({ failure: { code: "start-failed" } });
  });
});

// The probing benchmark has more runs and more cases.
it("probing the unsure needs 30% fewer rollouts than an even spread for the same share in the band", async () => {
  const { rollouts, evenRollouts } = await compare({ rateOf: EXTREME_RATES, count: 20 }, 10);
  expect(rollouts).toBeLessThan(0.7 * evenRollouts);
}, 120_000);
