// The Rigger's work, skills and co-evolution follow a task that is renamed or moved.
import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { hashOfHarness, loadHarness } from "../../../extension/core/harness/load";
import { acceptProposal } from "../../../extension/core/review/proposals/decide";
import { validateProposal } from "../../../extension/core/review/proposals/validate";
import { coevolve } from "../../../extension/core/rigger/coevolution/coevolve";
import { listCoevolutions } from "../../../extension/core/rigger/coevolution/record";
import { viewRig } from "../../../extension/core/rigger/report/view";
import { rig } from "../../../extension/core/rigger/rig";
import { heldOutAmong } from "../../../extension/core/rigger/skills/compare";
import { learnSkills } from "../../../extension/core/rigger/skills/learn";
import { findPairs } from "../../../extension/core/rigger/skills/pairs";
import { runJob } from "../../../extension/core/rollout/job";
import { openPolicy } from "../../../extension/core/rollout/open-policy";
import { renameTask } from "../../../extension/core/task/manage";
import { loadTask, type Task } from "../../../extension/core/task/task";
import { silentOperation } from "../../../extension/core/util/operation";
import { Workspace } from "../../../extension/core/workspace/workspace";
import { memoryHost } from "../../support/memory-environment";
import { typed } from "../../support/specs";
import { copyFromRepository, tempFolder, writeFiles } from "../../support/workspace";
import { otherTask, rigging } from "./support";

const op = silentOperation();
const POLICY = typed("simulated:0.06");
const FILES = {
  ...otherTask("b"),
  "tasks/a/task.toml": '[task]\nname = "org/a"\n',
  "tasks/b/task.toml": '[task]\nname = "org/b"\n',
};

type Move = (workspace: Workspace, task: Task) => Promise<Task>;

const stay: Move = async (_, task) => task;
const rename: Move = async (workspace, { folder, name }) =>
  loadTask((await renameTask(workspace, folder, `${name}-renamed`)).folder);
const move: Move = (workspace, { folder, name }) => {
  const to = workspace.resolve(`elsewhere/${name}2`);
  fs.mkdirSync(path.dirname(to), { recursive: true });
  fs.renameSync(folder, to);
  return loadTask(to);
};

describe.each(Object.entries({ rename, move }))("after a %s", (_, change) => {
  test("the Rigger goes on with its round, whose Chain follows too", async () => {
    const { run, workspace, task, load } = await rigging(FILES);
    const target = { kind: "steps" as const, band: [10, 12] as [number, number] };
    const controller = new AbortController();
    const cancelled = run(
      "simulated:1",
      { target },
      {
        signal: controller.signal,
        report(event) {
          if (event.type === "progress" && /round 1: rollouts/.test(event.message))
            controller.abort();
        },
      },
    );
    await expect(cancelled).rejects.toThrow();
    const chained = await change(workspace, await load("b"));
    const tasks = [await change(workspace, task)];
    const proposal = (await run("simulated:1", { target, tasks })).proposals[0]!;
    expect(proposal).toMatchObject({ status: "ready", title: "Chain b" });
    expect(viewRig(proposal).baseline.reused).toBe(0);
    const placedAt = workspace.resolve(proposal.target);
    expect(await loadHarness(proposal.folder, { placedAt })).toMatchObject({
      staleLinks: [],
      layers: [{ task: { folder: chained.folder } }],
    });
  });

  test("a waiting proposal validates, and is accepted as a harness of the task", async () => {
    const { run, workspace, task, proposers, context } = await rigging(FILES);
    const target = { kind: "steps" as const, band: [2, 3] as [number, number] };
    const { id } = (await run("simulated:1", { target })).proposals[0]!;
    const { folder } = await change(workspace, task);
    expect((await validateProposal(proposers, context, id, op)).status).toBe("ready");
    const accepted = await acceptProposal(workspace, id);
    expect((await loadHarness(workspace.resolve(accepted.path!))).taskFolder).toBe(folder);
  });

  test("co-evolution goes on with its run, and lists the new paths", async () => {
    const { host, workspace, task, load } = await rigging(FILES);
    const request = { policy: POLICY, preset: "cheap" as const, rounds: 1 };
    const other = await load("b");
    const paused = await coevolve(host, { ...request, tasks: [task], heldOut: [other] }, op);
    const [a, b] = [await change(workspace, task), await change(workspace, other)];
    const paths = {
      tasks: [workspace.relative(a.folder)],
      heldOut: [workspace.relative(b.folder)],
    };
    expect(await listCoevolutions(workspace)).toMatchObject([paths]);

    const episodes = host.opened.length;
    const resumed = await coevolve(host, { ...request, tasks: [a], heldOut: [b] }, op);
    expect(resumed).toMatchObject({ id: paused.id, status: "review", ...paths });
    expect(host.opened).toHaveLength(episodes);

    writeFiles(b.folder, { "instruction.md": "Something else." });
    const heldOut = [await loadTask(b.folder)];
    expect((await coevolve(host, { ...request, tasks: [a], heldOut }, op)).id).not.toBe(paused.id);
  });

  test("a task's rollouts still give a skill, and neither it nor a copy is held out", async () => {
    const { host, workspace, task, load } = await rigging(FILES);
    const policy = await openPolicy(typed("simulated:0.5"), workspace);
    await runJob(host, { tasks: [task], policy, trials: 8, seed: 1 }, op);
    const once = await change(workspace, task);
    const { skills } = await learnSkills(workspace, { tasks: [once], policy: "simulated:0.5" }, op);
    expect(skills).toHaveLength(1);

    const twice = await change(workspace, once);
    fs.cpSync(twice.folder, workspace.resolve("tasks/copy"), { recursive: true });
    // As in another clone, which has the skills but no record of moves.
    fs.rmSync(workspace.historyFile);
    const given = [twice, await load("copy"), await load("b")];
    expect((await heldOutAmong(workspace, given)).tasks).toEqual([given[2]]);
  });

  test("a skill that names its task by path alone keeps it from being held out", async () => {
    const skill = { "skills/s.md": "---\ntask: tasks/a\n---\nLook first.", "envwright.toml": "" };
    const { workspace, task, load } = await rigging({ ...FILES, ...skill });
    const other = await load("b");
    await heldOutAmong(workspace, [other]);
    const given = [await change(workspace, task), other];
    expect((await heldOutAmong(workspace, given)).tasks).toEqual([other]);
  });
});

describe("what the first release stored", () => {
  /** That release wrote the fixture: a rig and a co-evolution, each stopped by its budget. */
  async function stored() {
    const root = tempFolder();
    copyFromRepository("test/fixtures/rigger", root);
    const workspace = await Workspace.open(root);
    // Opening the workspace's runs is the first look at its tasks.
    expect(await listCoevolutions(workspace)).toMatchObject([{ id: "b5e510ee", status: "budget" }]);
    const load = (name: string) => loadTask(workspace.resolve(`tasks/${name}`));
    return { workspace, host: memoryHost(workspace), a: await load("a"), b: await load("b") };
  }

  test.each(Object.entries({ stay, rename, move }))("a rig resumes: %s", async (_, change) => {
    const { workspace, host, a } = await stored();
    const target = { kind: "rate" as const, band: [0.9, 1] as [number, number] };
    const policy = await openPolicy(POLICY, workspace);
    const tasks = [await change(workspace, a)];
    const { proposals } = await rig(host, { tasks, policy, target, preset: "cheap" }, op);
    const { baseline, rounds } = viewRig(proposals[0]!);
    for (const { trials } of [baseline, rounds[0]!])
      expect(trials[0]!.trial).toContain("jobs/2026-12-29__14-08-15");
  });

  test.each(Object.entries({ stay, rename, move }))(
    "co-evolution resumes: %s",
    async (_, change) => {
      const { workspace, host, a, b } = await stored();
      const [tasks, heldOut] = [[await change(workspace, a)], [await change(workspace, b)]];
      const request = { tasks, heldOut, policy: POLICY, preset: "cheap" as const, rounds: 1 };
      for (let time = 0; time < 2; time++)
        expect(await coevolve(host, request, op)).toMatchObject({
          id: "b5e510ee",
          status: "review",
        });
    },
  );

  test("rollouts in a Chain, with hashes of every byte, give a pair", async () => {
    const spec = { version: 1, layers: [{ chain: "../../tasks/b" }] };
    const { host, workspace, task } = await rigging({
      ...FILES,
      "harnesses/h/harness.json": JSON.stringify(spec),
    });
    const loaded = await loadHarness(workspace.resolve("harnesses/h"));
    const harness = { ...loaded, hash: hashOfHarness(loaded, ({ filesHash }) => filesHash) };
    const policy = await openPolicy(typed("simulated:0.7"), workspace);
    const tasks = [{ ...task, hash: task.filesHash }];
    await runJob(host, { tasks, harness, policy, trials: 10, seed: 1 }, op);
    expect(await findPairs(workspace, [task], "simulated:0.7")).toMatchObject([
      { win: { task: { hash: task.filesHash }, harness: { hash: harness.hash } } },
    ]);
  });
});
