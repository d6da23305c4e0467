import { isDeepStrictEqual } from "node:util";
import { hashEntry } from "../../files/tree";
import type { Objection } from "../../review/proposals/proposal";
import type { Task } from "../../task/task";
import { filesOf, type Part, smallTextOf } from "../rewrite/parts";

/** A shorter line of the oracle may well be in the instruction by chance. */
const SHORTEST_LEAK = 25;

/** What a part says, by path: text without comments and spacing, and a hash for the rest. */
export async function substanceOf(task: Task, part: Part): Promise<Map<string, string>> {
  const substance = new Map<string, string>();
  for (const entry of filesOf(task, part)) {
    const text = await smallTextOf(entry);
    const isCode = /\.(sh|py|pl|rb)$|Dockerfile$/.test(entry.path);
    const lines = text?.split("\n").map((line) => line.trim());
    const said = lines?.filter((line) => line && !(isCode && line.startsWith("#"))).join("\n");
    substance.set(entry.path, said ?? (await hashEntry(entry)));
  }
  return substance;
}

interface Comparison {
  before: string;
  after: string;
  isSame: boolean;
}

type Comparisons = Record<Part, Comparison>;

export async function compareParts(parent: Task, child: Task): Promise<Comparisons> {
  const textOf = (files: Map<string, string>): string => [...files.values()].join("\n");
  const compare = async (part: Part): Promise<Comparison> => {
    const [before, after] = [await substanceOf(parent, part), await substanceOf(child, part)];
    const isSame = isDeepStrictEqual(before, after);
    return { before: textOf(before), after: textOf(after), isSame };
  };
  return {
    instruction: await compare("instruction"),
    fixtures: await compare("fixtures"),
    oracle: await compare("oracle"),
    tests: await compare("tests"),
  };
}

/** Objects where only words changed, and where the instruction gives the oracle away. */
export function substanceObjections(parts: Comparisons): Objection[] {
  const { instruction, fixtures, oracle, tests } = parts;
  if (fixtures.isSame && oracle.isSame && tests.isSame) {
    const code = instruction.isSame ? "unchanged" : "instruction-only";
    const message = `${instruction.isSame ? "Nothing of substance" : "Only the instruction"} differs from the parent. The fixtures, the oracle and the tests must change with the instruction.`;
    return [{ code, message }];
  }
  const lines = oracle.after.split("\n").filter((line) => line.length >= SHORTEST_LEAK);
  const told = lines.filter(
    (line) => instruction.after.includes(line) && !instruction.before.includes(line),
  );
  if (told.length <= lines.length / 2) return [];
  const message = "The instruction gives away most of the oracle.";
  return [{ code: "solution-stated", message, evidence: told.slice(0, 5).join("\n") }];
}
