import type { Proposal } from "../../core/review/proposals/proposal";
import { printable, targetOf } from "../../core/use-cases/common";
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
import { type CliCommand, EXIT, type Outcome } from "../command";
import { formatDiff, lines, paragraphs } from "../format";
import { wholeNumber } from "../options";
import { formatProof } from "../repair/proof-text";
import { formatProposal, formatProposalList } from "./proposal-text";
import { proposerContextOf, type ProposerOptions } from "./writing";
import { describeFailure } from "../remedies";

function outcomeOf(proposal: Proposal, text = formatProposal(proposal)): Outcome {
  return { json: { proposals: [proposal] }, text };
}

function judgedOutcome(proposal: Proposal): Outcome {
  const exit = proposal.status === "ready" ? EXIT.done : EXIT.judgedFailed;
  return { ...outcomeOf(proposal), exit };
}

export function addCommands(program: CliCommand): void {
  const proposals = program
    .command("proposals")
    .description("review what Repair, Forge, the Rigger and Evolution propose");
  addReading(proposals);
  addJudging(proposals);
  addDeciding(proposals);
}

function addReading(parent: CliCommand): void {
  parent.define("list", "list all proposals").perform(async ({ workspace }) => {
    const list = await listProposals(workspace);
    const text = lines(
      list.proposals.length
        ? formatProposalList(list.proposals)
        : 'There are no proposals. "envwright repair", "forge", "rig" and "evolve" write them.',
      ...list.damaged.map(({ id, failure }) =>
        printable(`${id} is damaged. ${describeFailure(failure)}`),
      ),
    );
    return { json: list, text };
  });

  parent
    .define("show <id>", "show a proposal's reasons and evidence")
    .perform(async ({ workspace }, id: string) => {
      const { changes, diff, ...proposal } = await diffProposal(workspace, id);
      return outcomeOf(proposal, formatProposal(proposal, changes));
    });

  parent
    .define("diff <id>", "show what a proposal changes")
    .perform(async ({ workspace }, id: string) => {
      const proposal = await diffProposal(workspace, id);
      const diff = formatDiff(proposal.diff) || "No file differs.";
      // A patch tool skips what comes before the first file.
      return outcomeOf(proposal, paragraphs(formatProof(proposal), diff));
    });
}

function addJudging(parent: CliCommand): void {
  parent
    .define("new <task>", "start your own edit of a task, to verify before it replaces the task")
    .option("--reason <text>", "why, for the record")
    .perform(async ({ workspace }, task: string, options: { reason?: string }) =>
      outcomeOf(await proposeEdit(workspace, workspace.locate(task), options.reason)),
    );

  parent
    .define("validate <id>", "check a proposal's files as they are now")
    .with(judgingOptions)
    .performInContainers(async ({ runtime, operation }, id: string, options: ProposerOptions) =>
      judgedOutcome(await validateProposal(proposerContextOf(runtime, options), id, operation)),
    );

  parent
    .define("revise <id> <comment>", "send a comment back to the proposer, for a new proposal")
    .with(judgingOptions)
    .performInContainers(
      async ({ runtime, operation }, id: string, comment: string, options: ProposerOptions) => {
        const context = proposerContextOf(runtime, options);
        return judgedOutcome(await reviseProposal(context, { id, comment }, operation));
      },
    );
}

function judgingOptions(command: CliCommand): void {
  command
    .option("--policy <policy>", "the policy to measure with; default: the proposal's own")
    .option("--model <model>", "the model, where one is needed; default: the one in the settings")
    .option("--record <file>", "add the model's replies to a recording")
    .option("--probe <n>", "measure the pass rate with this many rollouts", wholeNumber(1));
}

function addDeciding(parent: CliCommand): void {
  parent
    .define("accept <id>", "add a ready proposal to the workspace, or put it in its task's place")
    .option("--force", "accept it despite its cautions")
    .option("--as <path>", "the folder to create, in place of the proposal's target")
    .perform(async ({ workspace }, id: string, options: { force?: boolean; as?: string }) => {
      const proposal = await acceptProposal(workspace, id, {
        force: options.force,
        target: options.as && workspace.locate(options.as),
      });
      const how = proposal.replaces ? "in place of" : "as";
      return outcomeOf(
        proposal,
        printable(`Accepted ${proposal.id} ${how} ${targetOf(proposal)}.`),
      );
    });

  parent
    .define("reject <id>", "decline a proposal")
    .option("--reason <text>", "why, for the record")
    .option("--rubric", "also make the reason a rubric for Evolution's reviewers")
    .perform(async ({ workspace }, id: string, options: { reason?: string; rubric?: boolean }) => {
      const { proposal, rubric, mayBecomeRubric } = await rejectProposal(workspace, id, options);
      const text = lines(
        `Rejected ${proposal.id}.`,
        rubric && `${rubric.file} now has the rubric ${rubric.name}.`,
        mayBecomeRubric && 'To hold later children to that, run "envwright rubrics add REASON".',
      );
      return outcomeOf(proposal, printable(text));
    });

  parent
    .define("undo <id>", "take back an acceptance or a rejection")
    .option(
      "--force",
      "for a repair of several tasks: leave those that were edited since as they are",
    )
    .perform(async ({ workspace }, id: string, options: { force?: boolean }) => {
      const proposal = await undoDecision(workspace, id, options);
      const text = `${proposal.id} is back in the queue, ${proposal.status}.`;
      return outcomeOf(proposal, printable(text));
    });
}
