import { hashEntry } from "../files/tree";
import { filesOf, smallTextOf } from "../propose/rewrite/parts";
import type { Task } from "../task/task";
import type { Mutation } from "./lineage/lineage";

/** The content of each unit, by the name under which parent and child can share it. */
type Units = Map<string, string>;

const TEST_START = /^(?=[ \t]*(?:async def|def|function) test)/m;

/** A word's second use is a unit apart from its first. */
async function instructionUnits(task: Task): Promise<Units> {
  const units: Units = new Map();
  const uses = new Map<string, number>();
  for (const entry of filesOf(task, "instruction")) {
    for (const word of (await smallTextOf(entry))?.toLowerCase().match(/[\p{L}\p{N}_]+/gu) ?? []) {
      const use = (uses.get(word) ?? 0) + 1;
      uses.set(word, use);
      units.set(`${word} ${use}`, "");
    }
  }
  return units;
}

async function environmentUnits(task: Task): Promise<Units> {
  const units: Units = new Map();
  for (const entry of filesOf(task, "fixtures")) units.set(entry.path, await hashEntry(entry));
  return units;
}

/** Each test function is a unit, and so is whatever else a file holds before them. */
async function testUnits(task: Task): Promise<Units> {
  const units: Units = new Map();
  for (const entry of filesOf(task, "tests")) {
    const pieces = (await smallTextOf(entry))?.split(TEST_START) ?? [await hashEntry(entry)];
    for (const piece of pieces) {
      const [, name = ""] = /^\s*(?:async def|def|function) (test\w*)/.exec(piece) ?? [];
      const key = `${entry.path} ${name}`;
      units.set(key, (units.get(key) ?? "") + piece.trim());
    }
  }
  return units;
}

function changedShare(before: Units, after: Units): number {
  const union = [...new Set([...before.keys(), ...after.keys()])];
  return union.filter((name) => before.get(name) !== after.get(name)).length / (union.length || 1);
}

export function withTotal(rates: Omit<Mutation, "total">): Mutation {
  return { ...rates, total: (rates.instruction + rates.environment + rates.tests) / 3 };
}

/** Changed units over the union of units: words, files, and test functions. */
export async function mutationOf(parent: Task, child: Task): Promise<Mutation> {
  const rate = async (unitsOf: (task: Task) => Promise<Units>): Promise<number> =>
    changedShare(await unitsOf(parent), await unitsOf(child));
  return withTotal({
    instruction: await rate(instructionUnits),
    environment: await rate(environmentUnits),
    tests: await rate(testUnits),
  });
}

export function describeMutation({ instruction, environment, tests, total }: Mutation): string {
  const percent = (share: number): string => `${Math.round(100 * share)}%`;
  return `${percent(total)} changed: instruction ${percent(instruction)}, environment ${percent(environment)}, tests ${percent(tests)}.`;
}
