import type { Aims, Solved } from "../../../webview/frontier/contract";
import type { PlanInput } from "../../core/forge/plan/plan";
import { gatherSeeds } from "../../core/forge/plan/seeds";
import { solvePlan } from "../../core/forge/plan/solve-plan";
import { EnvwrightError, toFailure } from "../../core/use-cases/common";
import type { Workspace } from "../../core/workspace/workspace";
import { logEvent } from "../ui/log";

const lastPolicies = new Map<string, string | undefined>();

/** Solves as often as the reader types, from one reading of the tasks. */
export class Planner {
  private readonly inputs = new Map<string | undefined, Promise<PlanInput>>();
  private latest?: AbortController;

  constructor(
    private readonly workspace: Workspace,
    private readonly folders: string[],
    private readonly ratesFile?: string,
  ) {}

  /** Gives nothing if a later call has overtaken it. */
  async solve({ policy, ...request }: Aims): Promise<Solved | undefined> {
    this.latest?.abort();
    const { signal } = (this.latest = new AbortController());
    try {
      const input = await this.inputFor(policy);
      try {
        return { plan: await solvePlan(input, request, signal) };
      } catch (error) {
        if (!(error instanceof EnvwrightError)) throw error;
        const plan = await solvePlan(input, { ...request, pins: [], bans: [] }, signal);
        return { plan, failure: error.failure };
      }
    } catch (error) {
      return signal.aborted ? undefined : { failure: toFailure(error) };
    }
  }

  /** Reads the tasks ahead, for the policy that was last planned with. */
  async prepare(usualPolicy: string | undefined): Promise<void> {
    // A fault shows when the page asks for its plan.
    await this.inputFor(lastPolicies.get(this.key) ?? usualPolicy).catch(() => undefined);
  }

  private get key(): string {
    return this.ratesFile ?? this.workspace.root;
  }

  private inputFor(policy: string | undefined): Promise<PlanInput> {
    lastPolicies.set(this.key, policy);
    const input = this.inputs.get(policy) ?? this.gather(policy);
    this.inputs.set(policy, input);
    return input;
  }

  private async gather(policy: string | undefined): Promise<PlanInput> {
    const { workspace, folders, ratesFile } = this;
    // Later calls share this reading, so being overtaken does not end it.
    const operation = { signal: new AbortController().signal, report: logEvent };
    const input = await gatherSeeds(workspace, { folders, policy, ratesFile }, operation);
    const isOfOtherTasks = ratesFile && !input.seeds.some(({ measured }) => measured);
    return isOfOtherTasks ? gatherSeeds(workspace, { folders: [], ratesFile }, operation) : input;
  }
}
