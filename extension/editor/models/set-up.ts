import { homedir } from "node:os";
import * as vscode from "vscode";
import type { Endpoint } from "../../core/model/open";
import { EnvwrightError, formatDuration } from "../../core/use-cases/common";
import { isLoopback, publicAddress, testModel } from "../../core/use-cases/models";
import type { App } from "../app";
import { askText, choose, required } from "../ui/ask";
import { confirm, notify } from "../ui/notify";
import { withProgress } from "../ui/progress";
import { specOf } from "./language-model";
import { clearModel, modelAccess, savedEndpoint, savedModel, saveModel } from "./saved";

const TITLE = "Set Up a Model";

interface Setup {
  spec: string;
  endpoint?: Endpoint;
}

/** Nothing is kept unless the model answers. Gives the model's spec. */
export async function setUpModel(app: App): Promise<string> {
  const ask = await choose<() => Promise<Setup>>(TITLE, "Where does the model run?", [
    {
      label: "$(cloud) An OpenAI-compatible endpoint",
      detail: "A hosted service, or a server of your own such as vLLM or Ollama",
      value: () => askEndpoint(app.context),
    },
    {
      label: "$(extensions) A language model of VS Code",
      detail: "One that another extension provides",
      value: askLanguageModel,
    },
    {
      label: "$(terminal) A command on this machine",
      detail: "It reads a prompt from its input and prints the reply",
      value: askCommand,
    },
  ]);
  return testAndSave(app, await ask());
}

/** For a program that can reach only such a model. */
export async function setUpEndpoint(app: App): Promise<string> {
  return testAndSave(app, await askEndpoint(app.context));
}

async function testAndSave({ context, projects }: App, { spec, endpoint }: Setup): Promise<string> {
  const root = projects.all[0]?.root ?? homedir();
  const access = { ...(await modelAccess(context)), ...(endpoint && { endpoint }) };
  const { seconds, usage } = await withProgress("Testing the model", ({ signal }) =>
    testModel(spec, root, access, signal),
  );
  await saveModel(context, spec, endpoint);
  const caveat = usage ? "" : " It counts no tokens, so budgets of tokens and cost do not apply.";
  notify("info", `${spec} answered in ${formatDuration(seconds)}, and is ready.${caveat}`);
  return spec;
}

export async function forgetModel({ context }: App): Promise<void> {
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
    value: earlier?.baseUrl ?? "https://api.openai.com/v1",
    validateInput: addressProblem,
  });
  const keptKey = earlier?.baseUrl === baseUrl ? earlier.apiKey : undefined;
  const typedKey = await askText({
    title: `${TITLE} (2/3)`,
    prompt: `The key. It stays in secret storage, and goes only to ${publicAddress(baseUrl)}.`,
    placeHolder: keptKey ? "Leave empty to keep the saved key" : "Leave empty if it needs none",
    password: true,
  });
  if (typedKey) await requireSafeRoute(new URL(baseUrl));
  const name = await askText({
    title: `${TITLE} (3/3)`,
    prompt: "The model's name at that endpoint.",
    value: earlier && savedModel(context)?.replace(/^(command|vscode):.*/s, ""),
    validateInput: required("the model's name"),
  });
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
    validateInput: required("a command"),
  });
  return { spec: `command:${command}` };
}
