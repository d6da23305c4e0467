import fs from "node:fs";
import path from "node:path";
import { REPOSITORY } from "./workspace";

/** Relative to the repository. */
export const PAGES = [
  "README.md",
  ...fs
    .readdirSync(path.join(REPOSITORY, "docs"))
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];

export function readPage(page: string): string {
  return fs.readFileSync(path.join(REPOSITORY, page), "utf8");
}

function blocksOn(page: string, language: string): string[] {
  const fenced = new RegExp(`^\`\`\`${language}\\n([^]*?)^\`\`\`$`, "gm");
  return [...readPage(page).matchAll(fenced)].map(([, block]) => block!);
}

/** A code block of a language on a page of the manual, so that a test runs it as printed. */
export function printedBlock(page: string, language: string, index = 0): string {
  return blocksOn(`docs/${page}`, language)[index]!;
}

/** What follows "envwright" on each line of a page's `sh` blocks. */
export function printedCommands(page: string): string[] {
  const lines = blocksOn(page, "sh").join("").replaceAll("\\\n", "");
  return [...lines.matchAll(/^envwright (.*?)(?: +#.*)?$/gm)].map(([, command]) => command!);
}

/** The same for the commands that its sentences and tables mention, which may have placeholders. */
export function mentionedCommands(page: string): string[] {
  return [...readPage(page).matchAll(/`envwright ([a-z][^`]*)`/g)].map(([, command]) => command!);
}
