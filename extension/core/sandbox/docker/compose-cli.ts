import { execFile } from "node:child_process";
import { devNull } from "node:os";
import { promisify } from "node:util";
import * as z from "zod";
import { EnvwrightError, systemCode } from "../../errors/errors";

/** What the `docker` command needs to find the engine. Compose sees no other host variable. */
const CLIENT_VARIABLES =
  /^(PATH|HOME|USERPROFILE|SYSTEMROOT|PROGRAM(FILES|DATA)|SSH_AUTH_SOCK|DOCKER_(HOST|CONTEXT|CONFIG|CERT_PATH|TLS_VERIFY))$/i;

/** Without this, Compose fills a task's bare variable names from a .env in the user's own folder. */
export const NO_ENV_FILE = ["--env-file", devNull];

export type ComposeResult = { ok: true; output: string } | { ok: false; error: string };

/** Runs `docker compose` with `model` as the file `-`. */
export async function runCompose(
  args: string[],
  options: { model: unknown; variables?: Record<string, string>; signal?: AbortSignal },
): Promise<ComposeResult> {
  const client = Object.entries(process.env).filter(([name]) => CLIENT_VARIABLES.test(name));
  const call = promisify(execFile)("docker", ["compose", "--ansi", "never", ...args], {
    env: { ...options.variables, ...Object.fromEntries(client) },
    maxBuffer: 16 * 1024 ** 2,
  });
  call.child.stdin?.on("error", () => undefined).end(JSON.stringify(options.model));
  // Wait for it to exit, or it could still create containers. The `signal` option would not wait.
  const cancel = (): boolean => call.child.kill();
  options.signal?.addEventListener("abort", cancel);
  try {
    return { ok: true, output: (await call).stdout };
  } catch (error) {
    options.signal?.throwIfAborted();
    const stderr = z.object({ stderr: z.string() }).safeParse(error).data?.stderr ?? "";
    if (
      systemCode(error) === "ENOENT" ||
      /not a docker command|unknown (flag|command)/.test(stderr)
    ) {
      throw new EnvwrightError(
        "no-compose",
        'This task has a Compose file, but "docker compose" is not installed.',
        "Install it: https://docs.docker.com/compose/install/",
      );
    }
    return { ok: false, error: stderr.trim() };
  } finally {
    options.signal?.removeEventListener("abort", cancel);
  }
}
