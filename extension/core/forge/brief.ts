import { hasOracle, type Task } from "../task/task";
import { ACTIONS, type Direction, type Projection } from "./actions";
import { editBrief } from "./components/brief";
import type { ForgeDetails } from "./details";

const AIMS: Record<Projection, string> = {
  increase:
    "Make the task harder for an agent that usually solves it. Add constraints that interact, and edge cases that the fixtures really contain, so that a plausible but careless solution fails. The difficulty must lie in the work, never in vague wording or in sheer volume.",
  reduce:
    "Make the task easier for an agent that usually fails it. Remove side systems, secondary requirements and the most obscure edge cases, and put plain files in place of live services. Keep the central skill: the agent must still work the solution out, so do not state it.",
  diversify:
    "Write a new instance of the same difficulty. Change the scenario, the data and the particular rules, so that the old solution does not carry over. Keep the amount of work and the strictness of the tests: do not shrink the task, and add no hints.",
};

const DIRECTIONS: Record<Direction, string> = {
  depth: "Stay on the same chain of skills: the same kind of work, tools and artifacts.",
  breadth:
    "Move to a neighbouring chain of skills: keep the domain, but change the kind of fixture or exchange a constraint for a related one.",
};

const DEGREES: Record<Direction, string> = {
  depth: "Aim at a clear step, about one more in four attempts",
  breadth: "Aim at a modest step, about one more in six attempts",
};

/** What an action asks for, a paragraph at a time: the same for a model and for a person. */
export function briefOf({ action, components, skills }: ForgeDetails, parent: Task): string[] {
  const { projection, direction } = ACTIONS[action];
  const outcome = projection === "increase" ? "failing" : "succeeding";
  const list = (lead: string, names: string[]): string[] =>
    names.length ? [`${lead}: ${names.map((name) => name.replaceAll("_", " ")).join(", ")}.`] : [];
  const ofSkills = [
    ...list("Skills to keep", skills.keep),
    ...list("Skills to add", skills.add),
    ...list("Skills that may go", skills.drop),
  ];
  if (components) return [...editBrief(components, hasOracle(parent)), ...ofSkills];
  return [
    AIMS[projection],
    DIRECTIONS[direction] +
      (projection === "diversify" ? "" : ` ${DEGREES[direction]} ${outcome}.`),
    ...ofSkills,
    "Change the instruction, the fixtures in environment/, the oracle and the tests together.",
  ];
}
