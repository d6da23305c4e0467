import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import {
  type Action,
  type Checkpoint,
  type Environment,
  type EnvironmentState,
  type Intervention,
  isSubmit,
  type Origin,
  type Transition,
} from "../../environment/environment";
import type { Grade } from "../../environment/grade";
import { innerCheckpointSchema, readCheckpoint } from "./checkpoint";
import type { HookModule } from "../hooks/compile";
import { hookRecordSchema, HookSession } from "../hooks/session";

const checkpointSchema = z.object({
  version: z.literal(1),
  layer: z.literal("contract"),
  hooks: hookRecordSchema,
  inner: innerCheckpointSchema,
});

/** Passes each action, result and observation through a module's hooks. */
export class Contract implements Environment {
  private readonly hooks: HookSession;

  constructor(
    private readonly inner: Environment,
    module: HookModule,
    private readonly layer: number,
  ) {
    this.hooks = new HookSession(module);
  }

  async reset(seed: number): Promise<string> {
    // Hooks first: a module that cannot load should not cost a container.
    await this.hooks.start(`hooks:${seed}:${this.layer}`);
    return this.hooks.filterObservation(await this.inner.reset(seed));
  }

  async step(asked: Action, origin: Origin = "agent"): Promise<Transition> {
    const isTerminal = this.inner.state().task !== undefined;
    const choice =
      origin === "clock" ? { action: asked } : await this.hooks.filterAction(asked, isTerminal);
    const action = "block" in choice ? asked : choice.action;
    const transition =
      "block" in choice ? await this.block(choice.block) : await this.pass(asked, action, origin);
    // Only the agent's own turns count as steps and enter the history.
    if (origin === "agent") this.hooks.endTurn(action, transition, "block" in choice);
    return transition;
  }

  private async block(reason: string): Promise<Transition> {
    // Nothing ran, so the observation that follows the reason starts out empty.
    const observation = await this.hooks.filterObservation("");
    return {
      output: [`Blocked: ${reason}`, observation].filter(Boolean).join("\n"),
      exitCode: null,
      done: false,
      harness: {
        ran: null,
        raw: null,
        interventions: [{ layer: this.layer, kind: "blocked", reason }],
      },
    };
  }

  private async pass(asked: Action, action: Action, origin: Origin): Promise<Transition> {
    const answer = await this.inner.step(action, origin);
    const raw = { output: answer.output, exitCode: answer.exitCode };
    const isUnseen = answer.done && isSubmit(action);
    const result =
      isUnseen || origin === "clock" ? raw : await this.hooks.modifyTransition(action, raw);
    const output = isUnseen
      ? raw.output
      : await this.hooks.filterObservation(result.output, action);
    const change = (kind: Intervention["kind"], from: unknown, to: unknown): Intervention[] =>
      isDeepStrictEqual(from, to) ? [] : [{ layer: this.layer, kind }];
    const interventions = [
      ...change("changed-action", asked, action),
      ...(answer.harness?.interventions ?? []),
      ...change("changed-result", raw, result),
      ...change("changed-text", result.output, output),
    ];
    if (!interventions.length) return answer;
    const harness = { ran: action, raw, ...answer.harness, interventions };
    return { ...answer, output, exitCode: result.exitCode, harness };
  }

  async observe(): Promise<string> {
    return this.hooks.filterObservation(await this.inner.observe());
  }

  evaluate(): Promise<Grade> {
    return this.inner.evaluate();
  }

  state(): EnvironmentState {
    return this.inner.state();
  }

  extendTime(ms: number): void {
    this.inner.extendTime(ms);
  }

  async save(): Promise<Checkpoint> {
    const inner = await this.inner.save();
    return { version: 1, layer: "contract", hooks: this.hooks.save(), inner };
  }

  async restore(checkpoint: Checkpoint): Promise<void> {
    const { hooks, inner } = readCheckpoint(checkpointSchema, checkpoint);
    await this.hooks.restore(hooks);
    await this.inner.restore(inner);
  }

  async close(): Promise<void> {
    await this.hooks.close();
    await this.inner.close();
  }
}
