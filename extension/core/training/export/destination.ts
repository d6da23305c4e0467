// The folder of a dataset. Nothing is ever replaced but an earlier export, exactly as it was written.
import { readdir } from "node:fs/promises";
import path from "node:path";
import { isDeepStrictEqual } from "node:util";
import { EnvwrightError } from "../../errors/errors";
import { exists, parseJson, readText, unlessMissing } from "../../files/files";
import { hashFolder } from "../../files/tree";
import { hashTask } from "../../task/hash";
import { requireTaskName } from "../../task/write";
import { CARD_FILE, datasetCard } from "./card";
import { checksumOf, type Manifest, MANIFEST_FILE, readManifest } from "./manifest";
import { isParquet, requireRoomForFile } from "./parquet";

export interface Destination {
  /** It must be new or empty. */
  out: string;
  /** Lets `out` be an earlier export. */
  replaces?: boolean;
}

export async function requireRoom({ out, replaces }: Destination): Promise<void> {
  await requireTaskName(out, "dataset");
  if (isParquet(out)) return requireRoomForFile(out, replaces);
  if (!(await exists(out))) return;
  if ((await unlessMissing(readdir(out)))?.length === 0) return;
  const manifest = await readManifest(out);
  if (manifest && !replaces) {
    const remedy = "Name a new folder, or have it replaced. Nothing was overwritten.";
    throw new EnvwrightError("already-exists", `${out} holds an earlier export.`, remedy, {
      action: { kind: "set-option", option: "replace" },
    });
  }
  const changed = manifest && (await firstChange(out, manifest));
  if (manifest && !changed) return;
  throw new EnvwrightError(
    "already-exists",
    `${out} exists, with content that no export wrote${changed ? `, in ${changed}` : ""}.`,
    `Name a new folder${changed ? ", or move that out of it" : ""}. Nothing was overwritten.`,
  );
}

/** What someone has added or edited. What they have deleted cannot be lost. */
async function firstChange(out: string, manifest: Manifest): Promise<string | undefined> {
  const folders = manifest.tasks.map(({ folder }) => folder);
  const splits = folders.map((folder) => path.posix.dirname(folder));
  const hooks = manifest.harness?.hooks;
  const ours = new Set([MANIFEST_FILE, CARD_FILE, hooks?.folder, ...folders, ...splits]);
  for (const place of new Set([".", ...splits])) {
    const names = (await unlessMissing(readdir(path.join(out, place)))) ?? [];
    const added = names.map((name) => path.posix.join(place, name)).find((one) => !ours.has(one));
    if (added) return added;
  }
  for (const { folder, hash, filesHash = hash } of manifest.tasks) {
    const copy = path.join(out, folder);
    if (!(await exists(copy))) continue;
    if ((await hashFolder(copy).catch(() => "")) !== filesHash) return folder;
    // The hash leaves these out, and so does an export.
    for (const name of [".git", ".envwright"])
      if (await exists(path.join(copy, name))) return `${folder}/${name}`;
  }
  // This hash leaves out the bytecode that Python writes there.
  const runner = hooks && (await unlessMissing(hashTask(path.join(out, hooks.folder))));
  if (hooks && runner && runner.hash !== hooks.hash) return hooks.folder;
  const stored = parseJson(await readText(path.join(out, MANIFEST_FILE)), MANIFEST_FILE);
  const { checksum, ...described } = manifest;
  const isAsWritten = isDeepStrictEqual(stored, manifest);
  if (!isAsWritten || (checksum && checksum.manifest !== checksumOf(described)))
    return MANIFEST_FILE;
  const card = await unlessMissing(readText(path.join(out, CARD_FILE)));
  if (card === undefined || checksum?.card === checksumOf(card)) return undefined;
  // Without a checksum, the card is compared with what its manifest gives.
  return card === datasetCard(path.basename(out), manifest) ? undefined : CARD_FILE;
}
