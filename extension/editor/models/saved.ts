// The model that the user has set up. No file of a workspace can change it.
import type * as vscode from "vscode";
import * as z from "zod";
import type { Endpoint, ModelAccess } from "../../core/model/open";
import { EDITOR_MODEL, openLanguageModel } from "./language-model";

const MODEL = "model";
const ENDPOINT = "endpoint";

const endpointSchema = z.object({ baseUrl: z.string().optional(), apiKey: z.string().optional() });

/** As `openModel` takes it. */
export function savedModel(context: vscode.ExtensionContext): string | undefined {
  return context.globalState.get<string>(MODEL);
}

export async function savedEndpoint({
  secrets,
}: vscode.ExtensionContext): Promise<Endpoint | undefined> {
  const stored = await secrets.get(ENDPOINT);
  return stored === undefined ? undefined : endpointSchema.parse(JSON.parse(stored));
}

/** Address and key are one secret, so that the key cannot be sent to another address. */
export async function saveModel(
  context: vscode.ExtensionContext,
  spec: string,
  endpoint?: Endpoint,
): Promise<void> {
  if (endpoint) await context.secrets.store(ENDPOINT, JSON.stringify(endpoint));
  await context.globalState.update(MODEL, spec);
}

export async function clearModel(context: vscode.ExtensionContext): Promise<void> {
  await context.secrets.delete(ENDPOINT);
  await context.globalState.update(MODEL, undefined);
}

/** Without a saved endpoint, the core falls back on OPENAI_BASE_URL and OPENAI_API_KEY. */
export async function modelAccess(context: vscode.ExtensionContext): Promise<ModelAccess> {
  return { endpoint: await savedEndpoint(context), kinds: { [EDITOR_MODEL]: openLanguageModel } };
}
