// An OpenEnv server as the settings name it, and what it tells over plain HTTP.
import * as z from "zod";
import { hostVariable } from "../../sandbox/consent";
import type { Consent } from "../../sandbox/sandbox";
import { EnvwrightError, messageOf } from "../../errors/errors";
import { SETTINGS_FILE, type Settings } from "../../workspace/settings";

const ANSWER_TIMEOUT_MS = 30_000;

export interface RemoteServer {
  url: string;
  headers: Record<string, string>;
}

export function serverAt(
  { url, token_variable: variable }: Settings["openenv"][string],
  consent: Consent,
): RemoteServer {
  const token = variable && hostVariable(variable, undefined, consent, SETTINGS_FILE);
  return {
    url: url.replace(/^ws/, "http").replace(/(\/ws)?\/*$/, ""),
    headers: token ? { authorization: `Bearer ${token}` } : {},
  };
}

export function namedServer(name: string, settings: Settings, consent: Consent): RemoteServer {
  const entry = new Map(Object.entries(settings.openenv)).get(name);
  if (entry) return serverAt(entry, consent);
  throw new EnvwrightError(
    "unknown-server",
    `The task is played on the OpenEnv server "${name}", which the settings do not have.`,
    `Add [openenv.${name}] with its url to ${SETTINGS_FILE}.`,
    { file: "task.toml" },
  );
}

export function unreachable({ url }: RemoteServer, error: unknown): EnvwrightError {
  const cause = messageOf(error instanceof Error ? (error.cause ?? error) : error);
  const needsToken = /\b40[13]\b/.test(cause);
  return new EnvwrightError(
    "no-server",
    `No OpenEnv server answers at ${url}: ${cause || "the connection failed"}.`,
    needsToken
      ? `Name the variable that holds its token, as token_variable in ${SETTINGS_FILE} does.`
      : `Start it, or correct its url in ${SETTINGS_FILE}.`,
    needsToken ? { action: { kind: "set-option", option: "token-variable", value: "NAME" } } : {},
  );
}

/** Undefined if the server does not offer this endpoint. Only /ws is required. */
async function ask<T>(
  server: RemoteServer,
  route: string,
  schema: z.ZodType<T>,
  cancel: AbortSignal,
): Promise<T | undefined> {
  const signal = AbortSignal.any([cancel, AbortSignal.timeout(ANSWER_TIMEOUT_MS)]);
  const request = { headers: server.headers, redirect: "manual" as const, signal };
  const response = await fetch(server.url + route, request).catch((error: unknown) => {
    cancel.throwIfAborted();
    throw unreachable(server, error);
  });
  const { data } = schema.safeParse(await response.json().catch(() => undefined));
  return response.ok ? data : undefined;
}

export async function actionSchemaOf(
  server: RemoteServer,
  signal: AbortSignal,
): Promise<Record<string, unknown>> {
  const schema = z.object({ action: z.record(z.string(), z.unknown()) });
  return (await ask(server, "/schema", schema, signal))?.action ?? { type: "object" };
}

export async function descriptionOf(
  server: RemoteServer,
  signal: AbortSignal,
): Promise<string | undefined> {
  const schema = z.object({ description: z.string() });
  return (await ask(server, "/metadata", schema, signal))?.description;
}
