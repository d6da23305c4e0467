// Turns the repairs of single tasks into proposals. Tasks with the same diff share one.
import path from "node:path";
import { ruleJudgement } from "../propose/judge/judge";
import { Diff } from "../review/proposals/carry";
import type { Judgement, Member } from "../review/proposals/proposal";
import { areSame } from "../review/proposals/status";
import type { NewProposal } from "../review/proposals/store";
import { sum } from "../runs/rates/statistics";
import { hashTask, type TaskHashes } from "../task/hash";
import { groupBy } from "../util/group";
import { plural } from "../util/text";
import type { Bench } from "./bench";
import { REPAIR, type RepairDetails } from "./details";
import type { Outcome } from "./outcome";

/** A diff is tried on a task for at most this many groups, which keeps the work linear. */
const MOST_TRIES = 8;

/** One task's repair. The hashes are those of the task. */
export interface Repaired extends TaskHashes, Omit<Outcome, "judgement"> {
  task: string;
  /** The repaired files. */
  files: string;
  judgement: Judgement;
}

export type Group = [Repaired, ...Repaired[]];

function holds({ judgement }: Repaired): boolean {
  return !judgement.blockers.length;
}

/** A task joins a group if the group's diff, applied to it, gives exactly its own repaired files. */
export async function groupsOf(bench: Bench, repairs: Repaired[]): Promise<Group[]> {
  const keys = new Map<Repaired, string>();
  for (const repair of repairs) {
    const { task, files, changes } = repair;
    // A model's repair keeps its own attempts and takes its own comments.
    const isOwn = changes.some(({ byModel }) => byModel);
    const digest = isOwn
      ? task
      : await Diff.between(task, files).then(
          (diff) => diff.digest(),
          () => task,
        );
    keys.set(repair, JSON.stringify([changes, digest]));
  }
  const groups: Group[] = [];
  for (const alike of groupBy(repairs, (repair) => keys.get(repair)).values()) {
    const own: { group: Group; diff?: Diff }[] = [];
    // The diff is shown on the first of a group, which should be one that it mends.
    for (const repair of alike.toSorted((a, b) => Number(holds(b)) - Number(holds(a)))) {
      let home: Group | undefined;
      for (const one of own.slice(0, MOST_TRIES)) {
        one.diff ??= await Diff.between(one.group[0].task, one.group[0].files);
        if (!home && (await gives(bench, one.diff, repair))) home = one.group;
      }
      if (home) home.push(repair);
      else own.push({ group: [repair] });
    }
    for (const { group } of own) groups.push(group);
  }
  return groups;
}

async function gives(bench: Bench, diff: Diff, { task, files }: Repaired): Promise<boolean> {
  const copy = await bench.copy(task, path.basename(task));
  try {
    return !(await diff.applyTo(copy)) && areSame(await hashTask(copy), await hashTask(files));
  } finally {
    await bench.discardCopy(copy);
  }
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
  const { blockers } = ruleJudgement(
    "proof",
    summary,
    proven ? [] : [{ code: "none-proven", message }],
  );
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
    tasks: group.map(({ notes, unrepaired }) => ({ notes, unrepaired })),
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
