// Has Harbor check a set-up, and run one trial with it.
import { mkdir, writeFile } from "node:fs/promises";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { EnvwrightError, toFailure } from "../errors/errors";
import type { HarborNeeds } from "../harness/harbor/write";
import type { SpecOrigin } from "../model/spec";
import type { HarborChoice, Provider } from "../policy/harbor";
import type { Budgets } from "../policy/policy";
import type { AtifStep } from "../runs/trajectory/atif";
import { sandboxName } from "../sandbox/docker/owner";
import type { Consent } from "../sandbox/sandbox";
import { TASK_FILE } from "../task/config";
import type { Task } from "../task/task";
import type { Operation } from "../util/operation";
import { SETTINGS_FILE, type Settings } from "../workspace/settings";
import { agentConfig } from "./config";
import { StepFollower } from "./follow";
import { findHarbor, inScratchFolder, runHarbor, type Variables } from "./program";
import { reasonIn } from "./refusal";
import { type HarborResult, readResult } from "./result";
import { HarborSandbox } from "./sandbox";
import { requireConsentToSettings } from "./settings-access";
import { requireConsentToTask } from "./task-access";
import { Redactor, variablesFor, withMore } from "./variables";

const LOOK_EVERY_MS = 1000;
const CHECK_WITHIN_MS = 180_000;
const CONFIG = "config.json";

/** Harbor's dry run wants a task. With this one, no fault of a real task can refuse the whole job. */
const EMPTY_TASK = {
  [TASK_FILE]: "",
  "instruction.md": "",
  "environment/Dockerfile": "FROM scratch\n",
  "tests/test.sh": "",
};

export interface HarborSetup {
  choice: HarborChoice;
  origin: SpecOrigin;
  provider: Provider;
  settings: Settings;
  consent: Consent;
}

export interface TrialRequest {
  task: Task;
  budgets: Budgets;
  /** Appended to the task's instruction. */
  advice?: string;
  /** For a task that was written with its harness: the agent's class, and what its hooks need. */
  hooks?: Pick<HarborNeeds, "agent" | "env">;
  addStep: (step: AtifStep) => Promise<void>;
}

export interface HarborTrial extends HarborResult {
  /** As Harbor ran it. A Chain has become steps. */
  task: Task;
  /** The agent's steps in each step of the task, where it left a trajectory. */
  legs: (AtifStep[] | undefined)[];
}

export class Harbor {
  private readonly sandbox: HarborSandbox;
  private readonly variables: Variables;
  private readonly redactor: Redactor;
  private isAccepted = false;

  /** Throws if the settings ask for more than the user has allowed. */
  constructor(private readonly setup: HarborSetup) {
    const { choice, origin, provider, settings, consent } = setup;
    this.sandbox = new HarborSandbox(choice, settings.docker);
    this.variables = variablesFor(choice, provider, consent);
    this.redactor = new Redactor(choice, this.variables, consent);
    requireConsentToSettings(choice, origin, this.variables, consent);
  }

  /** Throws if Harbor or its engine is missing, or it refuses the agent, its keys or the sandbox. */
  async check(): Promise<void> {
    await findHarbor();
    const { environment, variables } = await this.sandbox.open(this.variables);
    if (this.isAccepted) return;
    await inScratchFolder(async (folder) => {
      const task = path.join(folder, "task");
      for (const [name, text] of Object.entries(EMPTY_TASK)) {
        await mkdir(path.dirname(path.join(task, name)), { recursive: true });
        await writeFile(path.join(task, name), text);
      }
      const config = {
        agents: [agentConfig(this.setup.choice)],
        environment,
        tasks: [{ path: task }],
      };
      await writeFile(path.join(folder, CONFIG), JSON.stringify(config));
      const signal = AbortSignal.timeout(CHECK_WITHIN_MS);
      const exit = await runHarbor(["run", "--config", CONFIG, "--dry-run"], {
        folder,
        variables,
        signal,
      });
      if (!exit.ok) throw this.refusal(exit.output);
    });
    this.isAccepted = true;
  }

  async run(request: TrialRequest, operation: Operation): Promise<HarborTrial> {
    const { task, budgets, advice, hooks, addStep } = request;
    const { choice, consent, settings } = this.setup;
    const { sandbox, redactor } = this;
    const { environment, variables, isOffline } = await sandbox.open(
      withMore(this.variables, hooks?.env),
    );
    const model = await requireConsentToTask(task, {
      consent,
      variables,
      isLocal: sandbox.isLocal,
    });
    if (isOffline) {
      const message =
        "This engine has no network, so tasks that allow the internet run without it.";
      operation.report({ type: "note", message });
    }
    const name = sandboxName(task.name);
    return inScratchFolder(async (folder) => {
      const config = {
        task: { path: task.folder },
        trial_name: name,
        trials_dir: folder,
        agent: { ...agentConfig(choice, budgets, task), name: hooks?.agent ?? choice.agent },
        agent_timeout_multiplier: budgets.agentTimeoutMultiplier,
        environment: {
          ...environment,
          extra_docker_compose: await sandbox.overlays(folder, name, task, model),
        },
        extra_instructions: advice ? [advice] : [],
      };
      await writeFile(path.join(folder, CONFIG), JSON.stringify(config));
      const trialFolder = path.join(folder, name);
      const stepNames = task.steps.map((step) => step.name);
      const follower = new StepFollower(trialFolder, stepNames, (step) =>
        addStep(redactor.data(step)),
      );
      const { output } = await following(follower, operation.signal, (signal) =>
        runHarbor(["trial", "start", "--config", CONFIG], { folder, variables, signal }),
      ).finally(() => this.removeLeftovers(name, operation));
      const legs = follower.legs.map((steps) => steps && redactor.data(steps));
      const result = await readResult({
        folder: trialFolder,
        task,
        legs,
        rewardKey: settings.reward_key,
        redactor,
      });
      if (!result) throw this.refusal(output);
      return { ...result, task, legs };
    });
  }

  private async removeLeftovers(name: string, { report }: Operation): Promise<void> {
    await this.sandbox.removeLeftovers(name).catch((error: unknown) => {
      const message = `A container may be left: ${toFailure(error).message}`;
      report({ type: "note", message, action: { kind: "clean" } });
    });
  }

  private refusal(output: string): EnvwrightError {
    const { choice, consent, provider } = this.setup;
    const reason = reasonIn(this.redactor.text(output));
    const message = `Harbor refuses to run ${choice.agent}: ${reason}`;
    const isHeldBack = (name: string): boolean =>
      !consent.variables.includes(name) &&
      !!(name === provider.keyName ? provider.key : process.env[name]);
    const variable = reason.match(/\b[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\b/g)?.find(isHeldBack);
    if (variable) {
      const remedy = `${variable} is set, but Harbor gets a key only with your consent.`;
      return new EnvwrightError("needs-consent", message, remedy, {
        action: { kind: "allow-host-access", variable },
      });
    }
    const remedy = `Check the policy's name, and [harbor] in ${SETTINGS_FILE}. Harbor sees only the variables that you allow.`;
    return new EnvwrightError("harbor-refused", message, remedy);
  }
}

/** Passes on steps for as long as `work` takes. If one cannot be saved, `work` is stopped first. */
async function following<T>(
  follower: StepFollower,
  signal: AbortSignal,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const stop = new AbortController();
  const running = work(AbortSignal.any([signal, stop.signal]));
  const ended = running.then(
    () => true,
    () => true,
  );
  try {
    while (!(await Promise.race([ended, sleep(LOOK_EVERY_MS, false)]))) await follower.catchUp();
  } finally {
    stop.abort();
    await ended;
  }
  const result = await running;
  await follower.catchUp();
  return result;
}
