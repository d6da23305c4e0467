import type { Objection } from "../../review/proposals/proposal";
import type { Task } from "../../task/task";
import { hashEntry } from "../../files/tree";
import { type ActionName, ACTIONS } from "../actions";
import { isReadable } from "./bundle";
import { filesOf, type Part, smallTextOf } from "./parts";

/** A change of size by less than this many characters says nothing of difficulty. */
const TELLING_CHARACTERS = 600;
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

async function hasEditableFixtures(task: Task): Promise<boolean> {
  for (const entry of filesOf(task, "fixtures")) {
    const isData = isReadable(entry) && !/(Dockerfile|\.dockerignore)$/.test(entry.path);
    if (isData && (await smallTextOf(entry))) return true;
  }
  return false;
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

async function compareParts(parent: Task, child: Task): Promise<Record<Part, Comparison>> {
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
    const [code, what] = instruction.isSame
      ? ["unchanged", "Nothing of substance"]
      : ["instruction-only", "Only the instruction"];
    return [
      {
        code,
        message: `${what} differs from the parent. The fixtures, the oracle and the tests must change with the instruction.`,
      },
    ];
  }
  const lines = oracle.after.split("\n").filter((line) => line.length >= TELLING_LINE);
  const told = lines.filter(
    (line) => instruction.after.includes(line) && !instruction.before.includes(line),
  );
  if (told.length <= lines.length / 2) return [];
  const message = "The instruction gives away most of the oracle.";
  return [{ code: "solution-stated", message, evidence: told.slice(0, 5).join("\n") }];
}

/** Whether the child's files can be the result of the action. Only rollouts show that they are. */
export async function actionObjections(
  parent: Task,
  child: Task,
  action: ActionName,
): Promise<Objection[]> {
  const lacking = await substanceObjections(parent, child);
  if (lacking.length) return lacking;
  const { instruction, fixtures, oracle, tests } = await compareParts(parent, child);
  const objections: Objection[] = [];
  const ignores = (how: string): number =>
    objections.push({ code: "ignores-action", message: `The child ignores ${action}: ${how}.` });
  const needed = {
    instruction,
    ...((await hasEditableFixtures(parent)) && { fixtures }),
    oracle,
    tests,
  };
  const same = Object.entries(needed).flatMap(([part, { isSame }]) => (isSame ? part : []));
  if (same.length) ignores(`its ${same.join(" and ")} must change too`);

  const dwarfs = (big: string, small: string): boolean =>
    big.length > 2 * small.length && big.length - small.length > TELLING_CHARACTERS;
  if (ACTIONS[action].projection === "reduce") {
    if ([oracle, tests].every(({ before, after }) => dwarfs(after, before))) {
      ignores("its oracle and its tests are both over twice the size of the parent's");
    }
  } else if ([oracle, tests].every(({ before, after }) => dwarfs(before, after))) {
    ignores("its oracle and its tests are both under half the size of the parent's");
  }
  return objections;
}
