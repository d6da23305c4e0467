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
