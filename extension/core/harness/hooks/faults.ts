import { EnvwrightError } from "../../errors/errors";
import { lineAt, shorten } from "../../util/text";
import type { HookModule } from "./compile";
import { HOOK_LIMITS, type HookFault, type HookName } from "./protocol";

const MUST_RETURN: Record<HookName, string> = {
  filterAction: 'an action, or { block: "reason" }',
  modifyTransition: "{ output, exitCode }",
  filterObservation: "a string",
};

const REACHES_OUT = /'(require|process|fetch|Buffer|setTimeout)' is not defined/;

/** `hook` is unset while the module itself runs. */
export function hookFailed(
  module: HookModule,
  hook: HookName | undefined,
  { fault, message, line }: { fault: HookFault; message: string; line?: number },
): EnvwrightError {
  const who = hook ?? "The hook file";
  const place = { file: module.file, line: line ?? lineOfHook(module, hook) };
  switch (fault) {
    case "time":
      return new EnvwrightError(
        "hook-timeout",
        `${who} ran for over ${HOOK_LIMITS.callMs / 1000} s and was stopped.`,
        "Look for a loop that never ends, or a regular expression that backtracks.",
        place,
      );
    case "memory":
      return new EnvwrightError(
        "hook-memory",
        `${who} used over ${HOOK_LIMITS.heapMb} MB of memory and was stopped.`,
        "Look for a list or a string that grows without end.",
        place,
      );
    case "threw":
      return new EnvwrightError(
        "hook-error",
        `${who} failed: ${shorten(message, 500).replace(/\.$/, "")}.`,
        REACHES_OUT.test(message)
          ? "Hooks have no modules, files, network or process. Use plain JavaScript in one file."
          : "Correct the hook. Remember that a submit has no command.",
        place,
      );
  }
}

export function wrongShape(module: HookModule, hook: HookName, json?: string): EnvwrightError {
  const isTooLong = json !== undefined && isOverLimit(json);
  const value = isTooLong ? `over ${HOOK_LIMITS.replyMb} MB` : shorten(json ?? "nothing", 120);
  return new EnvwrightError(
    "hook-result",
    `${hook} returned ${value}.`,
    `Return ${MUST_RETURN[hook]} on every path.`,
    { file: module.file, line: lineOfHook(module, hook) },
  );
}

export function isOverLimit(json: string): boolean {
  return json.length > HOOK_LIMITS.replyMb * 1024 ** 2;
}

function lineOfHook({ source }: HookModule, hook: HookName | undefined): number {
  const offset = hook ? source.search(new RegExp(`^(?!\\s*[/*]).*\\b${hook}\\s*[(=:]`, "m")) : 0;
  return lineAt(source, Math.max(0, offset));
}
