import { chmod, mkdir, readdir, rm, rmdir, writeFile } from "node:fs/promises";
import path from "node:path";
import { systemCode } from "../../errors/errors";
import { exists, readText, writeAtomic, writeJson } from "../../files/files";
import { removeTomlKey, setTomlValue } from "../../files/toml-edit";
import { copyTree } from "../../files/tree";
import { parseTaskConfig, TASK_FILE } from "../../task/config";
import { hasFile, lineageOf, type Task } from "../../task/task";
import { BadReply } from "../reply";
import { type Bundle, PLAN_FILE } from "./bundle";
import { canaryOf } from "./canary";
import type { Rewrite } from "./reply";

const DOCKERFILE = "environment/Dockerfile";
const LONGEST_NAME = 60;

/** What a child records of its origin. */
export interface Stamp {
  proposer: string;
  /** One of Forge's actions, or a direction of Evolution. */
  change: string;
  author: "model" | "person";
  /** The contents of its `PLAN_FILE`. */
  plan?: unknown;
}

/** A folder name from a model's words, and never the parent's own. */
export function childName(parent: Task, change: string, wish = ""): string {
  const plain = (text: string): string =>
    text
      .normalize("NFKD")
      .replace(/\p{M}/gu, "")
      .toLowerCase()
      .replace(/[^a-z\d]+/g, "-")
      .slice(0, LONGEST_NAME)
      .replace(/^-|-$/g, "");
  const name = plain(wish.split("/").at(-1) ?? "");
  return name && name !== plain(parent.name) ? name : `${plain(parent.name) || "task"}-${change}`;
}

/** Copies a seed so that its Dockerfile counts: a prebuilt image would hide every new fixture. */
export async function copySeed(seed: Task, folder: string): Promise<void> {
  await copyTree(seed.folder, folder);
  await rm(path.join(folder, PLAN_FILE), { recursive: true, force: true });
  const image = seed.config.environment.docker_image;
  if (image === undefined) return;
  if (!hasFile(seed, DOCKERFILE))
    await writeAtomic(path.join(folder, DOCKERFILE), `FROM ${image}\n`);
  const file = path.join(folder, TASK_FILE);
  await writeAtomic(
    file,
    removeTomlKey(await readText(file), ["environment", "docker_image"], TASK_FILE),
  );
}

/** Records the parent and the change in task.toml, and gives a named package the child's name. */
export async function stampChild(
  folder: string,
  parent: Task,
  { name, description, ...stamp }: Stamp & { name: string; description?: string },
): Promise<void> {
  const file = path.join(folder, TASK_FILE);
  let text = await readText(file);
  const set = (keys: string[], value: string | number): void => {
    text = setTomlValue(text, keys, value, TASK_FILE);
  };
  const [organisation] = parseTaskConfig(text).task?.name.split("/") ?? [];
  if (organisation) set(["task", "name"], `${organisation}/${name}`);
  if (organisation && description) set(["task", "description"], description);
  // A new key goes to the top of its table, so these come out with the parent first.
  for (const key of ["author", "change", "proposer"] as const) {
    set(["metadata", "envwright", key], stamp[key]);
  }
  set(["metadata", "envwright", "generation"], lineageOf(parent.config).generation + 1);
  set(["metadata", "envwright", "parent"], parent.name);
  // A rewrite may drop the canary with the file that held it.
  const canary = await canaryOf(parent);
  await writeAtomic(file, canary && !text.includes(canary) ? `# ${canary}\n${text}` : text);
  await rm(path.join(folder, PLAN_FILE), { recursive: true, force: true });
  if (stamp.plan) await writeJson(path.join(folder, PLAN_FILE), stamp.plan);
}

function checkedPath(given: string, bundle: Bundle): string {
  const parts = given.replace(/^(\.\/)+/, "").split("/");
  const isOdd = (part: string): boolean =>
    ["", ".", "..", ".git", ".envwright"].includes(part.toLowerCase()) || /[\\:\p{Cc}]/u.test(part);
  if (parts.some(isOdd)) {
    throw new BadReply(
      "path-outside",
      `The path ${JSON.stringify(given)} is not a plain path inside the task's folder.`,
      "Use relative paths such as environment/data.csv.",
    );
  }
  // Without case, as some file systems compare. This also keeps writes from passing through a link.
  const folded = (file: string): string => `${file.normalize().toLowerCase()}/`;
  const kept = bundle.withheld.find((file) =>
    folded(parts.join("/")).startsWith(folded(file.path)),
  );
  if (kept) {
    throw new BadReply(
      "withheld-file",
      `The reply changes ${kept.path}, which was not shown (${kept.why}).`,
      "Leave that file out, and put new data in a new file.",
    );
  }
  return parts.join("/");
}

/** Every path is checked before anything is written. Null stands for a deletion. */
function editsOf(
  { files, instruction_md: instruction }: Rewrite,
  bundle: Bundle,
): Map<string, string | null> {
  const edits = new Map(files.map((file) => [checkedPath(file.path, bundle), file.content]));
  if (edits.get(TASK_FILE) === null) {
    throw new BadReply("wrong-shape", `The reply deletes ${TASK_FILE}.`, "Leave that file out.");
  }
  if (!instruction || !bundle.shown.has("instruction.md")) return edits;
  const copy = edits.get("instruction.md");
  if (copy !== undefined && copy?.trim() !== instruction.trim()) {
    throw new BadReply(
      "wrong-shape",
      "instruction_md and the file instruction.md differ.",
      "Give the instruction once, as instruction_md.",
    );
  }
  return edits.set("instruction.md", `${instruction.trim()}\n`);
}

/** Lays a reply over the copy of the bundle that is in `folder`. */
export async function applyRewrite(
  folder: string,
  rewrite: Rewrite,
  bundle: Bundle,
): Promise<void> {
  const edits = [...editsOf(rewrite, bundle)].filter(
    ([file, text]) => text !== bundle.shown.get(file),
  );
  // Deletions first, so that a folder can take the place of a file.
  for (const [file, text] of edits.sort((a, b) => Number(b[1] === null) - Number(a[1] === null))) {
    try {
      await (text === null ? deleteFile(folder, file) : putFile(path.join(folder, file), text));
    } catch (error) {
      if (!/EISDIR|ENOTDIR|EEXIST|ENAMETOOLONG/.test(systemCode(error) ?? "")) throw error;
      throw new BadReply(
        "wrong-shape",
        `${file} cannot be a file in this task.`,
        "Name files one by one, and no folders.",
      );
    }
  }
}

async function putFile(file: string, text: string): Promise<void> {
  await mkdir(path.dirname(file), { recursive: true });
  await writeFile(file, text);
  if (file.endsWith(".sh") || text.startsWith("#!")) await chmod(file, 0o755);
}

/** Also removes the folders that this empties, which git would not keep. */
async function deleteFile(folder: string, file: string): Promise<void> {
  if (!(await exists(path.join(folder, file)))) return;
  await rm(path.join(folder, file));
  for (let above = path.dirname(file); above !== "."; above = path.dirname(above)) {
    if ((await readdir(path.join(folder, above))).length) return;
    await rmdir(path.join(folder, above));
  }
}
