import { MAIN_SERVICE, type SandboxSpec } from "../sandbox";
import { type ComposeModel, type ComposeService, wantsGpu } from "./compose-model";
import type { Engine } from "./engine";
import { sandboxLabels } from "./owner";
import { defaultPlatform } from "./platform";
import { containerProxies, proxyNames } from "./proxies";
import { FIRST_TO_BE_KILLED, MAX_PROCESSES } from "./single";

/** Replaces Docker's default bridge, on which all episodes could reach each other. */
const OWN_BRIDGE = "envwright-bridge";

/** The model for one episode: built images, our labels, and no name or port that two could share. */
export function projectFor(
  name: string,
  model: ComposeModel,
  images: Map<string, string>,
  spec: SandboxSpec,
  engine: Engine,
): unknown {
  const labels = sandboxLabels(name);
  const isOffline = !engine.bridge || !spec.networkModes.includes("public");
  const own = (resource: Record<string, unknown> | null): Record<string, unknown> =>
    resource?.external ? resource : { ...resource, name: undefined, labels };
  const asksForBridge = (service: ComposeService): boolean => service.network_mode === "bridge";
  const needsBridge = !isOffline && Object.values(model.services).some(asksForBridge);
  const networks = needsBridge ? { ...model.networks, [OWN_BRIDGE]: null } : model.networks;
  const proxies = proxySettings(model, spec, engine);
  return {
    services: mapValues(model.services, (service, key) => ({
      ...(service.deploy?.resources?.limits ? {} : { pids_limit: MAX_PROCESSES }),
      oom_score_adj: FIRST_TO_BE_KILLED,
      ...service,
      ...(key === MAIN_SERVICE && mainSettings(service, spec, engine)),
      environment: {
        ...proxies,
        ...service.environment,
        ...(key === MAIN_SERVICE && escaped(spec.env)),
      },
      platform: service.platform ?? defaultPlatform(),
      image: images.get(key),
      pull_policy: "never",
      labels: { ...service.labels, ...labels },
      networks: networksOf(service),
      ...(asksForBridge(service) &&
        (isOffline
          ? { network_mode: "none" }
          : { network_mode: undefined, networks: { [OWN_BRIDGE]: null } })),
      build: undefined,
      container_name: undefined,
      env_file: undefined,
      ports: undefined,
    })),
    networks: mapValues(networks, (network) => ({
      ...own(network),
      ...(isOffline && !network?.external && { internal: true }),
    })),
    volumes: mapValues(model.volumes, own),
    secrets: model.secrets,
    configs: model.configs,
  };
}

/** Compose adds the client's proxies, logins included, unless a service sets them. Null unsets. */
function proxySettings(
  { services }: ComposeModel,
  spec: SandboxSpec,
  engine: Engine,
): Record<string, string | null> {
  const hosts = Object.entries(services).flatMap(([name, service]) => [
    name,
    ...[service.container_name, service.hostname].filter((host) => host !== undefined),
    ...Object.values(service.networks ?? {}).flatMap((network) => network?.aliases ?? []),
  ]);
  return {
    ...Object.fromEntries(proxyNames(engine).map((name) => [name, null])),
    ...escaped(containerProxies(engine, spec, hosts)),
  };
}

function escaped(variables: Record<string, string>): Record<string, string> {
  return mapValues(variables, (value) => value.replaceAll("$", () => "$$"));
}

function mainSettings(service: ComposeService, { config }: SandboxSpec, engine: Engine): object {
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
  };
}

/** A fixed container name is kept as a host name. */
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
