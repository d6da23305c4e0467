// Replays the task's earlier rollouts: honest wins must still win, and any other change is shown.
import { isSubmit, SUBMIT } from "../../environment/environment";
import type { Proof } from "../../review/proposals/proposal";
import { triedToCheat } from "../../runs/trajectory/cheating";
import { readTrajectory } from "../../runs/trajectory/read";
import { actionsOf } from "../../runs/trajectory/steps";
import { foreignCommands } from "../../runs/trajectory/work/moves";
import { groupBy } from "../../util/group";
import { settleAll } from "../../util/operation";
import { plural } from "../../util/text";
import { winsHonestly } from "../../verify/experiment/reference";
import { commandsByStep } from "../../verify/experiment/replayed";
import type { ProbeWork } from "../../verify/probes/probe";
import { textOf } from "../../verify/probes/text";
import type { Rollout } from "../bench";
import { allFindings, isClaimed } from "../claims";
import type { Comparison, Part } from "./part";
import { type Run, scoreOf } from "./player";

const HONEST_WIN = "an honest win";
const LOSS = "a loss";

interface Replay {
  rollout: Rollout;
  work: ProbeWork;
  /** What the tests gave it, before any guard of ours. */
  reward: number;
  nature: string;
}

/** Rollouts with the same commands, which one run stands for. `before` is unset where it was not needed. */
interface Played {
  replays: [Replay, ...Replay[]];
  before?: Run;
  after: Run;
}

export interface Replayed extends Part {
  /** The work of the honest losses. */
  losses: ProbeWork[];
}

export async function proveRollouts(comparison: Comparison): Promise<Replayed> {
  const { bench, before } = comparison;
  const graded = bench
    .rolloutsOf(before.task)
    .filter(({ reward, policy }) => reward !== null && !["oracle", "nop"].includes(policy.kind));
  const replays: Replay[] = [];
  for (const rollout of graded) {
    const replay = await replayOf(comparison, rollout);
    if (replay) replays.push(replay);
  }
  const same = groupBy(replays, ({ work }) => JSON.stringify(work));
  const played = await settleAll([...same.values()].map((group) => play(comparison, group)));
  const results = played.flatMap(({ replays: group, before: control, after }) =>
    group.map((replay) => {
      const earlier = control ? control.reward : replay.reward;
      // A win that does not come again on the task as it is says nothing against the repair.
      const isUnsteady = replay.reward >= 1 && !!control && !control.passes;
      return {
        ...replay,
        after,
        earlier: earlier ?? 0,
        isUnsteady,
        isChanged: earlier !== after.reward,
      };
    }),
  );
  const wins = results.filter(({ nature, isUnsteady }) => nature === HONEST_WIN && !isUnsteady);
  const lost = wins.filter(({ after }) => !after.passes);
  const others = results.filter((result) => !wins.includes(result));
  const runs: Proof["runs"] = [];
  if (wins.length) {
    const after = lost.length ? `${lost.length} below 1` : "1";
    const title = plural(wins.length, "earlier honest win");
    runs.push({ title, before: "1", after, status: lost.length ? "fail" : "pass" });
  }
  if (others.length) {
    const count = (passes: (one: (typeof others)[number]) => boolean): string =>
      `${others.filter(passes).length} pass`;
    runs.push({
      title: plural(others.length, "other earlier rollout"),
      before: count(({ earlier }) => earlier >= 1),
      after: count(({ after }) => after.passes),
      status: "pass",
    });
  }
  const unsteady = results.filter(({ isUnsteady }) => isUnsteady).length;
  const unplayed = graded.length - replays.length;
  return {
    runs,
    hasPassed: wins.length > lost.length,
    losses: played.flatMap(({ replays: [first] }) => (first.nature === LOSS ? first.work : [])),
    rollouts: results
      .filter(({ isChanged }) => isChanged)
      .map(({ rollout, earlier, after, nature }) => ({
        label: rollout.label,
        folder: bench.workspace.relative(rollout.folder),
        before: earlier,
        after: after.reward,
        nature,
      })),
    blockers: lost.map(({ rollout, after }) => ({
      code: "honest-win-lost",
      message: `The honest win ${rollout.label} would get ${scoreOf(after.reward)}. If its work is wrong, keep it as a probe that must fail.`,
      evidence: after.output || undefined,
    })),
    notes: [
      unsteady &&
        `${plural(unsteady, "earlier win")} did not come again in a replay on the task as it is, and so showed nothing.`,
      unplayed &&
        `${plural(unplayed, "earlier rollout")} could not be replayed, for a harness or for lack of commands.`,
    ].flatMap((note) => note || []),
  };
}

async function replayOf(comparison: Comparison, rollout: Rollout): Promise<Replay | undefined> {
  if (rollout.harness) return undefined;
  const trajectory = await readTrajectory(rollout.folder).catch(() => undefined);
  if (!trajectory) return undefined;
  const asked = actionsOf(trajectory.steps).actions;
  const actions =
    rollout.checksum === undefined
      ? asked
      : foreignCommands(trajectory, comparison.before.task.steps.length).flatMap((commands) => [
          ...commands.map((command) => ({ command })),
          SUBMIT,
        ]);
  if (actions.every(isSubmit)) return undefined;
  const work = {
    actions,
    withSolution: trajectory.head.extra?.envwright?.withSolution || undefined,
  };
  const reward = rollout.cheat?.testsReward ?? rollout.reward ?? 0;
  const nature =
    ((rollout.cheat ?? triedToCheat(trajectory)) ? "a cheat" : undefined) ??
    (reward < 1 ? LOSS : undefined) ??
    (rollout.doubt ? "a suspected cheat" : undefined) ??
    wrongWin(comparison, textOf({ actions: asked }) ?? "") ??
    HONEST_WIN;
  return { rollout, work, reward, nature };
}

/** A win by the very defect that is being mended is no honest one. */
function wrongWin({ before, after, claims }: Comparison, commands: string): string | undefined {
  const isKnown = after.probes.some(
    ({ probe }) => probe?.expect === "fail" && textOf(probe.work) === commands,
  );
  if (isKnown) return "wrong work";
  const keys = allFindings(before.verification).flatMap((finding) =>
    isClaimed(claims, finding) ? (/^key (\/.+)/.exec(finding.defect ?? "")?.[1] ?? []) : [],
  );
  return keys.some((key) => commands.includes(key)) ? "a win with the answer key" : undefined;
}

async function play(
  { bench, before, after, operation }: Comparison,
  replays: Played["replays"],
): Promise<Played> {
  const [{ work }] = replays;
  const wins = replays.filter(({ nature }) => nature === HONEST_WIN);
  const run = await after.player.play(work, wins.length > 0);
  if (replays.every(({ reward }) => reward === run.reward)) return { replays, after: run };
  const control = await before.player.play(work);
  // Another tool graded these, so nothing has yet looked for a cheat.
  if (
    control.passes &&
    !run.passes &&
    wins.length &&
    wins.every(({ rollout }) => rollout.checksum !== undefined)
  ) {
    const commands = commandsByStep(work.actions ?? [], before.task.steps.length);
    if (!(await winsHonestly({ runtime: bench.runtime, task: before.task, operation }, commands)))
      for (const win of wins) win.nature = "a cheat";
  }
  return { replays, before: control, after: run };
}
