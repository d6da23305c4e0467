// Where the private engine keeps its things.
import { createHash } from "node:crypto";
import path from "node:path";
import { CACHE } from "../lib/paths.mjs";
import { withoutVariables, withPathPrefix } from "../lib/programs.mjs";

export const HOME = path.join(CACHE, "engine");

/** Debian packages, unpacked. */
export const TOOLS = path.join(HOME, "tools");
export const CLIENT_CONFIG = path.join(TOOLS, "client");

/** A socket's path may be only about 100 bytes long, which a cache folder could exceed alone. */
export const RUNTIME = `/run/envwright-${createHash("sha256").update(HOME).digest("hex").slice(0, 12)}`;
export const HOST = `unix://${RUNTIME}/docker.sock`;

/** Points every client, `docker compose` included, at the private engine. */
export function clientEnvironment() {
  const env = withoutVariables(process.env, /^DOCKER_(CONTEXT|TLS|TLS_VERIFY|CERT_PATH)$/);
  return withPathPrefix(
    { ...env, DOCKER_HOST: HOST, DOCKER_CONFIG: CLIENT_CONFIG },
    path.join(TOOLS, "usr/bin"),
  );
}
