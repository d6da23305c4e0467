import { once } from "node:events";
import * as vscode from "vscode";
import type { Operation } from "../../core/use-cases/common";
import { inBackground } from "../ui/failures";
import { cancellable, withProgress } from "../ui/progress";

/**
 * Starts an episode behind a notification, and keeps it after that has gone: until `use` calls
 * `end`, or the window closes. Resolves once `use` has.
 */
export async function untilClosed<Episode extends { close(): Promise<void> }>(
  title: string,
  start: (operation: Operation) => Promise<Episode>,
  use: (episode: Episode, end: () => void) => Promise<void> | void,
): Promise<void> {
  const life = new vscode.CancellationTokenSource();
  const end = (): void => life.cancel();
  const starting = new Promise<Episode>((resolve, reject) => {
    const living = cancellable([life.token], async (signal) => {
      const started = withProgress(title, (operation) => {
        operation.signal.addEventListener("abort", end);
        return start({ signal, report: operation.report });
      });
      started.then(resolve, reject);
      const episode = await started.catch(() => undefined);
      if (episode && !signal.aborted) await once(signal, "abort");
      await episode?.close();
    });
    inBackground(living);
  });
  try {
    await use(await starting, end);
  } catch (error) {
    end();
    throw error;
  }
}
