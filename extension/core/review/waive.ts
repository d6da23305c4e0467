// The two ways to let a warning pass: for one task as it is, or for the whole workspace.
import { rm } from "node:fs/promises";
import { rewriteFile } from "../task/write";
import { readVerification } from "../verify/results/read";
import type { Verification, VerifiedFinding } from "../verify/results/verdict";
import { readWaivers, type Waiver } from "../verify/results/waivers";
import { EnvwrightError } from "../errors/errors";
import { readText, unlessMissing, writeAtomic, writeJson } from "../files/files";
import { reviewFile } from "../workspace/review-file";
import { SETTINGS_FILE } from "../workspace/settings";
import { setTomlValue } from "../files/toml-edit";
import type { Workspace } from "../workspace/workspace";
import { requireRoomForReviews } from "./decisions";
import { signNow } from "./reviewer";

/**
 * Waives each open warning that has `which` as its id or its rule, and gives the new waivers.
 * Nothing is written unless at least one task has such a warning.
 */
export async function waive(
  workspace: Workspace,
  folders: string[],
  which: string,
  reason: string,
): Promise<{ folder: string; waivers: Waiver[] }[]> {
  await requireRoomForReviews(workspace);
  if (!reason.trim()) {
    throw new EnvwrightError(
      "no-reason",
      "A waiver needs a reason.",
      "Say why the finding does no harm.",
    );
  }
  const signature = await signNow(workspace);
  const waived: { folder: string; waivers: Waiver[] }[] = [];
  const matches: VerifiedFinding[] = [];
  for (const folder of folders) {
    const verification = await readVerification(workspace, folder);
    if (!verification || verification.isStale) continue;
    const found = findingsNamed(verification, which);
    matches.push(...found);
    const { hash } = verification;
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
    const kept = (await readWaivers(workspace, folder)).filter(
      ({ id }) => !waivers.some((one) => one.id === id),
    );
    await writeWaivers(workspace, folder, [...kept, ...waivers]);
    waived.push({ folder, waivers });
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
  let count = 0;
  for (const folder of folders) {
    const all = await readWaivers(workspace, folder);
    const kept = all.filter(({ id, rule }) => id !== which && rule !== which);
    if (kept.length < all.length) await writeWaivers(workspace, folder, kept);
    count += all.length - kept.length;
  }
  return count;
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

function findingsNamed({ checks }: Verification, which: string): VerifiedFinding[] {
  return checks
    .flatMap(({ findings }) => findings)
    .filter(({ id, rule }) => id === which || rule === which);
}

function writeWaivers(workspace: Workspace, folder: string, waivers: Waiver[]): Promise<void> {
  const file = reviewFile(workspace, folder, "waivers");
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
