import { createHash } from "node:crypto";
import { type Files, taskFiles } from "./workspace";

/** Small sound tasks below `tasks/`, each with the given parent. */
export function lineageFiles(parents: Record<string, string | null>): Files {
  const tasks = Object.entries(parents).map(([name, parent]) =>
    taskFiles(`tasks/${name}`, {
      "task.toml": parent ? `[metadata.envwright]\nparent = "${parent}"\n` : "",
      "instruction.md": `This is ${name}. Write the product of 6 and 7 to /app/answer.txt.\n`,
    }),
  );
  return Object.assign({}, ...tasks);
}

/** Long enough that a small edit leaves a near duplicate, and with no run of words that another seed gives. */
export function distinctText(seed: string): string {
  const word = (index: number) =>
    createHash("sha256")
      .update(`${seed} ${index}`)
      .digest("hex")
      .slice(0, 8)
      .replace(/\d/g, (digit) => "ghijklmnop"[Number(digit)]!);
  return `${Array.from({ length: 40 }, (_, index) => word(index)).join(" ")}\n`;
}

/** Keeps these tasks from being near duplicates of each other. */
export function distinctInstructions(names: string[]): Files {
  return Object.fromEntries(
    names.map((name) => [`tasks/${name}/instruction.md`, distinctText(name)]),
  );
}
