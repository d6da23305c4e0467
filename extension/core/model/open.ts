import { EnvwrightError } from "../errors/errors";
import { CommandModel } from "./command";
import { programName } from "./command-line";
import type { RetryRule } from "./endpoint";
import { headersFor } from "./headers";
import type { Model } from "./model";
import { openRecording, recordTo } from "./recording";
import { fileNamed, type Folders, type ModelSpec } from "./spec";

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

/** Sends nothing. */
export async function openModel(
  spec: ModelSpec,
  folders: Folders,
  access: ModelAccess = {},
): Promise<Model> {
  const model = await openKind(spec, folders, access);
  return access.record ? recordTo(folders.locate(access.record), model) : model;
}

async function openKind(
  { name, prefix, rest, origin }: ModelSpec,
  folders: Folders,
  access: ModelAccess,
): Promise<Model> {
  const openHosted = new Map(Object.entries(access.kinds ?? {})).get(prefix);
  if (openHosted) return openHosted(rest);
  if (!name || (prefix && !rest.trim())) {
    throw new EnvwrightError(
      "no-model",
      "No model is named.",
      "Write model:NAME, command:PROGRAM or recorded:FILE.",
    );
  }
  if (prefix === "recorded") return openRecording(await fileNamed(rest, origin, folders));
  const endpoint = endpointOf(access);
  if (prefix === "command") {
    if (origin === "user") return new CommandModel(rest, folders.root, endpoint.apiKey);
    throw new EnvwrightError(
      "command-from-file",
      `A file in the workspace names the command "${programName(rest)}" as a model, which would run on this machine.`,
      "If you trust that command, type it yourself as the policy or the model.",
    );
  }
  const baseUrl = addressOf(endpoint, name);
  const headers = headersFor(baseUrl, !access.endpoint);
  const { EndpointModel } = await import("./endpoint");
  return new EndpointModel(name, { ...endpoint, baseUrl, headers }, access.retry);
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
      "Set OPENAI_API_KEY, and OPENAI_BASE_URL for any server but OpenAI's.",
      { action: { kind: "set-up-model" } },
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
