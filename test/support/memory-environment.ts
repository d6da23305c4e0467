import path from "node:path";
import pLimit from "p-limit";
import {
  type Action,
  type Environment,
  isSubmit,
  type Origin,
  type Transition,
} from "../../extension/core/environment/environment";
import type { Grade, Remarks } from "../../extension/core/environment/grade";
import type { EpisodeHost } from "../../extension/core/rollout/host";
import { oracleCommands, SOLVE_SCRIPT } from "../../extension/core/task/oracle";
import { loadTask, readInstruction, type Task } from "../../extension/core/task/task";
import { Workspace } from "../../extension/core/workspace/workspace";
import { type Files, taskFiles, tempFolder } from "./workspace";

export interface MemoryOptions {
  /** Answers a command. By default each succeeds and prints "ran COMMAND". */
  answer?: (command: string) => Partial<Transition> | Promise<Partial<Transition>>;
  /** The agent's time for each leg. */
  legMs?: number;
  /** What the grader makes of the commands. A cheat and a loss score 0. */
  remarks?: (commands: string[]) => Remarks;
}

/** A task without a container. It runs nothing, and gives 1 if it was sent all the oracle's work. */
export class MemoryEnvironment implements Environment {
  readonly commands: string[] = [];
  readonly origins: Origin[] = [];
  isClosed = false;
  private staged: string[] = [];
  private stepIndex = 0;
  private deadline: number | undefined;

  constructor(
    private readonly task: Task,
    private readonly options: MemoryOptions = {},
  ) {}

  reset(): Promise<string> {
    return this.begin(0);
  }

  private begin(stepIndex: number): Promise<string> {
    this.stepIndex = stepIndex;
    this.staged = [];
    this.deadline = this.options.legMs && Date.now() + this.options.legMs;
    return this.observe();
  }

  async step(action: Action, origin: Origin = "agent"): Promise<Transition> {
    this.origins.push(origin);
    if (isSubmit(action)) {
      const done = !this.state().hasNextInstruction;
      return { output: done ? "" : await this.begin(this.stepIndex + 1), exitCode: null, done };
    }
    const command = String(action.command);
    const encoded = /^base64 -d .*<<< (\S+)/.exec(command)?.[1];
    this.commands.push(encoded ? Buffer.from(encoded, "base64").toString().trim() : command);
    if (origin === "stage") this.staged.push(command);
    const answer = await this.options.answer?.(command);
    return { output: `ran ${command}`, exitCode: 0, done: false, ...answer };
  }

  observe(): Promise<string> {
    return readInstruction(this.task, this.task.steps[this.stepIndex]!);
  }

  async evaluate(): Promise<Grade> {
    const { task, commands } = this;
    const needed = await Promise.all(task.steps.map((taskStep) => oracleCommands(task, taskStep)));
    const isSolved =
      commands.filter((command) => command === SOLVE_SCRIPT).length === task.steps.length ||
      needed.flat().every(({ text, role }) => role !== "work" || commands.includes(text));
    const remarks = this.options.remarks?.(commands) ?? {};
    const rewards = { reward: Number(isSolved && !remarks.cheat && !remarks.loss) };
    const passed = { name: "test_outputs.py::test_answer", status: "passed" } as const;
    const tests = remarks.cheat ? [passed] : [];
    const empty = { tests, flags: [], verifierFiles: [], artifacts: [] };
    const leg = { task: task.name, rewards, exitCode: 0, output: "checked", agentTimedOut: false };
    return {
      reward: rewards.reward,
      rewards,
      ...remarks,
      stepGrades: [{ ...leg, ...empty, ...remarks }],
    };
  }

  state() {
    const { task, stepIndex, staged, deadline } = this;
    return {
      leg: stepIndex,
      stepIndex,
      hasNextInstruction: stepIndex + 1 < task.steps.length,
      task,
      staged,
      deadline,
    };
  }

  extendTime(ms: number): void {
    if (this.deadline) this.deadline += ms;
  }

  async save() {
    return { commands: [...this.commands] };
  }

  async restore(checkpoint: Record<string, unknown>): Promise<void> {
    await this.reset();
    for (const command of checkpoint.commands as string[]) await this.step({ command });
  }

  async close(): Promise<void> {
    this.isClosed = true;
  }
}

export function memoryHost(workspace: Workspace, options: MemoryOptions = {}, jobs = 4) {
  const opened: MemoryEnvironment[] = [];
  const host: EpisodeHost<MemoryEnvironment> = {
    workspace,
    jobs,
    withSlot: pLimit(jobs),
    check: async () => undefined,
    open: (task) => opened[opened.push(new MemoryEnvironment(task, options)) - 1]!,
  };
  return { ...host, opened };
}

export const FOUR_COMMANDS = "#!/bin/bash\nset -e\ncd /app\none\ntwo\nthree\nfour\n";

/** A workspace with the task `tasks/a`, whose oracle is `FOUR_COMMANDS`, and a host for it. */
export async function memoryWorkspace(files: Files = {}, options: MemoryOptions = {}) {
  const root = tempFolder({
    ...taskFiles("tasks/a", { "solution/solve.sh": FOUR_COMMANDS }),
    ...files,
  });
  const workspace = await Workspace.open(root);
  const task = await loadTask(path.join(root, "tasks/a"));
  return { root, workspace, task, host: memoryHost(workspace, options) };
}
