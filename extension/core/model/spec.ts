import { realpath } from "node:fs/promises";
import { EnvwrightError } from "../errors/errors";
import { isInside, unlessMissing } from "../files/files";
import type { Workspace } from "../workspace/workspace";

/**
 * Who named a model or a policy: the user, by typing or confirming it, or a file of the workspace,
 * such as the settings or a stored job. A file may not start a command or read outside the workspace.
 */
export type SpecOrigin = "user" | "workspace";

/** `NAME`, `model:NAME`, `command:PROGRAM`, `recorded:FILE` or a host's kind, with who named it. */
export interface ModelSpec {
  text: string;
  origin: SpecOrigin;
  /** What stands before the colon. It may also be part of a name, as in "qwen3:8b". */
  prefix: string;
  rest: string;
  /** The text without `model:`. */
  name: string;
}

export function parseModel(text: string, origin: SpecOrigin): ModelSpec {
  const name = text.trim().replace(/^model:/, "");
  const [, prefix = "", rest = ""] = /^([\w-]+):(.*)$/s.exec(name) ?? [];
  return { text, origin, prefix, rest, name };
}

/** Where the paths in a spec start. */
export type Folders = Pick<Workspace, "root" | "resolve" | "locate">;

/** The file that a spec names, which need not exist. Its text may go to a model. */
export async function fileNamed(
  given: string,
  origin: SpecOrigin,
  folders: Folders,
): Promise<string> {
  if (origin === "user") return folders.locate(given);
  const file = folders.resolve(given);
  const real = await unlessMissing(realpath(file));
  if (!real || isInside(await realpath(folders.root), real)) return file;
  throw new EnvwrightError(
    "path-leaves-folder",
    `A file in the workspace names ${given}, which lies outside it.`,
    "Copy that file into the workspace, or type the policy or the model yourself.",
  );
}
