// An export as one parquet file. It is written as a folder first, and that folder is then packed.
import { readdir, rename, rm, stat } from "node:fs/promises";
import path from "node:path";
import { EnvwrightError } from "../../errors/errors";
import { parseJson, readText, unlessMissing } from "../../files/files";
import { listTree, type TreeEntry } from "../../files/tree";
import { programsIn } from "../../task/shell";
import type { Operation } from "../../util/operation";
import { plural } from "../../util/text";
import { CARD_FILE } from "./card";
import { type Entry, MANIFEST_FILE } from "./manifest";

/** The key in the file's metadata. */
const MANIFEST_KEY = "envwright.manifest";
/** pyarrow refuses a file with a longer text in its metadata. */
const MAX_MANIFEST_BYTES = 100_000_000;
/** Harbor gives these their run bit. */
const ENTRY_SCRIPT = /(^|\/)(tests\/test|solution\/solve)\.sh$/;
const SHELLS = ["bash", "sh", "source", "."];

export function isParquet(out: string): boolean {
  return /\.parquet$/i.test(out);
}

export async function requireRoomForFile(out: string, replaces?: boolean): Promise<void> {
  const stats = await unlessMissing(stat(out));
  if (!stats) return;
  const { openParquet } = await import("../../datasets/parquet/read");
  const { CREATED_BY } = await import("../../datasets/parquet/write");
  // A program that edits the file may keep our manifest, but names itself as the writer.
  const writer =
    stats.isFile() && (await openParquet(out).catch(() => undefined))?.metadata.created_by;
  if (writer !== CREATED_BY) {
    const message = `${out} exists, with content that no export wrote.`;
    throw new EnvwrightError(
      "already-exists",
      message,
      "Name a new file. Nothing was overwritten.",
    );
  }
  if (replaces) return;
  const remedy = "Name a new file, or have it replaced. Nothing was overwritten.";
  throw new EnvwrightError("already-exists", `${out} holds an earlier export.`, remedy, {
    action: { kind: "set-option", option: "replace" },
  });
}

/** The file keeps links and run bits. SkyRL's script, which unpacks it, makes only plain files. */
export async function lossesInSkyRl(folder: string): Promise<string[]> {
  const entries = await listTree(folder);
  const links = entries.filter(({ kind }) => kind === "link");
  const handed = await handedToShell(entries);
  const programs = entries
    .filter(({ kind, mode }) => kind === "file" && mode & 0o100)
    .filter(({ path: file }) => !ENTRY_SCRIPT.test(file))
    .filter(
      ({ path: file }) => file.startsWith("environment/") || !handed.has(path.basename(file)),
    );
  const describe = (noun: string, [first, ...others]: typeof entries): string[] =>
    first
      ? [
          `the ${noun} ${first.path}${others.length ? ` and ${plural(others.length, "other")}` : ""}`,
        ]
      : [];
  const losses = [...describe("link", links), ...describe("run bit of", programs)].map(
    (loss) =>
      `SkyRL drops ${loss} when it unpacks the file. If the task needs that, have its Dockerfile or tests make it, or give SkyRL a folder export.`,
  );
  if (entries.some((entry) => entry.path === "instruction.md")) return losses;
  return [...losses, "SkyRL passes over a task that has no instruction.md, as one with steps may."];
}

/** The names of the scripts that test.sh or solve.sh gives to a shell, and does not run by themselves. */
async function handedToShell(entries: TreeEntry[]): Promise<Set<string>> {
  const scripts = entries.filter((entry) => entry.kind === "file" && ENTRY_SCRIPT.test(entry.path));
  const texts = await Promise.all(scripts.map(({ absolute }) => readText(absolute)));
  const calls = texts.flatMap(programsIn);
  const handed = calls
    .filter(({ name }) => SHELLS.includes(name))
    .flatMap(({ args }) => args.find((arg) => !arg.startsWith("-")) ?? [])
    .map((script) => path.basename(script));
  return new Set(handed.filter((script) => !calls.some(({ name }) => name === script)));
}

/** Puts a parquet file in the place of the folder `draft`. */
export async function packDraft(
  draft: string,
  entries: Entry[],
  operation: Operation,
): Promise<void> {
  const tasks = entries.map(({ folder }) => folder);
  const packed = new Set([MANIFEST_FILE, CARD_FILE, ...tasks.map((task) => task.split("/")[0])]);
  const left = (await readdir(draft)).find((name) => !packed.has(name));
  if (left) {
    const message = `This dataset needs ${left} beside its tasks, and a parquet file holds only tasks.`;
    throw new EnvwrightError("unsupported", message, "Export to a folder.");
  }
  const manifest = JSON.stringify(
    parseJson(await readText(path.join(draft, MANIFEST_FILE)), MANIFEST_FILE),
  );
  if (Buffer.byteLength(manifest) > MAX_MANIFEST_BYTES) {
    const message = "The manifest of so many tasks is over 100 MB, which pyarrow would not read.";
    throw new EnvwrightError("too-large", message, "Export them in several files.");
  }
  const { writeParquet } = await import("../../datasets/parquet/write");
  const file = `${draft}.parquet`;
  await writeParquet(file, { root: draft, tasks, about: { [MANIFEST_KEY]: manifest } }, operation);
  await rm(draft, { recursive: true });
  await rename(file, draft);
}
