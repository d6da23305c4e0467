import { homedir } from "node:os";
import path from "node:path";
import * as z from "zod";
import { readJson, unlessMissing } from "../../files/files";

const address = z.string().optional();
const proxySchema = z.object({
  httpProxy: address,
  httpsProxy: address,
  ftpProxy: address,
  allProxy: address,
  noProxy: address,
});

const configSchema = z.object({
  currentContext: z.string().optional(),
  credsStore: z.string().optional(),
  credHelpers: z.record(z.string(), z.string()).optional(),
  auths: z
    .record(
      z.string(),
      z.object({ auth: z.string().optional(), identitytoken: z.string().optional() }),
    )
    .optional(),
  /** By the address of an engine, or under "default". */
  proxies: z.record(z.string(), proxySchema).nullish(),
});

export type DockerConfig = z.infer<typeof configSchema>;

export function dockerConfigFolder(): string {
  return process.env.DOCKER_CONFIG || path.join(homedir(), ".docker");
}

/** The user's settings for the `docker` command. */
export async function readDockerConfig(): Promise<DockerConfig> {
  const file = path.join(dockerConfigFolder(), "config.json");
  return (await unlessMissing(readJson(file, configSchema))) ?? {};
}
