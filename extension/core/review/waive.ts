// The two ways to let a warning pass: for one task as it is, or for the whole workspace.
import { rm } from "node:fs/promises";
import { TaskTracker } from "../task/tracker";
import { rewriteFile } from "../task/write";
import { withEchoes } from "../verify/results/defects";
import { readVerification } from "../verify/results/read";
import { hashesOf } from "../verify/results/store";
import type { CheckResult, VerifiedFinding } from "../verify/results/verdict";
import { type Waiver, Waivers } from "../verify/results/waivers";
import { EnvwrightError } from "../errors/errors";
import { readText, unlessMissing, writeAtomic, writeJson } from "../files/files";
import { reviewFile } from "../workspace/review-file";
import { SETTINGS_FILE } from "../workspace/settings";
import { setTomlValue } from "../files/toml-edit";
import type { Workspace } from "../workspace/workspace";
import { requireRoomForReviews } from "./decide";
import { signNow } from "./reviewer";
import { checksOf, needsLint } from "./triage";

/**
 * Waives each open warning that has `which` as its id or its rule, and gives the new waivers.
 * Nothing is written unless at least one task has such a warning.
 */
export async function waive(
  workspace: Workspace,
  folders: string[],
  which: string,
  reason: string,
): Promise<{ path: string; waivers: Waiver[] }[]> {
  await requireRoomForReviews(workspace);
  if (!reason.trim()) {
    throw new EnvwrightError(
      "no-reason",
      "A waiver needs a reason.",
      "Say why the finding does no harm.",
    );
  }
  const signature = await signNow(workspace);
  const waived: { path: string; waivers: Waiver[] }[] = [];
  const stored = await Waivers.read(workspace);
  const matches: VerifiedFinding[] = [];
  for (const folder of folders) {
    const hashes = await hashesOf(folder);
    const verification = await readVerification(workspace, folder, hashes, stored);
    const lint = needsLint({ verification })
      ? await (
          await import("./lint-bundle")
        ).lintBundle(folder, stored.leniencyFor({ ...hashes, folder }))
      : undefined;
    const found = findingsNamed(checksOf({ verification, lint }), which);
    matches.push(...found);
    const { hash } = hashes;
    const waivers = found
      .filter(({ severity, waiver }) => severity === "warn" && !waiver)
      .map(({ id, rule, message }) => ({
        id,
        hash,
        rule,
        message,
        reason: reason.trim(),
        ...signature,
      }));
    if (!waivers.length) continue;
    const file = reviewFile(workspace.root, folder, "waivers");
    await writeWaivers(file, [...(stored.byFile.get(file) ?? []), ...waivers]);
    waived.push({ path: workspace.relative(folder), waivers });
  }
  if (!waived.length) throw nothingToWaive(which, matches);
  return waived;
}

/** Takes back the waivers that have `which` as their id or rule, and tells how many. */
export async function unwaive(
  workspace: Workspace,
  folders: string[],
  which: string,
): Promise<number> {
  await requireRoomForReviews(workspace);
  const tracker = await TaskTracker.read(workspace, folders);
  const stored = await Waivers.read(workspace);
  // A waiver for earlier content would hold again if the edit were undone.
  const given = folders.flatMap((folder) => [
    ...stored.of({ hash: "", ...tracker.at(folder), folder }),
    ...(stored.byFile.get(reviewFile(workspace.root, folder, "waivers")) ?? []),
  ]);
  const named = new Set(given.filter(({ id, rule }) => id === which || rule === which));
  for (const [file, all] of stored.byFile) {
    const kept = all.filter((waiver) => !named.has(waiver));
    if (kept.length < all.length) await writeWaivers(file, kept);
  }
  return named.size;
}

/** Writes the level into envwright.toml. Open the workspace again to see it. */
export async function lowerRule(
  workspace: Workspace,
  rule: string,
  level: "info" | "off" = "info",
): Promise<void> {
  await requireRoomForReviews(workspace);
  if (!/^[a-z][a-z\d-]*$/.test(rule)) {
    throw new EnvwrightError(
      "unknown-rule",
      `"${rule}" is not the name of a rule.`,
      "A finding gives its rule in brackets, such as mutant-cut.",
    );
  }
  const file = workspace.resolve(SETTINGS_FILE);
  const text = await unlessMissing(readText(file));
  const write = text === undefined ? writeAtomic : rewriteFile;
  await write(file, setTomlValue(text ?? "", ["rules", rule], level, SETTINGS_FILE));
}

/** A warning that stands for others is named with them, since they are one defect. */
function findingsNamed(checks: CheckResult[], which: string): VerifiedFinding[] {
  const named = withEchoes(checks.flatMap(({ findings }) => findings)).filter(
    ({ id, rule }) => id === which || rule === which,
  );
  return [...new Set(named.flatMap((one) => (one.severity === "warn" ? withEchoes([one]) : one)))];
}

function writeWaivers(file: string, waivers: Waiver[]): Promise<void> {
  return waivers.length ? writeJson(file, { version: 1, waivers }) : rm(file, { force: true });
}

function nothingToWaive(which: string, matches: VerifiedFinding[]): EnvwrightError {
  if (matches.some(({ severity }) => severity === "fail")) {
    return new EnvwrightError(
      "cannot-waive",
      `${which} is a failure: the reward is shown to be wrong.`,
      "Correct the task. Only warnings can be waived.",
    );
  }
  return new EnvwrightError(
    "nothing-to-waive",
    matches.length
      ? `${which} flags nothing any more.`
      : `No current verification has a finding "${which}".`,
    "Verify the task as it is now, and take the id or the rule from its report.",
  );
}
