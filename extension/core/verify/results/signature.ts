// A folder from someone else can hold any .envwright/, so a result counts only with a signature.
// The key lies outside every workspace.
import { createHmac, randomBytes } from "node:crypto";
import { link, lstat, mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { exists, hiddenSibling } from "../../files/files";
import { cacheFile } from "../../files/user-cache";

const keys = new Map<string, Promise<string>>();

export async function signatureOf(text: string): Promise<string> {
  const key = process.env.ENVWRIGHT_VERDICT_KEY || (await machineKey());
  return createHmac("sha256", key).update(text).digest("hex");
}

function machineKey(): Promise<string> {
  const file = cacheFile("verdicts", "key");
  const key =
    keys.get(file) ??
    keyIn(file)
      // A container of a CI job often has no home folder that it can write to.
      .catch(() => keyIn(path.join(tmpdir(), `envwright-key-${process.getuid?.() ?? ""}`)))
      .catch(newKey);
  keys.set(file, key);
  return key;
}

function newKey(): string {
  return randomBytes(32).toString("hex");
}

async function keyIn(file: string): Promise<string> {
  if (!(await exists(file))) {
    const draft = hiddenSibling(file);
    await mkdir(path.dirname(file), { recursive: true });
    await writeFile(draft, newKey(), { mode: 0o600 });
    // Unlike a rename, a link keeps the key that another process has just made.
    await link(draft, file).catch(() => undefined);
    await rm(draft);
  }
  const [{ uid }, key] = await Promise.all([lstat(file), readFile(file, "utf8")]);
  if (!key || uid !== (process.getuid?.() ?? uid))
    throw new Error(`${file} is not this user's key.`);
  return key;
}
