import path from "node:path";
import { EnvwrightError } from "../../core/use-cases/common";
import { readProposal } from "../../core/use-cases/proposals";
import type { App } from "../app";
import { choose } from "../ui/ask";
import { hasLostRow, urisOf } from "../ui/commands";
import { saveFilesIn } from "../ui/documents";
import { nameOfProposal } from "./proposal-rows";
import { allProposals, type ProjectProposal, proposalAt, proposalInFront } from "./tabs";

export function noProposal(which: string): EnvwrightError {
  return new EnvwrightError(
    "no-proposal",
    `There is no ${which} proposal.`,
    "Repair, rig, forge or evolve a task to get one.",
  );
}

/** The proposals that the arguments name, else the one in the editor, else the user's choice. */
export async function pickProposals(
  { projects }: App,
  args: unknown[],
  title: string,
  which: "waiting" | "decided" = "waiting",
): Promise<ProjectProposal[]> {
  await projects.current("proposals");
  const named = urisOf(args).flatMap((uri) => proposalAt(projects, uri) ?? []);
  if (named.length) return named;
  const fits = ({ proposal }: ProjectProposal): boolean =>
    !proposal.decision === (which === "waiting");
  const inFront = proposalInFront(projects);
  if (inFront && !hasLostRow(args) && fits(inFront)) return [inFront];
  const choices = allProposals(projects)
    .filter(fits)
    .map((value) => ({
      label: nameOfProposal(value.proposal),
      description: `${value.proposal.status}: ${value.proposal.title}`,
      value,
    }));
  if (!choices.length) throw noProposal(which);
  return [await choose(title, "Which proposal?", choices)];
}

/** The folders that accepting it writes. */
export function foldersOf({ project, proposal }: ProjectProposal): string[] {
  const places = proposal.members?.map((member) => member.path) ?? [proposal.target];
  return places.map((place) => path.resolve(project.root, place));
}

/** Saves its edits first, so that what is judged is what the user sees. */
export async function asEdited({ project, proposal }: ProjectProposal): Promise<ProjectProposal> {
  // An unsaved edit of a task that is to be replaced counts as a later edit too.
  await saveFilesIn([
    proposal.folder,
    ...(proposal.replaces ? foldersOf({ project, proposal }) : []),
  ]);
  return { project, proposal: await readProposal(await project.workspace(), proposal.id) };
}
