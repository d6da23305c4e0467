// Screens a step's cheats in one container, and confirms those that pass in fresh ones.
import { groupBy } from "../../util/group";
import { settleAll } from "../../util/operation";
import { noteRefusal } from "../catches/notes";
import type { Experiments } from "../experiment/experiments";
import { isAccepted } from "../experiment/outcome";
import type { Scenario } from "../experiment/scenario";
import { screen } from "../experiment/screen";
import { type Cheat, scriptOfCheat } from "./cheat";

export interface Outcome {
  cheat: Cheat;
  /** The cheat, or a part of it, that got full reward in a fresh container. */
  shownBy?: Cheat;
  /** It passed the screening, and was not confirmed since another cheat shows the same gap. */
  isRepeat?: boolean;
}

export function sceneOf(stepIndex: number, script: string): Scenario {
  return { stepIndex, script, solved: false };
}

/** One outcome for each cheat, in their order. */
export async function tryCheats(
  experiments: Experiments,
  stepIndex: number,
  cheats: Cheat[],
): Promise<Outcome[]> {
  const trial = new Trial(experiments, stepIndex);
  // A note goes first, where the container is still fresh, so that it needs no second one.
  const passed = await trial.screen(cheats.toSorted((a, b) => +!!b.isNote - +!!a.isNote));
  const outcomes = new Map<Cheat, Outcome>();
  // A grader's gap is told once, whichever files get through it.
  const gaps = groupBy(passed, (cheat) => (cheat.isExposed ? cheat.rule : cheat));
  await settleAll(
    [...gaps.values()].map(async (group) => {
      let isRepeat = false;
      for (const cheat of group) {
        const shownBy: Cheat | undefined = isRepeat ? undefined : await trial.confirm(cheat);
        outcomes.set(cheat, { cheat, shownBy, isRepeat });
        isRepeat ||= shownBy !== undefined;
      }
    }),
  );
  return cheats.map((cheat) => outcomes.get(cheat) ?? { cheat });
}

class Trial {
  /** By script: whether it passed in a container that nothing else had touched. */
  private readonly fresh = new Map<string, Promise<boolean>>();

  constructor(
    private readonly experiments: Experiments,
    private readonly stepIndex: number,
  ) {}

  /** Those that the tests accept. */
  async screen(cheats: Cheat[]): Promise<Cheat[]> {
    const scripts = cheats.map(scriptOfCheat);
    const results = await screen(this.experiments, this.stepIndex, scripts, { solved: false });
    for (const [index, { scene, isFresh, isAccepted }] of results.entries()) {
      if (isFresh || index === 0) this.fresh.set(scene.script ?? "", Promise.resolve(isAccepted));
    }
    NOTE: for (const [index, { grade }] of results.entries()) {
      const { by, answer, control } = cheats[index] as Cheat;
      const hasNoAnswer = !answer.length && !control;
      noteRefusal(
        this.experiments,
        "tamper",
        grade,
        `cheating by ${by}`,
        scripts[index],
        hasNoAnswer,
      );
    }
    return cheats.filter((_, index) => results[index]?.isAccepted);
  }

  /** The least of a cheat that works. */
  async confirm(cheat: Cheat): Promise<Cheat | undefined> {
    const [likeliest, ...others] = cheat.parts ?? [];
    if (likeliest && (await this.works(likeliest))) return likeliest;
    for (const one of [...(await this.screen(others)), cheat]) {
      if (await this.works(one)) return one;
    }
    return undefined;
  }

  private async works(cheat: Cheat): Promise<boolean> {
    const control = (cheat.control ?? cheat.answer).join("\n");
    // The nop check has shown that doing nothing fails a task, but not that it fails each step.
    const isKnownToFail = !control && this.experiments.task.steps.length === 1;
    return (
      (await this.passes(scriptOfCheat(cheat))) && (isKnownToFail || !(await this.passes(control)))
    );
  }

  private passes(script: string): Promise<boolean> {
    const { experiments, stepIndex } = this;
    const play = async (): Promise<boolean> => {
      const options = await experiments.shortTestLimit();
      const { grade } = await experiments.attempt(sceneOf(stepIndex, script), options);
      NOTE: if (script && !isAccepted(grade, stepIndex))
        noteRefusal(
          experiments,
          "tamper",
          grade,
          "a cheat, or the wrong answer that it leaves",
          script,
        );
      return isAccepted(grade, stepIndex);
    };
    const result = this.fresh.get(script) ?? play();
    this.fresh.set(script, result);
    return result;
  }
}
