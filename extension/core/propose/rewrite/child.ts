import { rm } from "node:fs/promises";
import path from "node:path";
import { readText, writeAtomic, writeJson } from "../../files/files";
import { removeTomlKey, setTomlValue } from "../../files/toml-edit";
import { copyTree } from "../../files/tree";
import { parseTaskConfig, TASK_FILE } from "../../task/config";
import { hasFile, lineageOf, type Task } from "../../task/task";
import { PLAN_FILE } from "./bundle";
import { canaryOf } from "./canary";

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

/** Copies a parent so that its Dockerfile counts: a prebuilt image would hide every new fixture. */
export async function copyForChild(parent: Task, folder: string): Promise<void> {
  await copyTree(parent.folder, folder);
  await rm(path.join(folder, PLAN_FILE), { recursive: true, force: true });
  const image = parent.config.environment.docker_image;
  if (image === undefined) return;
  if (!hasFile(parent, DOCKERFILE))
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
