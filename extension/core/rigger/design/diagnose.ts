// Detectors of the habits that a harness can act on. Each finding cites the steps that show it.
import { programsOf } from "../../harness/actions";
import type { Mark } from "../../runs/views/marks";
import type { StepView } from "../../runs/views/step-view";
import { groupBy } from "../../util/group";
import { compareText, plural } from "../../util/text";
import { type RolloutWithSteps, winsAndLosses } from "../measure/rollouts";
import type { Symptom } from "../record";

const FLOOD_LINES = 100;
const MOST_CITED = 5;

/** Programs that are never blocked: an agent learns nothing from working round them. */
const BASICS = new Set(
  ". [ bash cat cd cp echo export false ls mkdir mv printf pwd read rm set sh solve.sh source test touch true".split(
    " ",
  ),
);

interface Detector {
  /** Completes "In 3 of 5 losses, the policy …". */
  habit: string;
  /** The step that shows it best, if the rollout has the habit. */
  find: (rollout: RolloutWithSteps) => StepView | undefined;
}

function marked(kind: Mark["kind"]): Detector["find"] {
  return ({ turns }) => turns.find(({ marks }) => marks.some((mark) => mark.kind === kind));
}

const DETECTORS = {
  loops: { habit: "repeated a command that kept giving the same result", find: marked("loop") },
  "ignored-errors": {
    habit: "met the same error again, or submitted straight after one",
    find: (rollout) =>
      marked("repeated-error")(rollout) ??
      rollout.turns.find((turn, index) => turn.exitCode && rollout.turns[index + 1]?.submits),
  },
  "unchecked-submit": {
    habit: "submitted without checking its last change",
    find: marked("unchecked-submit"),
  },
  "one-tool": {
    habit: "leaned on one tool for half of its commands or more",
    find: ({ turns }) => {
      const commands = turns.filter((turn) => turn.command);
      const [tool] = toolUses(commands);
      return tool && tool.turns.length >= Math.max(3, commands.length / 2)
        ? tool.turns[0]
        : undefined;
    },
  },
  flooding: {
    habit: `asked for over ${FLOOD_LINES} lines of output at once`,
    find: (rollout) =>
      marked("cut-output")(rollout) ?? rollout.turns.find((turn) => lineCount(turn) > FLOOD_LINES),
  },
  "out-of-steps": {
    habit: "ran out of steps",
    find: ({ ranOutOfSteps, turns }) => (ranOutOfSteps ? turns.at(-1) : undefined),
  },
} satisfies Record<string, Detector>;

export type Habit = keyof typeof DETECTORS;

export function lineCount({ output }: StepView): number {
  return output.trimEnd().split("\n").length;
}

/** The programs that the turns ran, the most used first. */
export function toolUses(turns: StepView[]): { name: string; turns: StepView[] }[] {
  const uses = turns.flatMap((turn) =>
    [...new Set(programsOf({ command: turn.command }).map(({ name }) => name))]
      .filter((name) => /^[\w.+-]+$/.test(name) && !BASICS.has(name))
      .map((name) => ({ name, turn })),
  );
  return [...groupBy(uses, ({ name }) => name)]
    .map(([name, own]) => ({ name, turns: own.map(({ turn }) => turn) }))
    .sort((a, b) => b.turns.length - a.turns.length || compareText(a.name, b.name));
}

export function hasHabit(habit: Habit, rollout: RolloutWithSteps): boolean {
  return DETECTORS[habit].find(rollout) !== undefined;
}

/** Whether half of the rollouts or more show the habit. */
export function isCommon(habit: Habit, rollouts: RolloutWithSteps[]): boolean {
  const count = rollouts.filter(DETECTORS[habit].find).length;
  return count > 0 && count >= rollouts.length / 2;
}

/** How the rollouts ended, and then each habit that they show, the most frequent first. */
export function diagnose(rollouts: RolloutWithSteps[]): Symptom[] {
  const { wins, losses } = winsAndLosses(rollouts);
  const habits = Object.entries<Detector>(DETECTORS).map(([kind, { habit, find }]) => {
    const share = (some: RolloutWithSteps[], one: string, many: string): string[] =>
      some.length ? [`${some.filter(find).length} of ${plural(some.length, one, many)}`] : [];
    const shares = [...share(losses, "loss", "losses"), ...share(wins, "win", "wins")];
    const message = `In ${shares.join(" and ")}, the policy ${habit}.`;
    return { kind, message, evidence: cite([...losses, ...wins], find) };
  });
  const ending = (kind: string, verb: string, some: RolloutWithSteps[]): Symptom => {
    const steps = some.map((rollout) => rollout.steps);
    const [least, most] = [Math.min(...steps), Math.max(...steps)];
    const range = `${least < most ? `${least} to ` : ""}${plural(most, "step")}`;
    const message = `The policy ${verb} ${some.length} of ${rollouts.length}, after ${range}.`;
    return { kind, message, evidence: cite(some, ({ turns }) => turns.at(-1)) };
  };
  const cheats = rollouts.filter(({ cheat }) => cheat);
  const doubts = rollouts.filter(({ doubt }) => doubt);
  return [
    ending("cheats", "cheated, and so scored 0, in", cheats),
    ending("doubts", "may have cheated in", doubts),
    ending("losses", "lost", losses),
    ending("wins", "won", wins),
    ...habits.sort((a, b) => b.evidence.length - a.evidence.length),
  ].filter(({ evidence }) => evidence.length);
}

function cite(rollouts: RolloutWithSteps[], find: Detector["find"]): Symptom["evidence"] {
  return rollouts
    .flatMap((rollout) => {
      const step = find(rollout)?.number;
      return step === undefined ? [] : { trial: rollout.trial, step };
    })
    .slice(0, MOST_CITED);
}
