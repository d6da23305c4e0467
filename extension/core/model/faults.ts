import { EnvwrightError } from "../workspace/errors";

export const CONTEXT_FULL = "context-full";
export const NO_TOOL_CALLS = "no-tool-calls";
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

/** What went wrong with one request. `status` is unset when no HTTP error came. */
export interface Fault {
  status?: number;
  text: string;
  retryAfterMs?: number;
}

const OVERFLOW =
  /context[ _-]?(length|size|window|limit)|prompt is too long|(input|prompt)\b.{0,40}(too long|exceeds)|maximum model length|too many (input )?tokens/i;
const NO_TOOLS =
  /(not support|unsupported|unknown|unrecognized|unexpected).{0,40}\btools?\b|\btools?\b.{0,60}(not supported|unsupported|requires|not permitted)/i;
const NO_CREDIT = /insufficient_quota/;

function isOverflow({ status, text }: Fault): boolean {
  return status !== 429 && OVERFLOW.test(text);
}

export function refusesTools({ status, text }: Fault): boolean {
  return status !== 429 && NO_TOOLS.test(text);
}

export function mayPass(fault: Fault): boolean {
  if (isOverflow(fault) || NO_CREDIT.test(fault.text)) return false;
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
  const error = (code: string, message: string, remedy: string): EnvwrightError =>
    new EnvwrightError(code, message, remedy, { detail: fault.text });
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
  switch (fault.status) {
    case undefined:
      return error(
        "model-unreachable",
        `No complete answer came from ${address}.`,
        "Check that the server runs, and that the address is right.",
      );
    case 401:
    case 403:
      return error(
        "model-key",
        `${address} refused the key (HTTP ${fault.status}).`,
        'Check OPENAI_API_KEY, or run "Envwright: Set Up a Model" in the editor.',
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
        "Wait, or run fewer at once: lower jobs in envwright.toml, or --jobs. Then retry.",
      );
    default:
      return error(
        "model-error",
        `${address} answered with HTTP ${fault.status}.`,
        "Read the server's message, and its log if you can. Then retry.",
      );
  }
}
