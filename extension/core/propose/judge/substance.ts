import { hashEntry } from "../../files/tree";
import type { Objection } from "../../review/proposals/proposal";
import type { Task } from "../../task/task";
import { filesOf, type Part, smallTextOf } from "../rewrite/parts";

const TELLING_LINE = 25;

/** What a part says, by path: text without comments and spacing, and a hash for the rest. */
async function substanceOf(task: Task, part: Part): Promise<Map<string, string>> {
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

async function comparePart(parent: Task, child: Task, part: Part): Promise<Comparison> {
  const [before, after] = await Promise.all([substanceOf(parent, part), substanceOf(child, part)]);
  return {
    before: [...before.values()].join("\n"),
    after: [...after.values()].join("\n"),
    isSame:
      before.size === after.size && [...before].every(([path, said]) => after.get(path) === said),
  };
}

export async function compareParts(parent: Task, child: Task): Promise<Record<Part, Comparison>> {
  return {
    instruction: await comparePart(parent, child, "instruction"),
    fixtures: await comparePart(parent, child, "fixtures"),
    oracle: await comparePart(parent, child, "oracle"),
    tests: await comparePart(parent, child, "tests"),
  };
}

/** Objects where only words changed, and where the instruction gives the oracle away. */
export async function substanceObjections(parent: Task, child: Task): Promise<Objection[]> {
  const { instruction, fixtures, oracle, tests } = await compareParts(parent, child);
  if (fixtures.isSame && oracle.isSame && tests.isSame) {
    const code = instruction.isSame ? "unchanged" : "instruction-only";
    const message = `${instruction.isSame ? "Nothing of substance" : "Only the instruction"} differs from the parent. The fixtures, the oracle and the tests must change with the instruction.`;
    return [{ code, message }];
  }
  const lines = oracle.after.split("\n").filter((line) => line.length >= TELLING_LINE);
  const told = lines.filter(
    (line) => instruction.after.includes(line) && !instruction.before.includes(line),
  );
  if (told.length <= lines.length / 2) return [];
  const message = "The instruction gives away most of the oracle.";
  return [{ code: "solution-stated", message, evidence: told.slice(0, 5).join("\n") }];
}
