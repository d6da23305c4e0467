import colors from "picocolors";
import type { Proposal } from "../../core/review/proposals/proposal";
import { printable, proofOf, shorten } from "../../core/use-cases/common";
import { repairDetailsOf } from "../../core/use-cases/proposals";
import { oneLine, paragraphs, table, titled } from "../format";

function section(title: string, body: string[]): string {
  return body.length ? titled(colors.bold(title), body) : "";
}

/** Empty for a proposal that is no repair. */
export function formatProof(proposal: Proposal): string {
  const { members, status, parent } = proposal;
  const { runs = [], rollouts = [], notes = [] } = proofOf(proposal) ?? {};
  const own = repairDetailsOf(proposal)?.tasks ?? [];
  const outdated = status === "stale" ? " (stale)" : "";
  const runRows = runs.map((run) => [
    run.status,
    shorten(oneLine(run.title), 90),
    oneLine(run.before),
    oneLine(run.after),
    ...(members ? [String(run.tasks)] : []),
  ]);
  const rolloutRows = rollouts.map(({ label, nature, before, after }) => [
    oneLine(label),
    oneLine(nature),
    String(before),
    String(after ?? "no reward"),
  ]);
  const tasks = (members ?? []).map(({ path, leftOut }, index) => {
    const { notes: remarks = [], ownLines = [] } = own[index] ?? {};
    const head = leftOut ? `left out  ${path}: ${leftOut}` : `proven    ${path}`;
    return printable([head, ...remarks, ...ownLines].join("\n            "));
  });
  return paragraphs(
    section(
      `Tasks${outdated}, each with the lines in which its diff differs from that of ${oneLine(parent.path)}`,
      tasks,
    ),
    section(`Proof${outdated}`, [
      ...(runs.length
        ? [table(["Result", "Run", "Before", "After", ...(members ? ["Tasks"] : [])], runRows)]
        : []),
      ...notes.map(printable),
    ]),
    section(
      `Earlier rollouts that would change their reward${outdated}`,
      rollouts.length ? [table(["Rollout", "Was", "Before", "After"], rolloutRows)] : [],
    ),
  );
}
