// Which of this machine's variables Harbor gets, and how their values are kept out of our records.
import path from "node:path";
import { isTable } from "../files/toml";
import type { HarborChoice, Provider } from "../policy/harbor";
import type { Consent } from "../sandbox/sandbox";
import { HIDDEN, hideKey, isIssuedKey, isSecretName } from "../util/secrets";
import { machineVariables, type Variables } from "./program";

/** Clients refuse to call without a key, though a local server takes any. */
const NO_KEY = "none";
/** Agents take these in place of a key, and a placeholder might go before them. */
const OTHER_KEYS = /AUTH_TOKEN$|^MSWEA_API_KEY$/;

export function variablesFor(
  choice: HarborChoice,
  provider: Provider,
  consent: Consent,
): Variables {
  const variables = machineVariables();
  for (const name of consent.variables) {
    const value = name === provider.keyName ? provider.key : process.env[name];
    // The address and its key are a pair, and telemetry stays off.
    if (value !== undefined && name !== provider.addressName && name !== "HARBOR_TELEMETRY")
      variables[name] = value;
  }
  if (provider.address) variables[provider.addressName] = provider.address;
  const hasOtherKey = Object.keys({ ...variables, ...choice.env }).some((name) =>
    OTHER_KEYS.test(name),
  );
  if ((provider.address ?? namesAddress(choice)) && !hasOtherKey)
    variables[provider.keyName] ??= NO_KEY;
  const { PYTHONPATH } = process.env;
  // Harbor runs in a folder of its own, where a relative path would mean another.
  if (PYTHONPATH && [choice.agent, choice.sandbox].some(isClass)) {
    const folders = PYTHONPATH.split(path.delimiter).map((folder) => path.resolve(folder));
    variables.PYTHONPATH = folders.join(path.delimiter);
  }
  return variables;
}

/** A PYTHONPATH in `more` goes before the one that is there. */
export function withMore(variables: Variables, more: Variables = {}): Variables {
  const folders = [more.PYTHONPATH, variables.PYTHONPATH].filter(Boolean);
  return {
    ...variables,
    ...more,
    ...(folders.length && { PYTHONPATH: folders.join(path.delimiter) }),
  };
}

/** Harbor imports a name of the form `module:Class`. */
export function isClass(name: string): boolean {
  return name.includes(":");
}

function namesAddress({ args, env }: HarborChoice): boolean {
  return Object.keys({ ...args, ...env }).some((name) => /(^|_)(base_url|api_base)$/i.test(name));
}

/** Takes the keys that Harbor was given out of whatever comes back from it. */
export class Redactor {
  private readonly secrets: string[];

  constructor(choice: HarborChoice, variables: Variables, consent: Consent) {
    const given = consent.variables.flatMap((name) => {
      const value = variables[name];
      return value && (isSecretName(name) || (isIssuedKey(value) && !/PATH$|^HOME$/.test(name)))
        ? value
        : [];
    });
    // Of two keys that overlap, the longer must go first.
    this.secrets = [...given, ...secretsIn(choice)].sort((a, b) => b.length - a.length);
  }

  text(text: string): string {
    return this.secrets.reduce((rest, secret) => hideKey(rest, secret), text);
  }

  data<T>(value: T): T {
    if (!this.secrets.length) return value;
    const hide = (_: string, inner: unknown): unknown =>
      typeof inner === "string" ? this.text(inner) : inner;
    return JSON.parse(JSON.stringify(value), hide) as T;
  }

  bytes(content: Buffer): Buffer {
    const held = this.secrets.filter((secret) => content.includes(secret));
    if (!held.length) return content;
    // Latin-1 has one character for each byte, so the rest of a binary file stays as it is.
    const asBytes = (secret: string): string => Buffer.from(secret).toString("latin1");
    const text = content.toString("latin1");
    return Buffer.from(
      held.reduce((rest, secret) => hideKey(rest, asBytes(secret), HIDDEN), text),
      "latin1",
    );
  }
}

/** Keys that were written into the settings. */
function secretsIn(value: unknown, name = ""): string[] {
  if (isTable(value)) return Object.entries(value).flatMap(([key, inner]) => secretsIn(inner, key));
  return typeof value === "string" && isSecretName(name) && !value.startsWith("${") ? [value] : [];
}
