import path from "node:path";
import { onTestFinished, vi } from "vitest";
import { dockerConfigFolder } from "../../extension/core/sandbox/docker/config";
import { tempFolder } from "./workspace";

const USERS_FOLDER = dockerConfigFolder();

/** Puts a new folder of client settings in place of the user's, with the same plugins, for one test. */
export function useDockerConfig(config: object): void {
  const cliPluginsExtraDirs = [path.join(USERS_FOLDER, "cli-plugins")];
  vi.stubEnv(
    "DOCKER_CONFIG",
    tempFolder({ "config.json": JSON.stringify({ ...config, cliPluginsExtraDirs }) }),
  );
  onTestFinished(() => void vi.stubEnv("DOCKER_CONFIG", USERS_FOLDER));
}
