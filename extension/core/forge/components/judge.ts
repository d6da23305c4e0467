// Whether a child is the edit that was planned.
import { isDeepStrictEqual } from "node:util";
import { compareParts, substanceObjections, substanceOf } from "../../propose/judge/substance";
import { isReadable } from "../../propose/rewrite/bundle";
import { filesOf, type Part, smallTextOf } from "../../propose/rewrite/parts";
import type { Objection } from "../../review/proposals/proposal";
import type { Task } from "../../task/task";
import { type Component, componentOf, partsIn, type Strengths } from "./components";

const PART_OF: Record<Component, Part> = {
  instruction: "instruction",
  tests: "tests",
  solution: "oracle",
  data: "fixtures",
  environment: "fixtures",
};

const ABSOLUTE_PATH = /(?<![\w.:/~<-])(\/[\w.-]*\w){2,}/g;

export async function hasEditableFixtures(task: Task): Promise<boolean> {
  for (const entry of filesOf(task, "fixtures")) {
    const isData = isReadable(entry) && !/(Dockerfile|\.dockerignore)$/.test(entry.path);
    if (isData && (await smallTextOf(entry))) return true;
  }
  return false;
}

async function isSame(component: Component, parent: Task, child: Task): Promise<boolean> {
  const read = async (task: Task): Promise<[string, string][]> =>
    [...(await substanceOf(task, PART_OF[component]))].filter(
      ([file]) => componentOf(file) === component,
    );
  return isDeepStrictEqual(await read(parent), await read(child));
}

export async function editObjections(
  parent: Task,
  child: Task,
  strengths: Strengths,
): Promise<Objection[]> {
  const parts = await compareParts(parent, child);
  const same: Component[] = [];
  for (const part of partsIn(strengths)) {
    const mayStay = part === "data" && !(await hasEditableFixtures(parent));
    if (!mayStay && (await isSame(part, parent, child))) same.push(part);
  }
  if (same.length) {
    const message = `The child ignores its plan: its ${same.join(" and ")} must change too, in more than comments and spacing.`;
    return [{ code: "ignores-action", message }];
  }
  const { instruction, ...rest } = parts;
  // The oracle and the tests may agree with each other, and both miss what the instruction now asks.
  const known = [
    instruction.before,
    ...Object.values(rest).map(({ after }) => after),
    ...child.files.map(({ path }) => path),
  ].join();
  const unknown = [...new Set(instruction.after.match(ABSOLUTE_PATH))].filter(
    (file) => rest.oracle.isSame && !known.includes(file.slice(file.lastIndexOf("/") + 1)),
  );
  return [
    ...substanceObjections(parts),
    ...unknown.map((file) => ({
      code: "unchecked-requirement",
      message: `The instruction now names ${file}, of which the oracle, the tests and the fixtures know nothing. Ask only for what the oracle does and the tests check.`,
    })),
  ];
}
