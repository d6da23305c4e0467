// Failures that lie outside a trial, and that the next trial would meet too.
import { setTimeout as sleep } from "node:timers/promises";
import { kindOf } from "../errors/causes";
import { type Failure, toFailure } from "../errors/errors";
import type { Operation } from "../util/operation";

/** Enough for an engine to stop its containers and start again. */
const ENGINE_WAIT_SEC = 30;
const ASK_EVERY_MS = 500;

/** Every later trial would end the same way, so none starts a container. */
export function stopsJob(failure: Failure | undefined): boolean {
  return failure !== undefined && kindOf(failure).stopsJob === true;
}

/** Gives the failure for all later trials if the engine stays away. */
export async function waitForEngine(
  check: () => Promise<unknown>,
  { signal, report }: Operation,
): Promise<Failure | undefined> {
  const ask = async (): Promise<Failure | undefined> => {
    const failure = await check().then(() => undefined, toFailure);
    return failure?.code === "no-engine" ? failure : undefined;
  };
  const deadline = Date.now() + ENGINE_WAIT_SEC * 1000;
  let failure = await ask();
  if (failure)
    report({
      type: "note",
      message: `${failure.message} Waiting up to ${ENGINE_WAIT_SEC} s for it.`,
    });
  while (failure && Date.now() < deadline) {
    await sleep(ASK_EVERY_MS);
    signal.throwIfAborted();
    failure = await ask();
  }
  return (
    failure && {
      ...failure,
      code: "engine-lost",
      message: `${failure.message} It stayed away for ${ENGINE_WAIT_SEC} s, so the trial was not started.`,
    }
  );
}
