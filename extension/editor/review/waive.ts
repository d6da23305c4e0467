import path from "node:path";
import type { VerifiedFinding } from "../../core/verify/results/verdict";
import {
  EnvwrightError,
  groupBy,
  plural,
  SETTINGS_FILE,
  titleOfRule,
} from "../../core/use-cases/common";
import * as review from "../../core/use-cases/review";
import type { App } from "../app";
import type { Project } from "../projects/project";
import { nameOf, pickTasks } from "../tasks/pick";
import { askText, type Choice, choose, required } from "../ui/ask";
import { detailOf, isGroup, uriOf, urisOf } from "../ui/commands";
import { saveFilesIn } from "../ui/documents";
import type { Row } from "../ui/row";
import { pickFinding } from "../verify/pick-finding";
import { act, type Step } from "./undo";
import { isKind } from "./view";

interface Warning {
  project: Project;
  folder: string;
  name: string;
  finding: VerifiedFinding;
}

async function warningsIn(app: App, args: unknown[]): Promise<Warning[]> {
  const all = await pickTasks(app, args, "Waive");
  await app.projects.current("verdicts");
  for (const { project, folders } of all) {
    const { catalog } = project;
    if (
      folders.every(
        (folder) => !review.needsLint({ verification: catalog.verifications.get(folder) }),
      )
    )
      continue;
    catalog.wantLint();
    await project.current("lint");
  }
  return all.flatMap(({ project, tasks }) =>
    tasks.flatMap(({ folder, name }) => {
      const { verifications, lint } = project.catalog;
      return review
        .checksOf({ verification: verifications.get(folder), lint: lint.get(folder) })
        .flatMap(({ findings }) => findings.filter(review.isWaivable))
        .map((finding) => ({ project, folder, name, finding }));
    }),
  );
}

function isRow(argument: unknown): argument is Row {
  return typeof argument === "object" && argument !== null && "key" in argument;
}

/** The ID or rule that a row stands for. In the queue, a bundle stands for the rule of its group. */
function findingOfRow(row: Row): string | undefined {
  return (isKind(row, "bundle") ? row.parent : row)?.detail;
}

/** The open warnings that the arguments mean, else the user's choice among those of their tasks. */
async function pickWarnings(app: App, args: unknown[]): Promise<Warning[]> {
  const [clicked, second] = args;
  const rows = (Array.isArray(second) && second.length ? second : [clicked]).filter(isRow);
  const meant = groupBy(
    rows.flatMap((row) =>
      urisOf([row]).map(({ fsPath }) => ({ fsPath, which: findingOfRow(row) })),
    ),
    ({ fsPath }) => fsPath,
  );
  const named = typeof second === "string" ? second : undefined;
  const warnings = (await warningsIn(app, args)).filter(({ folder, finding: { id, rule } }) =>
    (meant.get(folder) ?? [{ which: named }]).some(
      ({ which = id }) => which === id || which === rule,
    ),
  );
  if (!warnings.length) {
    throw new EnvwrightError(
      "nothing-to-waive",
      "There is no open warning here.",
      "A failure cannot be waived: repair or reject the task. After an edit, verify it first.",
    );
  }
  const isOneBundle = rows.length === 1 && rows.some((row) => isKind(row, "bundle"));
  const isNamed = rows.length ? rows.every(findingOfRow) && !isOneBundle : named !== undefined;
  return isNamed ? warnings : choose("Waive", "Which finding?", choicesAmong(warnings));
}

/** Each rule as a whole, the commonest first, and for one task each of its findings. */
function choicesAmong(warnings: Warning[]): Choice<Warning[]>[] {
  const isOneTask = tasksOf(warnings).length === 1;
  const byRule = [...groupBy(warnings, ({ finding }) => finding.rule)];
  return byRule
    .sort(([, a], [, b]) => b.length - a.length)
    .flatMap(([rule, same]) => {
      const whole = {
        label: titleOfRule(rule),
        description: `${plural(same.length, "finding")} in ${nameOf(tasksOf(same))}`,
        value: same,
      };
      if (!isOneTask) return whole;
      const each = same.map((one) => ({
        label: one.finding.message,
        description: rule,
        value: [one],
      }));
      return same.length > 1 ? [whole, ...each] : each;
    });
}

function tasksOf(warnings: Warning[]): Warning[] {
  return [...groupBy(warnings, ({ folder }) => folder).values()].map(([first]) => first);
}

export async function waive(app: App, ...args: unknown[]): Promise<void> {
  const warnings = await pickWarnings(app, args);
  const name = nameOf(tasksOf(warnings));
  const count = plural(warnings.length, "finding");
  const [rule, another] = new Set(warnings.map(({ finding }) => finding.rule));
  const reason = await askText({
    title: `Waive ${rule && !another ? `"${titleOfRule(rule)}"` : count} in ${name}`,
    prompt: "Why does it do no harm? The waiver holds until the task is edited.",
    validateInput: required("a reason"),
  });
  const steps = [...groupBy(warnings, ({ project }) => project)].map(([project, own]): Step => {
    const byTask = groupBy(own, ({ folder }) => folder);
    const which = new Map(
      [...byTask].map(([folder, some]) => [folder, some.map(({ finding }) => finding.id)]),
    );
    const paths = [...which.keys()];
    const run: Step["run"] = async () =>
      (await review.waive(await project.workspace(), { paths, which, reason })).change;
    return { project, folders: paths, run };
  });
  await act(app, steps, `Waived ${count} in ${name}`);
}

export async function unwaive(app: App, ...args: unknown[]): Promise<void> {
  const title = "Take Back a Waiver";
  const { project, folder, finding } = await pickFinding(
    app,
    args,
    title,
    ({ waiver }) => !!waiver,
  );
  const run: Step["run"] = async () =>
    (await review.unwaive(await project.workspace(), [folder], finding.id)).change;
  const summary = `Took back a waiver in ${path.basename(folder)}`;
  await act(app, [{ project, folders: [folder], run }], summary);
}

/** A group of the Review view stands for its rule. */
async function pickRule(app: App, args: unknown[]): Promise<{ project: Project; rule: string }> {
  const [title, rule] = ["Lower a Rule", detailOf(args)];
  const [picked] = rule && isGroup(args[0]) ? await pickTasks(app, args.slice(0, 1), title) : [];
  if (picked && rule) return { project: picked.project, rule };
  const { project, finding } = await pickFinding(app, args, title, review.isWaivable);
  return { project, rule: finding.rule };
}

/** A quick fix gives the rule, since a task that was never verified has no finding to name. */
export async function lowerRule(app: App, ...args: unknown[]): Promise<void> {
  const [uri, given] = [uriOf(args[0]), args[1]];
  const { project, rule } =
    uri && typeof given === "string"
      ? { project: app.projects.of(uri), rule: given }
      : await pickRule(app, args);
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
  const run: Step["run"] = async () => review.lowerRule(await project.workspace(), rule, level);
  await act(app, [{ project, folders: [], run }], `Set ${rule} to ${level}`);
}
