// Turns the repairs of single tasks into proposals. Tasks with the same diff share one.
import path from "node:path";
import { Diff } from "../review/proposals/carry";
import type { Judgement, Member } from "../review/proposals/proposal";
import type { NewProposal } from "../review/proposals/store";
import { sum } from "../runs/rates/statistics";
import { hashTask, type TaskHashes } from "../task/hash";
import { loadTask } from "../task/task";
import { groupBy } from "../util/group";
import { plural } from "../util/text";
import { templateOfTask } from "../verify/enrich";
import type { Bench } from "./bench";
import { REPAIR, type RepairDetails } from "./details";
import type { Outcome } from "./outcome";

/** More than these would make it another diff than the one that the reviewer reads. */
const MOST_OWN_LINES = 6;
/** A task is compared with at most this many groups, which keeps the work linear. */
const MOST_TRIES = 8;

/** One task's repair. The hashes are those of the task. */
export interface Repaired extends TaskHashes, Omit<Outcome, "judgement"> {
  task: string;
  /** The repaired files. */
  files: string;
  judgement: Judgement;
  /** Where its diff differs from that of the first task in its group. */
  ownLines?: string[];
}

export type Group = [Repaired, ...Repaired[]];

function holds({ judgement }: Repaired): boolean {
  return !judgement.blockers.length;
}

/** The lines of `lines` that `others` has not, or not as often. */
function linesBeyond(lines: string[], others: string[]): string[] {
  const left = new Map(
    [...groupBy(others, (line) => line)].map(([line, all]) => [line, all.length]),
  );
  return lines.filter((line) => {
    const count = left.get(line) ?? 0;
    left.set(line, count - 1);
    return count <= 0;
  });
}

/**
 * Tasks share a fix if their graders have one template, and their diffs are the same but for a few
 * lines, such as those that name a task's own packages. Those lines are listed with each task.
 */
export async function groupsOf(repairs: Repaired[]): Promise<Group[]> {
  const described = [];
  // The diff is shown on the first of a group, which should be one that it mends.
  for (const repair of repairs.toSorted((a, b) => Number(holds(b)) - Number(holds(a)))) {
    const { task, files, changes } = repair;
    // A model's repair keeps its own attempts, and takes its own comments. Its files may be unreadable.
    const { shape, lines } = changes.some(({ byModel }) => byModel)
      ? { shape: task, lines: [] }
      : await (await Diff.between(task, files)).describe();
    described.push({
      repair,
      lines,
      key: JSON.stringify([changes, shape, await templateOfTask(await loadTask(task))]),
    });
  }
  return [...groupBy(described, ({ key }) => key).values()].flatMap((alike) => {
    const groups: { group: Group; shown: string[] }[] = [];
    for (const { repair, lines } of alike) {
      const isNear = ({ shown }: { shown: string[] }): boolean =>
        Math.max(linesBeyond(lines, shown).length, linesBeyond(shown, lines).length) <=
        MOST_OWN_LINES;
      const home = groups.slice(0, MOST_TRIES).find(isNear);
      if (!home) groups.push({ group: [repair], shown: lines });
      else {
        const lacking = linesBeyond(home.shown, lines).map((line) => `not ${line}`);
        home.group.push({ ...repair, ownLines: [...lacking, ...linesBeyond(lines, home.shown)] });
      }
    }
    return groups.map(({ group }) => group);
  });
}

/** A member with the result of its proof. `files` are those that were proven. */
export async function provenMember(
  { path: place, hash, filesHash }: Member,
  { blockers, proof }: Pick<Judgement, "blockers" | "proof">,
  files: string,
): Promise<Member> {
  const [blocker] = blockers;
  const result = blocker ? { leftOut: blocker.message } : { validated: await hashTask(files) };
  return { path: place, hash, filesHash, ...result, proof };
}

/** `cautions` are those of the members that are not left out. */
export function sharedJudgement(members: Member[], cautions: Judgement["cautions"]): Judgement {
  const leftOut = members.filter((member) => member.leftOut);
  const proven = members.length - leftOut.length;
  const summary = leftOut.length
    ? `The proof holds for ${proven} of ${plural(members.length, "task")}. The rest are left out.`
    : `The proof holds for each of the ${plural(proven, "task")}.`;
  const message = `The proof holds for none of its tasks. ${leftOut[0]?.path ?? ""}: ${leftOut[0]?.leftOut ?? ""}`;
  const blockers = proven ? [] : [{ code: "none-proven", message }];
  const distinct = [...new Map(cautions.map((one) => [one.message, one])).values()];
  return { checks: [], blockers, cautions: distinct, summary };
}

function capitalized(name: string): string {
  return name.charAt(0).toUpperCase() + name.slice(1);
}

export async function proposalFor(
  bench: Bench,
  group: Group,
  request: string,
): Promise<NewProposal> {
  const { workspace, writer } = bench;
  const [lead] = group;
  const isShared = group.length > 1;
  const isByModel = lead.changes.some(({ byModel }) => byModel);
  const repairs = [...new Set(lead.changes.map(({ by }) => by))];
  const details: RepairDetails = {
    request,
    repairs,
    offers: [
      ...new Map(group.flatMap(({ offers }) => offers).map((one) => [one.name, one])).values(),
    ],
    tasks: group.map(({ notes, unrepaired, ownLines = [] }) => ({ notes, unrepaired, ownLines })),
  };
  const attempts = isShared ? [] : lead.attempts;
  const isCounted = attempts.every(({ estimatedTokens }) => estimatedTokens === undefined);
  const common = {
    proposer: REPAIR,
    title: `Repair of ${isShared ? plural(group.length, "task") : path.basename(lead.task)}: ${repairs.join(", ")}`,
    reasons: [
      ...lead.changes.map(({ by, summary }) => `${capitalized(by)}: ${summary}`),
      ...(isShared ? [] : lead.notes),
    ],
    author: isByModel && writer ? writer.author : ({ kind: "rules" } as const),
    tokens: isCounted ? sum(attempts.map(({ tokens }) => tokens ?? 0)) : null,
    attempts,
    details,
    parent: { folder: lead.task, hash: lead.hash },
    replaces: true,
    target: lead.task,
    files: lead.files,
    base: lead.task,
  };
  if (!isShared) return { ...common, claims: lead.claims, judgement: lead.judgement };
  const members: NonNullable<NewProposal["members"]> = [];
  for (const { task, files, hash, filesHash, claims, judgement } of group) {
    const member = await provenMember(
      { path: workspace.relative(task), hash, filesHash },
      judgement,
      files,
    );
    members.push({ member, files, base: task, claims });
  }
  const cautions = group.filter(holds).flatMap(({ judgement }) => judgement.cautions);
  return {
    ...common,
    members,
    judgement: sharedJudgement(
      members.map(({ member }) => member),
      cautions,
    ),
  };
}
