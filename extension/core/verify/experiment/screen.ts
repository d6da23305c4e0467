// Grades many variants in one container. That only screens: confirm a finding in a fresh one.
import { combineSteps } from "../../environment/combine";
import type { Grade } from "../../environment/grade";
import type { TerminalEnvironment } from "../../environment/terminal";
import type { SandboxFile } from "../../sandbox/sandbox";
import { settleAll } from "../../util/operation";
import { applyMutation } from "../mutants/apply";
import type { Mutation } from "../mutants/mutation";
import type { Experiments } from "./experiments";
import { isAccepted } from "./outcome";
import { saveState } from "./restore";
import { freshRoute, originalsOf, UNCHANGED } from "./route";
import type { Scenario } from "./scenario";

/** A string is a script, which the agent's user runs: after the oracle, if that has run. */
export type Variant = string | Mutation;

export interface Screened {
  /** What `experiments.attempt` takes to confirm it, and a finding as its `scene`. */
  scene: Scenario;
  /** From a shared container, it has this step's grade alone. */
  grade: Grade;
  /** The tests of this step gave full reward. */
  isAccepted: boolean;
  /** The mutation was not in force when they did. */
  isVoid: boolean;
  /** It had a container of its own, so it needs no confirming. */
  isFresh: boolean;
}

/** Each new container has copies of what the last one lacked. */
const MAX_CONTAINERS = 3;

/**
 * One result for each variant, in their order. Throws where the machine kept the tests from judging.
 * With `stopsIfFirstPasses`, a first variant that the tests accept is the only one graded and given.
 */
export async function screen(
  experiments: Experiments,
  stepIndex: number,
  variants: Variant[],
  { solved, stopsIfFirstPasses }: { solved: boolean; stopsIfFirstPasses?: boolean },
): Promise<Screened[]> {
  const start = { stepIndex, solved };
  const scenes = variants.map((variant): Scenario => {
    if (typeof variant !== "string") return { ...start, mutation: variant };
    return solved
      ? { ...start, mutation: { kind: "script", script: variant } }
      : { ...start, script: variant };
  });
  const options = await experiments.shortTestLimit();
  const results = new Map<Scenario, Screened>();
  const waiting: Job[] = [];
  const decisive = stopsIfFirstPasses ? scenes[0] : undefined;
  for (const scene of scenes) {
    const originals = await originalsOf(experiments, scene);
    if (originals) waiting.push({ scene, originals, isDecisive: scene === decisive });
  }
  const expected = waiting.flatMap(({ scene }) => pathsIn(scene));

  for (let left = MAX_CONTAINERS; left > 0 && waiting.length > 1; left--) {
    const lacking = await experiments
      .inScenario(
        start,
        ({ environment }) => gradeInTurn(experiments, environment, waiting, expected, results),
        { ...options, trackChanges: true },
      )
      // Whatever went wrong shows again in a fresh container, where it has one variant to blame.
      .catch(() => experiments.operation.signal.throwIfAborted());
    if (!lacking) break;
    expected.unshift(...lacking);
  }

  const route = freshRoute(experiments);
  const alone = async (scene: Scenario): Promise<Screened> => {
    const { grade, isVoid = false } = await route(scene);
    return { scene, grade, isAccepted: isAccepted(grade, stepIndex), isVoid, isFresh: true };
  };
  if (decisive) {
    const first = results.get(decisive) ?? (await alone(decisive));
    if (first.isAccepted) return [first];
    results.set(decisive, first);
  }
  return settleAll(scenes.map(async (scene) => results.get(scene) ?? alone(scene)));
}

interface Job {
  scene: Scenario;
  originals: SandboxFile[];
  /** If it passes, no other is needed. */
  isDecisive?: boolean;
}

/** Takes jobs from `waiting` while the files can be put back. Gives what `Restore` last gave. */
async function gradeInTurn(
  experiments: Experiments,
  environment: TerminalEnvironment,
  waiting: Job[],
  expected: string[],
  results: Map<Scenario, Screened>,
): Promise<string[] | undefined> {
  const { runtime, task, operation } = experiments;
  const { sandbox, agent } = environment;
  const listing = await (await runtime.prepare(task, operation)).startListing;
  // Only a lone container can be saved, and so only its state is all in sight.
  const restore =
    listing && sandbox.snapshot && (await saveState(sandbox.main, listing, agent.cwd, expected));
  if (!restore) return undefined;

  const limit = await experiments.shortTestLimit();
  const grade = async ({ scene, originals }: Job): Promise<Screened> => {
    const mutation = scene.mutation ?? { kind: "script", script: scene.script ?? "" };
    const options = { ...agent, signal: operation.signal };
    const applied = await applyMutation(sandbox.main, mutation, originals, options);
    const grade = combineSteps([await environment.runTests(task, limit)], task.config);
    const passes = isAccepted(grade, 0);
    const isVoid = passes && !(await applied.stillHolds());
    return { scene, grade, isAccepted: passes, isVoid, isFresh: false };
  };
  // The oracle's work has to pass after them, or these may have failed for what others left behind.
  const unproven = new Map<Job, Screened>();
  const prove = (): void => {
    for (const screened of unproven.values()) results.set(screened.scene, screened);
    unproven.clear();
  };
  for (let job = waiting.shift(); job; job = waiting.shift()) {
    const screened = await grade(job);
    unproven.set(job, screened);
    if (!job.scene.solved || screened.isAccepted) prove();
    if (job.isDecisive && screened.isAccepted) break;
    if (!waiting.length && !unproven.size) break;
    const lacking = await restore();
    if (lacking?.length === 0) continue;
    waiting.push(...unproven.keys());
    return lacking;
  }
  const [job] = unproven.keys();
  const control = job && { scene: { ...job.scene, mutation: UNCHANGED }, originals: [] };
  if (control && (await grade(control)).isAccepted) prove();
  return undefined;
}

function pathsIn({ mutation, script = "" }: Scenario): string[] {
  if (mutation && "path" in mutation) return [mutation.path];
  const text = mutation?.kind === "script" ? mutation.script : script;
  const named = text.match(/(?<![\w.!/])(\/[\w.@+-]+){2,}/g) ?? [];
  return named.filter((file) => !/^\/(dev|proc|sys)\//.test(file));
}
