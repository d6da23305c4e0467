// The Frontier page: every task's rate, and a plan that is solved again as the reader types.
import { EnvwrightError, type Failure, toFailure } from "../errors/errors";
import { writeAtomic } from "../files/files";
import { forgeDetailsOf } from "../forge/details";
import type { Plan, PlanInput, PlanRequest } from "../forge/plan/plan";
import { gatherSeeds } from "../forge/plan/seeds";
import { solvePlan } from "../forge/plan/solve-plan";
import { type Funnel, funnelOf } from "../propose/funnel";
import type { Proposal } from "../review/proposals/proposal";
import { frontierCsv, type FrontierRow } from "../runs/views/frontier";
import type { Operation } from "../util/operation";
import type { Workspace } from "../workspace/workspace";

export { frontierRows } from "../runs/views/frontier";

export interface Solved {
  plan?: Plan;
  /** Why there is no plan, or why it leaves out the pins and bans, as when a pinned task was edited. */
  failure?: Failure;
}

/** Of all the children that a model has written for Forge. */
export function forgeFunnel(proposals: Proposal[]): Funnel | undefined {
  const children = proposals.filter((each) => forgeDetailsOf(each) && each.author.kind === "model");
  return children.length ? funnelOf(children) : undefined;
}

export function exportFrontier(file: string, rows: FrontierRow[]): Promise<void> {
  return writeAtomic(file, frontierCsv(rows));
}

const lastPolicies = new Map<string, string | undefined>();

/** Solves as often as the reader types, from one reading of the tasks. */
export class Planner {
  private readonly inputs = new Map<string | undefined, Promise<PlanInput>>();
  private latest?: AbortController;

  constructor(
    private readonly workspace: Workspace,
    private readonly folders: string[],
    private readonly report: Operation["report"],
    private readonly ratesFile?: string,
  ) {}

  /** Gives nothing if a later call has overtaken it. */
  async solve({
    policy,
    ...request
  }: PlanRequest & { policy?: string }): Promise<Solved | undefined> {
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
    const { workspace, folders, ratesFile, report } = this;
    // Later calls share this reading, so being overtaken does not end it.
    const operation = { signal: new AbortController().signal, report };
    const input = await gatherSeeds(workspace, { folders, policy, ratesFile }, operation);
    const isOfOtherTasks = ratesFile && !input.seeds.some(({ measured }) => measured);
    return isOfOtherTasks ? gatherSeeds(workspace, { folders: [], ratesFile }, operation) : input;
  }
}
