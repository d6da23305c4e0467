// Near duplicates: tasks that ask, solve and test in nearly the same words.
import { isCode, TaskSource, withoutComments } from "../task/lint/source";
import type { Task } from "../task/task";
import { groupBy } from "../util/group";

export const NEAR_DUPLICATE = 0.8;

/** The hashes of each run of three words, in ascending order. */
export interface Fingerprint {
  instruction: Uint32Array;
  code: Uint32Array;
}

const SHINGLE_WORDS = 3;
const MAX_CHARACTERS = 40_000;
/** Two tasks are compared only if they share one of their lowest hashes. */
const KEY_HASHES = 6;
/** A template that hundreds share is compared with its first members only. */
const MAX_NEIGHBOURS = 50;
const SKETCH_HASHES = 64;

export async function fingerprintOf(task: Pick<Task, "files" | "steps">): Promise<Fingerprint> {
  const source = new TaskSource(task.files);
  const instructions = await source.texts(task.steps.map(({ instructionFile }) => instructionFile));
  const folders = task.steps.flatMap(({ solutionFolder, testFolders }) => [
    ...(solutionFolder ? [solutionFolder] : []),
    ...testFolders,
  ]);
  const programs = (await source.textsBelow(...folders)).filter(isCode);
  return {
    instruction: shinglesOf(
      instructions.map(({ text }) => text.replace(/^.*canary.*$/gim, "")).join("\n"),
    ),
    code: shinglesOf(programs.map(({ text }) => withoutComments(text)).join("\n")),
  };
}

/** From 0 to 1. The instruction counts for half, since one template gives many tasks their scripts. */
export function similarity(a: Fingerprint, b: Fingerprint): number {
  return (jaccard(a.instruction, b.instruction) + jaccard(a.code, b.code)) / 2;
}

/** For each item that has any, the others that are near duplicates of it, the nearest first. */
export function nearDuplicates<T extends { fingerprint: Fingerprint }>(
  items: T[],
): Map<T, { other: T; similarity: number }[]> {
  const keyed = items.flatMap((item) => keysOf(item.fingerprint).map((key) => ({ key, item })));
  const buckets = groupBy(keyed, ({ key }) => key);
  const found = new Map<T, { other: T; similarity: number }[]>();
  for (const item of items) {
    const candidates = keysOf(item.fingerprint)
      .flatMap((key) => buckets.get(key)?.slice(0, MAX_NEIGHBOURS) ?? [])
      .map((entry) => entry.item);
    const near = [...new Set(candidates)]
      .filter((other) => other !== item && mayBeNear(item.fingerprint, other.fingerprint))
      .map((other) => ({ other, similarity: similarity(item.fingerprint, other.fingerprint) }))
      .filter((pair) => pair.similarity >= NEAR_DUPLICATE)
      .sort((a, b) => b.similarity - a.similarity);
    if (near.length) found.set(item, near);
  }
  return found;
}

/** Whether the same code would make them near duplicates. Most pairs end here, before their longer half. */
function mayBeNear(a: Fingerprint, b: Fingerprint): boolean {
  return (jaccard(a.instruction, b.instruction) + 1) / 2 >= NEAR_DUPLICATE;
}

/** The lowest hashes of each half. They are a fair sample of it, and small enough to store. */
export function sketchOf({ instruction, code }: Fingerprint): string {
  return [instruction, code]
    .map((hashes) =>
      [...hashes.subarray(0, SKETCH_HASHES)].map((hash) => hash.toString(36)).join(" "),
    )
    .join("/");
}

/** Finds near duplicates of tasks of which only a sketch is left. */
export class SketchIndex<T> {
  private readonly buckets: Map<number, { item: T; sample: Fingerprint }[]>;

  constructor(items: T[], sketchIn: (item: T) => string | undefined) {
    const keyed = items.flatMap((item) => {
      const [instruction = "", code = ""] = sketchIn(item)?.split("/") ?? [];
      const sample = { instruction: hashesIn(instruction), code: hashesIn(code) };
      return keysOf(sample).map((key) => ({ key, item, sample }));
    });
    this.buckets = groupBy(keyed, ({ key }) => key);
  }

  nearest(fingerprint: Fingerprint): { item: T; similarity: number } | undefined {
    return keysOf(fingerprint)
      .flatMap((key) => this.buckets.get(key)?.slice(0, MAX_NEIGHBOURS) ?? [])
      .map(({ item, sample }) => ({
        item,
        similarity: similarity(sample, {
          instruction: upTo(fingerprint.instruction, sample.instruction),
          code: upTo(fingerprint.code, sample.code),
        }),
      }))
      .filter((found) => found.similarity >= NEAR_DUPLICATE)
      .sort((a, b) => b.similarity - a.similarity)[0];
  }
}

function hashesIn(text: string): Uint32Array {
  return Uint32Array.from(text.match(/\w+/g) ?? [], (word) => parseInt(word, 36)).sort();
}

/** A full sketch says nothing of the hashes above its highest. */
function upTo(hashes: Uint32Array, sample: Uint32Array): Uint32Array {
  const highest = sample[SKETCH_HASHES - 1] ?? Infinity;
  return hashes.filter((hash) => hash <= highest);
}

function keysOf({ instruction }: Fingerprint): number[] {
  return [...instruction.subarray(0, KEY_HASHES)];
}

/** Numbers count as one word: the same task with other figures is the same task. */
function shinglesOf(text: string): Uint32Array {
  const words =
    text
      .slice(0, MAX_CHARACTERS)
      .toLowerCase()
      .replace(/\d+/g, "0")
      .match(/[\p{L}\d_]+/gu) ?? [];
  const count = Math.max(words.length - SHINGLE_WORDS + 1, Math.min(1, words.length));
  const hashes = Array.from({ length: count }, (_, at) =>
    fnv(words.slice(at, at + SHINGLE_WORDS).join(" ")),
  );
  return Uint32Array.from(new Set(hashes)).sort();
}

function fnv(text: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return hash >>> 0;
}

function jaccard(a: Uint32Array, b: Uint32Array): number {
  let shared = 0;
  for (let inA = 0, inB = 0; inA < a.length && inB < b.length;) {
    const difference = (a[inA] ?? 0) - (b[inB] ?? 0);
    shared += Number(difference === 0);
    inA += Number(difference <= 0);
    inB += Number(difference >= 0);
  }
  const union = a.length + b.length - shared;
  return union ? shared / union : 1;
}
