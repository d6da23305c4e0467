// The way by which mutants reach the tests, which an unmutated control has to pass first.
import type { Grade } from "../../environment/grade";
import { toFailure } from "../../errors/errors";
import type { Lab, Played } from "../experiment/lab";
import { isAccepted } from "../experiment/outcome";
import type { Scene } from "../experiment/scene-schema";
import type { PartSurvey } from "../survey/survey";
import type { Mutation } from "./mutation";
import type { Target } from "./targets";

export type Route = (part: number, mutation: Mutation) => Promise<Played>;

const CONTROL_FILES = 8;

export function sceneOf(part: number, mutation: Mutation): Scene {
  return { part, solved: true, mutation };
}

/** The quickest route on which the control scores 1, or else the control's grade. */
export async function findRoute(
  lab: Lab,
  surveys: PartSurvey[],
  targets: Target[],
): Promise<Route | Grade> {
  const [{ snapshot }, options] = await Promise.all([lab.oracle(), lab.impatient()]);
  const replay: Route = (part, mutation) => lab.attempt(sceneOf(part, mutation), options);
  const fromSnapshot: Route = (part, mutation) => {
    const original = surveys[part]?.changes.find(
      ({ path }) => "path" in mutation && path === mutation.path,
    );
    // Only a fresh container has a whole repository as it was.
    if (mutation.kind === "undo" && !original) return replay(part, mutation);
    const originals = original?.before ? [original.before] : [];
    return lab.attempt({ part, solved: false, mutation }, { ...options, snapshot, originals });
  };

  const control = async (route: Route): Promise<Grade | undefined> => {
    for (const part of new Set(targets.map((target) => target.part))) {
      const paths = targets
        .filter((target) => target.part === part && target.path.startsWith("/"))
        .map(({ path }) => path);
      const { grade } = await route(part, {
        kind: "rewrite",
        paths: paths.slice(0, CONTROL_FILES),
      });
      if (!isAccepted(grade)) return grade;
    }
    return undefined;
  };
  // A snapshot has the files, but none of the processes.
  const isStill = surveys.every(({ services }) => !services.length);
  // One that cannot start is no route either.
  const works = (): Promise<boolean> =>
    control(fromSnapshot).then(
      (refusal) => !refusal,
      (error: unknown) => {
        if (toFailure(error).code === "unsteady-start") return false;
        throw error;
      },
    );
  if (snapshot && isStill && (await works())) return fromSnapshot;
  return (await control(replay)) ?? replay;
}
