// What the images that tasks build on are now, by the engine's word.
import { setTimeout } from "node:timers/promises";
import { once } from "../../util/operation";
import type { Workspace } from "../../workspace/workspace";

/** The digest of each image, by the name that a task gives it. */
export type Digests = Record<string, string>;

const ANSWER_WITHIN_MS = 4000;
const ANSWER_HOLDS_MS = 10_000;

/** Asks the engine once for each image, however many tasks build on it. */
export class BaseImages {
  private readonly answers = new Map<string, { at: number; id: Promise<string | undefined> }>();

  /** `imageId` gives undefined for an image that the engine lacks, and throws without an engine. */
  constructor(private readonly imageId: (reference: string) => Promise<string | undefined>) {}

  /** `recordedAt` is when the digests were taken. An answer from before then may be out of date. */
  async compare(digests: Digests, recordedAt: string): Promise<"same" | "changed" | "unknown"> {
    const notBefore = Math.max(Date.now() - ANSWER_HOLDS_MS, Date.parse(recordedAt));
    try {
      for (const [reference, digest] of Object.entries(digests)) {
        let answer = this.answers.get(reference);
        if (!answer || answer.at <= notBefore) {
          answer = { at: Date.now(), id: this.imageId(reference) };
          this.answers.set(reference, answer);
        }
        if ((await answer.id) !== digest) return "changed";
      }
      return "same";
    } catch {
      return "unknown";
    }
  }
}

const forReading = new WeakMap<Workspace, BaseImages>();

/** For showing verdicts, which must not wait long for an engine, nor use one without trust. */
export function baseImagesFor(workspace: Workspace): BaseImages {
  const images =
    forReading.get(workspace) ??
    new BaseImages(
      workspace.isTrusted ? askBriefly() : () => Promise.reject(new Error("Untrusted")),
    );
  forReading.set(workspace, images);
  return images;
}

function askBriefly(): (reference: string) => Promise<string | undefined> {
  const open = once(async () => {
    const [{ connect }, { localImageId }, { defaultPlatform }] = await Promise.all([
      import("../../sandbox/docker/connection"),
      import("../../sandbox/docker/pull"),
      import("../../sandbox/docker/platform"),
    ]);
    const connection = await connect();
    // Closes the socket too, which would keep the command line from ending.
    Object.assign(connection.docker.modem, { connectionTimeout: ANSWER_WITHIN_MS });
    return (reference: string) => localImageId(connection, reference, defaultPlatform());
  });
  let retryAt = 0;
  return async (reference) => {
    if (Date.now() < retryAt) throw new Error("The engine did not answer just now.");
    try {
      const imageId = await open();
      const id = await Promise.race([
        imageId(reference),
        setTimeout(ANSWER_WITHIN_MS, null, { ref: false }),
      ]);
      if (id === null) throw new Error("The engine stayed silent.");
      return id;
    } catch (error) {
      retryAt = Date.now() + ANSWER_HOLDS_MS;
      throw error;
    }
  };
}
