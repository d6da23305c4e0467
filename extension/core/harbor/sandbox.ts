// Where Harbor runs a trial. On this machine's Docker its containers get our labels, so that they
// can be found and removed whatever becomes of Harbor.
import { writeFile } from "node:fs/promises";
import path from "node:path";
import { bundledFile } from "../files/bundle";
import type { HarborChoice } from "../policy/harbor";
import type { ComposeModel } from "../sandbox/docker/compose-model";
import { sandboxLabels } from "../sandbox/docker/owner";
import { DockerProvider } from "../sandbox/docker/provider";
import { MAIN_SERVICE } from "../sandbox/sandbox";
import type { Task } from "../task/task";
import type { Settings } from "../workspace/settings";
import type { Variables } from "./program";
import { isClass, withMore } from "./variables";

/** Any other, such as one that a later Harbor adds, is taken to run on this machine. */
const HOSTED = new Set(
  `aca-sandbox ack beam blaxel cwsandbox daytona e2b ec2 gke hf-sandbox islo langsmith modal novita
  openshift prime runloop skypilot snowflake tensorlake vercel`.split(/\s+/),
);

const RESET = "!reset []";

export class HarborSandbox {
  readonly isLocal: boolean;
  private readonly docker?: DockerProvider;

  constructor(
    private readonly choice: HarborChoice,
    private readonly settings: Settings["docker"],
  ) {
    this.isLocal = !HOSTED.has(choice.sandbox);
    if (choice.sandbox === "docker") this.docker = new DockerProvider(settings);
  }

  /** Harbor's `environment` table, and the variables to run it with. Throws if the engine is down. */
  async open(
    variables: Variables,
  ): Promise<{ environment: object; variables: Variables; isOffline: boolean }> {
    const { sandbox, sandboxArgs: kwargs } = this.choice;
    if (!this.docker || (await this.docker.describe()).hasNetwork) {
      const environment = { [isClass(sandbox) ? "import_path" : "type"]: sandbox, kwargs };
      return { environment, variables, isOffline: false };
    }
    return {
      environment: { import_path: "offline_docker:OfflineDocker", kwargs },
      variables: withMore(variables, { PYTHONPATH: bundledFile("harbor") }),
      isOffline: true,
    };
  }

  /** Writes the Compose files to lay over the task's own into `folder`. */
  async overlays(
    folder: string,
    name: string,
    task: Task,
    model?: ComposeModel,
  ): Promise<string[]> {
    if (!this.docker) return [];
    const isBuilt = !task.config.environment.docker_image;
    const usual = { [MAIN_SERVICE]: { build: isBuilt ? { context: "." } : undefined } };
    const project = model ?? {
      services: usual,
      networks: {},
      volumes: {},
      secrets: {},
      configs: {},
    };
    const file = path.join(folder, "overlay.yaml");
    await writeFile(file, overlayOf(project, sandboxLabels(name), this.settings.build_network));
    return [file];
  }

  async removeLeftovers(name: string): Promise<void> {
    await this.docker?.removeSandbox(name);
  }
}

export function overlayOf(
  { services, networks, volumes }: ComposeModel,
  labels: Record<string, string>,
  buildNetwork: Settings["docker"]["build_network"],
): string {
  const labelled = (resources: ComposeModel["networks"]): object =>
    Object.fromEntries(
      Object.entries(resources).flatMap(([name, own]) =>
        own?.external ? [] : [[name, { labels }]],
      ),
    );
  const overlay = {
    services: Object.fromEntries(
      Object.entries(services).map(([name, { build, ports }]) => [
        name,
        {
          labels,
          // Harbor would wait ten seconds for the agent's container, which ignores SIGTERM.
          stop_grace_period: name === MAIN_SERVICE ? "0s" : undefined,
          build: build && buildNetwork !== "auto" ? { network: buildNetwork } : undefined,
          // As in our own sandboxes, no port of the host is taken, so trials can run side by side.
          ports: ports ? RESET : undefined,
        },
      ]),
    ),
    networks: labelled({ default: null, ...networks }),
    volumes: labelled(volumes),
  };
  // JSON is YAML, but it has no way to write a tag.
  return JSON.stringify(overlay, null, 1).replaceAll(JSON.stringify(RESET), RESET);
}
