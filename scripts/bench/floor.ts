import { finished } from "node:stream/promises";
import type { Engine } from "../../extension/core/sandbox/docker/engine";
import {
  IDLE_COMMAND,
  sandboxLabels,
  sandboxName,
} from "../../extension/core/sandbox/docker/owner";
import { BASE_IMAGE } from "./scene";

/** The least that any episode needs of the engine: create, start, run one command, remove. */
export async function floorOnce({ docker, bridge }: Engine): Promise<void> {
  const container = await docker.createContainer({
    Image: BASE_IMAGE,
    Cmd: IDLE_COMMAND,
    Labels: sandboxLabels(sandboxName("floor")),
    HostConfig: { NetworkMode: bridge ? "bridge" : "none" },
  });
  try {
    await container.start();
    const exec = await container.exec({ Cmd: ["true"], AttachStdout: true });
    await finished((await exec.start({})).resume());
  } finally {
    await container.remove({ force: true });
  }
}
