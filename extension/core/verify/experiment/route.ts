// How a variant gets a container of its own: from a snapshot of the oracle's work, or by running it again.
import { toFailure } from "../../errors/errors";
import type { SandboxFile } from "../../sandbox/sandbox";
import { once } from "../../util/operation";
import type { Mutation } from "../mutants/mutation";
import type { Experiments, Played } from "./experiments";
import { isAccepted } from "./outcome";
import type { Scenario } from "./scenario";

export const UNCHANGED: Mutation = { kind: "rewrite", paths: [] };

/** Like `experiments.attempt`, but spares a slow oracle where its work passes from a snapshot too. */
export function freshRoute(experiments: Experiments): (scene: Scenario) => Promise<Played> {
  const fromSnapshot = async (scene: Scenario, originals: SandboxFile[]): Promise<Played> => {
    const { snapshot } = await experiments.oracle();
    const options = { ...(await experiments.shortTestLimit()), snapshot, originals };
    return experiments.attempt({ ...scene, solved: false }, options);
  };
  const snapshotWorks = once(async () => {
    if (!(await experiments.oracle()).snapshot) return false;
    // A snapshot has the files, but none of the processes.
    if ((await experiments.survey()).some(({ services }) => services.length)) return false;
    return fromSnapshot({ stepIndex: 0, solved: true, mutation: UNCHANGED }, []).then(
      ({ grade }) => isAccepted(grade),
      (error: unknown) => {
        if (toFailure(error).code === "unsteady-start") return false;
        throw error;
      },
    );
  });
  return async (scene) => {
    const originals = scene.solved ? await originalsOf(experiments, scene) : undefined;
    if (originals && (await snapshotWorks())) return fromSnapshot(scene, originals);
    return experiments.attempt(scene, await experiments.shortTestLimit());
  };
}

/** What an undo puts back. Unset for what needs the oracle to run in its own container. */
export async function originalsOf(
  experiments: Experiments,
  { stepIndex, mutation }: Scenario,
): Promise<SandboxFile[] | undefined> {
  if (mutation?.kind === "stop") return undefined;
  if (mutation?.kind !== "undo") return [];
  const { changes = [] } = (await experiments.survey())[stepIndex] ?? {};
  const change = changes.find(({ path }) => path === mutation.path);
  return change && (change.before ? [change.before] : []);
}
