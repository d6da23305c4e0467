import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import type { Attachment } from "../../sandbox/sandbox";
import type { TaskStep } from "../../task/steps";
import { noContainer, type RemoteConfig, remoteOf } from "../../task/remote";
import { readInstruction, type Task } from "../../task/task";
import { BoundedBuffer } from "../../util/bounded-buffer";
import { EnvwrightError } from "../../errors/errors";
import { validate } from "../../files/files";
import type { Operation } from "../../util/operation";
import { isTable } from "../../files/toml";
import {
  type Action,
  type Checkpoint,
  type Environment,
  type EnvironmentState,
  isSubmit,
  type Origin,
  parseAction,
  SUBMIT,
  type Transition,
} from "../environment";
import type { Grade } from "../grade";
import type { Runtime } from "../runtime";
import type { TerminalOptions } from "../terminal";
import { RemoteConnection, type RemoteReply, type RemoteResult } from "./connection";
import { actionSchemaOf, namedServer, type RemoteServer } from "./server";

const MAX_OBSERVATION_BYTES = 32 * 1024;
const RETRY_WHEN_FULL_MS = 250;
/** A server may answer a submit with another leg. This bounds how often. */
const MOST_SUBMITS = 50;

const checkpointSchema = z.object({
  seed: z.number(),
  actions: z.array(z.record(z.string(), z.unknown())),
});

interface Episode extends z.infer<typeof checkpointSchema> {
  connection: RemoteConnection;
  actionSchema: Record<string, unknown>;
  observation: string;
  rewards: number[];
  /** Who ended it. The server has to give a reward only for an episode that it ended itself. */
  endedBy?: "server" | "submit" | "limit";
  deadline?: number;
  agentTimedOut: boolean;
}

/** A task that is played on an OpenEnv server, with that server's own actions. */
export class RemoteEnvironment implements Environment {
  private readonly config: RemoteConfig;
  private episode?: Episode;

  constructor(
    private readonly runtime: Pick<Runtime, "workspace" | "consent">,
    private readonly task: Task,
    private readonly options: TerminalOptions,
    private readonly operation: Operation,
  ) {
    this.config = remoteOf(task.config) as RemoteConfig;
  }

  async reset(seed: number): Promise<string> {
    await this.close();
    const { workspace, consent } = this.runtime;
    const server = namedServer(this.config.server, workspace.settings, consent);
    const actionSchema = await actionSchemaOf(server, this.operation.signal);
    const { connection, result } = await this.enter(server, seed);
    const blank = { actions: [], rewards: [], observation: "", agentTimedOut: false };
    this.episode = { connection, actionSchema, seed, ...blank };
    this.take(result);
    this.startClock();
    return this.observe();
  }

  async step(asked: Action, origin: Origin = "agent"): Promise<Transition> {
    const episode = this.current;
    if (episode.endedBy) return { output: "", exitCode: null, done: true };
    if (origin === "clock") {
      episode.agentTimedOut = true;
      return this.submitToTheEnd();
    }
    episode.actions.push(asked);
    const action = isSubmit(asked) ? this.config.submit : this.structured(asked);
    if (!action) {
      episode.endedBy = "submit";
      return { output: "", exitCode: null, done: true };
    }
    const { stepTimeoutSec = this.runtime.workspace.settings.run.step_timeout_sec } = this.options;
    const timeoutSec = isSubmit(asked) ? this.taskStep.verifier.timeoutSec : stepTimeoutSec;
    const limits = { timeoutSec, signal: this.operation.signal };
    const reply = await episode.connection.request("step", action, limits);
    if (reply.type === "error" && reply.data.code === "VALIDATION_ERROR" && !isSubmit(asked)) {
      const { message, errors } = reply.data;
      const causes = errors.map(({ loc, msg }) => `${loc.map(String).join(".")}: ${msg}`);
      const output = `That action is not valid: ${causes.join("; ") || message}`;
      return { output, exitCode: 1, done: false };
    }
    const result = resultOf(reply);
    if (origin === "stage") this.startClock();
    return { ...this.take(result), exitCode: 0, done: result.done };
  }

  /** Includes the latest observation, which shows what a Stage has done. */
  async observe(): Promise<string> {
    const instruction = await readInstruction(this.task, this.taskStep);
    return `${instruction.trim()}\n\nObservation:\n${this.current.observation}`;
  }

  async evaluate(): Promise<Grade> {
    const episode = this.current;
    await this.submitToTheEnd();
    const { rewards: given, agentTimedOut, endedBy, observation: output } = episode;
    const nothing = { exitCode: null, tests: [], flags: [], verifierFiles: [], artifacts: [] };
    const common = { task: this.task.name, output, agentTimedOut, ...nothing };
    if (!given.length && endedBy !== "submit") {
      const { failure } = new EnvwrightError(
        "no-reward",
        `The OpenEnv server "${this.config.server}" gave no reward in the whole episode.`,
        "Check the server, and the task's submit action if it has one.",
      );
      return { reward: null, failure, stepGrades: [{ ...common, failure }] };
    }
    const { reward: rule, pass_at: passAt } = this.config;
    const score = (rule === "last" ? given.slice(-1) : given).reduce((a, b) => a + b, 0);
    // Tenths that add up to 1 must pass, though their floating-point sum falls short.
    const rounded = Number(score.toPrecision(12));
    const reward = passAt === undefined ? rounded : Number(rounded >= passAt);
    const rewards = { reward, score: rounded };
    return { reward, rewards, stepGrades: [{ ...common, rewards }] };
  }

  extendTime(ms: number): void {
    if (this.current.deadline !== undefined) this.current.deadline += ms;
  }

  state(): EnvironmentState {
    const { deadline, actionSchema } = this.episode ?? {};
    return { leg: 0, stepIndex: 0, hasNextInstruction: false, staged: [], deadline, actionSchema };
  }

  /** The steps so far. Replaying them restores the state if the server is deterministic for a seed. */
  save(): Promise<Checkpoint> {
    const { seed, actions } = this.current;
    return Promise.resolve({ seed, actions: structuredClone(actions) });
  }

  async restore(checkpoint: Checkpoint): Promise<void> {
    const { seed, actions } = validate(checkpointSchema, checkpoint, "the checkpoint");
    await this.reset(seed);
    for (const action of actions) await this.step(action);
  }

  async close(): Promise<void> {
    const { episode } = this;
    this.episode = undefined;
    await episode?.connection.close();
  }

  openTerminal(): Promise<Attachment> {
    return Promise.reject(noContainer());
  }

  private get current(): Episode {
    if (this.episode) return this.episode;
    throw new EnvwrightError("not-started", "The episode has not started.", "Reset it first.");
  }

  private get taskStep(): TaskStep {
    return this.task.steps[0] as TaskStep;
  }

  /** Ends the episode on our side, even if the server does not report it as done. */
  private async submitToTheEnd(): Promise<Transition> {
    const episode = this.current;
    let last: Transition = { output: "", exitCode: null, done: true };
    for (let count = 0; !episode.endedBy && count < MOST_SUBMITS; count++) {
      last = await this.step(SUBMIT);
    }
    episode.endedBy ??= "limit";
    return { ...last, done: true };
  }

  /** Waits for a free session, as many servers take one at a time. */
  private async enter(
    server: RemoteServer,
    seed: number,
  ): Promise<{ connection: RemoteConnection; result: RemoteResult }> {
    const { signal } = this.operation;
    const timeoutSec = this.task.config.environment.build_timeout_sec;
    const giveUpAt = Date.now() + timeoutSec * 1000;
    for (;;) {
      const connection = await RemoteConnection.open(server, signal);
      try {
        const data = { seed, ...this.config.reset };
        const reply = await connection.request("reset", data, { timeoutSec, signal });
        const isFull = reply.type === "error" && reply.data.code === "CAPACITY_REACHED";
        if (!isFull || Date.now() > giveUpAt) return { connection, result: resultOf(reply) };
      } catch (error) {
        await connection.close();
        throw error;
      }
      await connection.close();
      this.operation.report({ type: "note", message: `${server.url} is full, so episodes wait.` });
      await sleep(RETRY_WHEN_FULL_MS, undefined, { signal });
    }
  }

  /** A prompt can only send text, so a command that holds JSON is taken as that action. */
  private structured(action: Action): Action {
    const { properties } = this.current.actionSchema;
    const takesCommands = isTable(properties) && "command" in properties;
    const isText = typeof action.command === "string" && Object.keys(action).length === 1;
    return (isText && !takesCommands ? parseAction(String(action.command)) : undefined) ?? action;
  }

  private take({ observation, reward, done }: RemoteResult): { output: string } {
    const episode = this.current;
    if (typeof reward === "number") episode.rewards.push(reward);
    if (done) episode.endedBy = "server";
    const { show = Object.keys(observation).filter((key) => key !== "metadata") } = this.config;
    const shown = Object.entries(observation).filter(([key]) => show.includes(key));
    const text = new BoundedBuffer(MAX_OBSERVATION_BYTES);
    text.push(Buffer.from(JSON.stringify(Object.fromEntries(shown))));
    episode.observation = text.contents().toString();
    return { output: episode.observation };
  }

  private startClock(): void {
    const { timeoutSec } = this.taskStep.agent;
    const scale = this.options.agentTimeoutMultiplier ?? 1;
    this.current.deadline = timeoutSec && Date.now() + timeoutSec * scale * 1000;
  }
}

function resultOf(reply: RemoteReply): RemoteResult {
  if (reply.type === "observation") return reply.data;
  const { code, message } = reply.data;
  throw new EnvwrightError(
    "server-error",
    `The OpenEnv server failed with ${code}: ${message.replace(/\.$/, "")}.`,
    "See the server's log.",
  );
}
