import { appendFileSync } from "node:fs";
import { appendFile, mkdir } from "node:fs/promises";
import path from "node:path";
import * as z from "zod";
import { EnvwrightError, failureSchema } from "../errors/errors";
import { parseJson, readText, unlessMissing, validate } from "../files/files";
import { hideSecrets } from "../util/secrets";
import { shorten } from "../util/text";
import { hashText } from "../files/tree";
import { CONTEXT_FULL, hasCode, NO_TOOL_CALLS, NOT_RECORDED } from "./faults";
import type { Model, ModelReply, ModelRequest } from "./model";

const OTHER_OUTPUT =
  "From here on, the replies were recorded after other output than this run gave.";

const replySchema = z.object({
  text: z.string(),
  reasoning: z.string().optional(),
  toolCalls: z
    .array(z.object({ id: z.string(), name: z.string(), arguments: z.string() }))
    .default([]),
  cutOff: z.boolean().default(false),
  usage: z
    .object({
      promptTokens: z.number(),
      completionTokens: z.number(),
      cachedTokens: z.number().optional(),
    })
    .optional(),
});

/** One line of a recording. */
const exchangeSchema = z.object({
  version: z.literal(1),
  model: z.string(),
  request: z.string(),
  /** The hash of the request without what the model was answered. */
  thread: z.string().optional(),
  /** The start of the last message, so that a person can find an exchange. */
  about: z.string().optional(),
  reply: replySchema.optional(),
  /** A refusal that steers the caller, and so must come again in playback. */
  failure: failureSchema.optional(),
});

type Exchange = z.infer<typeof exchangeSchema>;

/** Covers what the model reads. Sampling settings may change without spoiling a recording. */
function hashRequest({ messages, tools = [] }: ModelRequest): string {
  const turns = messages.map((message) => [
    message.role,
    message.content,
    message.role === "assistant"
      ? (message.toolCalls ?? []).map((call) => [call.name, call.arguments])
      : [],
  ]);
  const offered = tools.map((tool) => [tool.name, tool.description, tool.parameters]);
  return hashText(JSON.stringify([turns, offered]));
}

/** Output holds times and container names, so the same commands seldom print the very same text. */
function hashThread(request: ModelRequest): string {
  const firstReply = request.messages.findIndex(({ role }) => role === "assistant");
  const messages = request.messages.filter(
    ({ role }, place) => firstReply < 0 || place < firstReply || role === "assistant",
  );
  return hashRequest({ ...request, messages });
}

function aboutOf(request: ModelRequest): string {
  return shorten(request.messages.at(-1)?.content ?? "", 200);
}

async function readExchanges(file: string): Promise<Exchange[] | undefined> {
  const lines = (await unlessMissing(readText(file)))?.split("\n");
  return lines?.flatMap((line, index) => {
    if (!line.trim()) return [];
    try {
      return [validate(exchangeSchema, parseJson(line, file), file)];
    } catch (error) {
      if (!(error instanceof EnvwrightError)) throw error;
      throw EnvwrightError.from({ ...error.failure, line: index + 1 });
    }
  });
}

/** Adds each exchange with `model` to the end of `file`. */
export async function recordTo(file: string, model: Model): Promise<Model> {
  // Both checks come before any paid call: the file is a recording, and it can be written.
  await readExchanges(file);
  await mkdir(path.dirname(file), { recursive: true });
  const text = await unlessMissing(readText(file));
  await appendFile(file, text && !text.endsWith("\n") ? "\n" : "");

  const save = (request: ModelRequest, outcome: Pick<Exchange, "reply" | "failure">): void => {
    const hashes = { request: hashRequest(request), thread: hashThread(request) };
    const head = { version: 1, model: model.name, ...hashes };
    // One synchronous write, so that the lines of parallel episodes cannot interleave.
    appendFileSync(file, `${JSON.stringify({ ...head, about: aboutOf(request), ...outcome })}\n`);
  };
  return {
    name: model.name,
    kind: model.kind,
    async complete(request, signal, listener) {
      try {
        const reply = await model.complete(request, signal, listener);
        // Parsing leaves out the reasoning state, which only the server can use.
        save(request, { reply: replySchema.parse(reply) });
        return reply;
      } catch (error) {
        if (hasCode(error, CONTEXT_FULL, NO_TOOL_CALLS)) save(request, { failure: error.failure });
        throw error;
      }
    },
  };
}

/** Gives each recorded reply once, in order, so that playback cannot inflate a count of rollouts. */
export async function openRecording(file: string): Promise<Model> {
  const exchanges = await readExchanges(file);
  const first = exchanges?.[0];
  if (!first) {
    throw new EnvwrightError(
      "no-recording",
      exchanges ? "This recording is empty." : "This recording does not exist.",
      "Check the path, or record a live run.",
      { file, action: { kind: "record-model" } },
    );
  }
  const waiting = new Map<string, Exchange[]>();
  for (const exchange of exchanges) {
    const key = exchange.thread ?? exchange.request;
    waiting.set(key, [...(waiting.get(key) ?? []), exchange]);
  }

  function play(request: ModelRequest): ModelReply {
    const hash = hashRequest(request);
    const queue = waiting.get(hashThread(request)) ?? waiting.get(hash);
    const exact = queue?.findIndex((exchange) => exchange.request === hash) ?? -1;
    const next = queue?.splice(Math.max(0, exact), 1)[0];
    if (next?.reply) return exact < 0 ? { ...next.reply, warning: OTHER_OUTPUT } : next.reply;
    if (next?.failure) throw EnvwrightError.from(next.failure);
    throw new EnvwrightError(
      NOT_RECORDED,
      queue
        ? "Every recorded reply to this prompt has been used."
        : "The recording has no reply to this prompt: a task or a prompt differs from the recorded run.",
      "Use a live model, or record the run again.",
      { file, action: { kind: "record-model" }, detail: aboutOf(request) },
    );
  }

  return {
    // An older recording names a command with its arguments.
    name: hideSecrets(first.model),
    kind: "recorded",
    complete: (request, signal) =>
      Promise.resolve().then(() => {
        signal.throwIfAborted();
        return play(request);
      }),
  };
}
