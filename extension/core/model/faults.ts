import { EnvwrightError } from "../errors/errors";
import type { RemedyAction } from "../errors/remedies";

export const CONTEXT_FULL = "context-full";
export const NO_TOOL_CALLS = "no-tool-calls";
export const NOT_RECORDED = "not-recorded";
export const NO_REPLY_IN_TIME = "model-timeout";
/** The server answered with something other than a chat completion. */
export const BAD_ANSWER = "model-bad-reply";

export function hasCode(error: unknown, ...codes: string[]): error is EnvwrightError {
  return error instanceof EnvwrightError && codes.includes(error.failure.code);
}

/** For a model that is offered tools and cannot call them. An agent then turns to plain text. */
export function noToolCalls(model: string, detail?: string): EnvwrightError {
  return new EnvwrightError(
    NO_TOOL_CALLS,
    `${model} cannot call tools.`,
    'Set format = "text" under [agent] in envwright.toml, or enable tool calls on the server.',
    { detail },
  );
}

/** What went wrong with one request. `status` is unset when the server named none. */
export interface Fault {
  status?: number;
  text: string;
  retryAfterMs?: number;
  /** The server accepted the request, and then reported that it had failed. */
  isBrokenOff?: boolean;
}

const OVERFLOW =
  /context[ _-]?(length|size|window|limit)|prompt is too long|(input|prompt)\b.{0,40}(too long|exceeds)|maximum (model|prompt|input) length|`inputs` tokens \+|too many (input )?tokens/i;
/** llama.cpp's slots share one cache. When they fill it together, each of them fails like this. */
const CROWDED = /context size has been exceeded/i;
const NO_TOOLS =
  /(not support|unsupported|unknown|unrecognized|unexpected).{0,40}\btools?\b|\btools?\b.{0,60}(not supported|unsupported|requires|not permitted)|no endpoints found that support tool|function calling is not (enabled|supported)/i;
const FEWER_JOBS: RemedyAction = { kind: "set-option", option: "jobs" };
const NO_CREDIT = /insufficient_quota/;

function isOverflow({ status, text }: Fault): boolean {
  return status !== 429 && OVERFLOW.test(text) && !CROWDED.test(text);
}

export function refusesTools({ status, text }: Fault): boolean {
  return status !== 429 && NO_TOOLS.test(text);
}

export function mayPass(fault: Fault): boolean {
  if (isOverflow(fault) || NO_CREDIT.test(fault.text)) return false;
  if (CROWDED.test(fault.text)) return true;
  return (
    fault.status === undefined || [408, 409, 429].includes(fault.status) || fault.status >= 500
  );
}

export function retryAfterMs(headers: Headers | undefined): number | undefined {
  const value = headers?.get("retry-after");
  if (!value) return undefined;
  const wait = Number.isNaN(Number(value)) ? Date.parse(value) - Date.now() : Number(value) * 1000;
  return Number.isNaN(wait) ? undefined : Math.max(0, wait);
}

export function explainFault(fault: Fault, model: string, address: string): EnvwrightError {
  const error = (
    code: string,
    message: string,
    remedy: string,
    action?: RemedyAction,
  ): EnvwrightError => new EnvwrightError(code, message, remedy, { detail: fault.text, action });
  if (isOverflow(fault)) {
    return error(
      CONTEXT_FULL,
      `Context full: the prompt no longer fits ${model}.`,
      "Raise the context size of the server, or use a model with a larger one.",
    );
  }
  if (fault.status === 402 || NO_CREDIT.test(fault.text)) {
    return error("model-quota", `The account at ${address} has no credit left.`, "Add credit.");
  }
  if (CROWDED.test(fault.text)) {
    return error(
      "model-overloaded",
      `${address} has no room for all the requests that it is working on.`,
      "Run fewer at once (jobs in envwright.toml), or raise the server's context size.",
      FEWER_JOBS,
    );
  }
  if (fault.isBrokenOff && fault.status === undefined) {
    return error(
      "model-broke-off",
      `${address} gave up in the middle of its reply.`,
      "Read the server's log if you can, or run fewer at once. Then retry.",
    );
  }
  switch (fault.status) {
    case undefined:
      return error(
        "model-unreachable",
        `No complete answer came from ${address}.`,
        "Check that the server runs, and that the address is right, and any proxy (HTTPS_PROXY).",
      );
    case 401:
    case 403:
      return error(
        "model-key",
        `${address} refused the key (HTTP ${fault.status}).`,
        "Check the key: OPENAI_API_KEY, unless the model was set up with its own.",
        { kind: "set-up-model" },
      );
    case 404:
      return error(
        "model-not-found",
        `${address} has no model "${model}" (HTTP 404).`,
        "Check the model's name, and the address, which usually ends in /v1.",
      );
    case 429:
      return error(
        "rate-limited",
        `${address} is still limiting requests (HTTP 429).`,
        "Wait, or run fewer at once: lower jobs in envwright.toml. Then retry.",
        FEWER_JOBS,
      );
    default:
      return error(
        "model-error",
        `${address} answered with HTTP ${fault.status}.`,
        "Read the server's message, and its log if you can. Then retry.",
      );
  }
}
