import { readFile, rm, stat, writeFile } from "node:fs/promises";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { EnvwrightError, systemCode } from "../errors/errors";
import { unlessMissing } from "./files";

const PATIENCE_MS = 60_000;
const TIME_TO_SIGN_MS = 5000;

/** Lets one caller at a time work in `folder`, across the editor and the command line. */
export async function withLock<T>(folder: string, work: () => Promise<T>): Promise<T> {
  const file = path.join(folder, ".lock");
  const deadline = Date.now() + PATIENCE_MS;
  while (!(await tryLock(file))) {
    if (Date.now() > deadline) {
      throw new EnvwrightError(
        "busy",
        "Another Envwright is at work in this folder.",
        "Try again. If no other is running, delete that file.",
        { file },
      );
    }
    await sleep(25);
  }
  try {
    return await work();
  } finally {
    await rm(file, { force: true });
  }
}

async function tryLock(file: string): Promise<boolean> {
  try {
    await writeFile(file, String(process.pid), { flag: "wx" });
    return true;
  } catch (error) {
    if (systemCode(error) !== "EEXIST") throw error;
    if (await isAbandoned(file)) await rm(file, { force: true });
    return false;
  }
}

async function isAbandoned(file: string): Promise<boolean> {
  const owner = Number(await unlessMissing(readFile(file, "utf8")));
  if (!(owner > 0)) {
    const stats = await unlessMissing(stat(file));
    return stats !== undefined && Date.now() - stats.mtimeMs > TIME_TO_SIGN_MS;
  }
  try {
    // Signal 0 only asks whether the process exists.
    process.kill(owner, 0);
    return false;
  } catch (error) {
    // The owner may have unlocked and ended since the first look, and another may hold the lock now.
    const stillSigned = Number(await unlessMissing(readFile(file, "utf8"))) === owner;
    return systemCode(error) === "ESRCH" && stillSigned;
  }
}
