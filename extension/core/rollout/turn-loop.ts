import { type Environment, SUBMIT, type Transition } from "../environment/environment";
import type { Move, Player, Turn } from "../policy/policy";
import type { Ending, Limits } from "../runs/jobs/records";
import { type Spending, sum } from "../runs/rates/statistics";
import type { EpisodeStep } from "../runs/trajectory/steps";
import type { Operation } from "../util/operation";
import { TurnClock } from "./turn-clock";

type Call = NonNullable<EpisodeStep["call"]>;

const NO_USAGE =
  "The model reports no token counts, so the budgets for tokens and cost cannot stop it.";

function secondsSince(start: number): number {
  return Math.round((performance.now() - start) * 10) / 10_000;
}

/** The turns of one episode, from its instruction to its ending. It neither resets nor grades. */
export class TurnLoop {
  /** Turns that the policy has taken. */
  steps = 0;
  private readonly calls: Call[] = [];
  private endsAt = Infinity;
  private leg = { index: -1, beganAt: 0 };
  private tokens = 0;
  private costUsd = 0;

  constructor(
    private readonly player: Player,
    private readonly limits: Limits,
    private readonly record: (step: EpisodeStep) => Promise<void>,
    private readonly operation: Operation,
  ) {}

  /** Null unless every call was counted, since a partial sum would be read as the total. */
  get spending(): Spending {
    const total = (read: (call: Call) => number | undefined): number | null => {
      const known = this.calls.flatMap((call) => read(call) ?? []);
      return known.length && known.length === this.calls.length ? sum(known) : null;
    };
    return {
      promptTokens: total((call) => call.usage?.promptTokens),
      completionTokens: total((call) => call.usage?.completionTokens),
      costUsd: total((call) => call.costUsd),
    };
  }

  async run(environment: Environment, instruction: string): Promise<Ending> {
    this.endsAt = Date.now() + (this.limits.maxTimeSec ?? Infinity) * 1000;
    await this.record({ source: "user", startedAt: Date.now(), message: instruction });
    let turn: Turn = { shown: instruction, state: environment.state() };
    for (;;) {
      this.operation.signal.throwIfAborted();
      const { leg, deadline = Infinity } = environment.state();
      if (leg !== this.leg.index) this.leg = { index: leg, beganAt: Date.now() };
      if (Date.now() >= deadline) {
        const transition = await this.submitAtDeadline(environment, leg);
        if (transition.done) return "timeout";
        turn = { shown: transition.output, state: environment.state() };
        continue;
      }
      const spent = this.spentBudget();
      if (spent) return spent;

      const [startedAt, start] = [Date.now(), performance.now()];
      const move = await this.choose(environment, turn, deadline);
      if (!move) continue;
      if (move.type === "stop") {
        if (move.note) await this.record({ source: "system", startedAt, message: move.note });
        const next = move.reason === "finished" ? undefined : await this.skipStep(environment);
        if (!next) return move.reason;
        turn = next;
        continue;
      }
      const begun = this.beginStep(move, turn, startedAt, secondsSince(start));
      turn = await this.perform(environment, move, begun);
      if (turn.transition?.done) return "submitted";
    }
  }

  private spentBudget(): Ending | undefined {
    const { maxSteps = Infinity, maxTokens = Infinity, maxCostUsd = Infinity } = this.limits;
    if (this.steps >= maxSteps) return "max-steps";
    if (Date.now() >= this.endsAt) return "max-time";
    if (this.tokens >= maxTokens) return "max-tokens";
    return this.costUsd >= maxCostUsd ? "max-cost" : undefined;
  }

  /** Undefined if time ran out first. A move that comes too late is never made. */
  private async choose(
    environment: Environment,
    turn: Turn,
    deadline: number,
  ): Promise<Move | undefined> {
    const { signal } = this.operation;
    const clock = new TurnClock(signal, {
      deadline: Math.min(deadline, this.endsAt),
      wholeMs: Math.min(deadline - this.leg.beganAt, (this.limits.maxTimeSec ?? Infinity) * 1000),
      hasReplied: this.calls.length > 0,
      giveBack: (ms) => {
        this.endsAt += ms;
        environment.extendTime(ms);
      },
    });
    try {
      const move = await this.player.next(turn, clock.signal, clock);
      this.count(move);
      return clock.isUp ? undefined : move;
    } catch (error) {
      if (signal.aborted || !clock.signal.aborted) throw error;
      if (clock.fault) throw clock.fault;
      return undefined;
    } finally {
      clock.stop();
    }
  }

  private count({ modelCall }: Move): void {
    if (!modelCall) return;
    const { usage, costUsd } = modelCall;
    this.calls.push({ usage, costUsd });
    this.tokens += usage ? usage.promptTokens + usage.completionTokens : 0;
    this.costUsd += costUsd ?? 0;
    const isUnguarded = !usage && (this.limits.maxTokens ?? this.limits.maxCostUsd) !== undefined;
    for (const message of [...modelCall.warnings, ...(isUnguarded ? [NO_USAGE] : [])]) {
      this.operation.report({ type: "note", message });
    }
  }

  private beginStep(move: Move, turn: Turn, startedAt: number, policySeconds: number): EpisodeStep {
    const { modelCall } = move;
    this.steps++;
    return {
      source: "agent",
      startedAt,
      message: modelCall?.message ?? move.note ?? "",
      call: modelCall,
      systemPrompt: modelCall?.systemPrompt,
      cutOff: modelCall?.cutOff || undefined,
      warnings: modelCall?.warnings.length ? modelCall.warnings : undefined,
      leg: turn.state.leg,
      policySeconds,
    };
  }

  private async perform(
    environment: Environment,
    move: Exclude<Move, { type: "stop" }>,
    step: EpisodeStep,
  ): Promise<Turn> {
    if (move.type === "miss") {
      await this.record({ ...step, shown: move.feedback });
      return { shown: move.feedback, state: environment.state() };
    }
    const start = performance.now();
    const transition = await environment
      .step(move.action, "agent")
      .catch(async (error: unknown) => {
        // The command that broke the episode is the one that a reader most wants to see.
        await this.record({ ...step, asked: move.action, seconds: secondsSince(start) });
        throw error;
      });
    const seconds = secondsSince(start);
    const { output, done, ...facts } = transition;
    const shown = this.player.present?.(transition) ?? output;
    await this.record({ ...step, ...facts, asked: move.action, shown, seconds });
    return { shown, transition, state: environment.state() };
  }

  /** A model that can do no more in one step of a task starts afresh in the next, if there is one. */
  private async skipStep(environment: Environment): Promise<Turn | undefined> {
    const { task, stepIndex, leg } = environment.state();
    if (!task || stepIndex + 1 >= task.steps.length) return undefined;
    const startedAt = Date.now();
    const { output: shown, done } = await environment.step(SUBMIT, "agent");
    const state = environment.state();
    const message = "The agent can do no more in this step of the task, so its work is submitted.";
    await this.record({ source: "system", startedAt, message, asked: SUBMIT, shown, leg });
    // A Contract may have blocked the submit.
    return done || state.leg === leg ? undefined : { shown, state };
  }

  private async submitAtDeadline(environment: Environment, leg: number): Promise<Transition> {
    const startedAt = Date.now();
    const transition = await environment.step(SUBMIT, "clock");
    const message = "Time is up. The work is graded as it stands.";
    const shown = transition.done ? undefined : transition.output;
    await this.record({ source: "system", startedAt, message, asked: SUBMIT, shown, leg });
    return transition;
  }
}
