import { isInside } from "../../files/files";
import type { ComposeModel, ComposeService } from "./compose-model";

/** Keys that give a service no access to the host. Any other, such as a new one, needs consent. */
const HARMLESS_KEYS = new Set(
  `attach build cap_drop command configs container_name cpu_count cpu_period cpu_quota cpu_shares
  cpus depends_on deploy dns dns_opt dns_search domainname entrypoint env_file environment expose
  extra_hosts group_add healthcheck hostname image init labels links mac_address mem_limit
  mem_reservation memswap_limit networks pids_limit platform ports profiles pull_policy read_only
  restart secrets shm_size stdin_open stop_grace_period stop_signal sysctls tmpfs tty ulimits user
  volumes working_dir`.split(/\s+/),
);
const NAMESPACE_KEYS = new Set(["network_mode", "pid", "ipc"]);
const HARMLESS_RESOURCE_KEYS = new Set(
  "name labels internal attachable enable_ipv6 ipam content".split(" "),
);

/** What a Compose project wants of the host, in words. `folder` is the task's own context. */
export function hostAccessOf(model: ComposeModel, folder: string): string[] {
  const services = Object.entries(model.services).flatMap(([name, service]) =>
    serviceAccess(service, folder).map((access) => `${access} (service ${name})`),
  );
  const resources = (["networks", "volumes", "secrets", "configs"] as const).flatMap((kind) =>
    Object.entries(model[kind]).flatMap(([name, resource]) =>
      Object.entries(resource ?? {})
        .filter(([key, value]) => value && !isHarmlessResource(key, value, folder))
        .map(([key]) => `${kind}.${name}.${key}`),
    ),
  );
  return [...services, ...resources];
}

function serviceAccess(service: ComposeService, folder: string): string[] {
  const keys = Object.entries(service).flatMap(([key, value]) => {
    if (!value || HARMLESS_KEYS.has(key) || key.startsWith("x-")) return [];
    if (!NAMESPACE_KEYS.has(key) || typeof value !== "string") return [key];
    return /^(service:.*|none|bridge|private|shareable)$/.test(value) ? [] : [`${key}: ${value}`];
  });
  const mounts = (service.volumes ?? [])
    .filter(({ type }) => type !== "volume" && type !== "tmpfs")
    .filter(({ source = "/", read_only }) => !(read_only && isInside(folder, source)))
    .map(({ source = "" }) => `a mount of ${source}`);
  const wantsDevices = JSON.stringify(service.deploy ?? {}).includes('"devices"');
  return [...keys, ...mounts, ...(wantsDevices ? ["devices"] : [])];
}

function isHarmlessResource(key: string, value: unknown, folder: string): boolean {
  if (key === "driver") return value === "bridge" || value === "local";
  if (key === "file") return typeof value === "string" && isInside(folder, value);
  return HARMLESS_RESOURCE_KEYS.has(key) || key.startsWith("x-");
}
