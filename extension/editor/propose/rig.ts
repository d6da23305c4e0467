import type { Preset, Target } from "../../core/rigger/target";
import { EnvwrightError, plural } from "../../core/use-cases/common";
import { openPolicy } from "../../core/use-cases/policies";
import { parseBand, type RigInput, rigTasks } from "../../core/use-cases/rig";
import type { Band } from "../../core/workspace/settings";
import type { App } from "../app";
import { chooseModel, choosePolicy } from "../models/pick";
import { modelAccess } from "../models/saved";
import type { Project } from "../projects/project";
import { pickTasks } from "../tasks/pick";
import { answered, askLimit, askText, choose, required } from "../ui/ask";
import { executeOnAll } from "../ui/commands";
import { describeFailure, inBackground } from "../ui/failures";
import { saveFilesIn } from "../ui/documents";
import { withProgress } from "../ui/progress";
import { announceProposals } from "./announce";
import { watcherOf } from "./writer";

export const RULES = {
  label: "$(law) Rules",
  description: "no model: picks and tunes ready layers",
};

export async function rig(app: App, ...args: unknown[]): Promise<void> {
  for (const { project, folders, name } of await pickTasks(app, args, "Rig")) {
    const workspace = await project.workspace();
    const title = `Rig ${name}`;
    const policy = await choosePolicy(app, workspace, title);
    const access = await modelAccess(app.context);
    const { identity } = await openPolicy(policy, workspace, access);
    const aim = await chooseAim(title, workspace.settings.band);
    // The rules cannot read a weakness.
    const rules = aim.target?.kind === "weakness" ? undefined : RULES;
    const model = await chooseModel(app, workspace, title, rules);
    const isPaid = model !== undefined || identity.kind === "model";
    const maxTokens = isPaid ? await askLimit(title) : undefined;
    const input = { paths: folders, policy, model, access, maxTokens, ...aim };
    await run(project, name, input);
  }
}

async function run(project: Project, name: string, input: RigInput): Promise<void> {
  await saveFilesIn(input.paths);
  const runtime = await project.runtime();
  const { proposals, skipped, errors, unfinished } = await withProgress(
    `Rigging ${name}`,
    (operation) => rigTasks(runtime, { ...input, ...watcherOf(project) }, operation),
  );
  if (errors[0] && errors.length === input.paths.length)
    throw EnvwrightError.from(errors[0].failure);
  const troubles = [
    ...(unfinished.length
      ? [`The budget is spent, with ${plural(unfinished.length, "task")} unfinished.`]
      : []),
    ...errors.map(({ task, failure }) => `${task}: ${describeFailure(failure)}`),
    ...skipped.map(({ task, reason }) => `${task}: ${reason}`),
  ];
  const goOn = unfinished.length || errors.length ? () => run(project, name, input) : undefined;
  const unearned = skipped
    .filter(({ action }) => action?.kind === "set-option" && action.option === "force")
    .map(({ task }) => runtime.workspace.resolve(task));
  const offers = {
    Repair: () => executeOnAll("repair", unearned),
    "Rig Anyway": () =>
      inBackground(run(project, name, { ...input, paths: unearned, force: true })),
  };
  announceProposals(project, { proposals, troubles, goOn }, unearned.length ? offers : {});
}

async function chooseAim(
  title: string,
  band: Band,
): Promise<Pick<RigInput, "target" | "preset" | "draft">> {
  const choice = await choose<Preset | Target["kind"] | "draft">(
    title,
    "What should the harness aim at?",
    [
      {
        label: `A pass rate of ${band.join(" to ")}`,
        description: "confirmed on further rollouts",
        value: "confirmed",
      },
      {
        label: "The same, from five rollouts",
        description: "cheap, and marked unconfirmed",
        value: "cheap",
      },
      {
        label: "The same, as a draft",
        description: "a dry run on recorded rollouts, and none paid for until you validate",
        value: "draft",
      },
      { label: "Another pass rate…", value: "rate" },
      { label: "A number of steps in a win…", value: "steps" },
      { label: "A weakness, in words…", description: "needs a model", value: "weakness" },
    ],
  );
  if (choice === "confirmed" || choice === "cheap") return { preset: choice };
  if (choice === "draft") return { draft: true };
  if (choice === "rate")
    return { target: { kind: choice, band: await askBand(title, [0, 1], band) } };
  if (choice === "steps")
    return { target: { kind: choice, band: await askBand(title, [1, 1000], [25, 35]) } };
  const prompt =
    "The habit that should make the policy lose, such as: submits without running the tests.";
  const text = await askText({ title, prompt, validateInput: required("a sentence") });
  return { target: { kind: "weakness", text } };
}

async function askBand(title: string, limits: Band, usual: Band): Promise<Band> {
  const prompt = `Two numbers from ${limits.join(" to ")}, the lower first.`;
  const validateInput = (text: string): string | undefined =>
    parseBand(text, limits) ? undefined : prompt;
  return answered(
    parseBand(await askText({ title, prompt, value: usual.join(", "), validateInput }), limits),
  );
}
