import type { Action, Transition } from "../../environment/environment";
import type { Remarks } from "../../environment/grade";
import type { Move, Player, Turn } from "../../policy/policy";
import type { Outcome } from "../../runs/jobs/records";
import { remarksOf } from "../../runs/wording";
import { withCause } from "../../errors/causes";
import { EnvwrightError } from "../../errors/errors";
import { observationSchema, type Result } from "./protocol";

interface Waiter<T> {
  resolve: (value: T) => void;
  reject: (error: unknown) => void;
}

/**
 * Lets a client be the policy of an ordinary episode. The episode asks `next` for a move and the
 * client asks `act` for a result, and each waits for the other.
 */
export class ClientPlayer implements Player {
  steps = 0;
  isOver = false;
  /** Whether actions must be shell commands just now. */
  isTerminal = true;
  private leg = 0;
  private episodeWaits?: Waiter<Move>;
  private clientWaits?: Waiter<Result>;
  /** What came about while the client was not asking, as when its time ran out. */
  private news?: Result | Error;
  private unanswered?: Transition;

  constructor(
    private readonly task: string,
    private readonly abandoned: AbortSignal,
  ) {
    abandoned.addEventListener("abort", () => this.episodeWaits?.reject(abandoned.reason));
  }

  /** The first result, which answers the reset. */
  opening(): Promise<Result> {
    return this.act({});
  }

  /** An action that was chosen before some news is not taken. The news answers it. */
  act(action: Action): Promise<Result> {
    const { news, episodeWaits } = this;
    this.news = undefined;
    if (news) return news instanceof Error ? Promise.reject(news) : Promise.resolve(news);
    if (this.isOver) {
      return Promise.reject(
        new EnvwrightError("episode-over", "The episode is over.", "Send a reset for another."),
      );
    }
    this.episodeWaits = undefined;
    if (episodeWaits) this.steps++;
    return new Promise((resolve, reject) => {
      this.clientWaits = { resolve, reject };
      episodeWaits?.resolve({ type: "act", action });
    });
  }

  next({ shown, transition, state }: Turn, signal: AbortSignal): Promise<Move> {
    this.abandoned.throwIfAborted();
    signal.throwIfAborted();
    this.leg = state.leg;
    this.isTerminal = !state.actionSchema;
    this.unanswered = undefined;
    return new Promise((resolve, reject) => {
      this.episodeWaits = { resolve, reject };
      signal.addEventListener("abort", () => {
        this.episodeWaits = undefined;
        reject(signal.reason as Error);
      });
      const observation = this.observation(shown, transition?.exitCode);
      this.tell({ observation, reward: null, done: false });
    });
  }

  present(transition: Transition): string {
    this.unanswered = transition;
    return transition.output;
  }

  /** An episode without a reward ends in an error, which no client can mistake for a zero. */
  finish(outcome: Pick<Outcome, "reward" | "failure" | "ending"> & Remarks): void {
    const { reward, failure, ending } = outcome;
    this.isOver = true;
    const { output = "", exitCode } = this.unanswered ?? {};
    // The schema keeps only what a client may learn of the outcome.
    const observation = observationSchema.parse({
      ...this.observation(output, exitCode),
      ending,
      metadata: remarksOf(outcome).length ? outcome : undefined,
    });
    this.tell(
      failure ? EnvwrightError.from(withCause(failure)) : { observation, reward, done: true },
    );
  }

  private observation(output: string, exitCode?: number | null): Result["observation"] {
    return { output, exit_code: exitCode ?? null, task: this.task, leg: this.leg };
  }

  private tell(news: Result | Error): void {
    const { clientWaits } = this;
    this.clientWaits = undefined;
    if (!clientWaits) this.news = news;
    else if (news instanceof Error) clientWaits.reject(news);
    else clientWaits.resolve(news);
  }
}
