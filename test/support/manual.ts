import fs from "node:fs";
import path from "node:path";
import { REPOSITORY } from "./workspace";

/** The first code block of a language on a page of the manual, so that a test runs it as printed. */
export function printedBlock(page: string, language: string): string {
  const text = fs.readFileSync(path.join(REPOSITORY, "docs", page), "utf8");
  return new RegExp(`^\`\`\`${language}\\n([^]*?)^\`\`\`$`, "m").exec(text)![1]!;
}
