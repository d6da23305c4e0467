import { execFile } from "node:child_process";
import { promisify } from "node:util";
import * as z from "zod";
import { readDockerConfig } from "./config";

const DOCKER_HUB = "https://index.docker.io/v1/";
const HELPER_TIMEOUT_MS = 30_000;

export interface RegistryLogin {
  serveraddress: string;
  username?: string;
  password?: string;
  identitytoken?: string;
}

function registryOf(reference: string): string {
  const [first = "", ...rest] = reference.split("/");
  const isHost = rest.length > 0 && (/[.:]/.test(first) || first === "localhost");
  return isHost && !/^(index\.)?docker\.io$/.test(first) ? first : DOCKER_HUB;
}

/** What `docker login` stored for the registry of this image, and for no other. */
export async function loginFor(reference: string): Promise<RegistryLogin | undefined> {
  const serveraddress = registryOf(reference);
  const { credHelpers, credsStore, auths = {} } = await readDockerConfig();
  const helper = credHelpers?.[serveraddress] ?? credsStore;
  const fromHelper = helper && (await askHelper(helper, serveraddress));
  if (fromHelper) return fromHelper;

  // Older clients, and tools that write this file, key a login by a URL.
  const hostOf = (address: string): string => address.replace(/^https?:\/\/|\/.*/g, "");
  const key = Object.keys(auths).find((address) => hostOf(address) === hostOf(serveraddress));
  const { auth = "", identitytoken } = auths[serveraddress] ?? auths[key ?? ""] ?? {};
  if (!auth && !identitytoken) return undefined;
  const [username, ...password] = Buffer.from(auth, "base64").toString().split(":");
  return { serveraddress, username, password: password.join(":"), identitytoken };
}

async function askHelper(
  helper: string,
  serveraddress: string,
): Promise<RegistryLogin | undefined> {
  const call = promisify(execFile)(`docker-credential-${helper}`, ["get"], {
    timeout: HELPER_TIMEOUT_MS,
  });
  call.child.stdin?.on("error", () => undefined).end(serveraddress);
  try {
    const { Username, Secret } = z
      .object({ Username: z.string(), Secret: z.string() })
      .parse(JSON.parse((await call).stdout));
    return Username === "<token>"
      ? { serveraddress, identitytoken: Secret }
      : { serveraddress, username: Username, password: Secret };
  } catch {
    // A helper fails when it holds no login, and public images need none.
    return undefined;
  }
}
