import * as vscode from "vscode";
import type { Proposal } from "../../core/review/proposals/proposal";
import { plural } from "../../core/use-cases/common";
import type { Project } from "../projects/project";
import { nameOfProposal } from "../review/proposal-rows";
import { execute } from "../ui/commands";
import { showReport } from "../ui/documents";
import { inBackground } from "../ui/failures";
import { notify, type Offers } from "../ui/notify";

interface ProposerResult {
  proposals: Proposal[];
  /** What gave no proposal, a sentence each. */
  troubles: string[];
  cost?: string;
  /** Set where the run stopped early, and can be taken up again. */
  goOn?: () => Promise<void>;
}

export function announceProposals(
  project: Project,
  { proposals, troubles, cost, goOn }: ProposerResult,
  more: Offers = {},
): void {
  project.changed(...proposals.map(({ folder }) => folder));
  const [first, second] = proposals;
  const ready = proposals.filter(({ status }) => status === "ready");
  const news = second
    ? `${plural(proposals.length, "proposal")}, ${ready.length} ready.`
    : first && `${nameOfProposal(first)}: ${first.status}. ${first.summary}`;
  const offers: Offers = {};
  if (first) {
    offers.Review = async () => {
      await vscode.commands.executeCommand("envwright.review.focus");
      await execute("reviewProposal", (ready[0] ?? first).folder);
    };
  }
  if (troubles.length > 1) offers.Details = () => showReport("Not proposed", troubles.join("\n\n"));
  Object.assign(offers, more, goOn && { "Go On": () => inBackground(goOn()) });
  const rest = troubles.length > 1 ? `And ${troubles.length - 1} more.` : undefined;
  const message = [news ?? "No proposal.", troubles[0], rest, cost].filter(Boolean).join(" ");
  notify(ready.length && !troubles.length ? "info" : "warning", message, offers);
}
