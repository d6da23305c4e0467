import { openDryShop } from "../forge/no-containers";
import seedrandom from "seedrandom";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { evolve, type EvolveRequest } from "../../../extension/core/evolve/evolve";
import { shuffledDirections } from "../../../extension/core/evolve/generation";
import { readEdge } from "../../../extension/core/evolve/lineage/edge";
import { readLineages } from "../../../extension/core/evolve/lineage/read";
import { addRubric } from "../../../extension/core/evolve/rubrics";
import { PROPOSERS } from "../../../extension/core/proposers";
import {
  acceptProposal,
  rejectProposal,
  undoDecision,
} from "../../../extension/core/review/proposals/decide";
import { listProposals } from "../../../extension/core/review/proposals/store";
import {
  reviseProposal,
  validateProposal,
} from "../../../extension/core/review/proposals/validate";
import { runEpisode } from "../../../extension/core/rollout/episode";
import { findTasks } from "../../../extension/core/task/discover";
import { loadTask } from "../../../extension/core/task/task";
import { report } from "../../../extension/core/verify/check";
import { judgeReports, type Verification } from "../../../extension/core/verify/results/verdict";
import { verifyTask } from "../../../extension/core/verify/verify";
import { silentOperation } from "../../../extension/core/util/operation";
import { hashFolder } from "../../../extension/core/files/tree";
import { lineageFiles } from "../../support/lineage";
import { CHEAT } from "../../support/remarks";
import {
  directionIn,
  EVOLVING,
  rewriteNumber,
  type Role,
  type Script,
  TOKENS_PER_CALL,
} from "../../support/rewriting";
import { writeFiles } from "../../support/workspace";
import { DIRECTIONS } from "../../../extension/core/evolve/sequence";
import { canResume, evolveTasks } from "../../../extension/core/use-cases/evolve";

const CALLS_PER_GENERATION = 4;

async function openLineage(
  script: Script = {},
  parents: Record<string, string | null> = { root: null },
) {
  const shop = await openDryShop(lineageFiles(parents), { ...EVOLVING, ...script });
  const { workspace, context } = shop;
  const folders = [workspace.resolve("tasks/root")];
  return {
    ...shop,
    run: (request: Partial<EvolveRequest> = {}, signal?: AbortSignal) =>
      evolve(context, { folders, directions: ["length"], ...request }, silentOperation(signal)),
    statuses: async () => (await listProposals(workspace)).proposals.map(({ status }) => status),
  };
}

describe("a generation", () => {
  it("shuffles the directions by its seed", async () => {
    const task = await loadTask((await openLineage()).workspace.resolve("tasks/root"));
    const orders = Array.from({ length: 60 }, (_, seed) => shuffledDirections(task, seed).join());
    expect(new Set(orders).size).toBe(6);
    expect(shuffledDirections(task, 7).join()).toBe(orders[7]);
  });

  it("shuffles as the first release did, so that its recordings still play", async () => {
    const { workspace } = await openLineage();
    const task = await loadTask(workspace.resolve("tasks/root"));
    const random = seedrandom(`7 ${await hashFolder(task.folder)}`);
    const places = { length: random(), scenario: random(), skill: random() };
    const order = DIRECTIONS.toSorted((a, b) => places[a] - places[b]);
    for (const hash of ["a", "b", "c", "d"])
      expect(shuffledDirections({ ...task, hash }, 7)).toEqual(order);
  });

  it("is no harder if its tests pass the parent's oracle, even by a cheat", async () => {
    const { run, promptsOf } = await openLineage();
    vi.mocked(runEpisode).mockResolvedValueOnce({ outcome: { reward: 0, cheat: CHEAT } } as never);
    await run();
    expect(promptsOf("writer").at(-1)).toContain("The parent's oracle passes the child's tests");
  });

  it("may not lose a defence of its parent", async () => {
    const writer = (_: string, call: number) => rewriteNumber(call, { "task.toml": "" });
    const { run, workspace, promptsOf } = await openLineage({ writer });
    writeFiles(workspace.root, { "tasks/root/task.toml": '[agent]\nuser = "agent"\n' });
    expect((await run()).proposals).toMatchObject([{ status: "failed" }]);
    expect(promptsOf("writer").at(-1)).toContain("The parent's agent is not root");
  });

  it("may not have weaker tests than its parent", async () => {
    const usual = vi.mocked(verifyTask).getMockImplementation()!;
    onTestFinished(() => void vi.mocked(verifyTask).mockImplementation(usual));
    vi.mocked(verifyTask).mockImplementation(async (_, folder) => {
      const weak = { rule: "mutant-survives", severity: "warn" as const, message: "Odd.", fix: "" };
      const findings = folder.endsWith("tasks/root") ? [] : [weak];
      const reports = { mutants: report("", { findings }) };
      return judgeReports(reports, { levels: {}, waivers: [] }) as Verification;
    });
    const { run, promptsOf } = await openLineage();
    expect((await run()).proposals).toMatchObject([{ status: "failed" }]);
    expect(promptsOf("writer").at(-1)).toContain("grader is weaker than its parent's");
  });

  it("revises a plan that the code or the reviewer objects to", async () => {
    const { run, promptsOf } = await openLineage({
      proposer: (prompt, call) => EVOLVING.proposer(call === 1 ? "Direction: skill" : prompt),
      planReviewer: (_, call) => ({
        decision: call === 1 ? "revise" : "Accept",
        reasons: "Too vague.",
      }),
    });
    expect((await run()).proposals).toMatchObject([{ title: "root: length", status: "ready" }]);
    expect(promptsOf("proposer")[1]).toContain("This is no length edit");
    expect(promptsOf("proposer")[2]).toContain("Too vague.");
  });

  it("repairs a child that fails a rubric", async () => {
    const failed = { rubric: "Stated", verdict: "fail", reason: "No unit is named." };
    const { run, promptsOf } = await openLineage({
      rubricVerifier: (prompt, call) => ({
        verdicts: [...(call === 1 ? [failed] : []), ...EVOLVING.rubricVerifier(prompt).verdicts],
      }),
    });
    expect((await run()).proposals).toMatchObject([{ target: "tasks/child-2", status: "ready" }]);
    expect(promptsOf("writer")[1]).toContain("rubric stated: No unit is named.");
  });

  it("falls back to the next direction, from the same parent", async () => {
    const { run, promptsOf, read } = await openLineage({
      writer: (prompt, call) =>
        directionIn(prompt) === "length"
          ? rewriteNumber(call, { "environment/left.txt": "over", "solution/solve.sh": null })
          : rewriteNumber(call),
    });
    const child = (await run()).proposals[0]!;
    expect(child.status).toBe("ready");
    expect(child.title).toMatch(/scenario|skill/);
    expect(child.reasons.join()).toContain("The direction length failed.");
    expect(promptsOf("writer")).toHaveLength(4);
    expect(() => read(child.folder, "environment/left.txt")).toThrow("ENOENT");
  });

  it("ends the lineage when the plans' revisions are spent in every direction", async () => {
    const { run, promptsOf } = await openLineage({ planReviewer: () => ({ decision: "revise" }) });
    expect((await run({ generations: 2 })).lineages).toMatchObject([
      { ended: "failed", generations: 0 },
    ]);
    expect(promptsOf("proposer")).toHaveLength(9);
    expect(promptsOf("writer")).toEqual([]);
  });

  const NONSENSE = [
    "Looks good to me, approved!",
    "",
    {},
    '{"decision": "acc',
    { decision: "maybe", verdicts: [] },
  ];
  const CAUSES: [Role, RegExp][] = [
    ["proposer", /failed\. The reply (was|had)/],
    ["planReviewer", /The Plan Reviewer gave no decision/],
    ["writer", /failed\. The reply (was|had)/],
    ["rubricVerifier", /The rubric verifier gave no decision/],
  ];

  it.each(CAUSES.flatMap(([role, cause]) => NONSENSE.map((reply) => ({ role, cause, reply }))))(
    "ends each direction with a cause when the $role answers $reply",
    async ({ role, cause, reply }) => {
      const { run, workspace } = await openLineage({ [role]: () => reply });
      const before = await hashFolder(workspace.root);
      const { proposals, lineages } = await run();
      expect(proposals).toMatchObject([{ status: "failed" }]);
      expect(lineages).toMatchObject([
        { ended: "failed", reasons: Array(3).fill(expect.stringMatching(cause)) },
      ]);
      expect(await hashFolder(workspace.root)).toBe(before);
    },
  );

  it("is not approved by a verifier that leaves out one rubric", async () => {
    const { run } = await openLineage({
      rubricVerifier: (prompt) => ({ verdicts: EVOLVING.rubricVerifier(prompt).verdicts.slice(1) }),
    });
    expect((await run()).lineages[0]!.reasons[0]).toContain("no verdict on stated");
  });

  it("is held by both reviewers to a rubric that came from a rejection", async () => {
    const { run, workspace, promptsOf } = await openLineage();
    await addRubric(workspace, "It needs a calculator.");
    await run();
    expect(promptsOf("planReviewer")[0]).toContain("It needs a calculator.");
    expect(promptsOf("rubricVerifier")[0]).toContain("It needs a calculator.");
  });

  it("is revised by a comment, and says so where it is validated without a model", async () => {
    const { run, context } = await openLineage();
    const request = { id: (await run()).proposals[0]!.id, comment: "Heavier." };
    const { id, status } = await reviseProposal(PROPOSERS, context, request, silentOperation());
    expect(status).toBe("ready");
    const judged = await validateProposal(
      PROPOSERS,
      { runtime: context.runtime },
      id,
      silentOperation(),
    );
    expect(judged.validation?.cautions).toMatchObject([{ code: "rubrics-unchecked" }]);
  });
});

describe("a lineage", () => {
  it("builds on generations that wait, which go stale with their ancestor", async () => {
    const { run, workspace, statuses } = await openLineage();
    const { proposals } = await run({
      generations: 3,
      directions: ["skill", "length", "scenario"],
    });
    const { nodes } = (await readLineages(workspace)).lineages[0]!;
    expect(nodes.map(({ name, generation, change }) => [name, generation, change?.name])).toEqual([
      ["root", 0, undefined],
      ["child-1", 1, "skill"],
      ["child-2", 2, "length"],
      ["child-3", 3, "scenario"],
    ]);
    const { sequence, estimatedDifficulty } = await readEdge(nodes[1]!, nodes[2]!);
    expect(sequence.map(({ kind }) => kind)).toEqual(["same", "added", "same"]);
    expect(estimatedDifficulty!.after).toBeCloseTo(6 * Math.LN2);

    const [first, second] = [proposals[0]!, proposals[1]!];
    await rejectProposal(workspace, first.id);
    expect(await statuses()).toEqual(["rejected", "stale", "stale"]);
    await undoDecision(workspace, first.id);
    await expect(acceptProposal(workspace, second.id)).rejects.toThrow("still waits");
    await acceptProposal(workspace, first.id);
    expect(await statuses()).toEqual(["accepted", "ready", "ready"]);
    writeFiles(second.folder, { "instruction.md": "Edited." });
    expect(await statuses()).toEqual(["accepted", "stale", "stale"]);
  });

  it("keeps a failed child whose repair the budget does not pay for", async () => {
    const writer = () => rewriteNumber(1, { "solution/solve.sh": null });
    const { run, statuses } = await openLineage({ writer });
    const { lineages } = await run({ tokenBudget: 3 * TOKENS_PER_CALL });
    expect(lineages).toMatchObject([{ ended: "budget" }]);
    expect(await statuses()).toEqual(["failed"]);
  });

  it("starts anew unless it is resumed, which is offered once there are generations", async () => {
    const { workspace, context } = await openLineage();
    const paths = [workspace.resolve("tasks/root")];
    expect(await canResume(workspace, paths)).toBe(false);
    await evolveTasks(context, { paths }, silentOperation());
    expect(await canResume(workspace, paths)).toBe(true);
    const { proposals } = await evolveTasks(context, { paths }, silentOperation());
    expect(proposals).toMatchObject([{ parent: { path: "tasks/root" } }]);
  });

  it("stops at the budget, and resumes from its last generation", async () => {
    const { run, workspace, calls } = await openLineage();
    const tokenBudget = CALLS_PER_GENERATION * TOKENS_PER_CALL;
    const first = await run({ generations: 3, tokenBudget });
    expect(first).toMatchObject({
      tokens: tokenBudget,
      lineages: [{ ended: "budget", generations: 1 }],
    });
    await acceptProposal(workspace, first.proposals[0]!.id);
    const second = await run({
      generations: 3,
      resume: true,
      folders: await findTasks(workspace.root),
    });
    expect(second.lineages).toMatchObject([
      { task: "tasks/root", ended: "complete", generations: 3 },
    ]);
    expect(second.proposals.map(({ parent }) => parent.path)).toEqual([
      "tasks/child-1",
      "tasks/child-2",
    ]);
    expect(calls).toHaveLength(3 * CALLS_PER_GENERATION);
  });

  it("keeps a child that the budget left unjudged, and does not write it again", async () => {
    const { run, statuses, calls } = await openLineage();
    await run({ tokenBudget: 3 * TOKENS_PER_CALL });
    expect(await statuses()).toEqual(["draft"]);
    expect((await run({ resume: true })).lineages).toMatchObject([{ ended: "complete" }]);
    expect(await statuses()).toEqual(["ready"]);
    expect(calls).toHaveLength(CALLS_PER_GENERATION);
  });

  it("resumes after a cancel", async () => {
    const cancel = new AbortController();
    const { run, statuses } = await openLineage({
      proposer: (prompt, call) => (call === 2 ? cancel.abort() : EVOLVING.proposer(prompt)),
    });
    await expect(run({ generations: 2 }, cancel.signal)).rejects.toThrow();
    await run({ generations: 2, resume: true });
    expect(await statuses()).toEqual(["ready", "ready"]);
  });

  it("is flagged where its parent is missing, but grows", async () => {
    const { run, workspace } = await openLineage({}, { root: "gone" });
    expect((await run()).lineages).toMatchObject([{ ended: "complete" }]);
    expect((await readLineages(workspace)).lineages).toMatchObject([
      { flags: [{ kind: "missing-parent" }] },
    ]);
  });

  it.each<Record<string, string>>([{ root: "root" }, { root: "a", a: "b", b: "a" }])(
    "does not grow from a circle (%j)",
    async (parents) => {
      const { run, workspace, calls } = await openLineage({}, parents);
      expect((await run()).lineages).toMatchObject([
        { ended: "ineligible", reasons: [expect.stringContaining("their own ancestors")] },
      ]);
      const { lineages } = await readLineages(workspace);
      expect(lineages).toMatchObject([{ flags: [{ kind: "circular" }] }]);
      expect(lineages[0]!.nodes).toHaveLength(Object.keys(parents).length);
      expect(calls).toEqual([]);
    },
  );

  it("does not start from a task that fails verification, while others go on", async () => {
    const { run, workspace } = await openLineage({}, { broken: null, root: null });
    vi.mocked(verifyTask).mockResolvedValueOnce({ verdict: "failed", checks: [] } as never);
    const { lineages } = await run({ folders: await findTasks(workspace.root) });
    expect(lineages.map(({ ended }) => ended)).toEqual(["ineligible", "complete"]);
  });
});
