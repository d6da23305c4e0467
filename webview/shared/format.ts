import type { Statistics } from "../../extension/core/runs/rates/statistics";
import { formatRate, type Suspects, withSuspects } from "../../extension/core/runs/wording";

export function plural(count: number, noun: string, many = `${noun}s`): string {
  return `${count.toLocaleString("en-US")} ${count === 1 ? noun : many}`;
}

export function formatPlace({ file, line }: { file?: string; line?: number }): string {
  return file && line ? `${file}:${line}` : (file ?? "");
}

export function formatTime(iso: string): string {
  const date = new Date(iso);
  if (Number.isNaN(date.getTime())) return iso;
  return date.toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

export interface MeasuredRate extends Suspects {
  rate: number;
  trials?: number;
  interval?: [number, number] | null;
}

/** Without its cheats and doubts, for where their marks stand beside it. */
export function formatBareRate({ rate, trials, interval = null }: MeasuredRate): string {
  if (trials === undefined) return rate.toFixed(2);
  const wins = Number((rate * trials).toFixed(1));
  return formatRate({ passRate: rate, wins, count: trials, interval });
}

export function formatMeasured(measured: MeasuredRate): string {
  return withSuspects(formatBareRate(measured), measured);
}

/** A rate as the core counts it, in the form that charts take. */
export function measuredOf(
  statistics: Pick<Statistics, "passRate" | "count" | "interval"> & Suspects,
): MeasuredRate | undefined {
  const { passRate, count, interval, cheats, doubts } = statistics;
  return passRate === null
    ? undefined
    : { rate: passRate, trials: count, interval, cheats, doubts };
}

/** The tilde is how every page tells a prediction from a measurement. */
export function formatPredicted(rate: number): string {
  return `~${rate.toFixed(2)}`;
}

/** Shows the characters that would be invisible, or would reorder the text around them. */
export function visible(text: string): string {
  return text
    .replace(/\r+\n?/g, "\n")
    .replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, (character) => {
      const code = character.charCodeAt(0);
      if (code < 0x20) return String.fromCharCode(0x2400 + code);
      return `<U+${code.toString(16).toUpperCase().padStart(4, "0")}>`;
    });
}
