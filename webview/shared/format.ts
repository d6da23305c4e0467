import { formatRate } from "../../extension/core/runs/wording";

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

export function formatReward(reward: number): string {
  return String(Number(reward.toFixed(3)));
}

export interface MeasuredRate {
  rate: number;
  trials?: number;
  interval?: [number, number] | null;
}

export function formatMeasured({ rate, trials, interval = null }: MeasuredRate): string {
  if (trials === undefined) return rate.toFixed(2);
  const wins = Number((rate * trials).toFixed(1));
  return formatRate({ passRate: rate, wins, count: trials, interval });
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
