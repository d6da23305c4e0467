import { MAIN_SERVICE, type SandboxSpec } from "../sandbox";
import { type ComposeModel, type ComposeService, wantsGpu } from "./compose-model";
import type { Engine } from "./engine";
import { sandboxLabels } from "./owner";
import { FIRST_TO_BE_KILLED, MAX_PROCESSES } from "./single";

/** The model for one episode: built images, our labels, and no name or port that two could share. */
export function projectFor(
  name: string,
  model: ComposeModel,
  images: Map<string, string>,
  spec: SandboxSpec,
  engine: Engine,
): unknown {
  const labels = sandboxLabels(name);
  const isOffline = !engine.publicNetwork || !spec.networkModes.includes("public");
  const own = (resource: Record<string, unknown> | null): Record<string, unknown> =>
    resource?.external ? resource : { ...resource, name: undefined, labels };
  return {
    services: mapValues(model.services, (service, key) => ({
      ...(service.deploy?.resources?.limits ? {} : { pids_limit: MAX_PROCESSES }),
      oom_score_adj: FIRST_TO_BE_KILLED,
      ...service,
      ...(key === MAIN_SERVICE && mainSettings(service, spec, engine)),
      image: images.get(key),
      pull_policy: "never",
      labels: { ...service.labels, ...labels },
      networks: networksOf(service),
      network_mode: isOffline && service.network_mode === "bridge" ? "none" : service.network_mode,
      build: undefined,
      container_name: undefined,
      env_file: undefined,
      ports: undefined,
    })),
    networks: mapValues(model.networks, (network) => ({
      ...own(network),
      ...(isOffline && !network?.external && { internal: true }),
    })),
    volumes: mapValues(model.volumes, own),
    secrets: model.secrets,
    configs: model.configs,
  };
}

function mainSettings(
  service: ComposeService,
  { config, env }: SandboxSpec,
  engine: Engine,
): object {
  const escaped = mapValues(env, (value) => value.replaceAll("$", () => "$$"));
  // The Compose file's own settings win. Compose refuses a limit that differs in its two places.
  const { limits, reservations } = service.deploy?.resources ?? {};
  const cpus =
    service.cpus ?? limits?.cpus ?? (config.cpus ? Math.min(config.cpus, engine.cores) : undefined);
  const memory =
    service.mem_limit ?? limits?.memory ?? (config.memory_mb ? `${config.memory_mb}m` : undefined);
  const gpus = config.gpus &&
    !wantsGpu(service) && {
      devices: [{ driver: "nvidia", count: config.gpus, capabilities: ["gpu"] }],
    };
  const resources = {
    limits: limits && { ...limits, cpus, memory },
    reservations: gpus ? { ...reservations, ...gpus } : reservations,
  };
  return {
    cpus,
    mem_limit: memory,
    deploy: { ...service.deploy, resources },
    environment: { ...service.environment, ...escaped },
  };
}

/** A fixed container name lives on as a host name. */
function networksOf({ networks, container_name: alias }: ComposeService): unknown {
  if (!networks || !alias) return networks;
  return mapValues(networks, (one) => ({ ...one, aliases: [...(one?.aliases ?? []), alias] }));
}

function mapValues<T, U>(
  record: Record<string, T>,
  map: (value: T, key: string) => U,
): Record<string, U> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, map(value, key)]));
}
