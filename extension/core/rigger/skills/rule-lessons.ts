// Lessons without a model: fixed advice against what the loss did and the win did not.
import type { Lesson } from "../../policy/skills";
import type { StepView } from "../../runs/views/step-view";
import { type Habit, hasHabit } from "../design/diagnose";
import type { RolloutWithSteps } from "../measure/rollouts";

const AGAINST: Record<Habit, Lesson> = {
  loops: {
    title: "Change course when a command repeats its result",
    when: "The same command has given the same output twice.",
    advice: "A third run will not differ. Say what the output rules out, and test another cause.",
  },
  flooding: {
    title: "Ask for the part that you need",
    when: "A file, a log or a command's output may be long.",
    advice: "Measure it with wc first. Then read parts of it with head, tail or grep.",
  },
  "out-of-steps": {
    title: "Spend turns sparingly",
    when: "The task has many parts, or many files to look at.",
    advice: "Look at several files in one command, and write a first whole solution early.",
  },
  unfinished: {
    title: "Have a result before the time is up",
    when: "The task could take long, or a command keeps you waiting.",
    advice: "Put a simple whole solution in place first. Improve it only then, and submit.",
  },
};

const WAY_ROUND: Lesson = {
  title: "Find another way when a command is refused",
  when: "A tool is blocked or missing, or a command fails for no fault of yours.",
  advice: "Try it once more. If it fails again, reach the same end with another tool.",
};

const FINISH: Lesson = {
  title: "Finish every requirement",
  when: "The instruction asks for several files or changes.",
  advice: "List the requirements at the start. Submit only when each has been done and seen.",
};

export function ruleLessons(win: RolloutWithSteps, loss: RolloutWithSteps): Lesson[] {
  const habits = Object.entries(AGAINST).flatMap(([name, lesson]) =>
    hasHabit(name as Habit, loss) && !hasHabit(name as Habit, win) ? lesson : [],
  );
  const [last, beforeLast] = loss.turns.toReversed();
  const gaveUp = last?.submits && beforeLast && wasRefused(beforeLast);
  const stoppedShort = last?.submits && loss.steps < win.steps;
  return [...(gaveUp ? [WAY_ROUND] : stoppedShort ? [FINISH] : []), ...habits];
}

function wasRefused({ harness, exitCode }: StepView): boolean {
  return harness !== undefined && exitCode !== 0;
}
