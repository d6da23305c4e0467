// Where a request goes, by which way, and with which headers.
import { BlockList, isIP } from "node:net";
import { Agent, type Dispatcher, EnvHttpProxyAgent } from "undici";
import { EnvwrightError } from "../errors/errors";
import { isLoopback } from "./secrets";

export interface Connection {
  baseUrl: string;
  apiKey?: string;
  headers?: Record<string, string>;
}

export type Post = (body: unknown, signal: AbortSignal) => Promise<Response>;

/**
 * OpenAI's client is not used for this. It adds headers from the environment whatever the address,
 * puts the path behind an address's query, and throws away error bodies of another shape.
 */
export function connect({ baseUrl, apiKey, headers: given }: Connection): Post {
  const url = new URL(baseUrl);
  // Azure's portal gives the whole address of a deployment.
  url.pathname = url.pathname.replace(/(\/chat\/completions)?\/*$/, "/chat/completions");
  // Azure takes a key in a header of its own, and an Entra token, which is a JWT, as a bearer's.
  const isAzureKey = url.searchParams.has("api-version") && apiKey && !apiKey.startsWith("eyJ");
  const further = Object.entries({ ...(isAzureKey && { "api-key": apiKey }), ...given });
  const headers = new Headers({
    "content-type": "application/json",
    "user-agent": "envwright",
    // Some local servers want the header, and take any key.
    authorization: `Bearer ${apiKey ?? "none"}`,
  });
  for (const [name, value] of further) headers.set(name, value);
  // Not a RequestInit, whose dispatcher has the type of an older undici.
  const options: object = {
    method: "POST",
    headers,
    // On the way to another host, fetch drops the authorization but none of the other headers.
    redirect: further.length ? "manual" : "follow",
    dispatcher: withoutTimeLimits(routeTo(url)),
  };
  // The global fetch, because the editor adds its own proxy and certificates to that one.
  return (body, signal) => fetch(url, { ...options, body: JSON.stringify(body), signal });
}

/** Node gives up after 300 s of silence, which a busy server or a thinking model can exceed. */
function withoutTimeLimits(dispatcher: Dispatcher): Dispatcher {
  return dispatcher.compose(
    (dispatch) => (options, handler) =>
      dispatch({ ...options, headersTimeout: 0, bodyTimeout: 0 }, handler),
  );
}

export function routeTo(url: URL): Dispatcher {
  const name = url.protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY";
  const [proxy, noProxy] = [variable(name), variable("NO_PROXY")];
  if (!proxy || isLoopback(url) || isInRanges(url, noProxy)) return new Agent();
  const address = proxy.includes("://") ? proxy : `http://${proxy}`;
  try {
    // Proxies commonly refuse a tunnel to any port but 443, so plain http goes without one.
    const proxies = { httpProxy: address, httpsProxy: address, proxyTunnel: false };
    return new EnvHttpProxyAgent({ ...proxies, noProxy });
  } catch {
    throw new EnvwrightError(
      "model-address",
      `${name} is not the address of a proxy.`,
      "Write it like http://proxy.example.com:3128.",
    );
  }
}

function variable(name: string): string {
  return (process.env[name.toLowerCase()] || process.env[name] || "").trim();
}

/** undici reads the names in NO_PROXY, but not a range such as 10.0.0.0/8. */
function isInRanges({ hostname }: URL, noProxy: string): boolean {
  const ranges = new BlockList();
  const family = (address: string): "ipv4" | "ipv6" => (address.includes(":") ? "ipv6" : "ipv4");
  for (const [, start = "", bits] of noProxy.matchAll(/([\da-f.:]+)\/(\d+)/gi)) {
    const mostBits = family(start) === "ipv4" ? 32 : 128;
    if (isIP(start) && Number(bits) <= mostBits)
      ranges.addSubnet(start, Number(bits), family(start));
  }
  const host = hostname.replace(/[[\]]/g, "");
  return ranges.check(host, family(host));
}
