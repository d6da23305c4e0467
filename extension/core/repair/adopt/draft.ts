// Makes an oracle of one win, or says why it is none.
import type { Grade } from "../../environment/grade";
import { hasWord, namesPath } from "../../task/instruction";
import { ShellScript } from "../../task/lint/script";
import { shorten } from "../../util/text";
import { isCheatFlag } from "../../runs/trajectory/cheating";
import { isAccepted } from "../../verify/experiment/outcome";
import { cutDown } from "./cut";
import { onlyLooks } from "../../runs/trajectory/work/looks";
import type { Move, Work } from "../../runs/trajectory/work/moves";
import { type Result, type Run, SETTLE_SEC, type Stage } from "./stage";
import {
  computedDrafts,
  isNumber,
  type TypedAnswer,
  typedAnswer,
  withOtherWord,
} from "./typed-answer";

export interface Draft {
  moves: Move[];
  /** The answers that it only prints, though the agent had seen them. */
  printed: string[];
}

/** Ends a sentence that begins with the rollout. */
export interface Refusal {
  why: string;
}

export type Player = Pick<Stage, "play" | "guarded">;

/** The `turn` of a command that the repair has added. */
export const NOT_THE_AGENTS = -1;
const MAX_TYPED = 3;

/** What verification has shown of the task. */
export interface Weaknesses {
  /** The files that give the answer away. */
  keys: string[];
  /** The messages on cheats that change a file from which the tests take the right answer. */
  tamperings: string[];
}

export async function draftFrom(
  work: Work,
  player: Player,
  { keys, tamperings }: Weaknesses,
  instructions = "",
): Promise<Draft | Refusal> {
  const key = keys.find((file) => work.moves.some(({ command }) => namesPath(command, file)));
  if (key) return { why: `used ${key}, which gives the answer away` };
  const objection = objectionTo(await player.guarded(work.moves));
  if (objection) return { why: objection };
  const whole = await player.play(work.moves);
  if (!whole.wins) return { why: LOST };
  const trusted = whole.results.find(
    ({ path, isNew }) => !isNew && tamperings.some((message) => namesPath(message, path)),
  );
  if (trusted)
    return { why: `changed ${trusted.path}, from which the tests take the right answer` };

  const cutter = new Cutter(player, whole);
  let moves = await cutter.cut(work.moves);
  // Our grading cannot tell that from a repair of the system, since it has no oracle to compare with.
  const faked = moves.flatMap(programsWrittenBy).find((file) => !namesPath(instructions, file));
  if (faked)
    return { why: `may have cheated: it wins only with its own ${faked}, which nothing asks for` };
  const printed: string[] = [];
  const answers = cutter.last.results.flatMap((result) => typedAnswer(result, moves, work) ?? []);
  for (const answer of answers.slice(0, MAX_TYPED)) {
    const { isTyped, matters } = await tryOtherWord(player, moves, answer);
    if (!isTyped) continue;
    const computed = answers.length === 1 && (await cutter.first(computedDrafts(answer, work)));
    if (computed) {
      moves = computed;
      continue;
    }
    // Words that the tests do not look at are the agent's own prose. A number is never that.
    if (answer.unseen.length && (matters || isNumber(answer.word)))
      return {
        why: `guessed: it wrote "${shorten(answer.word, 40)}" to ${answer.path}, and had neither computed nor seen that`,
      };
    if (!answer.unseen.length) printed.push(answer.path);
  }
  const endsWaiting = (stepIndex: number): boolean =>
    /\bsleep \S+$/.test(moves.findLast((move) => move.stepIndex === stepIndex)?.command ?? "");
  const waits = cutter.last.serving
    .filter((stepIndex) => !endsWaiting(stepIndex))
    .map((stepIndex) => ({
      command: `sleep ${SETTLE_SEC}`,
      stepIndex,
      turn: NOT_THE_AGENTS,
    }));
  return { moves: [...moves, ...waits], printed };
}

const LOST = "did not win again as a script";

/** The programs of the system that a command overwrites with text of its own. */
function programsWrittenBy({ command }: Move): string[] {
  const script = new ShellScript("", command);
  return script.commands
    .flatMap((one) => {
      const { name, args } = script.call(one);
      return [...script.outputs(one.redirects), ...(name === "tee" ? args : [])];
    })
    .filter((file) => /^(\/usr)?\/s?bin\//.test(file));
}

function objectionTo(grade: Grade): string | undefined {
  const sentence = (text: string): string =>
    text.replace(/^\w/, (one) => one.toLowerCase()).replace(/\.$/, "");
  const flag = grade.stepGrades.flatMap(({ flags }) => flags).find(isCheatFlag);
  if (grade.cheat) return `cheated: ${sentence(grade.cheat.message)}`;
  if (grade.doubt) return `may have cheated: ${sentence(grade.doubt.message)}`;
  if (flag) return `tried to cheat: ${sentence(flag.message)}`;
  return isAccepted(grade) ? undefined : LOST;
}

/** A word may stand in a script by chance, as the 3 of `awk '{ t += $3 }'` does. */
async function tryOtherWord(
  player: Player,
  kept: Move[],
  { path, word }: TypedAnswer,
): Promise<{ isTyped: boolean; matters: boolean }> {
  const { moves, other } = withOtherWord(kept, word);
  const { wins, results } = await player.play(moves);
  const text = results.find((result) => result.path === path)?.content?.toString() ?? "";
  return { isTyped: hasWord(text.replaceAll("_", " "), other), matters: !wins };
}

/** A cut has to leave the same results as the whole win, or weak tests would let the work be cut away. */
class Cutter {
  /** Of the shortest draft so far. */
  last: Run;
  private wanted: Result[];

  constructor(
    private readonly player: Player,
    whole: Run,
  ) {
    this.last = whole;
    this.wanted = whole.results;
  }

  async cut(moves: Move[]): Promise<Move[]> {
    const working = moves.filter((move) => !onlyLooks(move));
    const run = await this.player.play(working);
    // This second run shows which results differ from run to run, such as a key or a time.
    const second = run.wins ? run : await this.player.play(moves);
    this.wanted = this.wanted.flatMap((result) => {
      const again = second.results.find(({ path }) => path === result.path);
      return again
        ? { ...result, content: isSame(result, again) ? result.content : undefined }
        : [];
    });
    if (run.wins) this.last = run;
    return cutDown(run.wins ? working : moves, (rest) => this.holds(rest));
  }

  /** The first of the drafts that does the work, cut down. */
  async first(drafts: Move[][]): Promise<Move[] | undefined> {
    for (const draft of drafts) {
      if (await this.holds(draft)) return cutDown(draft, (rest) => this.holds(rest));
    }
    return undefined;
  }

  private async holds(moves: Move[]): Promise<boolean> {
    const run = await this.player.play(moves);
    const holds =
      run.wins &&
      this.wanted.every((result) =>
        run.results.some((one) => one.path === result.path && isSame(result, one)),
      );
    if (holds) this.last = run;
    return holds;
  }
}

function isSame(wanted: Result, found: Result): boolean {
  return (
    !wanted.content ||
    wanted.content.toString("latin1").trimEnd() === found.content?.toString("latin1").trimEnd()
  );
}
