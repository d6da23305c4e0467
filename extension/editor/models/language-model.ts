import * as vscode from "vscode";
import type {
  CallListener,
  Message,
  Model,
  ModelReply,
  ModelRequest,
} from "../../core/model/model";
import { EnvwrightError, messageOf } from "../../core/use-cases/common";
import { CONTEXT_FULL, noToolCalls, splitThinking } from "../../core/use-cases/models";

/** The prefix of a language model that another extension provides. */
export const EDITOR_MODEL = "vscode";

export function specOf({ vendor, id }: vscode.LanguageModelChat): string {
  return `${EDITOR_MODEL}:${vendor}/${id}`;
}

export async function openLanguageModel(name: string): Promise<Model> {
  const spec = `${EDITOR_MODEL}:${name}`;
  const chat = (await vscode.lm.selectChatModels()).find((each) => specOf(each) === spec);
  if (!chat) {
    throw new EnvwrightError(
      "no-model",
      `VS Code has no language model ${name}.`,
      "Sign in to the extension that provides it, or set up another model.",
    );
  }
  return { name: spec, kind: "editor", complete: (...call) => ask(chat, ...call) };
}

/** These models have no system role, and report no usage. */
async function ask(
  chat: vscode.LanguageModelChat,
  { messages, tools }: ModelRequest,
  signal: AbortSignal,
  listener?: CallListener,
): Promise<ModelReply> {
  signal.throwIfAborted();
  if (tools?.length) throw noToolCalls(chat.name);
  const source = new vscode.CancellationTokenSource();
  const cancel = (): void => source.cancel();
  signal.addEventListener("abort", cancel);
  try {
    const prompt = messages.map(({ content }) => content).join("\n");
    if ((await chat.countTokens(prompt, source.token)) > chat.maxInputTokens) {
      const message = `The prompt does not fit in ${chat.name}.`;
      throw new EnvwrightError(CONTEXT_FULL, message, "Choose a model with a longer context.");
    }
    const justification = "Envwright runs agents on your tasks, and rewrites them.";
    const reply = await chat.sendRequest(messages.map(toChat), { justification }, source.token);
    let text = "";
    for await (const piece of reply.text) {
      text += piece;
      listener?.onOutput();
    }
    signal.throwIfAborted();
    return { ...splitThinking(text), toolCalls: [], cutOff: false };
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof EnvwrightError) throw error;
    throw new EnvwrightError(
      "model-refused",
      `${chat.name} did not answer: ${messageOf(error)}`,
      "Check that Envwright may use it, and that its quota is not spent.",
    );
  } finally {
    signal.removeEventListener("abort", cancel);
    source.dispose();
  }
}

function toChat({ role, content }: Message): vscode.LanguageModelChatMessage {
  return role === "assistant"
    ? vscode.LanguageModelChatMessage.Assistant(content)
    : vscode.LanguageModelChatMessage.User(content);
}
