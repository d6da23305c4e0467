import { parse } from "unbash";
import { type Action, type Environment, SUBMIT } from "../../environment/environment";
import type { Grade } from "../../environment/grade";
import type { TerminalOptions } from "../../environment/terminal";
import { walk } from "../../task/shell";
import type { Task } from "../../task/task";
import { describeFailure } from "../../errors/errors";
import { plural, printable } from "../../util/text";
import type { Harness } from "../load";
import { type HarnessedTurn, harnessedTurn } from "./turn";
import { layerTitle } from "../view";

const SUBMIT_WORD = "submit";

/** Text for a terminal to print, free of escapes. The role says how to colour it. */
export interface PlayLine {
  role: "shown" | "hook" | "note";
  text: string;
}

export type Paints = Partial<Record<PlayLine["role"], (text: string) => string>>;

/** Marks what the hooks did, so that it stands out without colour too. */
export function formatLines(lines: PlayLine[], paints: Paints = {}): string {
  const marked = ({ role, text }: PlayLine): string =>
    role === "hook" ? text.replace(/^/gm, "» ") : text;
  return lines.map((each) => `${paints[each.role]?.(marked(each)) ?? marked(each)}\n`).join("");
}

export interface PlayOptions {
  /** Makes the plain environment of a task. */
  open: (task: Task, options: Pick<TerminalOptions, "interruption">) => Environment;
  seed: number;
  maxSteps: number;
}

/**
 * An episode in which a person is the agent. Show `opening`, call `type` for each line until `grade`
 * is set, and `close` in any case. A person is not held to the agent's time limit.
 */
export class PlaySession {
  readonly turns: HarnessedTurn[] = [];
  opening: PlayLine[] = [];
  grade?: Grade;
  private readonly environment: Environment;
  private unfinished: string[] = [];
  /** Set for the person's own command. What a Stage runs after a submit is not theirs to stop. */
  private running?: AbortController;

  private constructor(
    private readonly harness: Harness,
    task: Task,
    private readonly options: PlayOptions,
  ) {
    const own = { interruption: () => this.running?.signal };
    this.environment = harness.wrap(task, (leg) => withoutTimeLimit(options.open(leg, own)));
  }

  get prompt(): string {
    return this.unfinished.length ? "> " : `[${this.turns.length + 1}/${this.options.maxSteps}] $ `;
  }

  static async start(harness: Harness, task: Task, options: PlayOptions): Promise<PlaySession> {
    const session = new PlaySession(harness, task, options);
    const instruction = await session.environment
      .reset(options.seed)
      .catch(async (error: unknown) => {
        await session.close();
        throw error;
      });
    const layers = harness.layers.map(layerTitle).join(", ") || "no layers";
    session.opening = [
      line("note", `You are the agent in ${harness.name}: ${layers}.`),
      line("note", `Type commands, then "${SUBMIT_WORD}" to be graded.`),
      ...session.stagedLines(),
      line("shown", instruction),
    ];
    return session;
  }

  /** Takes one line. A command that spans lines runs once it is whole. */
  async type(input: string): Promise<PlayLine[]> {
    const command = [...this.unfinished, input].join("\n");
    this.unfinished = isUnfinished(command) ? [command] : [];
    if (this.unfinished.length || !command.trim()) return [];
    return this.act(command.trim() === SUBMIT_WORD ? SUBMIT : { command });
  }

  /** As Ctrl-C does in a shell: stops the command that runs, or drops the one that was begun. */
  interrupt(): void {
    this.running?.abort();
    this.unfinished = [];
  }

  /** Grades the episode as it stands. */
  async finish(): Promise<PlayLine[]> {
    this.grade ??= await this.environment.evaluate();
    const { reward, failure } = this.grade;
    const turns = plural(this.turns.length, "turn");
    return [line("note", failure ? describeFailure(failure) : `Reward ${reward} after ${turns}.`)];
  }

  close(): Promise<void> {
    return this.environment.close();
  }

  private async act(action: Action): Promise<PlayLine[]> {
    const { leg } = this.environment.state();
    this.running = action === SUBMIT ? undefined : new AbortController();
    const transition = await this.environment
      .step(action)
      .finally(() => (this.running = undefined));
    const turn = harnessedTurn(this.harness, this.turns.length + 1, action, transition);
    this.turns.push(turn);
    const lines = turnLines(turn);
    if (transition.done) return [...lines, ...(await this.finish())];
    if (this.environment.state().leg !== leg) lines.push(...this.stagedLines());
    if (this.turns.length < this.options.maxSteps) return lines;
    return [...lines, line("note", "No turns are left."), ...(await this.finish())];
  }

  private stagedLines(): PlayLine[] {
    return this.environment.state().staged.map((command) => line("hook", `Stage ran: ${command}`));
  }
}

/** The task takes a person's steps as it takes a Stage's: they use none of the agent's time. */
function withoutTimeLimit(inner: Environment): Environment {
  return {
    step: (action) => inner.step(action, "stage"),
    reset: (seed) => inner.reset(seed),
    observe: () => inner.observe(),
    evaluate: () => inner.evaluate(),
    state: () => inner.state(),
    extendTime: (ms) => inner.extendTime(ms),
    save: () => inner.save(),
    restore: (checkpoint) => inner.restore(checkpoint),
    close: () => inner.close(),
  };
}

function line(role: PlayLine["role"], text: string): PlayLine {
  return { role, text: printable(text).trimEnd() };
}

/** What the hooks did, and then what the agent sees. */
export function turnLines({ asked, ran, raw, shown, firings }: HarnessedTurn): PlayLine[] {
  const lines = firings.map(({ text }) => line("hook", `${text}.`));
  if (ran !== null && ran !== asked) lines.push(line("hook", `Ran instead: ${ran}`));
  if (raw && (raw.output !== shown.output || raw.exitCode !== shown.exitCode) && firings.length) {
    const code = raw.exitCode === null ? "" : ` (exit code ${raw.exitCode})`;
    lines.push(line("hook", `Before the hooks${code}:\n${raw.output}`));
  }
  if (shown.output.trim()) lines.push(line("shown", shown.output));
  if (shown.exitCode) lines.push(line("note", `Exit code ${shown.exitCode}.`));
  return lines;
}

/** Whether bash would ask for another line. */
function isUnfinished(command: string): boolean {
  const script = parse(command);
  const errors = (script.errors ?? []).map(({ message }) => message);
  if (errors.some((message) => message.startsWith("unexpected"))) return false;
  const open: unknown[] = errors.filter((message) => /^(expected|unterminated)/.test(message));
  walk(script, (node) => {
    if (node.type === "HereDoc" && !node.closing) open.push(node);
  });
  return open.length > 0 || /(?<!\\)(\\\\)*\\$/.test(command);
}
