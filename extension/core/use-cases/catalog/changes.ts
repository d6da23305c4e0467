import path from "node:path";

/** `files` stands for everything that people write: tasks, harnesses and whatever lies between. */
export type ChangeKind = "settings" | "files" | "verifications" | "jobs" | "proposals" | "reviews";

const STATE_KINDS: ChangeKind[] = ["verifications", "jobs", "proposals"];
const IGNORED = /^(\.git|\.repairs|node_modules|__pycache__|\.envwright-\w+\.tmp)$/;

/** What a change of `file` may have altered. */
export function kindsOf(root: string, file: string): ChangeKind[] {
  const parts = path.relative(root, file).split(path.sep);
  const [first, second] = parts;
  if (parts.some((part) => IGNORED.test(part))) return [];
  if (first === ".envwright") return STATE_KINDS.filter((kind) => !second || kind === second);
  if (first === "envwright.toml") return ["settings"];
  return first === "reviews" ? ["reviews"] : ["files"];
}
