import path from "node:path";
import type { VerifiedFinding } from "../../core/verify/results/verdict";
import { plural, SETTINGS_FILE } from "../../core/use-cases/common";
import * as review from "../../core/use-cases/review";
import type { App } from "../app";
import type { Project } from "../projects/project";
import { pickTasks } from "../tasks/pick";
import { askText, choose, required } from "../ui/ask";
import { detailOf, isGroup, uriOf } from "../ui/commands";
import { saveFilesIn } from "../ui/documents";
import { flash } from "../ui/notify";
import { pickFinding } from "../verify/pick-finding";

interface Subject {
  project: Project;
  folders: string[];
  name: string;
  /** A finding's ID, or a rule. */
  which: string;
  rule: string;
}

function isWaivable({ severity, waiver }: VerifiedFinding): boolean {
  return severity === "warn" && !waiver;
}

/** A group of the Review view stands for its rule in all of its bundles. */
async function subjectOf(
  app: App,
  args: unknown[],
  title: string,
  fits: typeof isWaivable,
): Promise<Subject> {
  const rule = detailOf(args);
  const [picked] = rule && isGroup(args[0]) ? await pickTasks(app, args.slice(0, 1), title) : [];
  if (picked && rule) return { ...picked, which: rule, rule };
  const { project, folder, finding } = await pickFinding(app, args, title, fits);
  const name = path.basename(folder);
  return { project, folders: [folder], name, which: finding.id, rule: finding.rule };
}

export async function waive(app: App, ...args: unknown[]): Promise<void> {
  const { project, folders, name, which, rule } = await subjectOf(app, args, "Waive", isWaivable);
  const reason = await askText({
    title: `Waive ${rule} in ${name}`,
    prompt: "Why does it do no harm? The waiver holds until the task is edited.",
    validateInput: required("a reason"),
  });
  const { waived } = await review.waive(await project.workspace(), {
    paths: folders,
    which,
    reason,
  });
  project.changed(path.join(project.root, review.REVIEWS_FOLDER));
  flash(`Waived ${plural(waived.flatMap(({ waivers }) => waivers).length, "finding")}`);
}

export async function unwaive(app: App, ...args: unknown[]): Promise<void> {
  const { project, folders, which } = await subjectOf(
    app,
    args,
    "Take Back a Waiver",
    ({ waiver }) => !!waiver,
  );
  const { removed: count } = await review.unwaive(await project.workspace(), folders, which);
  project.changed(path.join(project.root, review.REVIEWS_FOLDER));
  flash(`Took back ${plural(count, "waiver")}`);
}

/** A quick fix gives the rule, since a task that was never verified has no finding to name. */
export async function lowerRule(app: App, ...args: unknown[]): Promise<void> {
  const [uri, given] = [uriOf(args[0]), args[1]];
  const { project, rule } =
    uri && typeof given === "string"
      ? { project: app.projects.of(uri), rule: given }
      : await subjectOf(app, args, "Lower a Rule", isWaivable);
  const level = await choose(
    `Lower ${rule}`,
    `For every task in ${project.name}. It is written to ${SETTINGS_FILE}`,
    [
      { label: "Info", description: "still shown, but flags nothing", value: "info" as const },
      { label: "Off", description: "not shown", value: "off" as const },
    ],
  );
  const file = path.join(project.root, SETTINGS_FILE);
  await saveFilesIn([file]);
  await review.lowerRule(await project.workspace(), rule, level);
  project.changed(file);
  flash(`${rule} is now ${level}`);
}
