import { setTimeout as sleep } from "node:timers/promises";
import { APIError, OpenAI } from "openai";
import type { ChatCompletionCreateParams } from "openai/resources/chat/completions";
import { Stream } from "openai/streaming";
import * as z from "zod";
import { EnvwrightError, messageOf } from "../workspace/errors";
import { shorten } from "../workspace/text";
import {
  BAD_ANSWER,
  explainFault,
  type Fault,
  mayPass,
  noToolCalls,
  refusesTools,
  retryAfterMs,
} from "./faults";
import type { Model, ModelReply, ModelRequest } from "./model";
import { hideKey, publicAddress } from "./secrets";
import { chunkSchema, ReplyBuilder, toWireMessage } from "./wire";

export interface RetryRule {
  retries: number;
  /** Doubles with each retry. */
  firstWaitMs: number;
}

const DEFAULT_RETRY: RetryRule = { retries: 5, firstWaitMs: 500 };
const LONGEST_WAIT_MS = 120_000;
const LONGEST_CALL_MS = 30 * 60_000;

/** Parameters that some servers refuse. Each is left out once a server has named it in an error. */
const OPTIONAL = ["stream_options", "stream", "max_tokens", "temperature"] as const;

/** A model behind an OpenAI-compatible chat endpoint. */
export class EndpointModel implements Model {
  readonly kind = "endpoint";
  private readonly client: OpenAI;
  private readonly address: string;
  private readonly refused = new Set<(typeof OPTIONAL)[number] | "tools">();
  /** After that, an error that speaks of tools is about one request, not about the server. */
  private hasTakenTools = false;

  constructor(
    readonly name: string,
    baseUrl: string,
    private readonly key: string | undefined,
    private readonly retry = DEFAULT_RETRY,
  ) {
    this.address = hideKey(publicAddress(baseUrl), key);
    this.client = new OpenAI({
      baseURL: baseUrl,
      // The client insists on a key, and local servers take any.
      apiKey: key ?? "none",
      maxRetries: 0,
      timeout: LONGEST_CALL_MS,
      logLevel: "off",
    });
  }

  async complete(request: ModelRequest, signal: AbortSignal): Promise<ModelReply> {
    const hasTools = !!request.tools?.length;
    if (hasTools && this.refused.has("tools")) throw noToolCalls(this.name);
    for (let retries = 0; ;) {
      const body = this.bodyOf(request);
      try {
        const reply = await this.send(body, signal);
        this.hasTakenTools ||= hasTools;
        return reply;
      } catch (error) {
        signal.throwIfAborted();
        if (error instanceof EnvwrightError) throw error;
        const fault = this.faultOf(error);
        if (hasTools && !this.hasTakenTools && refusesTools(fault)) {
          this.refused.add("tools");
          throw noToolCalls(this.name, fault.text);
        }
        if (this.learnRefusal(fault, body)) continue;
        const backoff = this.retry.firstWaitMs * 2 ** retries * (1 + Math.random() / 4);
        const wait = Math.max(fault.retryAfterMs ?? 0, backoff);
        if (!mayPass(fault) || ++retries > this.retry.retries || wait > LONGEST_WAIT_MS) {
          throw explainFault(fault, this.name, this.address);
        }
        await sleep(Math.ceil(wait), undefined, { signal });
      }
    }
  }

  private bodyOf({
    messages,
    tools,
    temperature,
    maxTokens,
  }: ModelRequest): ChatCompletionCreateParams {
    const allows = (name: (typeof OPTIONAL)[number]): boolean => !this.refused.has(name);
    const body = {
      model: this.name,
      messages: messages.map(toWireMessage),
      tools: tools?.length
        ? tools.map((tool) => ({ type: "function" as const, function: tool }))
        : undefined,
      temperature: allows("temperature") ? temperature : undefined,
      [allows("max_tokens") ? "max_tokens" : "max_completion_tokens"]: maxTokens,
    };
    if (!allows("stream")) return body;
    // Streaming keeps a long reply from tripping the idle limits of proxies, and of fetch itself.
    const options = allows("stream_options") ? { include_usage: true } : undefined;
    return { ...body, stream: true, stream_options: options };
  }

  private learnRefusal(fault: Fault, body: ChatCompletionCreateParams): boolean {
    if (explainFault(fault, this.name, this.address).failure.code !== "model-error") return false;
    if (fault.status !== 400 && fault.status !== 422) return false;
    const sent: Record<string, unknown> = { ...body };
    const words = fault.text.split(/\W+/);
    const named = OPTIONAL.find((name) => sent[name] !== undefined && words.includes(name));
    if (named) this.refused.add(named);
    return named !== undefined;
  }

  private async send(body: ChatCompletionCreateParams, signal: AbortSignal): Promise<ModelReply> {
    const limited = AbortSignal.any([signal, AbortSignal.timeout(LONGEST_CALL_MS)]);
    const response = await this.client.chat.completions
      .create(body, { signal: limited })
      .asResponse();
    const reply = new ReplyBuilder();
    // Some servers answer in one piece though they were asked to stream.
    if (response.headers.get("content-type")?.includes("event-stream")) {
      const chunks = Stream.fromSSEResponse(response, new AbortController(), this.client);
      for await (const chunk of chunks) reply.add(this.parse(JSON.stringify(chunk)));
      limited.throwIfAborted();
      if (!reply.isFinished) throw new Error("The stream ended in the middle of the reply.");
    } else {
      const text = await response.text();
      reply.add(this.parse(text));
      if (!reply.hasChoice) throw this.notACompletion(text);
    }
    return reply.build((text) => hideKey(text, this.key));
  }

  private parse(text: string): z.infer<typeof chunkSchema> {
    try {
      return chunkSchema.parse(JSON.parse(text));
    } catch {
      throw this.notACompletion(text);
    }
  }

  private notACompletion(text: string): EnvwrightError {
    return new EnvwrightError(
      BAD_ANSWER,
      `The answer from ${this.address} is not a chat completion.`,
      "Check that the address is that of an OpenAI-compatible API. It usually ends in /v1.",
      { detail: shorten(hideKey(text, this.key), 400) },
    );
  }

  private faultOf(error: unknown): Fault {
    const http = error instanceof APIError ? httpErrorSchema.parse(error) : undefined;
    const causes = [http?.code, messageOf(error), rootCause(error)];
    const text = [...new Set(causes.filter(Boolean))].join(": ");
    return {
      status: http?.status,
      text: shorten(hideKey(text, this.key), 600),
      retryAfterMs: retryAfterMs(http?.headers),
    };
  }
}

const httpErrorSchema = z.object({
  status: z.number().optional(),
  code: z.string().optional().catch(undefined),
  headers: z.instanceof(Headers).optional().catch(undefined),
});

function rootCause(error: unknown): string {
  return error instanceof Error && error.cause ? rootCause(error.cause) : messageOf(error);
}
