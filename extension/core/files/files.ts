import { randomBytes } from "node:crypto";
import {
  appendFile,
  lstat,
  mkdir,
  readdir,
  readFile,
  rename,
  rm,
  writeFile,
} from "node:fs/promises";
import path from "node:path";
import type * as z from "zod";
import { describeIssues, EnvwrightError, messageOf, systemCode } from "../errors/errors";
import { compareText, decodeText } from "../util/text";

/** How many files to read at once. Thousands would use up the process's handles. */
export const OPEN_FILES = 16;

/** Gives `undefined` where the path does not exist, and throws on any other fault. */
export async function unlessMissing<T>(work: Promise<T>): Promise<T | undefined> {
  try {
    return await work;
  } catch (error) {
    if (["ENOENT", "ENOTDIR"].includes(systemCode(error) ?? "")) return undefined;
    throw error;
  }
}

export async function exists(file: string): Promise<boolean> {
  return (await unlessMissing(lstat(file))) !== undefined;
}

export async function readText(file: string): Promise<string> {
  return decodeText(await readFile(file));
}

/** In no certain order, and without hidden ones. */
export async function subfolderNames(folder: string): Promise<string[]> {
  const entries = (await unlessMissing(readdir(folder, { withFileTypes: true }))) ?? [];
  return entries
    .filter((entry) => entry.isDirectory() && !entry.name.startsWith("."))
    .map((entry) => entry.name);
}

export async function subfolders(folder: string): Promise<string[]> {
  return (await subfolderNames(folder)).sort(compareText).map((name) => path.join(folder, name));
}

/** A name beside `target` for what is still being written. */
export function hiddenSibling(target: string): string {
  return path.join(path.dirname(target), `.envwright-${randomBytes(6).toString("hex")}.tmp`);
}

/** Whether a name is that of a file or folder still being written, or left half written. */
export function isDraftName(name: string): boolean {
  return /^\.envwright-[0-9a-f]{12}\.tmp$/.test(name);
}

/** Named for an output, these must be written to, and never replaced. */
const STREAM = /^\/dev\/(null|stdout|stderr|fd\/\d+)$/;

/** A reader sees the old file or the new one, never half of either. */
export async function writeAtomic(file: string, content: string | Buffer): Promise<void> {
  if (STREAM.test(file)) return appendFile(file, content);
  await mkdir(path.dirname(file), { recursive: true });
  const draft = hiddenSibling(file);
  try {
    const old = await unlessMissing(lstat(file));
    await writeFile(draft, content, { mode: old?.isFile() ? old.mode : undefined });
    await rename(draft, file);
  } catch (error) {
    await rm(draft, { force: true });
    throw error;
  }
}

export function writeJson(file: string, value: unknown): Promise<void> {
  return writeAtomic(file, `${JSON.stringify(value, null, 2)}\n`);
}

/** Creates `folder` whole or not at all, and never over one that exists. */
export async function createFolder(
  folder: string,
  fill: (draft: string) => Promise<void>,
): Promise<void> {
  const draft = hiddenSibling(folder);
  await mkdir(draft, { recursive: true });
  try {
    await fill(draft);
    if (await exists(folder)) {
      throw new EnvwrightError(
        "already-exists",
        `${folder} already exists.`,
        "Choose another name, or move that folder away. Nothing was overwritten.",
      );
    }
    await rename(draft, folder);
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
}

export function parseJson(text: string, file: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new EnvwrightError(
      "invalid-file",
      `This is not valid JSON: ${messageOf(error)}.`,
      "Correct the file, or restore it from a copy.",
      { file },
    );
  }
}

export function validate<T>(schema: z.ZodType<T>, data: unknown, file: string): T {
  const parsed = schema.safeParse(data);
  if (parsed.success) return parsed.data;
  const isNewer = parsed.error.issues.some((issue) =>
    /^(envwright\.)?version$/.test(issue.path.join(".")),
  );
  throw new EnvwrightError(
    "invalid-file",
    `${describeIssues(parsed.error)}.`,
    isNewer
      ? "If a newer Envwright wrote this file, update Envwright."
      : "Correct the file, or restore it from a copy.",
    { file },
  );
}

export async function readJson<T>(file: string, schema: z.ZodType<T>): Promise<T> {
  return validate(schema, parseJson(await readText(file), file), file);
}

export function isInside(folder: string, candidate: string): boolean {
  const relative = path.relative(folder, candidate);
  return relative !== ".." && !relative.startsWith(`..${path.sep}`) && !path.isAbsolute(relative);
}

export function toPosix(file: string): string {
  return file.split(path.sep).join("/");
}
