import { expect, it } from "vitest";
import { evolve } from "../../extension/core/evolve/evolve";
import { forge } from "../../extension/core/forge/batch/run";
import { tryParentsProbes } from "../../extension/core/propose/inherit/probes";
import { keepProbe } from "../../extension/core/review/probes";
import { loadTask } from "../../extension/core/task/task";
import { readVerification } from "../../extension/core/verify/results/read";
import { silentOperation } from "../../extension/core/util/operation";
import { runCli } from "../support/cli";
import { EVOLVING, openShop, rewriteNumber } from "../support/rewriting";
import { typed } from "../support/specs";
import { gradeBy, taskFiles } from "../support/workspace";

const SEED = taskFiles("tasks/seed");

it("Forge repairs a child from real evidence, and its measure fits the shift", async () => {
  const wrong = gradeBy("echo 27 | diff /app/total_b.txt -");
  const replies = [
    { ...rewriteNumber(1, { "tests/test.sh": wrong }), instruction_md: "Weigh two crates of 13." },
    // It is gold, but for the parent's probe.
    rewriteNumber(1, {
      "tests/test.sh": gradeBy('[[ "$(cat /app/total_b.txt)" =~ ^(26|done)$ ]]'),
    }),
    rewriteNumber(1),
  ];
  const { workspace, context, calls } = await openShop(
    SEED,
    { writer: (_, call) => replies[call - 1] },
    { jobs: 3 },
  );
  const cli = async (...args: string[]) =>
    (await runCli(workspace.root, [...args, "--json"])).json();
  await cli("run", "tasks/seed", "--policy", "oracle", "-n", "1");
  const cheat = {
    work: { script: "echo done > /app/total_b.txt" },
    origin: "a shell",
    warnings: [],
  };
  await keepProbe(workspace, workspace.resolve("tasks/seed"), cheat, { expect: "fail" });
  const request = { folders: [workspace.resolve("tasks/seed")], plan: {} };
  const child = (await forge({ ...context, policy: typed("oracle") }, request, silentOperation()))
    .proposals[0]!;
  expect(child).toMatchObject({
    title: "seed: increase-depth",
    status: "ready",
    validation: { cautions: [] },
  });
  expect(calls[1]!.prompt).toMatch(/^1\. static: .*total_b\.txt[^]*^2\. oracle: [^]*< 26/m);
  expect(calls[2]!.prompt).toMatch(/Wrong work on seed, the probe \w+, gets full[^]*echo done/);
  expect(calls[1]!.prompt).not.toContain("envwright-rewrite-");

  const { pairs, shifts } = await cli("measure", "--probe", "1");
  const shift = shifts.find(({ action }: { action: string }) => action === "increase-depth");
  expect(shift.fitted).toBeGreaterThan(-0.25);
  expect(pairs).toMatchObject([
    { action: "increase-depth", predicted: 0.75, after: { rate: 1, trials: 1 } },
  ]);
  expect((await cli("proposals", "accept", child.id)).proposals).toMatchObject([
    { path: "tasks/child-1" },
  ]);
  const verification = await readVerification(workspace, workspace.resolve("tasks/child-1"));
  expect(verification).toMatchObject({ verdict: "gold", isStale: false });
  const { choices } = await cli("plan", "--policy", "oracle");
  expect(choices).toHaveLength(2);
  // One rollout does not overturn the constant.
  expect(choices[0].predicted).toBe(0.75);
});

it("a child that asks the same must pass its parent's right answers, and refuse its oracle's slips", async () => {
  const child = taskFiles("tasks/child", {
    "tests/test.sh": gradeBy("grep -q '^4' /app/answer.txt && [ $(wc -l < /app/answer.txt) = 1 ]"),
    "solution/solve.sh": "#!/bin/bash\nexit 1\n",
  });
  const { workspace, context } = await openShop({ ...SEED, ...child }, {}, { jobs: 2 });
  const [seed, other] = [workspace.resolve("tasks/seed"), workspace.resolve("tasks/child")];
  const draft = { origin: "a shell", warnings: [] };
  const slip = { script: "/solution/solve.sh; sed -i s/2/3/ /app/answer.txt", withSolution: true };
  await keepProbe(workspace, seed, { ...draft, work: slip }, { expect: "fail" });
  const bare = { script: "printf 42 > /app/answer.txt" };
  await keepProbe(workspace, seed, { ...draft, work: bare }, { expect: "pass" });
  const family = { parent: await loadTask(seed), child: await loadTask(other) };
  const { blockers } = await tryParentsProbes(context.runtime, family, silentOperation());
  expect(blockers.map(({ code }) => code).sort()).toEqual(["less-fair", "weaker-grader"]);
});

it("Evolution sends back a child that its parent's oracle solves", async () => {
  const reworded = {
    task_name: "reworded",
    instruction_md: "Six crates hold seven pears each. Count the pears into /app/answer.txt.",
    files: { "solution/solve.sh": "#!/bin/bash\nexpr 7 '*' 6 > /app/answer.txt\n" },
  };
  const script = {
    ...EVOLVING,
    writer: (_: string, call: number) => (call === 1 ? reworded : rewriteNumber(1)),
  };
  const { workspace, context, promptsOf } = await openShop(SEED, script, { jobs: 3 });
  const { proposals } = await evolve(
    context,
    { folders: [workspace.resolve("tasks/seed")] },
    silentOperation(),
  );
  expect(promptsOf("writer")[1]).toContain("The parent's oracle passes the child's tests");
  expect(proposals).toMatchObject([{ status: "ready", validation: { cautions: [] } }]);

  const { stdout } = await runCli(workspace.root, [
    "lineage",
    "--policy",
    "oracle",
    "--probe",
    "1",
  ]);
  expect(stdout).toContain("the model's estimate, not measured");
  expect(stdout).toContain("child-1 shows no sign of being harder than seed");
});
