// What an export may say of policies and paths. A label or a path is written for this machine, and
// may name a host, a home folder or a key.
import path from "node:path";
import { programName } from "../../model/command-line";
import { programOf } from "../../policy/policy";
import { formatLabel, isOwnName, parseLabel } from "../../policy/setup";
import type { Rate } from "../../runs/rates/rates";
import { groupBy } from "../../util/group";
import { hideSecrets } from "../../util/secrets";

const PUBLIC_PARTS = ["agent-version", "model-provider", "harness-steps"];

export function isOutside(relative: string): boolean {
  return relative.startsWith("../") || path.win32.isAbsolute(relative);
}

/** Of a path that leaves the workspace, only the last name. */
export function publicPath(relative: string): string {
  return isOutside(relative) ? path.posix.basename(relative) : relative;
}

/** Gives each rate's label for publishing. Those that would read the same are numbered. */
export function publicLabels(rates: Rate[]): (rate: Rate) => string {
  const labels = [...new Set(rates.map(({ policy }) => policy.name))].sort();
  const published = new Map<string, string>();
  for (const [label, alike] of groupBy(labels, publicLabel)) {
    for (const [index, own] of alike.entries())
      published.set(own, alike.length > 1 ? `${label} (set-up ${index + 1})` : label);
  }
  return ({ policy }) => published.get(policy.name) ?? publicLabel(policy.name);
}

function publicLabel(label: string): string {
  const { name, parts } = parseLabel(label);
  const isPublic = ([part, value]: [string, string]): boolean =>
    PUBLIC_PARTS.includes(part) ||
    (!part.startsWith("env.") && /^(\d{1,7}(\.\d+)?|none)$/.test(value));
  return formatLabel(publicName(name), [...parts].filter(isPublic));
}

function publicName(name: string): string {
  if (isOwnName(name)) return name;
  const command = programOf(name);
  if (command !== undefined) {
    const program = /^[\w.+-]+$/.exec(programName(command))?.[0] ?? "program";
    return name.slice(0, name.length - command.length) + hideSecrets(program);
  }
  // A server often names a model after the folder that it was loaded from.
  return name
    .replace(/(?<=[:/])(?:[/~]|\.\.\/|[A-Za-z]:[/\\]).*[/\\](?=.)/s, "")
    .replace(/(?<=:)\//, "");
}
