import path from "node:path";
import { findRoot, isInside, isTable, toPosix } from "../core/use-cases/common";
import { wordedRecord } from "./remedies";

/** What `--json` prints. */
export function toJson(document: unknown): string {
  return JSON.stringify(document, (_key, value: unknown) => placedFailure(wordedRecord(value)), 2);
}

/** The core may name a failure's file in full. In results it starts at the workspace. */
function placedFailure(value: unknown): unknown {
  if (!isTable(value) || !("code" in value) || typeof value.file !== "string") return value;
  const root = findRoot(process.cwd());
  const file = path.resolve(root, value.file);
  return isInside(root, file)
    ? { ...value, file: toPosix(path.relative(root, file)) || "." }
    : value;
}
