// Screens the mutants of one step, and confirms in a fresh container those that are to be reported.
import type { Grade } from "../../environment/grade";
import { groupBy } from "../../util/group";
import { settleAll } from "../../util/operation";
import { noteRefusal } from "../catches/notes";
import type { Experiments } from "../experiment/experiments";
import { isAccepted } from "../experiment/outcome";
import { freshRoute } from "../experiment/route";
import type { Scenario } from "../experiment/scenario";
import { screen, type Screened } from "../experiment/screen";
import type { Mutant, Mutation } from "./mutation";
import type { Target } from "./targets";

const CONTROL_FILES = 8;

export interface Tried {
  target: Target;
  mutant: Mutant;
  /**
   * `void`: the mutation was not in force. `scratch`: the tests do not need the file at all.
   * `allowed`: it passed, and is as right as the oracle's work.
   */
  result: "caught" | "survived" | "void" | "scratch" | "allowed";
  /** It survived in a container of its own. */
  isConfirmed?: boolean;
}

export function scenarioOf(stepIndex: number, mutation: Mutation): Scenario {
  return { stepIndex, solved: true, mutation };
}

/** Survivors with the same key are one defect. */
export function defectOf({ target, mutant }: Tried): string {
  return `${target.stepIndex}:${mutant.isApart ? mutant.when : target.path}`;
}

/** Gives the control's grade instead where that is refused, since a catch then proves nothing. */
export async function tryStep(
  experiments: Experiments,
  stepIndex: number,
  targets: Target[],
): Promise<Tried[] | Grade> {
  const all = targets.flatMap((target) =>
    [...(target.probe ? [target.probe] : []), ...target.mutants].map((mutant) => ({
      target,
      mutant,
    })),
  );
  const paths = targets.map(({ path }) => path).filter((path) => path.startsWith("/"));
  const control: Mutation = { kind: "rewrite", paths: paths.slice(0, CONTROL_FILES) };
  const variants = [...all.map(({ mutant }) => mutant.mutation), control];
  const screened = await screen(experiments, stepIndex, variants, { solved: true });
  const controlled = screened.at(-1) as Screened;
  if (!controlled.isAccepted) return controlled.grade;

  const tried: Tried[] = [];
  const unneeded = new Set<Target>();
  for (const [index, { target, mutant }] of all.entries()) {
    if (unneeded.has(target)) continue;
    const { isAccepted, isVoid, isFresh } = screened[index] as Screened;
    NOTE: noteMutant(experiments, mutant, (screened[index] as Screened).grade);
    const isProbe = mutant === target.probe;
    if (isProbe && isAccepted) unneeded.add(target);
    const counts = isVoid ? "void" : mutant.isAllowed ? "allowed" : "survived";
    const passed = isProbe && !mutant.isDoubtful ? "scratch" : counts;
    // A later step's tests may still catch it.
    const isConfirmed = isFresh && experiments.task.steps.length === 1;
    tried.push({ target, mutant, result: isAccepted ? passed : "caught", isConfirmed });
  }
  await confirm(experiments, tried);
  return tried;
}

function mutantWith(tried: Tried[], mutation: Mutation): Mutant | undefined {
  return tried.find(({ mutant }) => [mutant.mutation, mutant.confirmation].includes(mutation))
    ?.mutant;
}

function noteMutant(experiments: Experiments, mutant: Mutant | undefined, grade: Grade): void {
  if (mutant && !mutant.isAllowed)
    noteRefusal(experiments, "mutants", grade, mutant.when, mutant.detail);
}

/** For each defect, the first survivor of each rule that holds up. */
async function confirm(experiments: Experiments, tried: Tried[]): Promise<void> {
  const route = freshRoute(experiments);
  const resultOf = async ({ stepIndex }: Target, mutation: Mutation): Promise<Tried["result"]> => {
    const { grade, isVoid } = await route(scenarioOf(stepIndex, mutation));
    NOTE: noteMutant(experiments, mutantWith(tried, mutation), grade);
    return !isAccepted(grade) ? "caught" : isVoid ? "void" : "survived";
  };
  const holdsUp = async (one: Tried): Promise<boolean> => {
    const { target, mutant } = one;
    if (!one.isConfirmed) one.result = await resultOf(target, mutant.mutation);
    one.isConfirmed = true;
    if (one.result !== "survived") return false;
    if (mutant.confirmation && (await resultOf(target, mutant.confirmation)) !== "survived")
      one.mutant = { ...mutant, isDoubtful: true };
    return true;
  };
  for (const one of tried) {
    // A number that may be larger would not have been refused for being larger.
    const isExact = tried.some(
      ({ target, mutant, result }) =>
        target === one.target && mutant.confirmation && result === "caught",
    );
    if (one.mutant.mayMeetBound && !isExact) one.mutant = { ...one.mutant, isDoubtful: true };
  }
  const survivors = tried.filter(({ result }) => result === "survived");
  await settleAll(
    [...groupBy(survivors, defectOf).values()].map(async (alike) => {
      const shown: Mutant[] = [];
      const doubt = ({ mutant }: Tried): number => Number(mutant.isDoubtful ?? false);
      for (const one of alike.toSorted((a, b) => doubt(a) - doubt(b))) {
        const { rule, isDoubtful } = one.mutant;
        const isCovered = shown.some((other) =>
          other.isDoubtful
            ? isDoubtful
            : isDoubtful || other.rule === rule || rule === "mutant-extra",
        );
        if (isCovered) one.isConfirmed = false;
        else if (await holdsUp(one)) shown.push(one.mutant);
      }
    }),
  );
}
