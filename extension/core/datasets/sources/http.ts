// Requests to a hub, or for one file.
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { EnvwrightError, messageOf } from "../../errors/errors";
import { routeTo } from "../../model/connection";
import { withoutCredentials } from "../address";
import { writeContent } from "../archive/task-writer";
import { requireWithin, tally } from "../limits";
import type { Source, SourceContext } from "../source";
import { openFile } from "./file";

const TRIES = 4;
const MAX_WAIT_SEC = 300;

export type Get = (url: URL) => Promise<Response>;

/** The authorization goes to `origin` only. `refusal` is the next step when a request is refused. */
export function client(
  access: { origin: URL; authorization?: string; refusal: string },
  signal: AbortSignal,
): Get {
  const dispatcher = routeTo(access.origin);
  return async (url) => {
    const authorization = url.origin === access.origin.origin && access.authorization;
    // On a redirect to another origin, fetch drops this header by itself.
    const headers = { "user-agent": "envwright", ...(authorization && { authorization }) };
    // Not a RequestInit, whose dispatcher has the type of an older undici.
    const options: object = { headers, signal, dispatcher };
    for (let tries = 1; ; tries++) {
      const response = await fetch(withoutUser(url), options).catch((error: unknown) => {
        throw brokeOff(url, error, signal);
      });
      if (response.ok) return response;
      await response.body?.cancel();
      const mayPass = response.status === 429 || response.status >= 500;
      const waitSec = Number(/^\d+$/.exec(response.headers.get("retry-after") ?? "")?.[0] ?? tries);
      if (!mayPass || tries === TRIES || waitSec > MAX_WAIT_SEC) {
        const message = `${withoutCredentials(url.href)} answered with status ${response.status}.`;
        throw new EnvwrightError(
          "download-failed",
          message,
          mayPass ? "Try again later." : access.refusal,
        );
      }
      await sleep(waitSec * 1000, undefined, { signal });
    }
  };
}

/** The request is made when the first bytes are asked for. */
export async function* download(
  get: Get,
  url: URL,
  signal: AbortSignal,
): AsyncIterable<Uint8Array> {
  const response = await get(url);
  requireWithin("bytes", Number(response.headers.get("content-length")) || 0);
  try {
    if (response.body) yield* response.body as AsyncIterable<Uint8Array>;
  } catch (error) {
    throw brokeOff(url, error, signal);
  }
}

/** A tar or parquet file at a web address. */
export async function openUrl(address: string, context: SourceContext): Promise<Source> {
  const { signal } = context.operation;
  const url = new URL(address);
  const user = decodeURIComponent(`${url.username}:${url.password}`);
  const authorization = user === ":" ? undefined : `Basic ${Buffer.from(user).toString("base64")}`;
  const get = client({ origin: url, authorization, refusal: "Check the address." }, signal);
  const countBytes = tally("bytes");
  async function* content(): AsyncIterable<Uint8Array> {
    for await (const chunk of download(get, url, signal)) {
      countBytes(chunk.length);
      yield chunk;
    }
  }
  const file = path.join(context.scratch, "download");
  await writeContent(file, { mode: 0o600, content: content() });
  return openFile(file, context);
}

function withoutUser(url: URL): URL {
  return Object.assign(new URL(url), { username: "", password: "" });
}

function brokeOff(url: URL, error: unknown, signal: AbortSignal): EnvwrightError {
  signal.throwIfAborted();
  // The error's own message may quote a header, and so a token. Its cause is the network's.
  const cause = error instanceof Error && error.cause ? `: ${messageOf(error.cause)}` : "";
  return new EnvwrightError(
    "download-failed",
    `${withoutCredentials(url.href)} could not be read${cause}.`,
    "Check the address and the network, then import again.",
  );
}
