import { cp, mkdir } from "node:fs/promises";
import path from "node:path";
import { EnvwrightError } from "../../errors/errors";
import { unlessMissing } from "../../files/files";
import { listTree, type TreeEntry } from "../../files/tree";
import { contextSources, parseDockerfile, pathsMatching } from "../dockerfile";
import { hardenFolder } from "../harden/folder";
import { readTaskText } from "../task";
import { writeTaskFiles } from "../write";
import { COMPOSE_FILE, convertCompose } from "./compose";
import { convertSolutionYaml } from "./solution-yaml";
import { type Converted, convertTaskYaml, TB1_FILE } from "./task-yaml";
import { VERDICT_SCRIPT } from "./verdict";

const CONVERTED = [TB1_FILE, COMPOSE_FILE, "run-tests.sh", "solution.sh", "solution.yaml"];

type Reader = (file: string) => Promise<string | undefined>;

/** Writes a Terminal-Bench 1 task as a Harbor task in `draft`. Says what could not be carried over. */
export async function convertTask(source: string, draft: string): Promise<string[]> {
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
  await copyEntries(context.entries, path.join(draft, "environment"));
  await copyEntries(entries.filter(isInTests), draft);
  // A link that was valid in the old layout may point outside the new task.
  await listTree(draft);
  for (const { files } of pieces) await writeTaskFiles(draft, files);
  await hardenFolder(draft);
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
