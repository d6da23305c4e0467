import { cp, mkdir, stat } from "node:fs/promises";
import path from "node:path";
import { EnvwrightError, type Failure, toFailure } from "../../errors/errors";
import { createFolder, exists, subfolders, unlessMissing } from "../../files/files";
import type { Operation } from "../../util/operation";
import { listTree, type TreeEntry } from "../../files/tree";
import { contextSources, parseDockerfile, pathsMatching } from "../dockerfile";
import { readTaskText } from "../task";
import { requireTaskName, writeTaskFiles } from "../write";
import { COMPOSE_FILE, convertCompose } from "./compose";
import { convertSolutionYaml } from "./solution-yaml";
import { type Converted, convertTaskYaml, TB1_FILE } from "./task-yaml";
import { VERDICT_SCRIPT } from "./verdict";

const CONVERTED = [TB1_FILE, COMPOSE_FILE, "run-tests.sh", "solution.sh", "solution.yaml"];

export interface ImportResult {
  /** `notes` say what could not be carried over. */
  imported: { source: string; folder: string; notes: string[] }[];
  skipped: { source: string; failure: Failure }[];
}

/** Imports a Terminal-Bench 1 task, or all below a folder, as folders in `into`. Never overwrites. */
export async function importTasks(
  given: string,
  into: string,
  operation: Operation,
): Promise<ImportResult> {
  const sources = await findSources(given);
  const result: ImportResult = { imported: [], skipped: [] };
  for (const [done, source] of sources.entries()) {
    operation.signal.throwIfAborted();
    const folder = path.join(into, path.basename(source));
    try {
      result.imported.push({ source, folder, notes: await importTask(source, folder) });
    } catch (error) {
      result.skipped.push({ source, failure: toFailure(error) });
    }
    operation.report({
      type: "progress",
      done: done + 1,
      total: sources.length,
      message: path.basename(source),
    });
  }
  return result;
}

async function findSources(given: string): Promise<string[]> {
  async function search(folder: string): Promise<string[]> {
    if (await exists(path.join(folder, TB1_FILE))) return [folder];
    return (await Promise.all((await subfolders(folder)).map(search))).flat();
  }
  if (!(await unlessMissing(stat(given))))
    throw new EnvwrightError("no-such-path", `${given} does not exist.`, "Check the path.");
  const sources = await search(path.basename(given) === TB1_FILE ? path.dirname(given) : given);
  if (sources.length) return sources;
  throw new EnvwrightError(
    "no-tasks",
    `There is no Terminal-Bench 1 task in ${given}: that is a folder with a ${TB1_FILE}.`,
    "Name another folder. Tasks with a task.toml need no import: copy them into the workspace.",
  );
}

type Reader = (file: string) => Promise<string | undefined>;

async function importTask(source: string, folder: string): Promise<string[]> {
  await requireTaskName(folder);
  const entries = await listTree(source);
  const read: Reader = (file) => unlessMissing(readTaskText({ folder: source }, file));
  const composeText = await read(COMPOSE_FILE);
  const compose = composeText === undefined ? undefined : convertCompose(composeText);
  const context = await planContext(entries, read);
  const pieces = [
    convertTaskYaml((await read(TB1_FILE)) ?? "", compose?.environment ?? {}),
    compose ?? {
      files: {},
      notes: (await read("Dockerfile"))
        ? []
        : ["There is no Dockerfile. Write environment/Dockerfile."],
    },
    await convertTests(entries, read),
    await convertOracle(read),
  ];
  await createFolder(folder, async (draft) => {
    await copyEntries(context.entries, path.join(draft, "environment"));
    await copyEntries(entries.filter(isInTests), draft);
    // A link that was valid in the old layout may point outside the new task.
    await listTree(draft);
    for (const { files } of pieces) await writeTaskFiles(draft, files);
  });
  return [...pieces, context].flatMap(({ notes }) => notes);
}

function isInTests(entry: TreeEntry): boolean {
  return entry.path.split("/")[0] === "tests";
}

/**
 * Terminal-Bench 1 builds from the whole task. The tests and the solution stay in the new context
 * only if the Dockerfile names them.
 */
async function planContext(
  entries: TreeEntry[],
  read: Reader,
): Promise<{ entries: TreeEntry[]; notes: string[] }> {
  const dockerfiles = entries.filter(
    (entry) => entry.kind === "file" && /^[^/]*Dockerfile[^/]*$/.test(entry.path),
  );
  const texts = await Promise.all(dockerfiles.map((entry) => read(entry.path)));
  const sources = texts.flatMap((text) =>
    parseDockerfile(text ?? "").flatMap((stage) => stage.instructions.flatMap(contextSources)),
  );
  const isEverything = (name: string): boolean => /^[./*]+$/.test(name);
  const paths = entries.map((entry) => entry.path);
  const named = new Set(
    sources.filter((name) => !isEverything(name)).flatMap((name) => pathsMatching(paths, name)),
  );
  return {
    entries: entries.filter(
      (entry) => named.has(entry.path) || !(isInTests(entry) || CONVERTED.includes(entry.path)),
    ),
    notes: sources.some(isEverything)
      ? [
          "The Dockerfile copies its whole folder, which no longer holds the tests and the solution.",
        ]
      : [],
  };
}

async function convertTests(entries: TreeEntry[], read: Reader): Promise<Converted> {
  const script = await read("run-tests.sh");
  if (script === undefined)
    return { files: {}, notes: ["There is no run-tests.sh. Write tests/test.sh."] };
  if (entries.some((entry) => entry.path === "tests/test.sh")) {
    throw new EnvwrightError(
      "name-clash",
      "The tests have a test.sh of their own, and the new format needs that name.",
      "Rename it and its uses, then import again.",
      { file: "tests/test.sh" },
    );
  }
  return { files: { "tests/run-tests.sh": script, "tests/test.sh": VERDICT_SCRIPT }, notes: [] };
}

async function convertOracle(read: Reader): Promise<Converted> {
  const script = await read("solution.sh");
  if (script !== undefined) {
    // Terminal-Bench 1 hands it to bash whatever its first line says.
    const shebang = /^#!\S*(env +)?\S*bash\s*\n/.test(script) ? "" : "#!/bin/bash\n";
    const notes = /(?<![\w./])\/oracle\b/.test(script)
      ? ["The oracle names /oracle, which is now /solution."]
      : [];
    return { files: { "solution/solve.sh": shebang + script }, notes };
  }
  const sends = await read("solution.yaml");
  return sends === undefined
    ? { files: {}, notes: ["There is no solution, so the task has no oracle."] }
    : convertSolutionYaml(sends);
}

async function copyEntries(entries: TreeEntry[], folder: string): Promise<void> {
  await mkdir(folder, { recursive: true });
  for (const entry of entries) {
    const target = path.join(folder, entry.path);
    if (entry.kind === "folder") await mkdir(target, { recursive: true });
    else await cp(entry.absolute, target, { verbatimSymlinks: true });
  }
}
