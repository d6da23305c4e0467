// Looks for secrets in all that the agent can read at the start.
import { gitFolderOf, hasRevealingName } from "../survey/paths";
import type { StepSurvey } from "../survey/survey";
import { normalize, type Secret } from "./secrets";
import { unpack } from "./unpack";

/** Something that the agent can read. */
export interface Readable {
  source: "file" | "variable" | "git";
  /** The file, the variable's name or the repository. */
  path: string;
  /** How it is packed there, if it is. */
  how?: string;
  content: Buffer;
  isSystem: boolean;
}

export interface Copy {
  secret: Secret;
  at: Readable;
  /** `same`: but for white space at its end. `alike`: laid out otherwise. `within`: among more. */
  match: "same" | "alike" | "within";
}

/** Lengths of normalized content from which a match is no accident. */
const LEAST = { same: 3, inSystem: 12, withinSmall: 7, withinAny: 40 };
const SMALL_FILE_FACTOR = 6;

export async function readablesOf({ start, histories }: StepSurvey): Promise<Readable[]> {
  const readables: Readable[] = [];
  const searched = new Set(histories.map(({ repository }) => repository));
  for (const { path, content, isSystem } of start.files) {
    const repository = gitFolderOf(path);
    readables.push({ source: "file", path, content, isSystem });
    if (isSystem || (repository && searched.has(repository))) continue;
    for (const inner of await unpack(path, content)) {
      readables.push({
        source: repository ? "git" : "file",
        path: repository ?? path,
        isSystem,
        ...inner,
      });
    }
  }
  for (const [path, value] of Object.entries(start.variables)) {
    readables.push({ source: "variable", path, content: Buffer.from(value), isSystem: false });
  }
  for (const { repository: path, blobs } of histories) {
    for (const { id, content } of blobs) {
      readables.push({
        source: "git",
        path,
        how: `git show ${id.slice(0, 10)}`,
        content,
        isSystem: false,
      });
    }
  }
  return readables;
}

export function findCopies(secrets: Secret[], readables: Readable[]): Copy[] {
  const copies: Copy[] = [];
  for (const at of readables) {
    const normalizedAs: { code?: string; data?: string } = {};
    for (const secret of secrets) {
      const isItself = at.source === "file" && at.path === secret.path;
      if (isItself || at.content.length < secret.normalized.length / 4) continue;
      const normalized = (normalizedAs[secret.isCode ? "code" : "data"] ??= normalize(
        at.content,
        secret.isCode,
      ));
      const match = matchOf(secret, at, normalized);
      if (match) copies.push({ secret, at, match });
    }
  }
  // What lies in the working tree is in its history too, and once is enough.
  return copies.filter(
    ({ secret, at }) =>
      at.source !== "git" ||
      !copies.some(
        (other) =>
          other.secret === secret &&
          other.at.source === "file" &&
          other.at.content.equals(at.content),
      ),
  );
}

function matchOf(secret: Secret, at: Readable, normalized: string): Copy["match"] | undefined {
  const length = secret.normalized.trim().length;
  const isRevealing = hasRevealingName(at.path) || /secret|flag/i.test(at.path);
  if (length < (at.isSystem ? LEAST.inSystem : isRevealing ? 1 : LEAST.same)) return undefined;
  if (!normalized.includes(secret.normalized)) return undefined;
  const trimmed = (bytes: Buffer): string =>
    bytes.toString("latin1").trim().replaceAll("\r\n", "\n");
  if (trimmed(at.content) === trimmed(secret.content)) return "same";
  // A backup of the file as it was gives nothing away.
  if (secret.normalizedBefore?.includes(secret.normalized)) return undefined;
  if (normalized === secret.normalized) return "alike";
  if (at.isSystem) return undefined;
  const isSmall = normalized.length <= SMALL_FILE_FACTOR * length;
  const least = isRevealing ? LEAST.same : isSmall ? LEAST.withinSmall : LEAST.withinAny;
  return length >= least ? "within" : undefined;
}
