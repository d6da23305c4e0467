import http from "node:http";
import { messageOf } from "../lib/errors.mjs";

/** @param {string} host a Docker address @returns {http.RequestOptions} */
function connectionTo(host) {
  const socketPath = /^(?:unix|npipe):\/\/(.+)/.exec(host)?.[1];
  if (socketPath) return { socketPath };
  const { hostname, port } = new URL(`http://${host.replace(/^(tcp|http):\/\//, "")}`);
  return { hostname: hostname.replace(/^\[|\]$/g, ""), port: port || 2375 };
}

/**
 * Asks an engine on a socket or on plain TCP whether it is up.
 * @param {string} host @returns {Promise<string | undefined>} why it is not, if it is not
 */
export async function pingFailure(host) {
  try {
    /** @type {http.IncomingMessage} */
    const response = await new Promise((resolve, reject) => {
      const request = { path: "/_ping", agent: false, signal: AbortSignal.timeout(10_000) };
      http.get({ ...connectionTo(host), ...request }, resolve).on("error", reject);
    });
    response.destroy();
    return response.statusCode === 200 ? undefined : `HTTP status ${String(response.statusCode)}`;
  } catch (error) {
    return messageOf(error);
  }
}
