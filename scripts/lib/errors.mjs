/** A failure whose message says all that the reader needs, so no stack trace is shown. */
export class ScriptError extends Error {}

/** A tool cannot be had on this machine. The message says what to install. */
export class MissingTool extends ScriptError {}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}
