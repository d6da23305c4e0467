import * as vscode from "vscode";
import type { ModelSpec, SpecOrigin } from "../../core/model/spec";
import type { PolicySpec } from "../../core/policy/spec";
import { SETTINGS_FILE } from "../../core/use-cases/common";
import { HIDDEN, parseModel, parsePolicy, programOf } from "../../core/use-cases/policies";
import type { Workspace } from "../../core/workspace/workspace";
import type { App } from "../app";
import { askPath, askText, type Choice, choose } from "../ui/ask";
import { confirm } from "../ui/notify";
import { askHarborPolicy, offerKey } from "./harbor";
import { savedModel } from "./saved";
import { setUpModel } from "./set-up";

const LAST_POLICY = "lastPolicy";
const LAST_MODEL = "lastModel";

type Named = Pick<PolicySpec, "text" | "origin">;

type Offer = Choice<Named | (() => Promise<string>)>;

function offer(text: string, description: string, origin: SpecOrigin = "user"): Offer {
  return { label: text, description, value: { text, origin } };
}

/** An earlier release stored no origin, and then the choice needs consent again. */
function lastUsed({ context }: App, key: string): Offer | undefined {
  const last = context.workspaceState.get<{ spec: string; origin?: SpecOrigin }>(key);
  return last && offer(last.spec, "last used", last.origin ?? "workspace");
}

async function remember({ context }: App, key: string, { text, origin }: Named): Promise<void> {
  await context.workspaceState.update(key, { spec: text, origin });
}

async function chooseNamed(
  { title, placeholder, form }: { title: string; placeholder: string; form: RegExp },
  offers: (Offer | "" | undefined)[],
): Promise<Named> {
  const all = offers.filter((each) => !!each);
  const distinct = all.filter(
    (each, index) => all.findIndex(({ label }) => label === each.label) === index,
  );
  const typed = (text: string): Offer | undefined =>
    form.test(text) ? offer(text, "as typed") : undefined;
  const chosen = await choose(title, placeholder, distinct, typed);
  return typeof chosen === "function" ? { text: await chosen(), origin: "user" } : chosen;
}

function asPolicy(model: string): string {
  return /^(command|recorded|model):/.test(model) ? model : `model:${model}`;
}

export async function choosePolicy(
  app: App,
  workspace: Workspace,
  title: string,
  shown?: string,
): Promise<PolicySpec> {
  const { settings, root } = workspace;
  const own = savedModel(app.context);
  const usual = settings.run.policy;
  const question = {
    title,
    placeholder: "Choose a policy, or type one such as model:NAME or simulated:0.3",
    form: /^(simulated|model|harbor|command|recorded|replay):./,
  };
  const chosen = await chooseNamed(question, [
    shown && offer(shown, "shown on the page", "workspace"),
    lastUsed(app, LAST_POLICY),
    usual && offer(usual, `the default in ${SETTINGS_FILE}`, "workspace"),
    own && offer(asPolicy(own), "your model"),
    ...Object.entries(settings.policies).map(([name, { use }]) => offer(name, use, "workspace")),
    offer("simulated:0.5", "no model: follows the oracle, and slips half the time"),
    offer("simulated:0.1", "no model: a weak agent"),
    offer("simulated:0.9", "no model: a strong agent"),
    offer("oracle", "runs the task's solution"),
    offer("nop", "does nothing"),
    {
      label: "$(file) Replay a file…",
      value: async () => `replay:${await askPath("file", "Commands or a trajectory", root)}`,
    },
    {
      label: "$(hubot) An agent of Harbor…",
      description: "Terminus 2, mini-swe-agent, Claude Code, Codex and others",
      value: () => askHarborPolicy(app, workspace),
    },
    { label: "$(key) Set up a model…", value: async () => asPolicy(await setUpModel(app)) },
  ]);
  await remember(app, LAST_POLICY, chosen);
  const { text, origin } = await withConsent(app, chosen);
  const policy = parsePolicy(text, origin);
  await offerKey(app, workspace, policy);
  return policy;
}

/** `without` offers a way that needs no model, which gives undefined. */
export async function chooseModel(
  app: App,
  { settings }: Workspace,
  title: string,
  without?: vscode.QuickPickItem,
): Promise<ModelSpec | undefined> {
  const own = savedModel(app.context);
  const usual = settings.forge.model;
  const question = {
    title,
    placeholder: "Who writes it? You can also type model:NAME, command:PROGRAM or recorded:FILE",
    form: /^(model|command|recorded):./,
  };
  const chosen = await chooseNamed(question, [
    own && offer(own, "your model"),
    usual && offer(usual, `named in ${SETTINGS_FILE}`, "workspace"),
    lastUsed(app, LAST_MODEL),
    without && { ...without, value: { text: "", origin: "user" } },
    { label: "$(key) Set up a model…", value: () => setUpModel(app) },
  ]);
  if (!chosen.text) return undefined;
  // The user's own model is offered anyway, until they have it forgotten.
  if (chosen.text !== savedModel(app.context)) await remember(app, LAST_MODEL, chosen);
  const { text, origin } = await withConsent(app, chosen);
  return parseModel(text, origin);
}

/** The policy of a stored job or proposal. It is the user's own once they have let its command run. */
export async function storedPolicy(app: App, text: string): Promise<PolicySpec> {
  const named = await withConsent(app, { text, origin: "workspace" });
  return parsePolicy(named.text, named.origin);
}

async function withConsent({ context }: App, named: Named): Promise<Named> {
  const { text, origin } = named;
  const program = programOf(text);
  if (origin === "user" || program === undefined) return named;
  if (text === savedModel(context)) return { text, origin: "user" };
  if (program.includes(HIDDEN)) {
    const prompt = `A key is never stored. To run this command on your machine, put it in place of ${HIDDEN}.`;
    const validateInput = (typed: string): string | undefined =>
      typed.includes(HIDDEN) ? `Replace ${HIDDEN}.` : undefined;
    const title = "Complete the Command";
    return { text: await askText({ title, prompt, value: text, validateInput }), origin: "user" };
  }
  const detail = `A file in the workspace names it as the model:\n\n${program}`;
  if (await confirm("Run this command on your machine?", detail, "Run"))
    return { text, origin: "user" };
  throw new vscode.CancellationError();
}
