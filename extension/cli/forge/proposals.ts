import type { Command } from "commander";
import type { Proposal } from "../../core/review/proposals/proposal";
import type { ProposerContext } from "../../core/review/proposals/validate";
import { printable } from "../../core/use-cases/common";
import { typedModel, typedPolicy } from "../../core/use-cases/policies";
import {
  acceptProposal,
  diffProposal,
  listProposals,
  rejectProposal,
  undoDecision,
} from "../../core/use-cases/proposals";
import {
  proposeEdit,
  reviseProposal,
  validateProposal,
} from "../../core/use-cases/validate-proposals";
import type { Workspace } from "../../core/workspace/workspace";
import { formatDiff } from "../format";
import { type ContainerOptions, runtimeFor, wholeNumber, withContainerOptions } from "../options";
import { type CommonOptions, defineCommand, EXIT, type Outcome, perform } from "../perform";
import { formatProposal, formatProposalList } from "./proposal-text";
import { describeFailure } from "../remedies";

export interface ProposerOptions extends ContainerOptions {
  model?: string;
  policy?: string;
  probe?: number;
  record?: string;
}

export function proposerContextOf(workspace: Workspace, options: ProposerOptions): ProposerContext {
  const { model, policy, probe, record } = options;
  return {
    runtime: runtimeFor(workspace, options),
    access: { record },
    model: typedModel(model),
    policy: typedPolicy(policy),
    trials: probe,
  };
}

function outcomeOf(proposal: Proposal, text: string): Outcome {
  return { json: { proposals: [proposal] }, text };
}

function judgedOutcome(proposal: Proposal): Outcome {
  const exit = proposal.status === "ready" ? EXIT.done : EXIT.judgedFailed;
  return { ...outcomeOf(proposal, formatProposal(proposal)), exit };
}

export function addProposalCommands(program: Command): void {
  const proposals = program
    .command("proposals")
    .description("review what Forge, the Rigger and Evolution propose");
  addReading(proposals);
  addJudging(proposals);
  addDeciding(proposals);
}

function addReading(parent: Command): void {
  defineCommand(parent, "list", "list all proposals").action((options: CommonOptions) =>
    perform(options, async ({ workspace }) => {
      const list = await listProposals(workspace);
      const lines = [
        list.proposals.length
          ? formatProposalList(list.proposals)
          : 'There are no proposals. "envwright forge", "rig" and "evolve" write them.',
        ...list.damaged.map(({ id, failure }) =>
          printable(`${id} is damaged. ${describeFailure(failure)}`),
        ),
      ];
      return { json: list, text: lines.join("\n") };
    }),
  );

  defineCommand(parent, "show <id>", "show a proposal's reasons and evidence").action(
    (id: string, options: CommonOptions) =>
      perform(options, async ({ workspace }) => {
        const { changes, diff, ...proposal } = await diffProposal(workspace, id);
        return outcomeOf(proposal, formatProposal(proposal, changes));
      }),
  );

  defineCommand(parent, "diff <id>", "show what a proposal changes").action(
    (id: string, options: CommonOptions) =>
      perform(options, async ({ workspace }) => {
        const proposal = await diffProposal(workspace, id);
        return outcomeOf(proposal, formatDiff(proposal.diff) || "No file differs.");
      }),
  );
}

function addJudging(parent: Command): void {
  defineCommand(
    parent,
    "new <task>",
    "start your own edit of a task, to verify before it replaces the task",
  )
    .option("--reason <text>", "why, for the record")
    .action((task: string, options: CommonOptions & { reason?: string }) =>
      perform(options, async ({ workspace }) => {
        const proposal = await proposeEdit(workspace, workspace.locate(task), options.reason);
        return outcomeOf(proposal, formatProposal(proposal));
      }),
    );

  const judging = (usage: string, description: string): Command =>
    withContainerOptions(defineCommand(parent, usage, description))
      .option("--policy <policy>", "the policy to measure with; default: the proposal's own")
      .option("--model <model>", "the model, where one is needed; default: the one in the settings")
      .option("--record <file>", "add the model's replies to a recording")
      .option("--probe <n>", "measure the pass rate with this many rollouts", wholeNumber(1));

  judging("validate <id>", "check a proposal's files as they are now").action(
    (id: string, options: ProposerOptions) =>
      perform(options, async ({ workspace, operation }) => {
        const context = proposerContextOf(workspace, options);
        return judgedOutcome(await validateProposal(context, id, operation));
      }),
  );

  judging(
    "revise <id> <comment>",
    "send a comment back to the proposer, for a new proposal",
  ).action((id: string, comment: string, options: ProposerOptions) =>
    perform(options, async ({ workspace, operation }) => {
      const context = proposerContextOf(workspace, options);
      return judgedOutcome(await reviseProposal(context, { id, comment }, operation));
    }),
  );
}

function addDeciding(parent: Command): void {
  defineCommand(
    parent,
    "accept <id>",
    "add a ready proposal to the workspace, or put it in its task's place",
  )
    .option("--force", "accept it despite its cautions")
    .option("--as <path>", "the folder to create, in place of the proposal's target")
    .action((id: string, options: CommonOptions & { force?: boolean; as?: string }) =>
      perform(options, async ({ workspace }) => {
        const proposal = await acceptProposal(workspace, id, {
          force: options.force,
          target: options.as && workspace.locate(options.as),
        });
        return outcomeOf(
          proposal,
          printable(
            `Accepted ${proposal.id} ${proposal.replaces ? "in place of" : "as"} ${proposal.target}.`,
          ),
        );
      }),
    );

  defineCommand(parent, "reject <id>", "decline a proposal")
    .option("--reason <text>", "why, for the record")
    .option("--rubric", "also make the reason a rubric for Evolution's reviewers")
    .action((id: string, options: CommonOptions & { reason?: string; rubric?: boolean }) =>
      perform(options, async ({ workspace }) => {
        const { proposal, rubric, mayBecomeRubric } = await rejectProposal(workspace, id, options);
        const lines = [
          `Rejected ${proposal.id}.`,
          rubric && `${rubric.file} now has the rubric ${rubric.name}.`,
          mayBecomeRubric && 'To hold later children to that, run "envwright rubrics add REASON".',
        ];
        return outcomeOf(proposal, printable(lines.filter(Boolean).join("\n")));
      }),
    );

  defineCommand(parent, "undo <id>", "take back an acceptance or a rejection").action(
    (id: string, options: CommonOptions) =>
      perform(options, async ({ workspace }) => {
        const proposal = await undoDecision(workspace, id);
        return outcomeOf(
          proposal,
          printable(`${proposal.id} is back in the queue, ${proposal.status}.`),
        );
      }),
  );
}
