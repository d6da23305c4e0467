import path from "node:path";
import * as vscode from "vscode";
import { QUICK_CHECKS } from "../../core/verify/registry";
import { summariseVerdicts } from "../../core/verify/reports/summary";
import { openScenario } from "../../core/verify/experiment/enter";
import { decisiveCheck, openFindings, type Verification } from "../../core/verify/results/verdict";
import { EnvwrightError } from "../../core/use-cases/common";
import type { App } from "../app";
import { type Project, requireTrust } from "../projects/project";
import { allTasks, foldersOf, loadSaved, nameOf, type Picked, pickTasks } from "../tasks/pick";
import { openShell } from "../terminal/container-shell";
import { commandOffer } from "../ui/commands";
import { showError } from "../ui/failures";
import { notify } from "../ui/notify";
import { withProgress } from "../ui/progress";
import { pickFinding } from "./pick-finding";
import { verifyAndShow, type VerifyRequest } from "./run";

type Options = Pick<VerifyRequest, "checks" | "useCache">;

export async function verify(app: App, ...args: unknown[]): Promise<void> {
  requireTrust();
  await verifyPicked(app, await pickTasks(app, args, "Verify"), {});
}

export async function verifyQuick(app: App, ...args: unknown[]): Promise<void> {
  requireTrust();
  await verifyPicked(app, await pickTasks(app, args, "Verify Quickly"), { checks: QUICK_CHECKS });
}

export async function verifyAfresh(app: App, ...args: unknown[]): Promise<void> {
  requireTrust();
  await verifyPicked(app, await pickTasks(app, args, "Verify Afresh"), { useCache: false });
}

export async function verifyAll(app: App): Promise<void> {
  requireTrust();
  await verifyPicked(app, await allTasks(app), {});
}

async function verifyPicked(app: App, all: Picked[], options: Options): Promise<void> {
  for (const picked of all) {
    const { project } = picked;
    const folders = foldersOf(picked);
    const report = await app.tests.report(folders);
    const results = await withProgress(
      `Verifying ${nameOf(picked.tasks)}`,
      (operation) => verifyAndShow({ project, folders, ...options }, report, operation),
      report.token,
    ).finally(() => report.end());
    const [only, second] = results;
    if (only && !second) await announceOne(project, only);
    else await announceMany(results);
  }
}

async function announceOne({ root }: Project, verification: Verification): Promise<void> {
  const { verdict, isStale, isCached } = verification;
  const folder = path.resolve(root, verification.path);
  const check = decisiveCheck(verification);
  if (verdict === "error" && check?.failure)
    return showError(EnvwrightError.from(check.failure), folder);
  const story = isStale
    ? "It was edited meanwhile, so verify it again."
    : verdict === "partial" && check?.message === "Left out."
      ? "The checks that ran passed."
      : (check?.message ?? "Every check passed.");
  const cached = isCached ? " Nothing has changed since the last run." : "";
  const level = verdict === "failed" ? "error" : verdict === "flagged" ? "warning" : "info";
  notify(level, `${path.basename(folder)}: ${isStale ? "stale" : verdict}. ${story}${cached}`, {
    "Show Evidence": commandOffer("envwright.openTask", folder),
  });
}

async function announceMany(results: Verification[]): Promise<void> {
  const failures = results.flatMap(
    ({ checks }) => checks.find((check) => check.failure)?.failure ?? [],
  );
  const [first] = failures;
  // One cause behind every task, such as no engine, is the news.
  if (
    first &&
    failures.length === results.length &&
    failures.every(({ code }) => code === first.code)
  )
    return showError(EnvwrightError.from(first));
  const hasTrouble = failures.length > 0 || results.some((one) => openFindings(one).length);
  notify(hasTrouble ? "warning" : "info", `Verified ${summariseVerdicts(results)}`, {
    Review: () => vscode.commands.executeCommand("envwright.review.focus"),
  });
}

export async function shellAtFinding(app: App, ...args: unknown[]): Promise<void> {
  requireTrust();
  const { project, folder, finding } = await pickFinding(
    app,
    args,
    "Open a Shell Here",
    ({ scene }) => !!scene,
  );
  const { scene } = finding;
  if (!scene) return;
  const [runtime, task] = [await project.runtime(), await loadSaved(folder)];
  await openShell(project, `at ${finding.rule}`, async (operation) => {
    const environment = await openScenario(runtime, task, scene, operation);
    return { task, environment, close: () => environment.close() };
  });
}
