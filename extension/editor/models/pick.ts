import * as vscode from "vscode";
import type { Model } from "../../core/model/model";
import { openModel } from "../../core/model/open";
import { type Policy, programOf } from "../../core/policy/policy";
import { openPolicy } from "../../core/rollout/open-policy";
import { HIDDEN } from "../../core/util/secrets";
import { SETTINGS_FILE } from "../../core/workspace/settings";
import type { Workspace } from "../../core/workspace/workspace";
import type { App } from "../app";
import { askPath, askText, type Choice, choose } from "../ui/ask";
import { confirm } from "../ui/notify";
import { modelAccess, savedModel } from "./saved";
import { setUpModel } from "./set-up";

const LAST_POLICY = "lastPolicy";
const LAST_MODEL = "lastModel";

/** A policy or a model by name. What a workspace file names may not run a program. */
export interface Named {
  spec: string;
  typedByUser: boolean;
}

type Offer = Choice<Named | (() => Promise<string>)>;

function offer(spec: string, description: string, typedByUser = true): Offer {
  return { label: spec, description, value: { spec, typedByUser } };
}

async function chooseNamed(
  offers: (Offer | "" | undefined)[],
  options: { title: string; placeholder: string; form: RegExp },
): Promise<Named> {
  const all = offers.filter((each) => !!each);
  const distinct = all.filter(
    (each, index) => all.findIndex(({ label }) => label === each.label) === index,
  );
  const typed = (text: string): Offer | undefined =>
    options.form.test(text) ? offer(text, "as typed") : undefined;
  const chosen = await choose(distinct, { ...options, typed });
  return typeof chosen === "function" ? { spec: await chosen(), typedByUser: true } : chosen;
}

function asPolicy(model: string): string {
  return /^(command|recorded|model):/.test(model) ? model : `model:${model}`;
}

export async function choosePolicy(
  app: App,
  { settings, root }: Workspace,
  title: string,
  shown?: string,
): Promise<Named> {
  const { workspaceState } = app.context;
  const last = workspaceState.get<Named>(LAST_POLICY);
  const own = savedModel(app.context);
  const usual = settings.run.policy;
  const chosen = await chooseNamed(
    [
      shown && offer(shown, "shown on the page", false),
      last && offer(last.spec, "last used", last.typedByUser),
      usual && offer(usual, `the default in ${SETTINGS_FILE}`, false),
      own && offer(asPolicy(own), "your model"),
      ...Object.entries(settings.policies).map(([name, { use }]) => offer(name, use, false)),
      offer("simulated:0.5", "no model: follows the oracle, and slips half the time"),
      offer("simulated:0.1", "no model: a weak agent"),
      offer("simulated:0.9", "no model: a strong agent"),
      offer("oracle", "runs the task's solution"),
      offer("nop", "does nothing"),
      {
        label: "$(file) Replay a file…",
        value: async () => `replay:${await askPath("file", "Commands or a trajectory", root)}`,
      },
      { label: "$(key) Set up a model…", value: async () => asPolicy(await setUpModel(app)) },
    ],
    {
      title,
      placeholder: "Choose a policy, or type one such as model:NAME or simulated:0.3",
      form: /^(simulated|model|command|recorded|replay):./,
    },
  );
  await workspaceState.update(LAST_POLICY, chosen);
  return chosen;
}

export async function openChosenPolicy(
  app: App,
  workspace: Workspace,
  named: Named,
  record?: string,
): Promise<Policy> {
  const typedByUser = named.typedByUser || !!(await allowedCommand(app, named.spec));
  const access = await modelAccess(app.context);
  return openPolicy(named.spec, workspace, { ...access, typedByUser, record });
}

/** `without` offers a way that needs no model, which gives undefined. */
export async function chooseModel(
  app: App,
  { settings }: Workspace,
  title: string,
  without?: vscode.QuickPickItem,
): Promise<Named | undefined> {
  const { workspaceState } = app.context;
  const last = workspaceState.get<Named>(LAST_MODEL);
  const own = savedModel(app.context);
  const usual = settings.forge.model;
  const chosen = await chooseNamed(
    [
      own && offer(own, "your model"),
      usual && offer(usual, `named in ${SETTINGS_FILE}`, false),
      last && offer(last.spec, "last used", last.typedByUser),
      without && { ...without, value: { spec: "", typedByUser: false } },
      { label: "$(key) Set up a model…", value: () => setUpModel(app) },
    ],
    {
      title,
      placeholder: "Who writes it? You can also type model:NAME, command:PROGRAM or recorded:FILE",
      form: /^(model|command|recorded):./,
    },
  );
  if (!chosen.spec) return undefined;
  // The user's own model is offered anyway, until they have it forgotten.
  if (chosen.spec !== savedModel(app.context)) await workspaceState.update(LAST_MODEL, chosen);
  return chosen;
}

export async function openChosenModel(
  { context }: App,
  { root }: Workspace,
  { spec, typedByUser }: Named,
): Promise<Model> {
  return openModel(spec, { ...(await modelAccess(context)), root, typedByUser });
}

/** A stored job or proposal may name a program. Gives its spec once the user has let it run. */
export async function allowedCommand({ context }: App, spec?: string): Promise<string | undefined> {
  const program = programOf(spec);
  if (program === undefined) return undefined;
  if (spec === savedModel(context)) return spec;
  if (program.includes(HIDDEN)) {
    const prompt = `A key is never stored. To run this command on your machine, put it in place of ${HIDDEN}.`;
    const validateInput = (text: string): string | undefined =>
      text.includes(HIDDEN) ? `Replace ${HIDDEN}.` : undefined;
    return askText({ title: "Complete the Command", prompt, value: spec, validateInput });
  }
  const detail = `A file in the workspace names it as the model:\n\n${program}`;
  if (await confirm("Run this command on your machine?", detail, "Run")) return spec;
  throw new vscode.CancellationError();
}

// The core's proposers take any spec that they are handed as the user's own. So one that a
// workspace file named is first opened as such, which refuses a path that leaves the workspace.

export async function permittedModel(
  app: App,
  workspace: Workspace,
  named: Named,
): Promise<string> {
  const isAllowed = named.typedByUser || (await allowedCommand(app, named.spec));
  if (!isAllowed) await openChosenModel(app, workspace, named);
  return named.spec;
}

export async function permittedPolicy(
  app: App,
  workspace: Workspace,
  named: Named,
): Promise<string> {
  if (!named.typedByUser) await openChosenPolicy(app, workspace, named);
  return named.spec;
}
