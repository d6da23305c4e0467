// A cheat that works on any task with such a grader is told once for the grader's template.
import { groupBy } from "../../util/group";
import { openFindings, type Verification, type VerifiedFinding } from "../results/verdict";

export interface Exposure extends Pick<
  VerifiedFinding,
  "rule" | "severity" | "message" | "fix" | "script" | "template"
> {
  /** The message, the fix and the script are those of the first. */
  tasks: string[];
}

type Judged = Pick<Verification, "path" | "checks">;

/** Those that reach the most tasks come first. */
export function exposuresOf(verifications: Judged[]): Exposure[] {
  const all = verifications.flatMap(({ path, checks }) =>
    openFindings({ checks }).flatMap((finding) => (isExposed(finding) ? { ...finding, path } : [])),
  );
  return [...groupBy(all, ({ rule, template = "" }) => `${rule} ${template}`).values()]
    .map((group): Exposure => {
      const [{ rule, severity, message, fix, script, template }] = group;
      const tasks = [...new Set(group.map(({ path }) => path))];
      return { rule, severity, message, fix, script, template, tasks };
    })
    .sort((a, b) => b.tasks.length - a.tasks.length);
}

export function isExposed({ kind }: Pick<VerifiedFinding, "kind">): boolean {
  return kind === "exposed";
}
