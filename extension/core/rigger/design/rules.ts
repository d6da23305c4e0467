// The designer that needs no model: detectors choose layers from the gallery, and rollouts tune them.
import { buildPiece, type GalleryChoice } from "../../harness/gallery/gallery";
import { workIn } from "../../policy/scripted";
import { sum, wilson } from "../../runs/rates/statistics";
import type { Band } from "../../workspace/settings";
import type { Answer, Brief, Designer } from "./designer";
import { type Habit, isCommon, toolUses } from "./diagnose";
import { hardeningDials, lengtheningDial, type Setting, stageDial } from "./dials";
import { describeScores, rateOf, stepsOfWins, winsOf } from "../measure/judge";
import { winsAndLosses } from "../measure/observed";
import { type Round, type Scored, scored } from "../record";
import { type Observation, prospects } from "./tuner";

/** Below this prospect, the next kind of layer gets its turn. */
const WORTH_TRYING = 0.2;

export const RULES: Designer = {
  async design(brief): Promise<Answer> {
    const setting = await chooseSetting(brief);
    if (!setting) return { reason: await whyNoSetting(brief) };
    const { dial, name, strength, rationale, layers } = setting;
    const pieces = await Promise.all(layers.map((layer) => buildPiece(layer, brief.task)));
    return { design: { title: name, rationale, pieces, setting: { dial, name, strength } } };
  },
};

async function whyNoSetting({ task, target, side, baseline, rounds }: Brief): Promise<string> {
  const lacksStage = target.kind === "rate" && side === "low" && !(await stageDial(task)).length;
  return [
    `As it is: ${describeScores(target, baseline)}.`,
    `The rules have no ${rounds.length ? "further " : ""}layer to try.`,
    lacksStage && "A Stage that does the first steps needs an oracle whose commands can be split.",
    "Name a model to write a layer (--model on the command line).",
  ]
    .filter(Boolean)
    .join(" ");
}

function chooseSetting(brief: Brief): Promise<Setting | undefined> | Setting | undefined {
  const { target, side } = brief;
  if (target.kind === "weakness") return undefined;
  if (target.kind === "steps") return fitSteps(brief, target.band);
  return side === "low" ? ease(brief, target.band) : harden(brief, target.band);
}

async function ease(brief: Brief, band: Band): Promise<Setting | undefined> {
  const aids = aidsFor(brief);
  const stages = (await stageDial(brief.task)).filter((each) => isOpen(each, brief.rounds, band));
  const seen = [observe(1, brief.baseline), ...observations("first-steps", brief.rounds)];
  const stage = bestBy(stages, ({ strength }) => prospects(1, seen, band)(strength));
  // Help with a habit leaves the whole task to the policy, so it is tried before a Stage.
  if (aids && (!brief.rounds.length || (!stage && isOpen(aids, brief.rounds, band)))) return aids;
  return stage;
}

const AIDS: [Habit, name: string, layer: (brief: Brief) => GalleryChoice][] = [
  ["loops", "stop loops", () => ({ id: "stop-loops", values: {} })],
  ["ignored-errors", "point out errors", () => ({ id: "point-out-errors", values: {} })],
  ["unchecked-submit", "ask for a test run", () => ({ id: "test-before-submit", values: {} })],
  ["flooding", "cut long output", () => ({ id: "cut-output", values: { lines: 60 } })],
  [
    "out-of-steps",
    "double the steps",
    ({ maxSteps }) => ({ id: "step-budget", values: { steps: 2 * maxSteps } }),
  ],
];

/** Layers against the habits that most losses have, and most wins do not. */
function aidsFor(brief: Brief): Setting | undefined {
  const rollouts = brief.studied ?? brief.baseline;
  const { wins, losses } = winsAndLosses(rollouts);
  // Asking for a test run where nobody has found any tests would only block the way.
  const hasTests = toolUses(rollouts.flatMap(({ turns }) => turns)).some(
    ({ name }) => name === "pytest",
  );
  const aids = AIDS.filter(([habit]) => isCommon(habit, losses) && !isCommon(habit, wins)).filter(
    ([habit]) => habit !== "unchecked-submit" || hasTests,
  );
  if (!aids.length) return undefined;
  return {
    dial: "aids",
    name: `Help the policy: ${aids.map(([, name]) => name).join(", ")}`,
    rationale: "Most losses show these habits, and most wins do not.",
    layers: aids.map(([, , layer]) => layer(brief)),
    strength: 1,
  };
}

function harden(brief: Brief, band: Band): Setting | undefined {
  const bests = hardeningDials(winsAndLosses(brief.baseline).wins).flatMap((dial) => {
    const seen = observations(dial[0]?.dial, brief.rounds);
    const prospectOf = prospects(rateOf(brief.baseline), seen, band);
    const open = dial.filter((setting) => isOpen(setting, brief.rounds, band));
    const setting = bestBy(open, ({ strength }) => prospectOf(strength));
    return setting ? { setting, prospect: prospectOf(setting.strength) } : [];
  });
  const promising = bests.find(({ prospect }) => prospect >= WORTH_TRYING);
  return (promising ?? bestBy(bests, ({ prospect }) => prospect))?.setting;
}

async function fitSteps(brief: Brief, band: Band): Promise<Setting | undefined> {
  const steps = stepsOfWins(brief.baseline) ?? (await workIn(brief.task)) + 1;
  const stages = (await stageDial(brief.task)).map((setting) => ({
    ...setting,
    strength: 1 + (steps - 1) * setting.strength,
  }));
  const settings = steps < band[0] ? await lengtheningDial(brief, steps) : stages;
  const untried = settings.filter((setting) => !triesOf(setting, brief.rounds).length);
  return bestBy(untried, ({ dial, strength }) => {
    // The last round with this kind of layer shows how far off the expectation is.
    const last = brief.rounds.findLast(({ design }) => design.setting?.dial === dial);
    const measured = last && stepsOfWins(scored(last.rollouts));
    const correction = measured ? measured / (last.design.setting?.strength ?? measured) : 1;
    return -Math.abs(strength * correction - sum(band) / 2);
  });
}

function triesOf({ name }: Setting, rounds: Round[]): Round[] {
  return rounds.filter(({ design }) => design.setting?.name === name);
}

/** Five unlucky rollouts do not rule a setting out. A clear miss does, and so does a fault. */
function isOpen(setting: Setting, rounds: Round[], [low, high]: Band): boolean {
  const tries = triesOf(setting, rounds);
  if (!tries.length) return true;
  if (tries.some(({ blockers }) => blockers.length)) return false;
  const scores = scored(tries.flatMap(({ rollouts }) => rollouts));
  const [least, most] = wilson(winsOf(scores), scores.length);
  return most >= low && least <= high;
}

function observe(strength: number, scores: Scored[]): Observation {
  return { strength, wins: winsOf(scores), count: scores.length };
}

function observations(dial: string | undefined, rounds: Round[]): Observation[] {
  return rounds.flatMap(({ design: { setting }, rollouts }) =>
    setting && setting.dial === dial ? observe(setting.strength, scored(rollouts)) : [],
  );
}

/** The first of those that score highest. */
function bestBy<T>(items: T[], score: (item: T) => number): T | undefined {
  const scores = items.map(score);
  return items[scores.indexOf(Math.max(...scores))];
}
