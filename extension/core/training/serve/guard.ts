// Who may talk to the server. An episode is a shell in a container, so this matters.
import { createHash, timingSafeEqual } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import { isIPv4 } from "node:net";
import { EnvwrightError } from "../../errors/errors";

export const TOKEN_VARIABLE = "ENVWRIGHT_TOKEN";
const SHORTEST_TOKEN = 16;

export interface AccessRefusal {
  status: 401 | 403;
  message: string;
}

function isLoopback(host: string): boolean {
  return ["localhost", "::1", "[::1]"].includes(host) || (isIPv4(host) && host.startsWith("127."));
}

export function requireToken(address: string, token: string | undefined): void {
  if (isLoopback(address) || (token?.length ?? 0) >= SHORTEST_TOKEN) return;
  throw new EnvwrightError(
    "needs-token",
    `Other machines can reach ${address}, so the server needs a token of at least ${SHORTEST_TOKEN} characters.`,
    `Set ${TOKEN_VARIABLE}, as to the output of "openssl rand -hex 16".`,
  );
}

export function refusalOf(
  { host = "", origin, authorization = "" }: IncomingHttpHeaders,
  token: string | undefined,
): AccessRefusal | undefined {
  if (origin !== undefined && origin.replace(/^(http|ws)s?:\/\//, "") !== host) {
    return { status: 403, message: "Web pages of another origin are refused." };
  }
  if (token) {
    const isRight = timingSafeEqual(digest(tokenIn(authorization)), digest(token));
    return isRight ? undefined : { status: 401, message: 'Send "Authorization: Bearer TOKEN".' };
  }
  // A page can make its own name resolve to this machine, and then its origin is the same.
  if (isLoopback(host.replace(/:\d+$/, "").toLowerCase())) return undefined;
  return { status: 403, message: "Without a token, address the server as localhost or 127.0.0.1." };
}

/** A client that cannot set headers can still put the token in its URL, as the password. */
function tokenIn(authorization: string): string {
  const [, scheme = "", value = ""] = /^(\w+) +(.*)$/.exec(authorization) ?? [];
  if (scheme.toLowerCase() !== "basic") return value;
  return Buffer.from(value, "base64")
    .toString()
    .replace(/^[^:]*:/, "");
}

function digest(text: string): Buffer {
  return createHash("sha256").update(text).digest();
}
