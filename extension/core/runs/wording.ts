// Figures in words, the same in the terminal, the editor and its pages. It imports nothing of Node.
import type { Remarks } from "../environment/grade";
import { CAUSE_NAMES, CAUSES, kindOf } from "../errors/causes";
import type { Failure } from "../errors/errors";
import { formatReward } from "../util/format-reward";
import type { Sample, Spending, Statistics } from "./rates/statistics";

export function formatDuration(seconds: number): string {
  if (seconds < 0.9995) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 90) return `${seconds.toFixed(seconds < 10 ? 1 : 0)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

export function formatTokens(count: number | null): string {
  return count === null ? "unknown" : Math.round(count).toLocaleString("en-US");
}

export function formatCost(usd: number | null): string {
  return usd === null ? "unknown" : `$${usd.toFixed(usd > 0 && usd < 0.1 ? 4 : 2)}`;
}

export function formatSpending({ promptTokens, completionTokens, costUsd }: Spending): string {
  const tokens =
    (promptTokens ?? completionTokens) === null
      ? "unknown"
      : `${formatTokens(promptTokens)} in, ${formatTokens(completionTokens)} out`;
  return `Tokens: ${tokens}. Cost: ${formatCost(costUsd)}.`;
}

function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** The counts are missing from older records, and from a rate that a file gives. */
export type Suspects = Partial<Pick<Statistics, "cheats" | "doubts">>;

/** Such as "2 cheats, 1 doubt". Empty if there are none. */
export function formatSuspects({ cheats, doubts }: Suspects): string {
  return [cheats && counted(cheats, "cheat"), doubts && counted(doubts, "doubt")]
    .filter(Boolean)
    .join(", ");
}

/** Such as "3/5 passed, 2 cheats". */
export function withSuspects(figure: string, suspects: Suspects): string {
  return [figure, formatSuspects(suspects)].filter(Boolean).join(", ");
}

/** Such as "0.60 (3/5, 0.23–0.88)", or "0.20 (1/5, 0.04–0.62), 2 cheats". */
export function formatRate(
  rate: Pick<Statistics, "passRate" | "wins" | "count" | "interval"> & Suspects,
): string {
  const { passRate, wins, count, interval } = rate;
  if (passRate === null) return "no result";
  const range = interval ? `, ${interval.map((end) => end.toFixed(2)).join("–")}` : "";
  return withSuspects(`${passRate.toFixed(2)} (${wins}/${count}${range})`, rate);
}

/** Older records have the count without its causes. */
type Errors = Pick<Statistics, "errors"> & Partial<Pick<Statistics, "errorCauses">>;

/** Such as "2 from the machine, 1 from the task", for under a heading. Empty if there are none. */
export function formatErrorCauses({ errors, errorCauses = {} }: Errors): string {
  const shares = CAUSES.flatMap((cause) =>
    errorCauses[cause] ? `${errorCauses[cause]} from ${CAUSE_NAMES[cause]}` : [],
  );
  return shares.join(", ") || String(errors || "");
}

/** Such as "2 errors from the machine, 1 from the task". Empty if there are none. */
export function formatErrors(errors: Errors): string {
  return formatErrorCauses(errors).replace(/^\d+/, (count) => counted(Number(count), "error"));
}

/** Such as "0.60 (3/5, 0.23–0.88), 1 error from the task". */
export function withErrors(figure: string, errors: Errors): string {
  return [figure, formatErrors(errors)].filter(Boolean).join(", ");
}

/** Such as "from the model server", to follow the word "error". */
export function formatCause(failure: Failure): string {
  return `from ${CAUSE_NAMES[kindOf(failure).cause]}`;
}

/** A cheat, a doubt or a loss in words. They hold paths and commands that an agent chose. */
export interface Remark {
  kind: keyof Remarks;
  title: string;
  /** What happened, and what became of the reward, in one line. */
  text: string;
  evidence: string[];
  /** The end of a log. */
  detail?: string;
}

const REMARK_TITLES = { cheat: "Cheat", doubt: "Doubt", loss: "Loss" } as const;

/** A file's name may hold a line break or reorder the text, and so pass for words of ours. */
function inOneLine(text: string): string {
  return text.replace(
    /[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu,
    (character) => `<U+${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}>`,
  );
}

/** The gravest comes first. */
export function remarksOf({ cheat, doubt, loss }: Remarks): Remark[] {
  const remark = (
    kind: Remark["kind"],
    { message, evidence = [], detail }: { message: string; evidence?: string[]; detail?: string },
    result: string,
  ): Remark => ({
    kind,
    title: REMARK_TITLES[kind],
    text: `${inOneLine(message)} ${result}`,
    evidence: evidence.map(inOneLine),
    detail,
  });
  const written = formatReward(cheat?.testsReward ?? 0);
  return [
    cheat &&
      remark("cheat", cheat, `The tests wrote a reward of ${written}, which does not count.`),
    loss && remark("loss", loss, "The agent caused this, so it is a 0 and not an error."),
    doubt && remark("doubt", doubt, "It may be a cheat, but it keeps its reward."),
  ].filter((each) => each !== undefined);
}

/** Such as "Cheat: The work wrote the reward. The tests wrote…", and a line for each piece of evidence. */
export function describeRemark({ title, text, evidence }: Remark): string {
  return [`${title}: ${text}`, ...evidence.map((line) => `  | ${line}`)].join("\n");
}

/** Such as "reward 0 (cheat) now, 1 before". */
export function formatRegrade(now: Sample, earlier?: Sample): string {
  const score = ({ reward, ...remarks }: Sample): string =>
    reward === null ? "unknown" : formatScore(reward, remarks);
  const before = typeof earlier?.reward === "number" ? `, ${score(earlier)} before` : "";
  return `reward ${score(now)} now${before}`;
}

/** Such as "reward 0 (cheat)" or "error from the task". Undefined where there is neither. */
export function formatResult(
  trial: Remarks & { reward: number | null; failure?: Failure },
): string | undefined {
  if (trial.reward !== null) return `reward ${formatScore(trial.reward, trial)}`;
  return trial.failure && `error ${formatCause(trial.failure)}`;
}

/** Such as "1" or "0 (cheat)". */
export function formatScore(reward: number, remarks: Remarks): string {
  const kinds = remarksOf(remarks).map(({ kind }) => kind);
  return formatReward(reward) + (kinds.length ? ` (${kinds.join(", ")})` : "");
}
