import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import type { Model } from "../../../extension/core/model/model";
import { bestSkills } from "../../../extension/core/policy/retrieve";
import { parseSkill, readSkills } from "../../../extension/core/policy/skills";
import { rejectProposal } from "../../../extension/core/review/proposals/decide";
import { readProposal } from "../../../extension/core/review/proposals/store";
import { coevolve } from "../../../extension/core/rigger/coevolution/coevolve";
import { listCoevolutions } from "../../../extension/core/rigger/coevolution/record";
import { compareSkills } from "../../../extension/core/rigger/skills/compare";
import { gainOf, gainOver } from "../../../extension/core/rigger/skills/gain";
import { learnSkills } from "../../../extension/core/rigger/skills/learn";
import { runJob } from "../../../extension/core/rollout/job";
import { openPolicy } from "../../../extension/core/rollout/open-policy";
import { readRates } from "../../../extension/core/runs/rates/rates";
import { wilson } from "../../../extension/core/runs/rates/statistics";
import { silentOperation } from "../../../extension/core/util/operation";
import { stored } from "../../support/specs";
import { tempFolder, writeFiles } from "../../support/workspace";
import { failureOf } from "../harness/toy";
import { otherTask, rigging, scriptedModel } from "./support";

const op = silentOperation();

function lessons(...titles: string[]): string {
  return JSON.stringify({
    skills: titles.map((title) => ({ title, when: "Now.", advice: "Go." })),
  });
}

/** Runs the oracle in one go if its prompt holds the word, and else gives up. */
const NEEDS_A_HINT: Model = {
  name: "pupil",
  kind: "endpoint",
  async complete({ messages }) {
    const acts = messages.length === 2 && messages[0]!.content.includes("abracadabra");
    return {
      text: acts ? "```bash\n/solution/solve.sh\n```" : "SUBMIT",
      toolCalls: [],
      cutOff: false,
    };
  },
};
const PUPIL = {
  policy: stored("model:fake:pupil"),
  access: { kinds: { fake: async () => NEEDS_A_HINT } },
};

async function withRollouts() {
  const setting = await rigging(otherTask("b"));
  const { host, task, workspace } = setting;
  const policy = await openPolicy(stored("simulated:0.5"), workspace);
  await runJob(host, { tasks: [task], policy, trials: 8, seed: 1 }, op);
  return {
    ...setting,
    request: { tasks: [task, await setting.load("b")], policy: "simulated:.5" },
  };
}

describe("files", () => {
  test("a person's own Markdown is a skill, however it was saved", async () => {
    const { workspace, root } = await rigging({
      "skills/plain.md": "Use rg.",
      "skills/windows.MD": "\uFEFF---\r\ntask: tasks/a\r\n---\r\n#\u00A0Look first\r\nRun ls.\r\n",
      "skills/README.md": "About these.",
      "skills/empty.md": "",
    });
    const outside = path.join(tempFolder({ "private.md": "Private." }), "private.md");
    fs.symlinkSync(outside, path.join(root, "skills/link.md"));
    expect(await readSkills(workspace)).toEqual([
      { path: "skills/plain.md", title: "plain", text: "Use rg." },
      {
        path: "skills/windows.MD",
        title: "Look first",
        text: "#\u00A0Look first\nRun ls.",
        task: "tasks/a",
      },
    ]);
  });

  test("broken front matter is named with its line", async () => {
    const { workspace } = await rigging({ "skills/x.md": "---\ntask: a\ntask: b\n---\nText." });
    expect(await failureOf(readSkills(workspace))).toMatchObject({ file: "skills/x.md", line: 3 });
  });
});

test("the five that fit the task best are chosen", () => {
  const texts = ["git reflog", "sql joins", "csv quoting", "cron", "make", "tar", "rotating a log"];
  const skills = texts.map((text) => parseSkill(`Check the task with care: ${text}`, "x.md"));
  const best = bestSkills(skills, "The task: pack the logs with tar, and keep the newest log.");
  expect(best).toHaveLength(5);
  expect(best.slice(0, 2)).toEqual(expect.arrayContaining(skills.slice(5)));
});

describe("learning", () => {
  test("a model sees a loss beside a win, and gives three skills at most", async () => {
    const { workspace, request } = await withRollouts();
    const { model, prompts } = scriptedModel("Hm.", lessons("../../Up", "Two", "Three", "Four"));
    const learned = await learnSkills(workspace, { ...request, model }, op);
    expect(prompts[0]![1]!.content).toMatch(/The loss: reward 0[^]*The win: reward 1/);
    expect(learned).toMatchObject({ tokens: 200, skipped: [{ task: "tasks/b" }] });
    expect(await readSkills(workspace)).toMatchObject(
      ["three", "two", "up"].map((name) => ({
        path: `skills/${name}.md`,
        author: "model-written (scripted)",
        task: "tasks/a",
      })),
    );
    expect((await learnSkills(workspace, { ...request, model }, op)).skills).toEqual([]);
    expect(prompts).toHaveLength(2);
  });

  test("the rules need no model, and an edit is never overwritten", async () => {
    const { workspace, request } = await withRollouts();
    const [skill] = (await learnSkills(workspace, request, op)).skills;
    expect(skill).toMatchObject({ title: "Finish every requirement", author: "rule-written" });
    fs.writeFileSync(workspace.resolve(skill!.path), "Mine.");
    await learnSkills(workspace, request, op);
    expect(await readSkills(workspace)).toMatchObject([{ text: "Mine." }]);
  });
});

describe("comparing", () => {
  test("skills reach the prompt, on held-out tasks alone, and an edit makes the rate stale", async () => {
    const skill = "---\ntask: tasks/a\n---\nSay abracadabra.";
    const { host, task, load, root, workspace } = await rigging({
      ...otherTask("b"),
      "skills/s.md": skill,
    });
    const other = await load("b");
    const comparison = await compareSkills(host, { ...PUPIL, tasks: [task, other] }, op);
    expect(comparison).toMatchObject({
      leftOut: ["tasks/a"],
      tasks: [{ path: "tasks/b", without: { wins: 0, count: 5 }, with: { wins: 5, count: 5 } }],
    });
    expect(comparison.gain!.interval[0]).toBeGreaterThan(0);
    const refusal = await failureOf(compareSkills(host, { ...PUPIL, tasks: [task] }, op));
    expect(refusal.code).toBe("not-held-out");

    writeFiles(root, { "skills/s.md": "Say nothing." });
    const rates = await readRates(workspace, [other]);
    expect(rates.map(({ policy, count }) => [policy.name, count])).toEqual([
      ["model:fake:pupil", 5],
      ["skills+model:fake:pupil", 0],
    ]);
  });

  test("the interval of a gain is Newcombe's, from the first measured round to the last", () => {
    const result = (wins: number, count: number) => {
      const rest = { errors: 0, meanSteps: 1 };
      return { wins, count, passRate: wins / count, interval: wilson(wins, count), ...rest };
    };
    const { value, interval } = gainOf(result(48, 80), result(56, 70))!;
    expect([value, ...interval].map((each) => each.toFixed(4))).toEqual([
      "0.2000",
      "0.0524",
      "0.3339",
    ]);
    const rounds = [result(48, 80), result(1, 70), result(56, 70), undefined].map((result) => ({
      result,
    }));
    expect(gainOver(rounds)).toEqual({ value, interval });
    expect(gainOver(rounds.slice(2))).toBeNull();
  });
});

describe("co-evolution", () => {
  async function setUp() {
    const setting = await rigging(otherTask("b"));
    const heldOut = [await setting.load("b")];
    const tasks = [setting.task, ...heldOut];
    return {
      ...setting,
      request: { tasks, heldOut, policy: stored("simulated:0.06"), preset: "cheap" as const },
    };
  }

  test("pauses for review, and goes on with the same request", async () => {
    const { host, workspace, request, root } = await setUp();
    const paused = await coevolve(host, { ...request, rounds: 1 }, op);
    expect(paused).toMatchObject({ status: "review", tasks: ["tasks/a"] });
    expect(fs.readdirSync(root).sort()).toEqual([".envwright", "tasks"]);
    const episodes = host.opened.length;
    expect((await coevolve(host, { ...request, rounds: 1 }, op)).status).toBe("review");
    expect(host.opened).toHaveLength(episodes);

    await rejectProposal(workspace, paused.rounds[1]!.proposals![0]!);
    const finished = await coevolve(host, { ...request, rounds: 1 }, op);
    expect(finished).toMatchObject({ status: "finished", rounds: [{}, { accepted: 0 }] });
    expect(await listCoevolutions(workspace)).toEqual([finished]);
  });

  test("unpaused, it rigs each round against the policy with the skills so far", async () => {
    const { host, workspace, request, task } = await setUp();
    const target = { kind: "rate" as const, band: [0.2, 0.8] as [number, number] };
    const unpaused = { ...request, target, rounds: 2, accept: true };
    const { status, rounds } = await coevolve(host, unpaused, op);
    expect(status).toBe("finished");
    expect(rounds.map(({ result }) => result!.skills)).toEqual([0, 1, 1]);
    expect(rounds[1]).toMatchObject({
      accepted: 1,
      learned: ["skills/finish-every-requirement.md"],
    });
    const names = (await readRates(workspace, [task])).map(({ policy }) => policy.name);
    expect(names).toContain("skills+simulated:0.06");
    // A simulated policy reads nothing, and so must show no gain.
    expect(new Set(rounds.map(({ result }) => result!.wins)).size).toBe(1);
  });

  test("never chains a held-out task, whose solution would be learned from", async () => {
    const { host, workspace, task, load } = await rigging({ ...otherTask("b"), ...otherTask("c") });
    const { rounds } = await coevolve(
      host,
      {
        tasks: [task],
        heldOut: [await load("b")],
        policy: stored("simulated:1"),
        preset: "cheap",
        target: { kind: "steps", band: [10, 12] },
        rounds: 1,
      },
      op,
    );
    expect((await readProposal(workspace, rounds[1]!.proposals![0]!)).title).toBe("Chain c");
  });

  test("stops at the Rigger's budget", async () => {
    const { host, request } = await setUp();
    expect((await coevolve(host, { ...request, maxRollouts: 5 }, op)).status).toBe("budget");
  });
});
