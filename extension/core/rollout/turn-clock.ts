import { NO_REPLY_IN_TIME } from "../model/faults";
import type { CallListener } from "../model/model";
import { formatDuration } from "../runs/wording";
import { EnvwrightError } from "../errors/errors";
import { timerMs } from "../util/operation";

/** A model that thinks unseen can be silent for minutes. */
const LONGEST_SILENCE_MS = 300_000;

export interface TurnTime {
  /** In epoch milliseconds. */
  deadline: number;
  /** All the time that the agent had. A silence as long as that is a hang, however short it is. */
  wholeMs: number;
  /** The model has replied before in this episode. */
  hasReplied: boolean;
  /** Is told of time that was not the agent's. */
  giveBack: (ms: number) => void;
}

/**
 * Times the wait for one move. If the deadline passes during it, the agent may have used up its
 * time, which is a loss, or the server may hang, which is an error. A sign of life tells which.
 */
export class TurnClock implements CallListener {
  /** Set when the time ended through the server's fault. */
  fault: EnvwrightError | undefined;
  private readonly controller = new AbortController();
  private readonly abort = (): void => this.controller.abort();
  private deadline: number;
  /** Unset while no model is asked, as when a trainer is the player. */
  private silentSince: number | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly cancel: AbortSignal,
    private readonly time: TurnTime,
  ) {
    this.deadline = time.deadline;
    cancel.addEventListener("abort", this.abort);
    this.checkAt(this.deadline);
  }

  get signal(): AbortSignal {
    return this.controller.signal;
  }

  get isUp(): boolean {
    return Date.now() >= this.deadline;
  }

  onAsk(): void {
    this.silentSince = Date.now();
  }

  onOutput(): void {
    this.silentSince = Date.now();
    if (this.isUp && this.time.hasReplied) this.abort();
  }

  onRetry(failedMs: number, waitMs: number): void {
    this.silentSince = Date.now() + waitMs;
    this.deadline += failedMs + waitMs;
    this.time.giveBack(failedMs + waitMs);
    this.checkAt(this.deadline);
  }

  stop(): void {
    clearTimeout(this.timer);
    this.cancel.removeEventListener("abort", this.abort);
  }

  private checkAt(moment: number): void {
    clearTimeout(this.timer);
    // A timer may fire a moment early by the wall clock, which the deadline is on.
    this.timer = setTimeout(() => this.check(), timerMs((moment - Date.now() + 5) / 1000));
  }

  private check(): void {
    const { hasReplied, wholeMs } = this.time;
    const { deadline, silentSince } = this;
    const hangsAt =
      hasReplied && silentSince ? silentSince + Math.min(LONGEST_SILENCE_MS, wholeMs) : 0;
    const end = Math.max(deadline, hangsAt);
    if (Date.now() < end) {
      this.checkAt(end);
      return;
    }
    if (silentSince) this.fault = noReplyInTime(hasReplied, Date.now() - silentSince);
    this.abort();
  }
}

function noReplyInTime(hasReplied: boolean, silentMs: number): EnvwrightError {
  return new EnvwrightError(
    NO_REPLY_IN_TIME,
    hasReplied
      ? `The agent's time ended while the model's server was silent, for ${formatDuration(silentMs / 1000)}.`
      : "The agent's time ended before the model's first reply.",
    "Check that the server is working. If it is only slow, run fewer at once, or give the agent more time (agent_timeout_multiplier or max_time_sec under [run]). Then retry.",
    { action: { kind: "set-option", option: "agent-timeout-multiplier" } },
  );
}
