import { EventEmitter, once } from "node:events";
import { EnvwrightError } from "../../errors/errors";
import { lastLines } from "../../util/text";
import { type Blueprint, MAIN_SERVICE, type Sandbox, type SandboxSpec } from "../sandbox";
import { NO_ENV_FILE, runCompose } from "./compose-cli";
import { COMPOSE_FILE, type ComposeModel } from "./compose-model";
import { projectFor } from "./compose-project";
import { explain } from "./connection";
import { DockerContainer } from "./container";
import type { Engine } from "./engine";
import type { ImageFacts } from "./image-facts";
import { OUT_OF_ADDRESSES, outOfAddresses } from "./network";
import { LABELS, sandboxName } from "./owner";
import { removeLabelled } from "./removal";
import { unknownService } from "./single";

/** This process's running projects. Each holds a network, and emits "freed" when it is removed. */
const running = { count: 0, freed: 0, events: new EventEmitter().setMaxListeners(0) };

export function composeBlueprint(
  engine: Engine,
  spec: SandboxSpec,
  built: { model: ComposeModel; images: Map<string, string>; facts: ImageFacts },
): Blueprint {
  const file = `${spec.context.relative}/${COMPOSE_FILE}`;
  return {
    ...built.facts,
    async start({ signal }) {
      for (;;) {
        const name = sandboxName(spec.taskName);
        const model = projectFor(name, built.model, built.images, spec, engine);
        const limit = String(Math.ceil(Math.min(spec.config.build_timeout_sec, 86_400)));
        const up = ["up", "--detach", "--wait", "--wait-timeout", limit];
        const args = ["-p", name, ...NO_ENV_FILE, "-f", "-", ...up];
        const remove = holdProject(engine, name);
        const freedBefore = running.freed;
        let error: string;
        try {
          const result = await runCompose(args, { model, signal });
          if (result.ok) return await composeSandbox(engine, name, remove);
          error = result.error;
        } catch (thrown) {
          await remove(true);
          throw thrown;
        }
        const isOutOfAddresses = OUT_OF_ADDRESSES.test(error);
        await remove(!isOutOfAddresses);
        if (!isOutOfAddresses) throw startFailure(error, file);
        // A network that was freed during the attempt will not be announced again.
        if (running.freed > freedBefore) continue;
        if (running.count === 0) {
          // No project is left to free a network, so wake the other waiters and let them fail too.
          running.events.emit("freed");
          throw outOfAddresses();
        }
        await once(running.events, "freed", { signal });
      }
    },
  };
}

/** Gives the function that removes the project. Waiting ones try again if it `freed` a network. */
function holdProject(engine: Engine, name: string): (freed: boolean) => Promise<void> {
  running.count++;
  let isHeld = true;
  return async (freed) => {
    if (!isHeld) return;
    isHeld = false;
    try {
      await removeLabelled(engine.docker, `${LABELS.sandbox}=${name}`);
    } catch (error) {
      throw explain(error, engine.address);
    } finally {
      running.count--;
      if (freed) {
        running.freed++;
        running.events.emit("freed");
      }
    }
  };
}

async function composeSandbox(
  engine: Engine,
  name: string,
  remove: (freed: boolean) => Promise<void>,
): Promise<Sandbox> {
  const filters = { label: [`${LABELS.sandbox}=${name}`] };
  const containers = await engine.docker.listContainers({ all: true, filters });
  function service(wanted: string): DockerContainer {
    const found = containers.find(({ Labels }) => Labels["com.docker.compose.service"] === wanted);
    if (!found) throw unknownService(wanted);
    return new DockerContainer(engine, found.Id);
  }
  return {
    main: service(MAIN_SERVICE),
    service,
    // Nothing to do: a Compose task whose phases differ in network access is refused earlier.
    setOnline: () => Promise.resolve(),
    remove: () => remove(true),
  };
}

function startFailure(error: string, file: string): EnvwrightError {
  return new EnvwrightError(
    "start-failed",
    `The services could not start: ${lastLines(error, 1)}`,
    "Check the command and the health check of that service.",
    { file, detail: lastLines(error, 10) },
  );
}
