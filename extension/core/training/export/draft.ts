// An export is written beside its destination, and takes its place only when it is whole.
import { spawn } from "node:child_process";
import { mkdir, readdir, rename, rm, stat } from "node:fs/promises";
import path from "node:path";
import { exists, hiddenSibling, isDraftName, unlessMissing } from "../../files/files";

const DRAFT = "export-draft";
const REPLACED = "replaced";
const ABANDONED_AFTER_MS = 24 * 3600_000;

/** A killed process cannot clean up, so this one does: its input closes when the export's process ends. */
const CLEANER = `
const fs = require("node:fs"), [home, replaced, out] = process.argv.slice(1);
process.stdin.resume().on("close", () => {
  if (fs.existsSync(replaced) && !fs.existsSync(out)) fs.renameSync(replaced, out);
  fs.rmSync(home, { recursive: true, force: true, maxRetries: 3 });
});`;

/** `write` makes the file or folder `draft`, and says whether it should become `out`. */
export async function withDraft(
  out: string,
  write: (draft: string) => Promise<boolean>,
): Promise<void> {
  await removeAbandonedDrafts(path.dirname(out));
  const home = hiddenSibling(out);
  const [draft, replaced] = [path.join(home, DRAFT), path.join(home, REPLACED)];
  const cleaner = spawn(process.execPath, ["-e", CLEANER, home, replaced, out], {
    stdio: ["pipe", "ignore", "ignore"],
    detached: true,
    windowsHide: true,
    // In the editor, the program is Electron.
    env: { ...process.env, ELECTRON_RUN_AS_NODE: "1" },
  }).on("error", () => undefined);
  try {
    await mkdir(home, { recursive: true });
    if (!(await write(draft))) return;
    // A file replaces another in one step, and a folder does not.
    if ((await stat(draft)).isDirectory()) await unlessMissing(rename(out, replaced));
    await rename(draft, out).catch(async (error: unknown) => {
      await unlessMissing(rename(replaced, out));
      throw error;
    });
  } finally {
    await rm(home, { recursive: true, force: true });
    cleaner.kill();
  }
}

/** Where the whole machine stopped, the cleaner did too. */
async function removeAbandonedDrafts(folder: string): Promise<void> {
  for (const name of ((await unlessMissing(readdir(folder))) ?? []).filter(isDraftName)) {
    const home = path.join(folder, name);
    const changedAt = (await stat(path.join(home, DRAFT)).catch(() => undefined))?.mtimeMs;
    const isAbandoned = Date.now() - (changedAt ?? Infinity) > ABANDONED_AFTER_MS;
    if (isAbandoned && !(await exists(path.join(home, REPLACED))))
      await rm(home, { recursive: true, force: true });
  }
}
