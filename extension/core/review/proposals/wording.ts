// How a proposal's tasks and proofs are put in words, alike on the command line and in the editor.
import { groupBy } from "../../util/group";
import type { Member, Proof, ProposalRecord } from "./proposal";

/** The folder that accepting creates or replaces, or the number of them. */
export function targetOf({ members, target }: Pick<ProposalRecord, "members" | "target">): string {
  if (!members) return target;
  const count = members.filter(({ leftOut }) => !leftOut).length;
  const all = `${members.length} tasks`;
  return count === members.length ? all : `${count} of ${all}`;
}

export interface SharedProof extends Omit<Proof, "runs" | "rollouts"> {
  /** `tasks` counts those that have this very row. It is unset for a proposal of one task. */
  runs: (Proof["runs"][number] & { tasks?: number })[];
  rollouts: (Proof["rollouts"][number] & { task?: string })[];
}

/** For a shared proposal, the proofs of the tasks that it would replace, with like rows as one. */
export function proofOf({
  members,
  validation,
}: Pick<ProposalRecord, "members" | "validation">): SharedProof | undefined {
  if (!members) return validation?.proof;
  const proven = members.filter(({ leftOut }) => !leftOut);
  const all = <T>(pick: (proof: Proof, member: Member) => T[]): T[] =>
    proven.flatMap((member) => (member.proof ? pick(member.proof, member) : []));
  const runs = [
    ...groupBy(
      all((proof) => proof.runs),
      (run) => run.title,
    ).values(),
  ].flatMap(rowsOf);
  const notes = groupBy(
    all((proof, { path }) => proof.notes.map((note) => ({ note, path }))),
    ({ note }) => note,
  );
  return {
    runs,
    rollouts: all((proof, { path }) =>
      proof.rollouts.map((rollout) => ({ ...rollout, task: path })),
    ),
    notes: [...notes].map(
      ([note, same]) => `${same.length > 1 ? `${same.length} tasks` : same[0].path}: ${note}`,
    ),
  };
}

/** `tasks` are in the order of the members. What several have alike is told once. */
export function unrepairedOf(
  { members }: Pick<ProposalRecord, "members">,
  tasks: { unrepaired: { about: string; reason: string }[] }[],
): { task?: string; about: string; reason: string }[] {
  const all = tasks.flatMap(({ unrepaired }, index) =>
    unrepaired.map((one) => ({ ...one, task: members?.[index]?.path })),
  );
  return [...groupBy(all, ({ about, reason }) => `${about} ${reason}`).values()].map((same) => ({
    ...same[0],
    task: members && same.length > 1 ? `${same.length} tasks` : same[0].task,
  }));
}

/** One row for each result of a run, or one for all where each task keeps a figure of its own. */
function rowsOf(runs: Proof["runs"]): SharedProof["runs"] {
  const rows = [...groupBy(runs, (run) => JSON.stringify(run)).values()]
    .map((same) => ({ ...same[0], tasks: same.length }))
    .sort((a, b) => b.tasks - a.tasks);
  const [first, second] = rows;
  const areKept = rows.every(({ before, after, status }) => before === after && status === "pass");
  if (!first || !second || !areKept) return rows;
  return [{ ...first, before: "varies", after: "unchanged", tasks: runs.length }];
}
