import type { VerifiedFinding } from "../../core/verify/results/verdict";
import { EnvwrightError } from "../../core/use-cases/common";
import { checksOf } from "../../core/use-cases/review";
import type { App } from "../app";
import type { Project } from "../projects/project";
import { pickTask } from "../tasks/pick";
import { choose } from "../ui/ask";
import { detailOf } from "../ui/commands";

/** The finding that the arguments name, else the user's choice among those that `fits`. */
export async function pickFinding(
  app: App,
  args: unknown[],
  title: string,
  fits: (finding: VerifiedFinding) => boolean,
): Promise<{ project: Project; folder: string; finding: VerifiedFinding }> {
  const { project, task } = await pickTask(app, args, title);
  const { folder, name } = task;
  const catalog = await project.current("verdicts", "lint");
  const verification = catalog.verifications.get(folder);
  const checks = checksOf({ verification, lint: catalog.lint.get(folder) });
  const fitting = checks.flatMap(({ findings }) => findings).filter(fits);
  if (!fitting.length && (!verification || verification.isStale)) {
    const message =
      `${name} has not been verified as it is now. ${verification?.caveat ?? ""}`.trim();
    throw new EnvwrightError("not-verified", message, "Verify it first.");
  }
  if (!fitting.length) {
    const message = `${name} has no finding that "${title}" applies to.`;
    throw new EnvwrightError("no-finding", message, "See its findings on its page.");
  }
  const choices = fitting.map((value) => ({
    label: value.message,
    description: value.rule,
    value,
  }));
  const finding =
    fitting.find(({ id }) => id === detailOf(args)) ??
    (await choose(title, "Which finding?", choices));
  return { project, folder, finding };
}
