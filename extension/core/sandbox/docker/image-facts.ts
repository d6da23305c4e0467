// What a built image says about the containers that start from it.
import * as z from "zod";
import type { Probe } from "../health";
import type { Blueprint, SandboxSpec } from "../sandbox";
import type { ComposeService } from "./compose-model";
import type { Engine } from "./engine";

export interface ImageFacts extends Omit<Blueprint, "start"> {
  /** Harbor starts every task with `compose up --wait`, which waits for this. */
  healthcheck?: Probe;
}

/** The engine counts in nanoseconds, and takes 0 for its default. */
const seconds = (fallback: number): z.ZodType<number> =>
  z
    .number()
    .default(0)
    .transform((nanoseconds) => nanoseconds / 1e9 || fallback);

const healthSchema = z.object({
  Shell: z.array(z.string()).nullish(),
  Healthcheck: z
    .object({
      Test: z.array(z.string()).nullish(),
      Interval: seconds(30),
      Timeout: seconds(30),
      StartPeriod: seconds(0),
      Retries: z.number().default(0),
    })
    .nullish(),
});

export async function factsOf(
  engine: Engine,
  spec: SandboxSpec,
  image: string,
  service?: ComposeService,
): Promise<ImageFacts> {
  const { Id, Config } = await engine.docker.getImage(image).inspect();
  return {
    imageId: Id,
    user: service?.user ?? (Config.User || "root"),
    workdir: spec.config.workdir ?? service?.working_dir ?? (Config.WorkingDir || "/"),
    forcedOffline: !engine.bridge && spec.networkModes.includes("public"),
    healthcheck: probeOf(healthSchema.parse(Config), spec),
  };
}

function probeOf(
  { Healthcheck: check, Shell: shell }: z.infer<typeof healthSchema>,
  { config, context }: SandboxSpec,
): Probe | undefined {
  const [form, ...words] = check?.Test ?? [];
  if (!check || (form !== "CMD" && form !== "CMD-SHELL")) return undefined;
  return {
    command: form === "CMD" ? words : [...(shell ?? ["/bin/sh", "-c"]), ...words],
    described: {
      name: words.join(" "),
      remedy:
        "This is the image's HEALTHCHECK. Start its service from the ENTRYPOINT, since CMD is not run, or raise --retries or --start-period.",
      file: config.docker_image ? "task.toml" : `${context.relative}/Dockerfile`,
    },
    timeoutSec: check.Timeout,
    // The engine's first counted check comes up to a whole interval after the start period.
    graceSec: check.StartPeriod + check.Interval,
    intervalSec: check.Interval,
    retries: check.Retries || 3,
    longestPauseSec: 1,
  };
}
