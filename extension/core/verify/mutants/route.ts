// How a mutant's container is set up: from a snapshot of the oracle's work, or by running it again.
// An unmutated control has to score 1 by the same route first.
import type { Grade } from "../../environment/grade";
import { toFailure } from "../../errors/errors";
import type { Experiments, Played } from "../experiment/experiments";
import { isAccepted } from "../experiment/outcome";
import type { Scenario } from "../experiment/scenario";
import type { StepSurvey } from "../survey/survey";
import type { Mutation } from "./mutation";
import type { Target } from "./targets";

export type Route = (stepIndex: number, mutation: Mutation) => Promise<Played>;

const CONTROL_FILES = 8;

export function scenarioOf(stepIndex: number, mutation: Mutation): Scenario {
  return { stepIndex, solved: true, mutation };
}

/** The quickest route on which the control scores 1, or else the control's grade. */
export async function findRoute(
  experiments: Experiments,
  surveys: StepSurvey[],
  targets: Target[],
): Promise<Route | Grade> {
  const [{ snapshot }, options] = await Promise.all([
    experiments.oracle(),
    experiments.shortTestLimit(),
  ]);
  const replay: Route = (stepIndex, mutation) =>
    experiments.attempt(scenarioOf(stepIndex, mutation), options);
  const fromSnapshot: Route = (stepIndex, mutation) => {
    const original = surveys[stepIndex]?.changes.find(
      ({ path }) => "path" in mutation && path === mutation.path,
    );
    // Only a fresh container has a whole repository as it was.
    if (mutation.kind === "undo" && !original) return replay(stepIndex, mutation);
    const originals = original?.before ? [original.before] : [];
    return experiments.attempt(
      { stepIndex, solved: false, mutation },
      { ...options, snapshot, originals },
    );
  };

  const control = async (route: Route): Promise<Grade | undefined> => {
    for (const stepIndex of new Set(targets.map((target) => target.stepIndex))) {
      const paths = targets
        .filter((target) => target.stepIndex === stepIndex && target.path.startsWith("/"))
        .map(({ path }) => path);
      const { grade } = await route(stepIndex, {
        kind: "rewrite",
        paths: paths.slice(0, CONTROL_FILES),
      });
      if (!isAccepted(grade)) return grade;
    }
    return undefined;
  };
  // A snapshot has the files, but none of the processes.
  const hasNoService = surveys.every(({ services }) => !services.length);
  // If the snapshot does not start, the mutants run the oracle again instead.
  const works = (): Promise<boolean> =>
    control(fromSnapshot).then(
      (refusal) => !refusal,
      (error: unknown) => {
        if (toFailure(error).code === "unsteady-start") return false;
        throw error;
      },
    );
  if (snapshot && hasNoService && (await works())) return fromSnapshot;
  return (await control(replay)) ?? replay;
}
