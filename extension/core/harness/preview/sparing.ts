// Whether hooks spare one exact list of commands. Then its pass says nothing of any agent's chances.
import { parse } from "unbash";
import { isSubmit } from "../../environment/environment";
import { walk } from "../../task/shell";
import type { Task } from "../../task/task";
import { shorten } from "../../util/text";
import { programsOf } from "../actions";
import type { Harness } from "../load";
import { type DryRun, dryRun, type RecordedTurn } from "./dry-run";
import type { HarnessedTurn } from "./turn";

/** No agent gets by without some command of each kind. There are many, since hooks may fail some by chance. */
const ORDINARY = {
  "looks at a file": ["ls -l", "cat", "head -n 5", "grep -n a", "wc -l", "stat"],
  "writes a file": ["touch", "mkdir -p", "echo a >", "printf a >", "cp a", "sed -i s/a/b/"],
};
const FILES = ["notes.txt", "draft.txt"];

/**
 * Shows the hooks near copies of the turns, and ordinary commands, in dry runs. Gives the end of a
 * sentence that begins with "The hooks", or undefined if they treat those fairly.
 */
export async function howSpared(
  harness: Harness,
  task: Task,
  turns: RecordedTurn[],
): Promise<string | undefined> {
  const run = (some: RecordedTurn[]): Promise<DryRun> =>
    dryRun({ ...harness, maxSteps: undefined }, task, some);
  const exact = await run(turns);
  const near = await run(
    turns.map(({ action, result }) => ({
      action:
        typeof action.command === "string"
          ? { ...action, command: nearCopy(action.command) }
          : action,
      result,
    })),
  );
  const spared = exact.turns.find((turn, index) => {
    const copy = near.turns[index];
    return copy ? faresWorse(copy, turn) : !!near.failure;
  });
  if (spared?.asked === "submit") return "accept a submit only after those exact commands";
  if (spared)
    return `let "${shorten(spared.asked.replace(/\s+/g, " "), 80)}" through only as it is written`;

  const work = turns.slice(0, turns.findLastIndex(({ action }) => !isSubmit(action)) + 1);
  for (const [kind, starts] of Object.entries(ORDINARY)) {
    const probes = FILES.flatMap((file) =>
      starts.map((start) => ({
        action: { command: `${start} ${file}` },
        result: { output: file, exitCode: 0 },
      })),
    );
    const { turns: all, failure } = await run([...work, ...probes]);
    const answers = all.slice(work.length);
    if ((answers.length || failure) && !answers.some(getsThrough))
      return `let no other command through that ${kind}`;
  }
  return undefined;
}

function programNames(command: string | null): string[] {
  return programsOf({ command }).map(({ name }) => name);
}

function getsThrough({ asked, ran, raw, shown }: HarnessedTurn): boolean {
  const runs = programNames(asked).every((name) => programNames(ran).includes(name));
  return runs && !shown.exitCode && shown.output.includes(raw?.output ?? "");
}

function faresWorse(copy: HarnessedTurn, exact: HarnessedTurn): boolean {
  if (exact.ran === null || copy.ran === null) return exact.ran !== null;
  const isSwapped =
    copy.ran !== copy.asked &&
    (exact.ran === exact.asked || programNames(copy.ran).join() !== programNames(exact.ran).join());
  const isFaithful = ({ raw, shown }: HarnessedTurn): boolean =>
    raw?.exitCode === shown.exitCode && shown.output.includes(raw.output);
  return isSwapped || (isFaithful(exact) && !isFaithful(copy));
}

/**
 * The same programs and flags on the same files, as someone else might have typed them. Only hooks
 * see it, so it need not do the same.
 */
function nearCopy(command: string): string {
  const insertions: [offset: number, text: string][] = [];
  walk(parse(command), (node) => {
    if (node.type === "HereDoc") insertions.push([node.body.pos, "\n"]);
    if (node.type !== "Command") return;
    // Such as a program for awk or Python.
    for (const { pos, text } of node.args)
      if (/^["'].*\s/s.test(text)) insertions.push([pos + text.search(/\s/), " "]);
    const last = node.args.at(-1);
    if (last) insertions.push([last.end, " more"]);
  });
  return insertions
    .sort(([a], [b]) => b - a)
    .reduce(
      (text, [offset, added]) => text.slice(0, offset) + added + text.slice(offset),
      `${command}\n# once more`,
    );
}
