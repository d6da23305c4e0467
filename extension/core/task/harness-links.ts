import { readdir } from "node:fs/promises";
import path from "node:path";
import { isScalar, parseDocument, visit } from "yaml";
import { isInside, readText, toPosix, unlessMissing } from "../files/files";
import { compareText } from "../util/text";

const LINK_KEYS = new Set<unknown>(["task", "chain"]);

/** A harness.json that names a task, as the one it was made for or in a Chain. */
export interface LinkedHarness {
  file: string;
  text: string;
  /** Where the quoted paths stand in the text. */
  spans: [number, number][];
}

export async function harnessesLinkedTo(root: string, task: string): Promise<LinkedHarness[]> {
  const home = path.join(root, "harnesses");
  const names = (await unlessMissing(readdir(home, { recursive: true }))) ?? [];
  const linked: LinkedHarness[] = [];
  for (const name of names
    .filter((one) => path.basename(one) === "harness.json")
    .sort(compareText)) {
    const file = path.join(home, name);
    const text = await readText(file);
    const spans = spansNaming(task, file, text);
    if (spans.length && !isInside(task, file)) linked.push({ file, text, spans });
  }
  return linked;
}

/** JSON is YAML, whose parser keeps places and gets past a slip elsewhere in the file. */
export function spansNaming(task: string, file: string, text: string): LinkedHarness["spans"] {
  const spans: LinkedHarness["spans"] = [];
  visit(parseDocument(text), {
    Pair(_, { key, value }) {
      if (isScalar(key) && key.value === "stage") return visit.SKIP;
      if (!isScalar(key) || !LINK_KEYS.has(key.value) || !isScalar(value) || !value.range)
        return undefined;
      const target = path.resolve(path.dirname(file), String(value.value).replaceAll("\\", "/"));
      if (target === task) spans.push([value.range[0], value.range[1]]);
      return undefined;
    },
  });
  return spans;
}

/** The harness's text with its links leading to `task`. */
export function relinked({ file, text, spans }: LinkedHarness, task: string): string {
  const link = JSON.stringify(toPosix(path.relative(path.dirname(file), task)));
  return spans.reduceRight(
    (edited, [start, end]) => edited.slice(0, start) + link + edited.slice(end),
    text,
  );
}
