import seedrandom from "seedrandom";
import { describe, expect, it } from "vitest";
import { ACTION_NAMES, MASK_NAMES, PAPER_SHIFTS } from "../../../extension/core/forge/actions";
import { formulate, scoreSeeds } from "../../../extension/core/forge/plan/formulate";
import type { PlanRequest } from "../../../extension/core/forge/plan/plan";
import { givenSkills } from "../../../extension/core/forge/skills";
import { type Candidate, type Problem, Tally } from "../../../extension/core/forge/solver/problem";
import { relax } from "../../../extension/core/forge/solver/relaxation";
import { select, solveByCores } from "../../../extension/core/forge/solver/select";

const FRONTIER = { target: 0.5, width: 0.2, shifts: PAPER_SHIFTS };
const OWN = ["git", "sql", "docker", "scheduling"];
const TARGETED = [...OWN, "edge_cases", "alternate_fixture", "deterministic_fixture"];

function randomProblem(seed: number, tasks = 2 + (seed % 4)): Problem {
  const random = seedrandom(String(seed));
  const below = (limit: number) => Math.floor(random() * limit);
  const seeds = Array.from({ length: tasks }, (_, index) => ({
    task: `t${index}`,
    measured: { rate: seed % 2 ? below(9) / 8 : random() },
    skills: givenSkills(
      OWN.filter(() => random() < 0.4),
      "test",
    ),
    tokens: 1000 * (1 + below(4)),
  }));
  const count = 1 + below(tasks);
  const skills = TARGETED.filter((_, index) => index === seed % 7 || random() < 0.25);
  const request: PlanRequest = {
    count: random() < 0.9 ? count : undefined,
    cover: Object.fromEntries(
      skills.map((skill) => [skill, 1 + below(count) - (random() < 0.1 ? 0.5 : 0)]),
    ),
    maxSlack: [undefined, undefined, undefined, 0.2, 1][below(5)],
    tokenBudget: random() < 0.3 ? 1000 * (2 + below(3 * count)) : undefined,
    mask: random() < 0.2 ? MASK_NAMES[below(4)] : undefined,
    pins: random() < 0.2 ? [{ task: "t1", action: ACTION_NAMES[below(6)]! }] : [],
    bans: random() < 0.2 ? [{ action: ACTION_NAMES[below(6)] }] : [],
  };
  return formulate(scoreSeeds(seeds, FRONTIER, request), request);
}

/** The paper's objective, trying every number of optional skills. It shares no code with Tally. */
function valueOf(problem: Problem, picks: Candidate[]): number {
  if (problem.orFewer ? picks.length > problem.count : picks.length !== problem.count)
    return -Infinity;
  if (problem.pinned.some((task) => !picks.some((pick) => pick.task === task))) return -Infinity;
  if (picks.reduce((sum, pick) => sum + pick.tokens, 0) > (problem.tokenBudget ?? Infinity))
    return -Infinity;
  let value = picks.reduce((sum, pick) => sum + pick.score, 0);
  problem.targets.forEach((target, index) => {
    const required = picks.filter((pick) => pick.required.includes(index)).length;
    const optional = picks.filter((pick) => pick.optional.includes(index)).length;
    let best = -Infinity;
    for (let used = 0; used <= optional; used++) {
      const slack = Math.max(0, target - required - used);
      if (slack <= (problem.maxSlack ?? Infinity))
        best = Math.max(best, -1e-6 * used - 0.25 * slack);
    }
    value += best;
  });
  return value;
}

function bruteForce(problem: Problem, picks: Candidate[] = [], from = 0): number {
  let best = valueOf(problem, picks);
  if (picks.length === problem.count) return best;
  for (const candidate of problem.candidates.filter(({ task }) => task >= from)) {
    best = Math.max(best, bruteForce(problem, [...picks, candidate], candidate.task + 1));
  }
  return best;
}

describe("the solvers", () => {
  const instances = Array.from({ length: 1000 }, (_, seed) => {
    const problem = randomProblem(seed);
    return { seed, problem, best: bruteForce(problem) };
  });

  it("are tried on feasible and infeasible instances alike", () => {
    const infeasible = instances.filter(({ best }) => best === -Infinity).length;
    expect(infeasible).toBeGreaterThan(100);
    expect(infeasible).toBeLessThan(400);
  });

  it.each(["javascript-lp-solver", "highs"] as const)(
    "%s agrees with brute force on 1,000 instances",
    async (solver) => {
      for (const { seed, problem, best } of instances) {
        const { status, picks } = await select(problem, { seconds: 20, solver });
        expect(status, `seed ${seed}`).toBe(best === -Infinity ? "infeasible" : "optimal");
        if (status === "infeasible") continue;
        expect(valueOf(problem, picks), `seed ${seed}`).toBeCloseTo(best, 8);
        expect(new Tally(problem, picks).objective(), `seed ${seed}`).toBeCloseTo(best, 8);
      }
    },
    120_000,
  );

  it("lose no optimum when they start from the closest calls", async () => {
    for (const { seed, problem, best } of instances.slice(0, 200)) {
      const { status, picks } = await solveByCores(problem, 20, 1);
      expect(status, `seed ${seed}`).toBe(best === -Infinity ? "infeasible" : "optimal");
      expect(relax(problem).bound, `seed ${seed}`).toBeGreaterThanOrEqual(best - 1e-9);
      if (status === "optimal")
        expect(valueOf(problem, picks), `seed ${seed}`).toBeCloseTo(best, 8);
    }
  });

  it("agree with brute force where shrinking drops whole tasks", async () => {
    for (let seed = 0; seed < 20; seed++) {
      const problem = {
        ...randomProblem(seed, 14),
        count: 2,
        orFewer: false,
        targets: [] as number[],
      };
      problem.targets = randomProblem(seed, 14).targets.map(() => 1);
      const { status, picks } = await select(problem, { seconds: 20 });
      const found = status === "optimal" ? valueOf(problem, picks) : -Infinity;
      expect(found, `seed ${seed}`).toBeCloseTo(bruteForce(problem), 8);
    }
  });

  it.each(["javascript-lp-solver", "highs"] as const)(
    "%s never calls a timed-out answer optimal",
    async (solver) => {
      const problem = { ...randomProblem(3, 400), maxSlack: undefined, tokenBudget: undefined };
      const { status, picks, bound } = await select(problem, { seconds: 1e-6, solver });
      expect(status).toBe("unproven");
      const optimum = valueOf(problem, (await select(problem, { seconds: 20 })).picks);
      expect(valueOf(problem, picks)).toBeGreaterThan(-Infinity);
      expect(bound).toBeGreaterThanOrEqual(optimum - 1e-9);
    },
  );
});
