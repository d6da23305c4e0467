// The folder of a dataset. Nothing but an earlier export is ever replaced.
import { mkdir, readdir, rename, rm } from "node:fs/promises";
import path from "node:path";
import { requireTaskName } from "../../task/write";
import { EnvwrightError } from "../../errors/errors";
import { exists, hiddenSibling, unlessMissing } from "../../files/files";
import { CARD_FILE } from "./card";
import { MANIFEST_FILE, readManifest } from "./manifest";

export interface Destination {
  /** It must be new or empty. */
  out: string;
  /** Lets `out` be an earlier export. */
  replaces?: boolean;
}

export async function requireRoom({ out, replaces }: Destination): Promise<void> {
  await requireTaskName(out, "dataset");
  if (!(await exists(out))) return;
  if ((await unlessMissing(readdir(out)))?.length === 0) return;
  const isOurs = await holdsOnlyAnExport(out);
  if (isOurs && replaces) return;
  throw new EnvwrightError(
    "already-exists",
    `${out} ${isOurs ? "holds an earlier export" : "exists, with content that no export wrote"}.`,
    `Name a new folder${isOurs ? ", or have it replaced (--replace on the command line)" : ""}. Nothing was overwritten.`,
  );
}

async function holdsOnlyAnExport(out: string): Promise<boolean> {
  const folders = (await readManifest(out))?.tasks.map(({ folder }) => folder);
  if (!folders) return false;
  const splits = folders.map((folder) => path.posix.dirname(folder));
  const ours = new Set([MANIFEST_FILE, CARD_FILE, ...folders, ...splits]);
  for (const place of new Set([".", ...splits])) {
    const names = (await unlessMissing(readdir(path.join(out, place)))) ?? [];
    if (!names.every((name) => ours.has(path.posix.join(place, name)))) return false;
  }
  return true;
}

/** `fill` writes a draft, and says whether it is worth keeping. */
export async function fillDestination(
  destination: Destination,
  fill: (draft: string) => Promise<boolean>,
): Promise<void> {
  const { out } = destination;
  const [draft, old] = [hiddenSibling(out), hiddenSibling(out)];
  await mkdir(draft, { recursive: true });
  try {
    if (!(await fill(draft))) return;
    await requireRoom(destination);
    await unlessMissing(rename(out, old));
    await rename(draft, out);
    await rm(old, { recursive: true, force: true });
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
}
