import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { onTestFinished } from "vitest";

export const REPOSITORY = path.resolve(import.meta.dirname, "../..");
export const BASE_IMAGE = "python:3.11-slim-bookworm";

/** Contents by path. `undefined` leaves a file out. */
export type Files = Record<string, string | Buffer | undefined>;

export function writeFiles(folder: string, files: Files): void {
  for (const [name, content] of Object.entries(files)) {
    if (content === undefined) continue;
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    fs.writeFileSync(path.join(folder, name), content, {
      mode: name.endsWith(".sh") ? 0o755 : 0o644,
    });
  }
}

/** A folder that lasts for the current test. */
export function tempFolder(files: Files = {}): string {
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "envwright-test-")));
  onTestFinished(() => fs.rmSync(folder, { recursive: true, force: true }));
  writeFiles(folder, files);
  return folder;
}

/** A test.sh that gives 1 when `condition` succeeds, else 0. */
export function gradeBy(condition: string): string {
  return `#!/bin/bash\nif ${condition}; then echo 1; else echo 0; fi > /logs/verifier/reward.txt\n`;
}

/** A small sound task below `folder`, with some files replaced. */
export function taskFiles(folder: string, changes: Files = {}): Files {
  const files: Files = {
    "task.toml": "",
    "instruction.md": "Write the product of 6 and 7 to /app/answer.txt.\n",
    "environment/Dockerfile": `FROM ${BASE_IMAGE}\nWORKDIR /app\n`,
    "solution/solve.sh": "#!/bin/bash\necho $((6 * 7)) > /app/answer.txt\n",
    "tests/test.sh": gradeBy('[ "$(cat /app/answer.txt)" = 42 ]'),
    ...changes,
  };
  return Object.fromEntries(
    Object.entries(files).map(([name, content]) => [path.posix.join(folder, name), content]),
  );
}

/** Copies a folder of this repository, such as `samples/tasks/rotate-logs`. */
export function copyFromRepository(source: string, destination: string): void {
  fs.cpSync(path.join(REPOSITORY, source), destination, { recursive: true });
}

/** The text of every file below `folder`, to search for what must not be there. */
export function textOfFolder(folder: string): string {
  return fs
    .readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => fs.readFileSync(path.join(entry.parentPath, entry.name), "utf8"))
    .join("\n");
}
