// What passes between the host and the worker that runs hooks.

export const HOOK_NAMES = ["filterAction", "modifyTransition", "filterObservation"] as const;

export type HookName = (typeof HOOK_NAMES)[number];

export const HOOK_LIMITS = {
  callMs: 2000,
  heapMb: 64,
  replyMb: 8,
};

export type HookRequest =
  /** Runs the module. The reply lists the hooks that it exports. */
  | { type: "load"; code: string; seed: string }
  /** `json` is a call, as the driver reads it. */
  | { type: "call"; json: string };

/** A worker is started with it, and its first message has it. */
export interface Engine {
  /** QuickJS as a WebAssembly.Module: compiled code, with no state. */
  engine?: object;
}

export type HookFault = "threw" | "time" | "memory";

export type HookReply =
  /** `json` is unset where the value has no JSON form, as for `undefined`. */
  { json?: string; fault?: undefined } | { fault: HookFault; message: string; line?: number };
