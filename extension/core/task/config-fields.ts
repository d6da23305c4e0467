import { isIP } from "node:net";
import * as z from "zod";

/** Harbor reads task.toml with pydantic, which takes "60" for 60 and "false" for false. */
export const lenient = <T extends z.ZodType>(schema: T): z.ZodType<z.output<T>> =>
  z.preprocess(
    (value) =>
      typeof value === "string" && /^\s*[-+]?[\d.]+(e[-+]?\d+)?\s*$/i.test(value)
        ? Number(value)
        : value,
    schema,
  );
export const seconds = lenient(
  z.union([z.number().min(0), z.literal(Infinity)], "expected seconds"),
);
export const whole = lenient(z.int().min(0));
export const flag = z.union(
  [z.boolean(), z.stringbool(), z.literal([0, 1]).transform(Boolean)],
  "expected true or false",
);

export const user = z
  .union([z.string(), z.int()], "expected a user name or a UID")
  .transform(String)
  .optional()
  .describe("A user name or UID. Default: the image's user.");
export const variables = z.record(z.string(), z.string()).default({});

export const serviceName = z
  .string()
  .trim()
  .regex(/^[a-zA-Z0-9][\w.-]*$/, "expected the name of a Compose service")
  .default("main");

export const stepName = z
  .string()
  .refine(
    (name) =>
      !/^$|[<>:"/\\|?*\p{Cc}]|[. ]$|^(con|prn|aux|nul|com[1-9]|lpt[1-9]) *(\.|$)/iu.test(name) &&
      Buffer.byteLength(name) <= 255,
    "expected a folder name that works on every system",
  );

function isHost(entry: string): boolean {
  const host = entry.trim().replace(/\.+$/, "");
  const [address = "", bits, ...rest] = host.split("/");
  const version = address.includes("%") ? 0 : isIP(address);
  if (bits !== undefined)
    return (
      !!version && !rest.length && /^\d+$/.test(bits) && Number(bits) <= (version === 4 ? 32 : 128)
    );
  const name = host.replace(/^\*\./, "");
  const isLabel = (label: string): boolean => /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/i.test(label);
  return !!version || (!isIP(name) && name.split(".").every(isLabel));
}

export const network = {
  network_mode: z
    .enum(["public", "no-network", "allowlist"])
    .optional()
    .describe('What the container may reach. Default: "public".'),
  allowed_hosts: z
    .array(
      z
        .string()
        .refine(isHost, "expected a host name, *.suffix, address or range, without scheme or port"),
    )
    .optional()
    .describe('The hosts that network_mode = "allowlist" lets through.'),
};

interface NetworkKeys {
  network_mode?: string;
  allowed_hosts?: string[];
}

export function hostsNeedAllowlist(table: NetworkKeys): boolean {
  return !table.allowed_hosts?.length || table.network_mode === "allowlist";
}

/** `[agent]` and `[verifier]` have no default mode, so there even an empty list needs one. */
export function phaseHostsNeedAllowlist(table: NetworkKeys): boolean {
  return table.network_mode ? hostsNeedAllowlist(table) : !table.allowed_hosts;
}

export const HOSTS_RULE = { path: ["allowed_hosts"], error: 'it needs network_mode = "allowlist"' };

export const mcpServerSchema = z
  .object({
    name: z.string().describe("The name under which the agent sees it."),
    transport: z
      .enum(["sse", "streamable-http", "http", "stdio"])
      .default("sse")
      .describe("How the agent reaches it."),
    url: z.string().optional().describe("Its address, unless the transport is stdio."),
    headers: z.record(z.string(), z.string()).optional().describe("HTTP headers to send."),
    command: z.string().optional().describe("The program to start, for stdio."),
    args: z.array(z.string()).optional().describe("The program's arguments."),
  })
  .refine(
    (server) => (server.transport === "stdio" ? server.command : server.url),
    "it needs a url, or a command for stdio",
  )
  .refine((server) => server.transport !== "stdio" || !Object.keys(server.headers ?? {}).length, {
    path: ["headers"],
    error: "stdio takes no headers",
  });

const containerPath = z
  .string()
  .refine((value) => !value.split("/").includes(".."), 'a path may not contain ".."');

const artifactSchema = z
  .object({
    source: containerPath.describe("A path in the container."),
    destination: containerPath
      .refine(
        (value) => !/^\/|\\|^(\.\/*)+$|^manifest\.json\/*$/.test(value),
        'expected a relative path with forward slashes, other than "manifest.json"',
      )
      .transform((value) => value || undefined)
      .optional()
      .describe("A path below the trial's artifacts."),
    exclude: z.array(z.string()).default([]).describe("Patterns to leave out of a folder."),
    service: serviceName.describe("The Compose service that holds it."),
  })
  .refine(({ service, source }) => service === "main" || /^(\/|[a-z]:[/\\])/i.test(source), {
    path: ["source"],
    error: "a sidecar's path must be absolute",
  });

export const artifactsSchema = z
  .array(
    z
      .preprocess(
        (entry) => (typeof entry === "string" ? { source: entry } : entry),
        artifactSchema,
      )
      .meta({ type: ["string", "object"] }),
  )
  .default([])
  .describe("Paths to take from the container. A separate verifier sees only these.");
