import { isUtf8 } from "node:buffer";
import { readFile } from "node:fs/promises";
import { EnvwrightError } from "../../errors/errors";
import type { TreeEntry } from "../../files/tree";
import { TASK_FILE } from "../../task/config";
import { plainText } from "../../task/harden/harden";
import { hasHelperName } from "../../task/harden/helpers";
import type { Task } from "../../task/task";
import { isBinary, shorten } from "../../util/text";
import { BYTES_PER_TOKEN } from "../budget";

const MOST_FIXTURE_BYTES = 16_000;
const MOST_BUNDLE_BYTES = 160_000;
const MOST_PREVIEWED_BYTES = 4 * 1024 ** 2;
const MOST_PREVIEWS = 10;
const PREVIEW_LINES = 5;
const MOST_LISTED = 200;

/** In a child's folder, where the agent never sees it: the plan by which it came from its parent. */
export const PLAN_FILE = "evolution.json";

export const TOO_LARGE = "too-large-to-rewrite";

/** About what the paper spent for each accepted task. */
export const TYPICAL_TOKENS = 25_000;

/** A task's files as a model is given them: each one whole, or named as withheld. */
export interface Bundle {
  shown: Map<string, string>;
  /** The model has not seen these, so it may neither replace nor delete them. */
  withheld: { path: string; why: string; preview?: string }[];
}

/** No rewrite is possible without reading these. */
function isEssential(task: Task, file: string): boolean {
  return (
    file === TASK_FILE ||
    /(^|\/)(Dockerfile|solve\.sh|test\.sh)$|(^|\/)tests\/test[^/]*\.py$/.test(file) ||
    task.steps.some((taskStep) => taskStep.instructionFile === file)
  );
}

export function isReadable({ size }: TreeEntry): boolean {
  return size <= MOST_FIXTURE_BYTES;
}

export function textOf(bytes: Buffer): string | undefined {
  return isBinary(bytes) || !isUtf8(bytes) ? undefined : bytes.toString("utf8");
}

/** A hardened grader is shown as its author wrote it. */
export async function readBundle(task: Task): Promise<Bundle> {
  const bundle: Bundle = { shown: new Map(), withheld: [] };
  const rank = ({ path }: TreeEntry): number => {
    if (isEssential(task, path)) return 0;
    return /(^|\/)(solution|tests)\//.test(path) ? 1 : 2;
  };
  const files = task.files
    .filter(({ kind, path }) => kind !== "folder" && path !== PLAN_FILE && !hasHelperName(path))
    .sort((a, b) => rank(a) - rank(b));
  let room = MOST_BUNDLE_BYTES;
  for (const entry of files) {
    const { path, size, linkTarget } = entry;
    const fits = size <= room && (isReadable(entry) || isEssential(task, path));
    const mayPreview = size <= MOST_PREVIEWED_BYTES && bundle.withheld.length < MOST_PREVIEWS;
    const isRead = entry.kind === "file" && (fits || mayPreview);
    const text = isRead ? textOf(await readFile(entry.absolute)) : undefined;
    if (fits && text !== undefined) {
      bundle.shown.set(path, plainText(path, text));
      room -= size;
    } else if (entry.kind === "file" && isEssential(task, path)) {
      throw new EnvwrightError(
        TOO_LARGE,
        `${path} is ${fits ? "not UTF-8 text" : "too large to give to a model whole"}.`,
        fits ? "Save it as UTF-8." : "Move its data into a fixture, or edit a copy yourself.",
        { action: fits ? undefined : { kind: "write-child" } },
      );
    } else {
      const kind = isRead && text === undefined ? "binary" : "too large";
      const why = linkTarget === undefined ? `${kind}, ${size} bytes` : `a link to ${linkTarget}`;
      const lines = text?.split("\n", PREVIEW_LINES).map((line) => shorten(line, 200));
      bundle.withheld.push({ path, why, preview: lines?.join("\n") });
    }
  }
  return bundle;
}

/** With a fence that nothing in `text` can close. */
export function fenced(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}\n${text.replace(/\n$/, "")}\n${fence}`;
}

export function formatBundle({ shown, withheld }: Bundle): string {
  const files = [...shown].map(([path, text]) => {
    const note = text.includes("\r\n") ? " (has CRLF line ends)" : "";
    return `### ${path}${note}\n\n${fenced(text)}`;
  });
  const others = withheld.slice(0, MOST_LISTED).map(({ path, why, preview }) => {
    const start = preview === undefined ? "" : ` It starts:\n\n${fenced(preview)}`;
    return `### ${path}\n\nNOT SHOWN (${why}).${start}`;
  });
  const more = withheld.length - MOST_LISTED;
  const rest = more > 0 ? [`${more} more files are neither shown nor listed.`] : [];
  return [...files, ...others, ...rest].join("\n\n");
}

const PROMPT_TOKENS = 1500;
/** A reply is a little longer than its seed, and a repair reads both. */
const COPIES_PER_CALL = 3;
const CALLS_PER_CHILD = 2;

/** A rough guess at what one ready child costs. */
export function estimateTokens(task: Task): number {
  const bytes = task.files
    .filter((entry) => isReadable(entry) && !hasHelperName(entry.path))
    .reduce((sum, { size }) => sum + size, 0);
  const tokens = (COPIES_PER_CALL * Math.min(bytes, MOST_BUNDLE_BYTES)) / BYTES_PER_TOKEN;
  return 100 * Math.round((CALLS_PER_CHILD * (PROMPT_TOKENS + tokens)) / 100);
}
