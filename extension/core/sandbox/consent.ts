import { EnvwrightError } from "../errors/errors";
import type { Consent } from "./sandbox";

/** With `variable`, only that host variable is asked for. */
export function consentNeeded(message: string, file: string, variable?: string): EnvwrightError {
  return new EnvwrightError("needs-consent", message, "If you trust the task, allow it.", {
    file,
    action: { kind: "allow-host-access", variable },
  });
}

/** The value of `${name}` or `${name:-fallback}`. Without consent the host is not even asked. */
export function hostVariable(
  name: string,
  fallback: string | undefined,
  consent: Consent,
  file: string,
): string {
  const isAllowed = consent.variables.includes(name);
  const value = (isAllowed ? process.env[name] : undefined) ?? fallback;
  if (value !== undefined) return value;
  if (!isAllowed) {
    throw consentNeeded(`The task asks for the host variable ${name}.`, file, name);
  }
  throw new EnvwrightError(
    "unset-variable",
    `The task needs the host variable ${name}, which is not set.`,
    `Set it, or give a default with "\${${name}:-value}".`,
    { file },
  );
}

/** Fills in the values of a task.toml table that are exactly `${NAME}` or `${NAME:-default}`. */
export function resolveVariables(
  env: Record<string, string>,
  consent: Consent,
): Record<string, string> {
  return Object.fromEntries(
    Object.entries(env).map(([key, value]) => {
      const [, name, fallback] = /^\$\{([^}:]+)(?::-(.*))?\}$/.exec(value) ?? [];
      return [key, name ? hostVariable(name, fallback, consent, "task.toml") : value];
    }),
  );
}
