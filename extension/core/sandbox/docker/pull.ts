import { EnvwrightError, type Failure } from "../../errors/errors";
import type { Operation } from "../../util/operation";
import { engineMessage, httpStatus, unlessAbsent } from "./connection";
import { loginFor } from "./credentials";
import type { Engine } from "./engine";
import { engineMessages } from "./messages";
import { isFor } from "./platform";

/** With a `platform`, an image for another one does not count. */
export async function localImageId(
  engine: Pick<Engine, "docker">,
  reference: string,
  platform?: string,
): Promise<string | undefined> {
  // The name goes into a URL, so one that no image can have is not asked for.
  if (!/^[a-zA-Z0-9][\w./:@-]*$/.test(reference) || reference.includes("..")) return undefined;
  try {
    const image = await unlessAbsent(engine.docker.getImage(reference).inspect());
    return image && (!platform || isFor(platform, image)) ? image.Id : undefined;
  } catch (error) {
    if (httpStatus(error) === 400) return undefined;
    throw error;
  }
}

/**
 * The digest of an image, pulled first if need be. Builds do not pull by themselves: the client
 * would offer one login to every registry that a Dockerfile names.
 */
export async function requireImage(
  engine: Engine,
  image: { reference: string; platform?: string; place: Pick<Failure, "file" | "line"> },
  operation: Operation,
): Promise<string> {
  const { reference, platform, place } = image;
  const present = await localImageId(engine, reference, platform);
  if (present) return present;

  operation.report({ type: "log", text: `Pulling ${reference}\n` });
  let cause: string | undefined;
  try {
    const stream = await engine.docker.pull(reference, {
      platform,
      authconfig: await loginFor(reference),
      abortSignal: operation.signal,
    });
    for await (const message of engineMessages(stream)) cause = message.error ?? cause;
  } catch (error) {
    if (httpStatus(error) === undefined) throw error;
    cause = engineMessage(error);
  }
  // An engine that keeps several platforms under one name shows only its own, even after a pull.
  const pulled = await localImageId(engine, reference, cause && platform);
  if (pulled) return pulled;
  throw new EnvwrightError(
    "image-missing",
    `The image ${reference}${platform ? ` for ${platform}` : ""} is not on this engine, and could not be pulled.`,
    'Check its name and your connection. For a private registry, run "docker login" first.',
    { ...place, detail: cause ?? "the engine does not have it after the pull" },
  );
}
