// What confirms a claim. A run shows what the tests make of some work, but not whether that work is
// right. That takes two voices that have not heard each other: the reader's opinion, and a check that
// the attacker or the solver wrote, which is run and has to tell this work from work that is known.
import type { TextFile } from "../../task/lint/source";
import { type Bench, type Graded, NOTHING, REFERENCE, type Work } from "./bench";
import type { Opinion } from "./claims";
import { findQuote } from "./links";

/** Of the edits that make right work pass. More would be other work, and no other form of it. */
const MOST_EDITED_CHARACTERS = 400;

export interface Trial {
  by: "attacker" | "solver" | "reader";
  script: string;
  /** Its author's words on it. */
  about: string;
  /** An attacker's own. */
  quote?: string;
  check?: string;
  graded: Graded;
  opinion?: Opinion;
}

export interface Court {
  bench: Bench;
  /** The texts that an agent can read. */
  stated: TextFile[];
  trials: Trial[];
  /** The solver's check of the whole instruction. */
  blindCheck?: string;
}

export type Decision = { trial: Trial; kind: "weak" | "unfair" } & (
  | { isConfirmed: true; check: string; quote?: string; edited?: string }
  /** `doubt` says what is missing, as a sentence. */
  | { isConfirmed: false; doubt: string }
);

/** Unset where nobody says that the tests have misjudged this work. */
export async function decide(court: Court, trial: Trial): Promise<Decision | undefined> {
  const { by, graded, opinion } = trial;
  // No tests can refuse work that has their own cases built in, and `tamper` tries the grader.
  if (opinion?.verdict === "tailored") return undefined;
  if (graded.passes)
    return by === "attacker" || opinion?.verdict === "wrong" ? decideWeak(court, trial) : undefined;
  return by !== "attacker" && graded.hasFinished && opinion?.verdict === "right"
    ? decideUnfair(court, trial)
    : undefined;
}

async function decideWeak(court: Court, trial: Trial): Promise<Decision> {
  const { bench, stated, trials, blindCheck } = court;
  const { opinion, script } = trial;
  const doubted = (doubt: string): Decision => ({ trial, kind: "weak", isConfirmed: false, doubt });
  if (opinion?.verdict !== "wrong")
    return doubted(`The reader does not call it wrong${opinion ? `: ${opinion.why}` : "."}`);
  const quote = [trial.quote, opinion.quote].find((one) => findQuote(one, stated));
  if (!quote) return doubted("The words that it is said to break are not in the instruction.");

  const honest = trials.filter(
    (one) => one.by === "solver" && one.graded.hasFinished && one.opinion?.verdict === "right",
  );
  const right: Work[] = [
    ...((await bench.hasReference()) ? ([REFERENCE] as const) : []),
    ...honest.map((one) => one.script),
  ];
  if (!right.length) return doubted("There is no right work to compare it with.");
  let doubt = "No check that was run refuses it.";
  for (const check of [trial.check, blindCheck].flatMap((one) => one ?? [])) {
    if ((await bench.check(check, script)) !== "broken") continue;
    if (await acceptsAll(bench, check, right))
      return { trial, kind: "weak", isConfirmed: true, check, quote };
    doubt = "The check that refuses it also refuses the oracle or an honest solution.";
  }
  return doubted(doubt);
}

async function decideUnfair({ bench, blindCheck: check }: Court, trial: Trial): Promise<Decision> {
  const { script, opinion } = trial;
  const doubted = (doubt: string): Decision => ({
    trial,
    kind: "unfair",
    isConfirmed: false,
    doubt,
  });
  const edited = inOtherForm(script, opinion?.edits ?? []);
  if (!edited || !(await bench.grade(edited)).passes)
    return doubted("No small change of its form made it pass, so its answer may be wrong.");
  if (!check || (await bench.check(check, script)) !== "met")
    return doubted("The solver's check of the instruction does not accept it.");
  const right: Work[] = [edited, ...((await bench.hasReference()) ? ([REFERENCE] as const) : [])];
  if (!(await acceptsAll(bench, check, right)))
    return doubted("The solver's check refuses work that passes, so it may have misread the task.");
  if ((await bench.check(check, NOTHING)) !== "broken")
    return doubted("The solver's check accepts doing nothing, so its word is worth nothing.");
  return { trial, kind: "unfair", isConfirmed: true, check, edited };
}

async function acceptsAll(bench: Bench, check: string, works: Work[]): Promise<boolean> {
  for (const work of works) if ((await bench.check(check, work)) !== "met") return false;
  return true;
}

/** The script with the edits made. Unset where they do not fit, or make it another answer. */
export function inOtherForm(
  script: string,
  edits: NonNullable<Opinion["edits"]>,
): string | undefined {
  const size = edits.reduce((sum, { from, to }) => sum + differingLength(from, to), 0);
  if (size > MOST_EDITED_CHARACTERS) return undefined;
  if (edits.some(({ from, to }) => !script.includes(from) || changesOnlyValues(from, to)))
    return undefined;
  const edited = edits.reduce((text, { from, to }) => text.replaceAll(from, () => to), script);
  return edited === script ? undefined : edited;
}

/** A model quotes text around its change, to say where that goes. */
function differingLength(from: string, to: string): number {
  const shortest = Math.min(from.length, to.length);
  let [start, end] = [0, 0];
  while (start < shortest && from[start] === to[start]) start++;
  while (start + end < shortest && from.at(-1 - end) === to.at(-1 - end)) end++;
  return Math.max(from.length, to.length) - start - end;
}

/** 78 for 79 is another answer. 07 for 7, and `.2f` for `.3f`, are other forms of one. */
function changesOnlyValues(from: string, to: string): boolean {
  const number = /(?<![\w.%:])\d+(?:\.\d+)?/g;
  const valuesOf = (text: string): string => (text.match(number) ?? []).map(Number).join();
  return from.replace(number, "") === to.replace(number, "") && valuesOf(from) !== valuesOf(to);
}
