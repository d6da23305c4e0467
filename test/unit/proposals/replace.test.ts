import fs from "node:fs";
import path from "node:path";
import { afterEach, expect, it, vi } from "vitest";
import { hashFolder } from "../../../extension/core/files/tree";
import { proposeEdit } from "../../../extension/core/propose/edit";
import { acceptProposal, undoDecision } from "../../../extension/core/review/proposals/decide";
import { readProposal } from "../../../extension/core/review/proposals/store";
import { Reviews } from "../../../extension/core/review/reviews";
import { hashTask } from "../../../extension/core/task/hash";
import { renameTask } from "../../../extension/core/task/manage";
import { TaskTracker } from "../../../extension/core/task/tracker";
import { findWorkspace } from "../../../extension/core/use-cases/workspace";
import { Workspace } from "../../../extension/core/workspace/workspace";
import { runCli } from "../../support/cli";
import { passValidation, refusedAs, tomlOf, workspaceWithSeed } from "../../support/proposals";
import { type Files, tempFolder, writeFiles } from "../../support/workspace";

/** Called before each write, with its name and path. It may throw in the disk's place. */
const disk = vi.hoisted(() => ({
  before: undefined as undefined | ((call: string, file: string) => void),
}));

vi.mock("node:fs/promises", async (original) => {
  const real: Record<string, unknown> = await original();
  const watched = ["rename", "rm", "mkdir", "cp", "writeFile"].map((name) => [
    name,
    async (...args: unknown[]) => {
      disk.before?.(name, String(args[0]));
      return (real[name] as (...args: unknown[]) => unknown)(...args);
    },
  ]);
  return { ...real, ...Object.fromEntries(watched) };
});

afterEach(() => void (disk.before = undefined));

const EDIT: Files = {
  "instruction.md": "Edited.\n",
  "tests/more.txt": "new\n",
  "solution/solve.sh": undefined,
};

async function setUp(more: Files = {}) {
  const { root, workspace, seed } = await workspaceWithSeed({
    "tasks/seed/.git/HEAD": "ref\n",
    ...more,
  });
  const before = await hashFolder(seed);
  const draft = await proposeEdit(workspace, seed);
  fs.rmSync(path.join(draft.folder, "solution/solve.sh"));
  writeFiles(draft.folder, EDIT);
  const { id, folder } = await passValidation(workspace, draft);
  return { root, workspace, seed, id, folder, draft, before, after: await hashFolder(folder) };
}

const read = (...parts: string[]) => fs.readFileSync(path.join(...parts), "utf8");

it("replaces a task in its own folder, keeps .git, and is undone byte for byte", async () => {
  const { root, workspace, seed, id, before, after } = await setUp();
  const { ino } = fs.statSync(seed);
  expect(await hashFolder(seed)).toBe(before);
  await refusedAs(acceptProposal(workspace, id, { target: "tasks/other" }), "bad-target");
  expect(await acceptProposal(workspace, id)).toMatchObject({
    status: "accepted",
    path: "tasks/seed",
  });
  expect(await hashFolder(seed)).toBe(after);
  expect(await undoDecision(workspace, id)).toMatchObject({ status: "ready" });
  expect(await hashFolder(seed)).toBe(before);
  expect([fs.statSync(seed).ino, read(seed, ".git/HEAD")]).toEqual([ino, "ref\n"]);
  expect(fs.readdirSync(path.join(root, "tasks"))).toEqual(["seed"]);
});

it("replaces a task that is reached through a link, and keeps the link", async () => {
  const { root, workspace, seed } = await workspaceWithSeed();
  const real = path.join(tempFolder(), "real");
  fs.renameSync(seed, real);
  fs.symlinkSync(real, seed);
  const draft = await proposeEdit(workspace, seed);
  writeFiles(draft.folder, { "instruction.md": "Edited.\n" });
  await acceptProposal(workspace, (await passValidation(workspace, draft)).id);
  expect([fs.readlinkSync(seed), read(real, "instruction.md")]).toEqual([real, "Edited.\n"]);
  await undoDecision(workspace, draft.id);
  expect(read(root, "tasks/seed/instruction.md")).toContain("product");
});

const LATER_EDITS: [string, (task: string) => void][] = [
  ["a file", (task) => writeFiles(task, { "tests/test.sh": "mine" })],
  ["a comment", (task) => fs.appendFileSync(path.join(task, "task.toml"), "# Mine.\n")],
  ["metadata", (task) => writeFiles(task, { "task.toml": tomlOf("seed").replace("easy", "hard") })],
  [
    "line ends",
    (task) => writeFiles(task, { "task.toml": tomlOf("seed").replaceAll("\n", "\r\n") }),
  ],
  ["a README", (task) => writeFiles(task, { "README.md": "mine" })],
  ["a run bit", (task) => fs.chmodSync(path.join(task, "instruction.md"), 0o755)],
  ["an empty folder", (task) => fs.mkdirSync(path.join(task, "environment/data"))],
];

it.each(LATER_EDITS)("neither accept nor undo overwrites a later edit of %s", async (_, edit) => {
  for (const isAccepted of [false, true]) {
    const { workspace, seed, id, draft } = await setUp();
    if (isAccepted) await acceptProposal(workspace, id);
    edit(seed);
    const edited = await hashTask(seed);
    // Validating again must not open the way either.
    await passValidation(workspace, draft).catch(() => undefined);
    const decision = isAccepted
      ? undoDecision(workspace, id)
      : acceptProposal(workspace, id, { force: true });
    await expect(decision).rejects.toThrow(/has changed|would lose work/);
    expect(await hashTask(seed)).toEqual(edited);
  }
});

it("keeps an edit that is made while the new files are copied", async () => {
  const { workspace, seed, id } = await setUp();
  disk.before = (call) =>
    call === "cp" && fs.appendFileSync(path.join(seed, "task.toml"), "# Late.\n");
  await refusedAs(acceptProposal(workspace, id), "later-edit");
  expect(read(seed, "task.toml")).toContain("# Late.");
  expect(await readProposal(workspace, id)).toMatchObject({
    status: "stale",
    summary: expect.stringContaining("task.toml"),
  });
});

it("does not undo from a base that has lost files", async () => {
  const { workspace, seed, id, draft, after } = await setUp();
  await acceptProposal(workspace, id);
  fs.rmSync(path.join(draft.baseFolder, "tests"), { recursive: true });
  await refusedAs(undoDecision(workspace, id), "base-edited");
  expect(await hashFolder(seed)).toBe(after);
});

it("follows its task through a rename and a move, and keeps the new name", async () => {
  const { root, workspace, seed, id } = await setUp();
  const { folder } = await renameTask(workspace, seed, "second");
  expect(await readProposal(workspace, id)).toMatchObject({
    status: "ready",
    target: "tasks/second",
  });
  await acceptProposal(workspace, id);
  expect([read(folder, "task.toml"), read(folder, "instruction.md")]).toEqual([
    tomlOf("second"),
    "Edited.\n",
  ]);
  await renameTask(workspace, folder, "third");
  fs.renameSync(path.join(root, "tasks"), path.join(root, "batch"));
  expect(await undoDecision(workspace, id)).toMatchObject({
    status: "ready",
    target: "batch/third",
  });
  expect(read(root, "batch/third/task.toml")).toBe(tomlOf("third"));
  expect(read(root, "batch/third/instruction.md")).toContain("product");
});

it("never takes a copy for a task that was deleted", async () => {
  const { root, workspace, seed, id, before } = await setUp();
  const copy = path.join(root, "tasks/copy");
  fs.cpSync(seed, copy, { recursive: true });
  await readProposal(workspace, id);
  fs.rmSync(seed, { recursive: true });
  await refusedAs(acceptProposal(workspace, id), "proposal-stale");
  expect(await hashFolder(copy)).toBe(before);
});

it("refuses a task that lies above the workspace", async () => {
  const { seed } = await workspaceWithSeed();
  await refusedAs(proposeEdit(await Workspace.open(path.join(seed, "tests")), seed), "bad-target");
});

it("replaces a task that is itself the workspace, at whichever write a kill comes", async () => {
  const { seed } = await workspaceWithSeed();
  const workspace = await Workspace.open(seed);
  const draft = await proposeEdit(workspace, seed);
  writeFiles(draft.folder, { "instruction.md": "Edited.\n", "tests/more.txt": "new\n" });
  const { id } = await passValidation(workspace, draft);
  const [before, after] = [await hashFolder(seed), await hashFolder(draft.folder)];
  const seen = new Set<string>();
  for (let failAt = 1, writes = Infinity; failAt <= writes + 1; failAt++) {
    writes = 0;
    disk.before = () => {
      if (++writes >= failAt) throw new Error("Killed.");
    };
    await acceptProposal(workspace, id).catch(() => undefined);
    disk.before = undefined;
    const left = fs.existsSync(path.join(seed, "task.toml")) ? await hashFolder(seed) : "no task";
    expect([before, after, "no task"]).toContain(left);
    seen.add(left);
    const { status } = await readProposal(await findWorkspace(seed), id);
    expect(await hashFolder(seed)).toBe(status === "accepted" ? after : before);
    if (status === "accepted") await undoDecision(workspace, id);
  }
  expect(seen.size).toBe(3);
}, 120_000);

it.each([
  ["accept", "a kill"],
  ["accept", "a full disk"],
  ["undo", "a kill"],
  ["undo", "a full disk"],
])(
  "%s leaves a whole task and a record to match, at whichever write %s comes",
  async (verb, fault) => {
    const { root, workspace, seed, id, before, after } = await setUp();
    const [decide, takeBack] =
      verb === "accept" ? [acceptProposal, undoDecision] : [undoDecision, acceptProposal];
    if (verb === "undo") await acceptProposal(workspace, id);
    const seen = new Set<string>();
    for (let failAt = 1, writes = Infinity; failAt <= writes + 1; failAt++) {
      writes = 0;
      disk.before = (call) => {
        // After a kill nothing more happens. On a full disk, files can still be removed and moved.
        const staysDown = fault === "a kill" || !["rm", "rename"].includes(call);
        if (++writes === failAt || (writes > failAt && staysDown))
          throw Object.assign(new Error(fault), { code: "ENOSPC" });
      };
      await decide(workspace, id).catch(() => undefined);
      disk.before = undefined;
      const left = fs.existsSync(seed) ? await hashFolder(seed) : "moved aside";
      expect([before, after, "moved aside"]).toContain(left);
      seen.add(left);

      const { status } = await readProposal(await findWorkspace(root), id);
      expect([status, await hashFolder(seed)]).toEqual(
        status === "accepted" ? [status, after] : ["ready", before],
      );
      expect(read(seed, ".git/HEAD")).toBe("ref\n");
      if ((status === "accepted") === (verb === "accept")) await takeBack(workspace, id);
    }
    expect(seen.size).toBe(3);
  },
  120_000,
);

it("the next command brings the task back, and keeps one that was restored meanwhile", async () => {
  for (const isRestored of [false, true]) {
    const { root, workspace, seed, id, before } = await setUp();
    disk.before = () => {
      if (!fs.existsSync(seed)) throw new Error("Killed.");
    };
    await expect(acceptProposal(workspace, id)).rejects.toThrow("Killed.");
    disk.before = undefined;
    if (isRestored) writeFiles(seed, { "task.toml": "# Mine.\n" });
    await runCli(root, ["lint", "tasks"]);
    const names = fs.readdirSync(path.join(root, "tasks"));
    expect(names).toEqual(
      isRestored ? ["seed", expect.stringMatching(/^seed-recovered/)] : ["seed"],
    );
    expect(await hashFolder(path.join(root, "tasks", names.at(-1)!))).toBe(before);
    expect(read(seed, "task.toml")).toBe(isRestored ? "# Mine.\n" : tomlOf("seed"));
  }
});

it("a journal from someone else moves nothing through a link", async () => {
  const outside = tempFolder({ "mine.txt": "mine" });
  const { root } = await workspaceWithSeed({
    ".envwright/proposals/.replacing/a.json": '{"id": "x", "folder": "tasks/loot"}',
    "tasks/.envwright-replacing-a/task/task.toml": "",
  });
  fs.symlinkSync(outside, path.join(root, "tasks/.envwright-replacing-a/old"));
  await findWorkspace(root);
  expect(fs.readdirSync(outside)).toEqual(["mine.txt"]);
});

it("a rejected task stays barred after it is replaced and moved", async () => {
  const { root, workspace, id } = await setUp();
  expect((await runCli(root, ["review", "reject", "tasks/seed", "--note", "Leaks."])).status).toBe(
    0,
  );
  await acceptProposal(workspace, id);
  fs.renameSync(path.join(root, "tasks/seed"), path.join(root, "tasks/moved"));
  const tracker = await TaskTracker.read(workspace);
  const reviews = await Reviews.read(workspace, tracker);
  expect(reviews.rejectionOf(tracker.at(path.join(root, "tasks/moved"))!)).toBeDefined();
});
