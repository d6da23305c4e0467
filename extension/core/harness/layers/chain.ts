import * as z from "zod";
import { firstRemarks } from "../../environment/combine";
import type {
  Action,
  Checkpoint,
  Environment,
  EnvironmentState,
  Origin,
  Transition,
} from "../../environment/environment";
import type { Grade } from "../../environment/grade";
import { innerCheckpointSchema, readCheckpoint } from "./checkpoint";
import { storedGradeSchema } from "./stored-grade";

const HANDOFF = "That task is finished. A new one begins, in a new environment.";
const CARRIED_CHARACTERS = 1500;

const checkpointSchema = z.object({
  version: z.literal(1),
  layer: z.literal("chain"),
  seed: z.number(),
  first: z.object({ legs: z.number(), grade: storedGradeSchema }).optional(),
  inner: innerCheckpointSchema,
});

/** One environment and then another, as one episode. Only one of them is open at a time. */
export class Chain implements Environment {
  private current: Environment;
  private seed = 0;
  /** Set at the handoff. */
  private first?: { legs: number; grade: Grade };

  constructor(
    private readonly openFirst: () => Environment,
    private readonly openSecond: () => Environment,
    private readonly layer: number,
  ) {
    this.current = openFirst();
  }

  async reset(seed: number): Promise<string> {
    await this.moveTo(undefined);
    this.seed = seed;
    return this.current.reset(seed);
  }

  private async moveTo(first: Chain["first"]): Promise<void> {
    if (Boolean(first) !== Boolean(this.first)) {
      await this.current.close();
      this.current = first ? this.openSecond() : this.openFirst();
    }
    this.first = first;
  }

  async step(action: Action, origin?: Origin): Promise<Transition> {
    const transition = await this.current.step(action, origin);
    if (this.first) return this.asOwn(transition);
    if (!transition.done) return transition;
    const { instruction } = await this.handOver();
    const carried = transition.output.slice(-CARRIED_CHARACTERS).trim();
    const output = [HANDOFF, carried, instruction].filter(Boolean).join("\n\n");
    return { ...transition, output, done: false };
  }

  /** The second task's harness counts its own layers. From outside, they are all this Chain. */
  private asOwn(transition: Transition): Transition {
    if (!transition.harness) return transition;
    const interventions = transition.harness.interventions.map((intervention) => ({
      ...intervention,
      layer: this.layer,
    }));
    return { ...transition, harness: { ...transition.harness, interventions } };
  }

  private async handOver(): Promise<{ grade: Grade; instruction: string }> {
    const legs = this.current.state().leg + 1;
    const grade = await this.current.evaluate();
    await this.moveTo({ legs, grade });
    return { grade, instruction: await this.current.reset(this.seed) };
  }

  observe(): Promise<string> {
    return this.current.observe();
  }

  async evaluate(): Promise<Grade> {
    const { grade } = this.first ?? (await this.handOver());
    return joinGrades([grade, await this.current.evaluate()]);
  }

  state(): EnvironmentState {
    const state = this.current.state();
    if (!this.first) return { ...state, hasNextInstruction: true };
    return { ...state, leg: this.first.legs + state.leg };
  }

  extendTime(ms: number): void {
    this.current.extendTime(ms);
  }

  async save(): Promise<Checkpoint> {
    const { seed, first } = this;
    const inner = await this.current.save();
    return checkpointSchema.encode({ version: 1, layer: "chain", seed, first, inner });
  }

  async restore(checkpoint: Checkpoint): Promise<void> {
    const { seed, first, inner } = readCheckpoint(checkpointSchema, checkpoint);
    await this.moveTo(first);
    this.seed = seed;
    await this.current.restore(inner);
  }

  close(): Promise<void> {
    return this.current.close();
  }
}

/** The reward is 1 only if every task passes. `score` is the mean of the legs. */
function joinGrades(grades: Grade[]): Grade {
  const stepGrades = grades.flatMap((grade) => grade.stepGrades);
  const failure = grades.find((grade) => grade.failure)?.failure;
  if (failure) return { stepGrades, reward: null, failure };
  const reward = Number(grades.every((grade) => (grade.reward ?? 0) >= 1));
  const scores = grades.flatMap((grade) =>
    grade.stepGrades.length
      ? grade.stepGrades.map((stepGrade) => stepGrade.rewards?.reward ?? 0)
      : (grade.reward ?? 0),
  );
  const score = scores.reduce((sum, value) => sum + value, 0) / scores.length;
  const { cheat, ...remarks } = firstRemarks(grades);
  if (!cheat) return { stepGrades, reward, rewards: { reward, score }, ...remarks };
  const passedTests = grades.every((grade) => (grade.cheat?.testsReward ?? grade.reward ?? 0) >= 1);
  const testsReward = Number(passedTests);
  return {
    stepGrades,
    reward: 0,
    rewards: { reward: 0, score: 0 },
    cheat: { ...cheat, testsReward },
  };
}
