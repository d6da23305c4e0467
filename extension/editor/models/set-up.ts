import { homedir } from "node:os";
import * as vscode from "vscode";
import type { Endpoint } from "../../core/model/open";
import { EnvwrightError, formatDuration, printable, toFailure } from "../../core/use-cases/common";
import { isLoopback, publicAddress } from "../../core/use-cases/models";
import { testModel } from "../../core/use-cases/test-model";
import type { App } from "../app";
import { askText, choose, required } from "../ui/ask";
import { showError } from "../ui/failures";
import { confirm, notify } from "../ui/notify";
import { withProgress } from "../ui/progress";
import { specOf } from "./language-model";
import { clearModel, modelAccess, savedEndpoint, savedModel, saveModel } from "./saved";

const TITLE = "Set Up a Model";

interface Setup {
  spec: string;
  endpoint?: Endpoint;
}

type Kind = "endpoint" | "editor" | "command";

/** What was typed since the last model that passed its test. It is never stored. */
let draft: { baseUrl?: string; key?: string; name?: string; command?: string } = {};

const QUESTIONS: Record<Kind, (context: vscode.ExtensionContext) => Promise<Setup>> = {
  endpoint: askEndpoint,
  editor: askLanguageModel,
  command: askCommand,
};

/** Nothing is kept unless the model answers. Gives the model's spec. */
export async function setUpModel(app: App): Promise<string> {
  const kind = await choose<Kind>(TITLE, "Where does the model run?", [
    {
      label: "$(cloud) An OpenAI-compatible endpoint",
      detail: "A hosted service, or a server of your own such as vLLM or Ollama",
      value: "endpoint",
    },
    {
      label: "$(extensions) A language model of VS Code",
      detail: "One that another extension provides",
      value: "editor",
    },
    {
      label: "$(terminal) A command on this machine",
      detail: "It reads a prompt from its input and prints the reply",
      value: "command",
    },
  ]);
  return askUntilItWorks(app, kind);
}

/** For a program that can reach only such a model. */
export function setUpEndpoint(app: App): Promise<string> {
  return askUntilItWorks(app, "endpoint");
}

/** A failed test does not end the command that needs the model. Escape does. */
async function askUntilItWorks(app: App, kind: Kind): Promise<string> {
  let setup = await QUESTIONS[kind](app.context);
  for (;;) {
    try {
      return await testAndSave(app, setup);
    } catch (error) {
      const { code, message, detail } = toFailure(error);
      if (code === "cancelled") throw error;
      await showError(error);
      const wantsEdit = await choose(`${TITLE}: The Test Failed`, printable(detail ?? message), [
        { label: "$(edit) Change what I entered", value: true },
        { label: "$(refresh) Test it again", value: false },
      ]);
      if (wantsEdit) setup = await QUESTIONS[kind](app.context);
    }
  }
}

async function testAndSave({ context, projects }: App, { spec, endpoint }: Setup): Promise<string> {
  const [project] = projects.all;
  // The model is the user's in every workspace, so one with broken settings does not stand in its way.
  const workspace = await project?.workspace().catch(() => undefined);
  const access = { ...(await modelAccess(context)), ...(endpoint && { endpoint }) };
  const { seconds, usage, warnings } = await withProgress("Testing the model", ({ signal }) =>
    testModel(spec, project?.root ?? homedir(), access, signal, workspace?.settings.agent),
  );
  await saveModel(context, spec, endpoint);
  draft = {};
  const news = `${spec} answered twice in ${formatDuration(seconds)}, and is ready.`;
  const caveats = usage ? [] : ["It counts no tokens, so budgets of tokens and cost do not apply."];
  notify(warnings.length ? "warning" : "info", [news, ...warnings, ...caveats].join(" "));
  return spec;
}

export async function forgetModel({ context }: App): Promise<void> {
  draft = {};
  await clearModel(context);
  notify("info", "The model and its key are forgotten.");
}

function addressProblem(text: string): string | undefined {
  const url = URL.canParse(text.trim()) ? new URL(text.trim()) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) return "Write it like http://localhost:8000/v1.";
  return url.username || url.password ? "Leave out the password: the key comes next." : undefined;
}

async function askEndpoint(context: vscode.ExtensionContext): Promise<Setup> {
  const earlier = await savedEndpoint(context);
  const baseUrl = await askText({
    title: `${TITLE} (1/3)`,
    prompt: "The endpoint's address.",
    value: draft.baseUrl ?? earlier?.baseUrl ?? "https://api.openai.com/v1",
    validateInput: addressProblem,
  });
  // A corrected port or path keeps the typed key. Another host is not offered it.
  if (draft.baseUrl && new URL(draft.baseUrl).hostname !== new URL(baseUrl).hostname)
    draft.key = undefined;
  draft.baseUrl = baseUrl;
  const keptKey = earlier?.baseUrl === baseUrl ? earlier.apiKey : undefined;
  const typedKey = await askText({
    title: `${TITLE} (2/3)`,
    prompt: `The key. It stays in secret storage, and goes only to ${publicAddress(baseUrl)}.`,
    placeHolder: keptKey ? "Leave empty to keep the saved key" : "Leave empty if it needs none",
    value: draft.key,
    password: true,
  });
  draft.key = typedKey;
  if (typedKey) await requireSafeRoute(new URL(baseUrl));
  const name = await askText({
    title: `${TITLE} (3/3)`,
    prompt: "The model's name at that endpoint.",
    value: draft.name ?? (earlier && savedModel(context)?.replace(/^(command|vscode):.*/s, "")),
    validateInput: required("the model's name"),
  });
  draft.name = name;
  return { spec: name, endpoint: { baseUrl, apiKey: typedKey || keptKey } };
}

async function requireSafeRoute(url: URL): Promise<void> {
  if (url.protocol === "https:" || isLoopback(url)) return;
  const detail = "The address starts with http, so anyone on the way can read the key.";
  if (!(await confirm(`Send the key to ${url.hostname} unencrypted?`, detail, "Send")))
    throw new vscode.CancellationError();
}

async function askLanguageModel(): Promise<Setup> {
  const models = await vscode.lm.selectChatModels();
  if (!models.length) {
    throw new EnvwrightError(
      "no-model",
      "VS Code has no language models.",
      "Install and sign in to an extension that provides some, or use an endpoint.",
    );
  }
  const choices = models.map((model) => ({
    label: model.name,
    description: model.vendor,
    value: { spec: specOf(model) },
  }));
  return choose(TITLE, "Which model?", choices);
}

async function askCommand(): Promise<Setup> {
  const command = await askText({
    title: TITLE,
    prompt:
      "The command. It runs in an empty folder, once for each reply, and may name files of the workspace.",
    value: draft.command,
    validateInput: required("a command"),
  });
  draft.command = command;
  return { spec: `command:${command}` };
}
