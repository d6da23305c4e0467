// A task stays itself through renames, moves and copies.
import fs from "node:fs";
import path from "node:path";
import { describe, expect, test, vi } from "vitest";
import { loadHarness } from "../../../extension/core/harness/load";
import { hashTask } from "../../../extension/core/task/hash";
import { duplicateTask, renameTask } from "../../../extension/core/task/manage";
import { lintTasks } from "../../../extension/core/use-cases/lint";
import { silentOperation } from "../../../extension/core/util/operation";
import * as review from "../../../extension/core/use-cases/review";
import { hashFolder } from "../../../extension/core/files/tree";
import { Workspace } from "../../../extension/core/workspace/workspace";
import { runCli } from "../../support/cli";
import { readQueue } from "../../support/reviews";
import { copyFromRepository, type Files, tempFolder, writeFiles } from "../../support/workspace";

const disk = vi.hoisted(() => ({ writesLeft: Infinity }));
vi.mock("node:fs/promises", async (original) => {
  const real = await original<typeof import("node:fs/promises")>();
  const writeFile: typeof real.writeFile = (...args) =>
    disk.writesLeft-- > 0
      ? real.writeFile(...args)
      : Promise.reject(Object.assign(new Error("no space left"), { code: "ENOSPC" }));
  return { ...real, writeFile };
});

const TASK = "batch/rotate-logs";

async function setUp(files: Files = {}) {
  const root = tempFolder(files);
  const at = (place: string) => path.join(root, place);
  copyFromRepository("samples/tasks/rotate-logs", at(TASK));
  const workspace = await Workspace.open(root);
  const move = (from: string, to: string) => {
    fs.mkdirSync(path.dirname(at(to)), { recursive: true });
    fs.renameSync(at(from), at(to));
  };
  const decide = (decision: (typeof review.DECISIONS)[number], place = TASK, more = {}) =>
    review.decideOn(workspace, { paths: [place], decision, ...more });
  /** Each task's decision, with a star where the task has changed since. */
  const states = async () =>
    Object.fromEntries(
      (await readQueue(workspace)).map(({ path: place, decision, failure }) => [
        place,
        failure?.message ?? `${decision?.decision ?? "none"}${decision?.isReopened ? "*" : ""}`,
      ]),
    );
  return {
    ...{ root, at, workspace, move, decide, states },
    copy: (from: string, to: string) => fs.cpSync(at(from), at(to), { recursive: true }),
    edit: (place = TASK, text = "\nWork quickly.\n") =>
      fs.appendFileSync(at(`${place}/instruction.md`), text),
    /** What a teammate gets from git. */
    clone: () => fs.rmSync(at(".envwright"), { recursive: true }),
  };
}

describe("the content hash", () => {
  const replace = (from: string, to: string) => (folder: string) => {
    const file = path.join(folder, "task.toml");
    fs.writeFileSync(file, fs.readFileSync(file, "utf8").replaceAll(from, to));
  };
  const add = (file: string) => (folder: string) => writeFiles(folder, { [file]: "x" });
  const changesHash = async (change: (folder: string) => void) => {
    const folder = (await setUp({ [`${TASK}/environment/make.py`]: "" })).at(TASK);
    const before = await hashTask(folder);
    change(folder);
    return (await hashTask(folder)).hash !== before.hash;
  };

  test.each(
    Object.entries({
      "the package's name": replace("/rotate-logs", "/other"),
      tags: replace('"awk"', '"sed"'),
      "comments and line ends": replace("\n", " # note\r\n"),
      "a number's form": replace("600.0", "600"),
      "a parent": replace("[agent]", '[metadata.envwright]\nparent = "a"\n[agent]'),
      "the tests' bytecode": add("tests/__pycache__/check.cpython-311.pyc"),
      "a fixture's bytecode": add("environment/__pycache__/make.cpython-311.pyc"),
      "pytest's cache": add(".pytest_cache/v/cache/nodeids"),
      "a README": add("README.md"),
    }),
  )("leaves out %s", async (_, change) => {
    expect(await changesHash(change)).toBe(false);
  });

  test.each(
    Object.entries({
      "a time limit": replace("600.0", "601.0"),
      "a key that only Harbor may know": replace("[agent]", "[agent]\nnew_key = 1"),
      "a remote task's server": replace(
        "[agent]",
        '[metadata.envwright.openenv]\nserver = "a"\n[agent]',
      ),
      "an empty folder": (folder: string) => fs.mkdirSync(path.join(folder, "environment/out")),
      "a run bit": (folder: string) =>
        fs.chmodSync(path.join(folder, "environment/make.py"), 0o755),
      "bytecode in the image that has no source": add(
        "environment/__pycache__/key.cpython-311.pyc",
      ),
      "a README in the image": add("environment/README.md"),
    }),
  )("covers %s", async (_, change) => {
    expect(await changesHash(change)).toBe(true);
  });
});

describe.each(["approved", "rejected"] as const)("a task that was %s", (decision) => {
  describe.each(["here", "in a fresh clone"])("stays so, %s,", (where) => {
    type Setting = Awaited<ReturnType<typeof setUp>>;
    const routes: Record<string, (setting: Setting) => unknown> = {
      "after a rename": ({ workspace, at }) => renameTask(workspace, at(TASK), "other"),
      "after a move": ({ move }) => move(TASK, "kept/other"),
      "after a move of its batch": ({ move }) => move("batch", "old/batch"),
      "with a stray cache": ({ at }) => writeFiles(at(TASK), { "tests/__pycache__/a.pyc": "x" }),
      "behind a link": ({ at, move }) => {
        move(TASK, ".store/one");
        fs.symlinkSync(at(".store/one"), at("linked"));
      },
    };
    test.each(Object.keys(routes))("%s", async (route) => {
      const setting = await setUp();
      await setting.decide(decision);
      await routes[route]!(setting);
      if (where !== "here") setting.clone();
      expect(Object.values(await setting.states())).toEqual([decision]);
    });
  });

  test("keeps its decision when it swaps names with another, which is then decided", async () => {
    const { move, copy, edit, decide, states } = await setUp();
    copy(TASK, "batch/other");
    edit("batch/other");
    await decide(decision);
    move(TASK, "spare");
    move("batch/other", TASK);
    move("spare", "batch/other");
    expect(await states()).toEqual({ "batch/other": decision, [TASK]: "none" });
    await decide("needs-fix");
    expect(await states()).toEqual({ "batch/other": decision, [TASK]: "needs-fix" });
  });
});

describe("a rejection", () => {
  test("stands through edits and moves, until a person approves", async () => {
    const { edit, move, decide, states } = await setUp();
    await decide("rejected");
    edit();
    expect(await states()).toEqual({ [TASK]: "rejected*" });
    move(TASK, "other");
    expect(await states()).toEqual({ other: "rejected*" });
    await decide("approved", "other");
    edit("other");
    expect(await states()).toEqual({ other: "approved*" });
  });

  test("stays with a copy that lint --fix has changed", async () => {
    const { workspace, at, copy, decide, states } = await setUp();
    const script = at(`${TASK}/tests/test.sh`);
    fs.writeFileSync(script, fs.readFileSync(script, "utf8").replaceAll("\n", "\r\n"));
    await decide("rejected");
    copy(TASK, "copy");
    const [linted] = await lintTasks(workspace, { paths: ["copy"], fix: true }, silentOperation());
    expect(linted!.fixed).not.toEqual([]);
    expect(await states()).toEqual({ copy: "rejected*", [TASK]: "rejected" });
  });

  test("stays with an edited task, though a backup has the old content", async () => {
    const { copy, edit, decide, states, clone } = await setUp();
    await decide("rejected");
    copy(TASK, "backup");
    edit();
    expect(await states()).toEqual({ backup: "rejected", [TASK]: "rejected*" });
    clone();
    expect(await states()).toEqual({ backup: "rejected", [TASK]: "rejected*" });
  });

  test("still bars the old content once the mended task is approved", async () => {
    const { workspace, copy, edit, decide, states } = await setUp();
    copy(TASK, "copy");
    expect((await decide("rejected")).copies).toEqual(["copy"]);
    edit();
    await decide("approved");
    expect(await states()).toEqual({ copy: "rejected", [TASK]: "approved" });
    await review.reopenTasks(workspace, [TASK]);
    expect(await states()).toEqual({ copy: "rejected", [TASK]: "rejected*" });
  });

  test("bars a duplicate made since, even when edited, but none that was edited before", async () => {
    const { workspace, at, edit, decide, states } = await setUp();
    await duplicateTask(workspace, at(TASK), at("before"));
    edit("before", "One.");
    await decide("rejected");
    await duplicateTask(workspace, at(TASK), at("since"));
    edit("since", "Two.");
    expect(await states()).toEqual({ before: "none", since: "rejected*", [TASK]: "rejected" });
  });

  test("bars a copy of an edited copy, until that content is approved", async () => {
    const { workspace, at, decide, edit, states } = await setUp();
    await decide("rejected");
    await duplicateTask(workspace, at(TASK), at("second"));
    edit("second");
    await duplicateTask(workspace, at("second"), at("third"));
    expect(await states()).toMatchObject({ second: "rejected*", third: "rejected*" });
    edit("third");
    await duplicateTask(workspace, at("third"), at("fourth"));
    expect(await states()).toMatchObject({ third: "rejected*", fourth: "rejected*" });
    await decide("approved", "third");
    expect(await states()).toMatchObject({ second: "rejected*", fourth: "none" });
  });

  test("bars a copy of the edited task, also once that is deleted", async () => {
    const { at, copy, decide, edit, states } = await setUp();
    await decide("rejected");
    edit();
    copy(TASK, "second");
    expect(await states()).toMatchObject({ second: "rejected*" });
    fs.rmSync(at(TASK), { recursive: true });
    expect(await states()).toEqual({ second: "rejected*" });
  });

  test("of a deleted task spares a good task that is copied to its name", async () => {
    const { at, copy, decide, edit, states } = await setUp();
    copy(TASK, "good");
    edit("good");
    await decide("rejected");
    fs.renameSync(at(TASK), at(".trash"));
    await states();
    copy("good", TASK);
    expect(await states()).toEqual({ good: "none", [TASK]: "none" });
    fs.renameSync(at(".trash"), at("back"));
    expect(await states()).toEqual({ good: "none", [TASK]: "none", back: "rejected" });
  });

  test("of content that was since mended is lifted on the copy, not on the original", async () => {
    const { root, copy, decide, edit } = await setUp();
    copy(TASK, "backup");
    await decide("rejected");
    edit();
    await decide("approved");
    const { stderr } = await runCli(root, ["review", "reopen", "backup"]);
    expect(stderr).toContain("\nDecide on this task itself.");
  });

  test("of a copy overrules an earlier approval, and yields to a later one", async () => {
    const { workspace, copy, decide, states } = await setUp();
    copy(TASK, "copy");
    await decide("approved");
    expect(await states()).toEqual({ copy: "none", [TASK]: "approved" });
    await decide("rejected", "copy");
    expect(await states()).toEqual({ copy: "rejected", [TASK]: "rejected" });
    await expect(review.reopenTasks(workspace, [TASK])).rejects.toThrow("its copy, copy");
    await decide("approved");
    expect(await states()).toEqual({ copy: "rejected", [TASK]: "approved" });
  });

  test("as a duplicate spares the task that is kept", async () => {
    const { at, copy, move, decide, states, clone } = await setUp();
    copy(TASK, "second/twin");
    await decide("rejected", "second/twin", { duplicateOf: TASK });
    move("second", "third");
    expect(await states()).toEqual({ "third/twin": "rejected", [TASK]: "none" });
    clone();
    expect(await states()).toEqual({ "third/twin": "rejected", [TASK]: "none" });
    fs.rmSync(at("third"), { recursive: true });
    expect(await states()).toEqual({ [TASK]: "none" });
  });

  test("is lifted by reopening the task where it is now", async () => {
    const { workspace, move, decide, states, clone } = await setUp();
    await decide("rejected");
    move(TASK, "other");
    clone();
    await review.reopenTasks(workspace, ["other"]);
    expect(await states()).toEqual({ other: "none" });
  });

  test("leaves a warning on a task that was both moved and edited unseen", async () => {
    const { workspace, at, move, edit, decide } = await setUp();
    copyFromRepository("test/cases/sound/error-summary", at("unrelated"));
    await decide("rejected");
    move(TASK, "other");
    edit("other");
    const [other, unrelated] = await readQueue(workspace);
    expect(other!.decision).toBeUndefined();
    expect(other!.duplicates).toMatchObject([{ path: TASK, isRejected: true }]);
    expect(unrelated!.duplicates).toBeUndefined();
  });

  test("holds from a subfolder, from inside the task, from a workspace within and from above", async () => {
    const outer = tempFolder();
    copyFromRepository("samples/tasks/rotate-logs", path.join(outer, "project", TASK));
    const decisionFrom = async (place: string, given: string) =>
      (await runCli(path.join(outer, place), ["review", "list", given, "--json"])).json().tasks;
    await runCli(path.join(outer, "project"), ["review", "reject", TASK]);
    fs.rmSync(path.join(outer, "project/.envwright"), { recursive: true });
    const rejected = [{ path: TASK, decision: "rejected", isBarred: true }];
    expect(await decisionFrom("project/batch", "rotate-logs")).toMatchObject(rejected);
    writeFiles(path.join(outer, "project", TASK), { ".envwright/.gitignore": "*" });
    expect(await decisionFrom(`project/${TASK}/tests`, "..")).toMatchObject(rejected);
    writeFiles(outer, { "project/batch/envwright.toml": "" });
    expect(await decisionFrom("project/batch", ".")).toMatchObject([{ isBarred: true }]);
    expect(await decisionFrom(".", "project")).toMatchObject([{ isBarred: true }]);
    expect(fs.readdirSync(outer)).toEqual(["project"]);
  });
});

test("a rename that meets a full disk changes nothing", async () => {
  const harness = JSON.stringify({ version: 1, layers: [{ chain: `../../${TASK}` }] });
  const { root, workspace, at, decide } = await setUp({ "harnesses/h/harness.json": harness });
  await decide("rejected");
  const before = await hashFolder(root);
  for (const writesLeft of [0, 1]) {
    disk.writesLeft = writesLeft;
    const renaming = renameTask(workspace, at(TASK), "other");
    await expect(renaming.finally(() => (disk.writesLeft = Infinity))).rejects.toThrow("no space");
    expect(await hashFolder(root)).toBe(before);
  }
  const { hash } = await loadHarness(at("harnesses/h"));
  await renameTask(workspace, at(TASK), "other");
  expect((await loadHarness(at("harnesses/h"))).hash).toBe(hash);
});

test("Restricted Mode writes no history", async () => {
  const { at, workspace } = await setUp({ "envwright.toml": "" });
  await readQueue(workspace.untrusted());
  expect(fs.existsSync(at(".envwright"))).toBe(false);
  await readQueue(workspace);
  expect(fs.existsSync(at(".envwright/tasks.json"))).toBe(true);
});
