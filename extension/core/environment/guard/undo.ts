// Changes that an experiment makes to the work before it is graded.
import { fileEntry, withContent } from "../../sandbox/files";
import { killProcesses } from "../../sandbox/processes";
import type { Blueprint, Container, FileChange, SandboxFile } from "../../sandbox/sandbox";
import type { Operation } from "../../util/operation";
import { rewriteText } from "./hide";
import { isData } from "./leftovers";
import { alterAllValues, NONSENSE } from "./other-answers";

const PATHS_PER_COMMAND = 500;

export function endAgentProcesses(container: Container): Promise<void> {
  return killProcesses(container, ({ session }) => session !== 1);
}

/** Gives a function that puts these paths back as the image has them. */
export async function prepareUndo(
  changes: FileChange[],
  image: Blueprint,
  operation: Operation,
): Promise<(container: Container) => Promise<void>> {
  const pathsOf = (isAdded: boolean): string[] =>
    changes.filter(({ kind }) => (kind === "added") === isAdded).map(({ path }) => path);
  const [added, originals] = [pathsOf(true), await fetchFresh(pathsOf(false), image, operation)];
  return async (container) => {
    // Restore first, since the agent may have replaced rm. Python's caches need the old times.
    await container.upload(originals, [], { keepsTimes: true });
    for (let done = 0; done < added.length; done += PATHS_PER_COMMAND) {
      const paths = added.slice(done, done + PATHS_PER_COMMAND);
      await container.run(["/bin/rm", "-rf", "--", ...paths], { user: "0" });
    }
  };
}

async function fetchFresh(
  paths: string[],
  image: Blueprint,
  operation: Operation,
): Promise<SandboxFile[]> {
  if (!paths.length) return [];
  const sandbox = await image.start(operation);
  try {
    const files: SandboxFile[] = [];
    for (const path of paths) files.push(...(await sandbox.main.download(path)));
    return files;
  } finally {
    await sandbox.remove();
  }
}

/** Makes these files wrong. Data keeps its format, so that it gets as far as being compared. */
export async function corruptAnswers(container: Container, paths: string[]): Promise<void> {
  await endAgentProcesses(container);
  const corrupted: SandboxFile[] = [];
  for (const path of paths) {
    const [file = fileEntry(path, "")] = await container.download(path, { recursive: false });
    if (file.kind !== "file" || !file.content) continue;
    const altered = isData({ path, kind: "added" }) ? rewriteText(file, alterAllValues) : file;
    const isSame = altered.content?.equals(file.content);
    corrupted.push(isSame ? withContent(file, Buffer.from(NONSENSE)) : altered);
  }
  await container.upload(corrupted);
}
