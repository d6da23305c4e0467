// Adopt: gives a task without an oracle one that is made from a winning rollout.
import { mkdir, rm, writeFile } from "node:fs/promises";
import path from "node:path";
import { toFailure } from "../../errors/errors";
import { triedToCheat } from "../../runs/trajectory/cheating";
import { readTrajectory } from "../../runs/trajectory/read";
import { isRemote } from "../../task/remote";
import { hasOracle, readInstruction, type Task } from "../../task/task";
import { groupBy } from "../../util/group";
import { plural } from "../../util/text";
import { Experiments } from "../../verify/experiment/experiments";
import { scoredTrials, type Scored } from "../../verify/experiment/wins";
import { verifySettings } from "../../verify/results/cache";
import { withEchoes } from "../../verify/results/defects";
import { openFindings } from "../../verify/results/verdict";
import type { Fix, FixerInput } from "../fixer";
import { onlyLooks } from "../../runs/trajectory/work/looks";
import { type Draft, draftFrom, NOT_THE_AGENTS, type Refusal } from "./draft";
import { type Work, workOf } from "../../runs/trajectory/work/moves";
import { solveScript } from "./script";
import { Stage } from "./stage";

/** Each costs several containers. */
const MAX_WINS = 5;
const MAX_REASONS = 3;

interface Candidate {
  win: Scored;
  work: Work;
}

type Refused = Refusal & { win: Scored };

export const fix: Fix = async (input) => {
  const { task, copy } = input;
  if (hasOracle(task) || isRemote(task.config)) return { kind: "nothing" };
  const { candidates, refused } = await readWins(input);
  const chosen = await choose(input, candidates, refused);
  if (!chosen) {
    const reason = refused.length
      ? `No win can be its oracle. ${reasonsOf(refused).join(" ")}`
      : "It has no oracle, and no rollout has won it as it is now. Run an agent on it, or import a job in which one did.";
    return { kind: "declined", reason };
  }

  const { win, work, moves, printed } = chosen;
  const origin = `the winning rollout ${win.label}, by ${win.policy}`;
  const comments = [
    `Adopted from ${origin}.`,
    "That agent wrote these commands. Those that its result did not need were cut.",
  ];
  for (const [index, file] of missingScripts(task)) {
    const target = path.join(copy, file);
    await mkdir(path.dirname(target), { recursive: true });
    await rm(target, { force: true });
    await writeFile(target, solveScript(moves, index, comments), { mode: 0o755 });
  }
  const kept = moves.filter(({ turn }) => turn !== NOT_THE_AGENTS).length;
  return {
    kind: "changed",
    summary: "Adds an oracle that is made from a winning rollout.",
    notes: [
      `The oracle is from ${origin}, and keeps ${kept} of its ${plural(work.moves.length, "command")}.`,
      ...printed.map(
        (file) =>
          `It only prints ${file}. The agent had seen that answer, but no win that was tried writes it by a program.`,
      ),
      ...reasonsOf(refused),
    ],
    closes: { rules: ["no-oracle"] },
  };
};

/** The wins with the least work come first: they are the quickest to cut, and leave the least behind. */
async function readWins({
  workspace,
  task,
}: FixerInput): Promise<{ candidates: Candidate[]; refused: Refused[] }> {
  const candidates: Candidate[] = [];
  const refused: Refused[] = [];
  for (const win of await scoredTrials(workspace, task)) {
    const refuse = (why: string): number => refused.push({ win, why });
    try {
      const trajectory = await readTrajectory(win.folder);
      const work = workOf(trajectory, task.steps.length);
      if (win.suspicion) refuse(win.suspicion === "cheat" ? "cheated" : "may have cheated");
      else if (triedToCheat(trajectory)) refuse("tried to cheat");
      else if (work.moves.length) candidates.push({ win, work });
      else refuse("has no command that a script could run");
    } catch (error) {
      refuse(`cannot be read: ${toFailure(error).message.replace(/\.$/, "")}`);
    }
  }
  const working = ({ work }: Candidate): string[] =>
    work.moves.filter((move) => !onlyLooks(move)).map(({ command }) => command);
  const distinct = [
    ...groupBy(candidates, ({ work }) =>
      work.moves.map(({ command }) => command).join("\0"),
    ).values(),
  ]
    .map(([candidate]) => ({ candidate, size: working(candidate).length }))
    .sort((a, b) => a.size - b.size);
  return { candidates: distinct.map(({ candidate }) => candidate), refused };
}

/** The first draft that does the work, or else the first that prints what the agent saw. */
async function choose(
  { runtime, task, workspace, operation, verification }: FixerInput,
  candidates: Candidate[],
  refused: Refused[],
): Promise<(Candidate & Draft) | undefined> {
  const findings = withEchoes(openFindings(verification));
  const weaknesses = {
    keys: findings.flatMap(({ defect = "" }) => /^key (.+)/.exec(defect)?.[1] ?? []),
    tamperings: findings.flatMap(({ rule, message }) => (rule === "tamper-input" ? message : [])),
  };
  const experiments = new Experiments(
    runtime,
    task,
    await verifySettings(workspace),
    false,
    operation,
  );
  // Guesses and cheats are short, so the last place goes to the win that did the most.
  const tried =
    candidates.length > MAX_WINS
      ? [...candidates.slice(0, MAX_WINS - 1), ...candidates.slice(-1)]
      : candidates;
  const instructions = await Promise.all(task.steps.map((step) => readInstruction(task, step)));
  let printing: (Candidate & Draft) | undefined;
  for (const candidate of tried) {
    const draft = await draftFrom(
      candidate.work,
      new Stage(experiments),
      weaknesses,
      instructions.join("\n"),
    );
    if ("why" in draft) refused.push({ ...draft, win: candidate.win });
    else if (draft.printed.length) printing ??= { ...candidate, ...draft };
    else return { ...candidate, ...draft };
  }
  return printing;
}

function reasonsOf(refused: Refused[]): string[] {
  return [...groupBy(refused, ({ why }) => why).values()].slice(0, MAX_REASONS).map((group) => {
    const [{ win, why }] = group;
    const others = group.length > 1 ? ` The same goes for ${group.length - 1} more.` : "";
    return `The rollout ${win.label} ${why}.${others}`;
  });
}

function missingScripts({ steps }: Task): [index: number, file: string][] {
  return steps.flatMap(({ name, solutionFolder }, index): [number, string][] =>
    solutionFolder
      ? []
      : [[index, `${name === undefined ? "" : `steps/${name}/`}solution/solve.sh`]],
  );
}
