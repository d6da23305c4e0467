import { realpath } from "node:fs/promises";
import path from "node:path";
import { EnvwrightError } from "../errors/errors";
import { isInside, unlessMissing } from "../files/files";
import { CommandModel } from "./command";
import { programName } from "./command-line";
import type { RetryRule } from "./endpoint";
import { headersFor } from "./headers";
import type { Model, Usage } from "./model";
import { openRecording, recordTo } from "./recording";

const OPENAI_ADDRESS = "https://api.openai.com/v1";

export interface Endpoint {
  baseUrl?: string;
  apiKey?: string;
}

/** What a host (the command line or the editor) knows about reaching models. */
export interface ModelAccess {
  /** Replaces OPENAI_BASE_URL and OPENAI_API_KEY as a pair, so no key goes to another's address. */
  endpoint?: Endpoint;
  /** Further kinds of model, by the prefix before the colon. */
  kinds?: Record<string, (name: string) => Promise<Model>>;
  /** A file to add every exchange to. */
  record?: string;
  retry?: RetryRule;
}

export interface ModelOptions extends ModelAccess {
  /** The workspace folder. Paths are relative to it, also those in a command. */
  root: string;
  /** The user typed the spec. One that a workspace file gave may not run a program. */
  typedByUser?: boolean;
}

/** Opens `NAME`, `model:NAME`, `command:PROGRAM`, `recorded:FILE` or a host's kind. Sends nothing. */
export async function openModel(spec: string, options: ModelOptions): Promise<Model> {
  const model = await openKind(spec.trim().replace(/^model:/, ""), options);
  return options.record ? recordTo(path.resolve(options.root, options.record), model) : model;
}

async function openKind(spec: string, options: ModelOptions): Promise<Model> {
  const [, kind = "", rest = ""] = /^([\w-]+):(.*)$/s.exec(spec) ?? [];
  const openHosted = new Map(Object.entries(options.kinds ?? {})).get(kind);
  if (openHosted) return openHosted(rest);
  if (!spec || (kind && !rest.trim())) {
    throw new EnvwrightError(
      "no-model",
      "No model is named.",
      "Write model:NAME, command:PROGRAM or recorded:FILE.",
    );
  }
  if (kind === "recorded") return openRecording(await recordingPath(rest, options));
  const endpoint = endpointOf(options);
  if (kind === "command") {
    if (options.typedByUser) return new CommandModel(rest, options.root, endpoint.apiKey);
    throw new EnvwrightError(
      "command-from-file",
      `A file in the workspace names the command "${programName(rest)}" as a model, which would run on this machine.`,
      "If you trust that command, type it yourself as the policy or the model.",
    );
  }
  // A colon may also be part of a name, as in "qwen3:8b".
  const baseUrl = addressOf(endpoint, spec);
  const headers = headersFor(baseUrl, !options.endpoint);
  const { EndpointModel } = await import("./endpoint");
  return new EndpointModel(spec, { ...endpoint, baseUrl, headers }, options.retry);
}

/** The endpoint that a model of any other kind than `command`, `recorded` or a host's will use. */
export function endpointOf({ endpoint }: ModelAccess): Endpoint {
  const { baseUrl, apiKey } = endpoint ?? {
    baseUrl: process.env.OPENAI_BASE_URL,
    apiKey: process.env.OPENAI_API_KEY,
  };
  return { baseUrl: baseUrl?.trim() || undefined, apiKey: apiKey?.trim() || undefined };
}

function addressOf({ baseUrl, apiKey }: Endpoint, name: string): string {
  if (!baseUrl && !apiKey) {
    throw new EnvwrightError(
      "no-model",
      `No endpoint is set up for the model "${name}".`,
      'Set OPENAI_API_KEY, and OPENAI_BASE_URL for any server but OpenAI\'s. In the editor, run "Envwright: Set Up a Model".',
    );
  }
  if (apiKey && /[^ -~]/.test(apiKey)) {
    throw new EnvwrightError(
      "model-key",
      "The key holds a line break or another character that cannot be sent.",
      "Copy the key again.",
    );
  }
  const address = baseUrl ?? OPENAI_ADDRESS;
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return address;
  throw new EnvwrightError(
    "model-address",
    "The endpoint's address (OPENAI_BASE_URL) is not a plain http or https address.",
    "Write it like http://localhost:8000/v1, and give the key apart from it.",
  );
}

async function recordingPath(given: string, { root, typedByUser }: ModelOptions): Promise<string> {
  const file = path.resolve(root, given);
  const real = await unlessMissing(realpath(file));
  if (typedByUser || !real || isInside(await realpath(root), real)) return file;
  throw new EnvwrightError(
    "path-leaves-folder",
    `A file in the workspace names the recording ${given}, which lies outside it.`,
    "Copy the recording into the workspace, or type its path yourself.",
  );
}

export interface ModelTest {
  reply: string;
  seconds: number;
  /** Unset when the model counts no tokens, so that budgets of tokens and cost cannot work. */
  usage?: Usage;
}

/** Asks one tiny question, without retries. Throws with the cause and the next step. */
export async function testModel(
  spec: string,
  options: ModelOptions,
  signal: AbortSignal,
): Promise<ModelTest> {
  const model = await openModel(spec, { ...options, retry: { retries: 0, firstWaitMs: 0 } });
  const start = performance.now();
  const { text, usage } = await model.complete(
    { messages: [{ role: "user", content: "Reply with the word: ready" }], maxTokens: 32 },
    signal,
  );
  return { reply: text.trim(), seconds: (performance.now() - start) / 1000, usage };
}
