// Incoming bundles, as a reviewer works through them.
import pLimit from "p-limit";
import { readVerification } from "../verify/results/read";
import { Waivers } from "../verify/results/waivers";
import { openFindings, VERDICTS, type Verification } from "../verify/results/verdict";
import { type Failure, toFailure } from "../errors/errors";
import { groupBy } from "../util/group";
import { compareText } from "../util/text";
import type { Workspace } from "../workspace/workspace";
import { type Decision, currentDecision } from "./decisions";
import type { Duplicate } from "./duplicates";
import { Reviews } from "./reviews";

export interface Bundle {
  folder: string;
  /** Relative to the workspace. */
  path: string;
  verification?: Verification;
  decision?: Decision;
  duplicates?: Duplicate[];
  /** Why its verdict or its decision cannot be read. */
  failure?: Failure;
}

/** The waiting bundles that one rule finds fault with. */
export interface FindingGroup {
  rule: string;
  check: string;
  severity: "fail" | "error" | "warn";
  /** The commonest wording among them. */
  example: string;
  bundles: Bundle[];
}

const OPEN_FILES = 16;
const SEVERITIES = ["fail", "error", "warn"];

export async function readBundles(
  workspace: Workspace,
  folders: string[],
  known?: Reviews,
): Promise<Bundle[]> {
  const reviews = known ?? (await Reviews.about(workspace, folders));
  const waivers = await Waivers.read(workspace);
  return pLimit(OPEN_FILES).map(folders, (folder) =>
    readBundle(workspace, folder, reviews, waivers),
  );
}

async function readBundle(
  workspace: Workspace,
  folder: string,
  reviews: Reviews,
  waivers: Waivers,
): Promise<Bundle> {
  const about = { folder, path: workspace.relative(folder) };
  try {
    const decision = reviews.decisionOn({ folder });
    const verification = await readVerification(
      workspace,
      folder,
      reviews.tracked(folder),
      waivers,
    );
    return { ...about, verification, decision };
  } catch (error) {
    return { ...about, failure: toFailure(error) };
  }
}

export function isWaiting({ decision }: Pick<Bundle, "decision">): boolean {
  return currentDecision(decision) === undefined;
}

/** The result for the bundle as it is now. */
export function currentVerification({
  verification,
}: Pick<Bundle, "verification">): Verification | undefined {
  return verification?.isStale ? undefined : verification;
}

/** The worst first, and those that nobody has verified last. */
export function inReviewOrder(bundles: Bundle[]): Bundle[] {
  const rank = (bundle: Bundle): number => {
    const verdict = currentVerification(bundle)?.verdict;
    return verdict ? VERDICTS.indexOf(verdict) : VERDICTS.length;
  };
  return bundles.toSorted((a, b) => rank(a) - rank(b) || compareText(a.path, b.path));
}

/** A bundle is in the group of each of its rules. The gravest and largest groups come first. */
export function groupByFinding(bundles: Bundle[]): FindingGroup[] {
  const entries = bundles.flatMap((bundle) => {
    const checks = currentVerification(bundle)?.checks ?? [];
    const faults = openFindings({ checks }).map(({ rule, check, severity, message }) => ({
      rule,
      check,
      message,
      severity: severity === "fail" ? ("fail" as const) : ("warn" as const),
    }));
    const errors = checks.flatMap(({ name: check, failure }) =>
      failure
        ? { rule: failure.code, check, message: failure.message, severity: "error" as const }
        : [],
    );
    return [...faults, ...errors].map((entry) => ({ ...entry, bundle }));
  });
  return [...groupBy(entries, ({ rule, severity }) => `${rule} ${severity}`).values()]
    .map((group): FindingGroup => {
      const [{ rule, check, severity }] = group;
      const wordings = [...groupBy(group, ({ message }) => message)].sort(
        (a, b) => b[1].length - a[1].length,
      );
      return {
        rule,
        check,
        severity,
        example: wordings[0]?.[0] ?? "",
        bundles: [...new Set(group.map(({ bundle }) => bundle))],
      };
    })
    .sort(
      (a, b) =>
        SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity) ||
        b.bundles.length - a.bundles.length ||
        compareText(a.rule, b.rule),
    );
}
