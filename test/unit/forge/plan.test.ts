import { describe, expect, it } from "vitest";
import { PAPER_SHIFTS } from "../../../extension/core/forge/actions";
import type { PlanRequest, Seed } from "../../../extension/core/forge/plan/plan";
import { solvePlan } from "../../../extension/core/forge/plan/solve-plan";
import { givenSkills } from "../../../extension/core/forge/skills";

const frontier = { target: 0.5, width: 0.2, shifts: PAPER_SHIFTS };

function seed(task: string, rate: number, skills: string[] = [], tokens = 1000): Seed {
  return { task, measured: { rate }, skills: givenSkills(skills, "test"), tokens };
}

function plan(seeds: Seed[], request: PlanRequest = {}, signal = new AbortController().signal) {
  return solvePlan({ seeds, frontier }, request, signal);
}

async function chosen(seeds: Seed[], request: PlanRequest) {
  return (await plan(seeds, request)).choices.map(({ task, action }) => `${task} ${action}`);
}

describe("the published vectors", () => {
  it.each([
    [0.747, "increase-depth", 0.497, 0.999888],
    [1, "increase-depth", 0.75, 0.457833],
    [0, "reduce-depth", 0.25, 0.457833],
    [8 / 15, "diversify-breadth", 0.533333, 0.986207],
    [0.375, "reduce-breadth", 0.5375, 0.982575],
    [0.625, "increase-breadth", 0.4625, 0.982575],
  ])("a rate of %f takes %s", async (rate, action, predicted, score) => {
    for (const solver of [undefined, "javascript-lp-solver"] as const) {
      const { choices, objective } = await plan([seed("a", rate)], { solver });
      expect(choices).toMatchObject([
        { action, predicted: expect.closeTo(predicted, 6), score: expect.closeTo(score, 6) },
      ]);
      expect(objective).toBeCloseTo(score, 6);
    }
  });

  it.each([
    [0.29375, "reduce-depth", "reduce-breadth", "reduce-breadth", 0.976358],
    [0.41875, "reduce-breadth", "diversify-breadth", "diversify-breadth", 0.920793],
    [0.58125, "diversify-breadth", "diversify-breadth", "increase-breadth", 0.920793],
    [0.70625, "increase-breadth", "increase-breadth", "increase-depth", 0.976358],
  ])("the action switches at %f", async (rate, below, at, above, score) => {
    const { tasks } = await plan([seed("a", rate - 1e-6), seed("b", rate), seed("c", rate + 1e-6)]);
    expect(tasks.map((task) => task.chosen)).toEqual([below, at, above]);
    expect(tasks[1]!.scores[0]!.score).toBeCloseTo(score, 6);
  });

  const pair = [seed("A", 0.5), seed("B", 0, ["system_admin"])];

  it("uncapped slack pays for a missed target", async () => {
    expect(await plan(pair, { count: 1, cover: { system_admin: 1 } })).toMatchObject({
      objective: 0.75,
      optimal: true,
      solver: "javascript-lp-solver",
      choices: [{ task: "A", action: "diversify-breadth" }],
      coverage: [{ skill: "system_admin", target: 1, covered: 0, slack: 1, available: 1 }],
    });
  });

  it("capped slack makes the target binding", async () => {
    expect(await plan(pair, { count: 1, cover: { system_admin: 1 }, maxSlack: 0.2 })).toMatchObject(
      {
        objective: expect.closeTo(0.457833, 6),
        choices: [{ task: "B", action: "reduce-depth" }],
      },
    );
  });

  it("a capped target of 2 is infeasible, and is named", async () => {
    const cover = { system_admin: 2, alternate_fixture: 1 };
    expect(await plan(pair, { count: 1, cover, maxSlack: 0.2 })).toMatchObject({
      status: "infeasible",
      optimal: false,
      objective: null,
      choices: [],
      problem: { unmet: ["system_admin"], message: expect.stringContaining("1 eligible task") },
    });
  });
});

describe("a plan", () => {
  const three = [seed("easy", 1), seed("mid", 0.5), seed("hard", 0.2)];

  it("breaks ties by action, then by name, with either solver", async () => {
    const seeds = ["d", "b", "c", "a"].map((name) => seed(name, 0.5, [name, "git"]));
    for (const solver of ["javascript-lp-solver", "highs"] as const) {
      expect(
        await chosen(seeds, { count: 2, cover: { git: 1, d: 1, a: 0, b: 0, c: 0 }, solver }),
      ).toEqual(["a diversify-breadth", "d diversify-breadth"]);
    }
  });

  it("lowers the count to the eligible tasks, and scores no unprobed one", async () => {
    const unprobed: Seed = {
      task: "new",
      skills: [],
      tokens: 1,
      excluded: { kind: "unprobed", message: "" },
    };
    const { choices, tasks } = await plan([...three, unprobed], { count: 9 });
    expect(choices.map(({ task }) => task)).toEqual(["mid", "hard", "easy"]);
    expect(tasks.map(({ scores }) => scores.length)).toEqual([6, 6, 6, 0]);
  });

  it("gives each baseline the total of a plan under its mask", async () => {
    const { baselines, objective } = await plan(three);
    for (const baseline of baselines) {
      expect((await plan(three, { mask: baseline.mask })).objective).toBe(baseline.objective);
      expect(baseline.objective).toBeLessThanOrEqual(objective!);
    }
    expect(await chosen([seed("a", 1)], { mask: "few-shot" })).toEqual(["a diversify-depth"]);
    expect(await chosen([seed("a", 1)], { mask: "self-instruct" })).toEqual([
      "a diversify-breadth",
    ]);
    expect(await chosen([seed("a", 1)], { mask: "evol-breadth" })).toEqual(["a increase-breadth"]);
    expect(await chosen([seed("a", 0.5)], { mask: "evol-depth" })).toEqual(["a diversify-depth"]);
  });

  it("asks for an optional skill only as often as a target needs it", async () => {
    const seeds = [seed("a", 0.25, ["docker", "git"]), seed("b", 0.25, ["docker"])];
    const { choices, objective } = await plan(seeds, { cover: { docker: 1 } });
    expect(choices.map(({ skills }) => skills)).toEqual([
      { keep: ["git", "docker"], add: [], drop: [] },
      { keep: [], add: [], drop: ["docker"] },
    ]);
    expect(objective).toBeCloseTo(2 - 1e-6, 10);
  });

  it("says when coverage overruled the score", async () => {
    const [choice] = (await plan([seed("a", 0.75)], { cover: { alternate_fixture: 1 } })).choices;
    expect(choice).toMatchObject({
      action: "increase-breadth",
      skills: { add: ["alternate_fixture"] },
    });
    expect(choice!.why).toMatch(/increase-depth scores higher.*alternate_fixture/);
  });

  it("keeps to pins and bans", async () => {
    const pins = [{ task: "easy", action: "reduce-depth" }] as const;
    expect(await chosen(three, { count: 1, pins: [...pins] })).toEqual(["easy reduce-depth"]);
    const bans = [
      { task: "mid" },
      { action: "reduce-depth" },
      { task: "easy", action: "increase-depth" },
    ] as const;
    expect(await chosen(three, { bans: [...bans] })).toEqual([
      "hard reduce-breadth",
      "easy increase-breadth",
    ]);
    await expect(plan(three, { bans: [{ task: "typo" }] })).rejects.toThrow(/"typo"/);
  });

  it("buys the most score that the budget pays for", async () => {
    const seeds = [
      seed("big", 0.5, [], 3000),
      seed("a", 0.45, [], 2000),
      seed("b", 0.45, [], 2000),
    ];
    expect(await plan(seeds, { tokenBudget: 4000 })).toMatchObject({
      tokens: 4000,
      choices: [{ task: "a" }, { task: "b" }],
    });
    expect((await plan(seeds, { tokenBudget: 4000, count: 3 })).problem?.message).toMatch(
      /7000 tokens/,
    );
  });

  it("names a target that only conflicts with another", async () => {
    const seeds = [seed("a", 0.5, ["git"]), seed("b", 0.5, ["sql"])];
    const { problem } = await plan(seeds, { count: 1, cover: { git: 1, sql: 1 }, maxSlack: 0 });
    expect(problem).toMatchObject({
      unmet: ["sql"],
      message: expect.stringContaining("closest plan"),
    });
  });

  it("stops when it is cancelled", async () => {
    const controller = new AbortController();
    const planning = plan(three, { cover: { git: 1 } }, controller.signal);
    controller.abort();
    await expect(planning).rejects.toMatchObject({ name: "AbortError" });
  });
});
