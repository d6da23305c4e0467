import * as z from "zod";
import { EnvwrightError } from "../../errors/errors";
import type { Operation } from "../../util/operation";
import { engineMessage, httpStatus } from "./connection";
import { loginFor } from "./credentials";
import type { Engine } from "./engine";
import type { ImageFacts } from "./image-facts";
import { engineMessages } from "./messages";

export const PUSHED_TAG_PREFIX = "envwright-";

const listSchema = z.array(z.string()).nullish();

/** An image in a registry, with what another engine must know to start it as Docker would. */
export interface PushedImage extends ImageFacts {
  /** By digest, since a tag could later point to another image. */
  reference: string;
  architecture: string;
  entrypoint: string[];
  /** The names of those that the image sets. */
  variables: string[];
  /** The variables that name the proxies of Docker's client. */
  proxies: Record<string, string>;
}

/** The registry is sent only the layers that it lacks. */
export async function pushImage(
  engine: Engine,
  facts: ImageFacts,
  repo: string,
  operation: Operation,
): Promise<Omit<PushedImage, "proxies">> {
  const local = engine.docker.getImage(facts.imageId);
  const tag = PUSHED_TAG_PREFIX + facts.imageId.slice(-32);
  await local.tag({ repo, tag });
  operation.report({ type: "log", text: `Pushing ${repo}:${tag}\n` });
  let cause = "the engine gave no digest";
  let digest: string | undefined;
  try {
    const login = (await loginFor(`${repo}:${tag}`)) ?? {};
    const options = { tag, authconfig: login, abortSignal: operation.signal };
    for await (const { error, status } of engineMessages(
      await engine.docker.getImage(repo).push(options),
    )) {
      cause = error ?? cause;
      digest ??= /digest: (sha256:\w+)/.exec(status ?? "")?.[1];
    }
  } catch (error) {
    if (httpStatus(error) === undefined) throw error;
    cause = engineMessage(error);
  }
  operation.signal.throwIfAborted();
  if (!digest) {
    throw new EnvwrightError(
      "push-failed",
      `The image could not be pushed to ${repo}.`,
      'Check kubernetes.registry in envwright.toml, and run "docker login" for it.',
      { detail: cause },
    );
  }
  const { Architecture, Config } = await local.inspect();
  return {
    ...facts,
    reference: `${repo}@${digest}`,
    architecture: Architecture,
    entrypoint: listSchema.parse(Config.Entrypoint) ?? [],
    variables: listSchema.parse(Config.Env)?.map((entry) => entry.replace(/=.*/s, "")) ?? [],
  };
}
