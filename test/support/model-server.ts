import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

export interface ChatRequest {
  messages: { role: string; content: string; [field: string]: unknown }[];
  [parameter: string]: unknown;
}

export type Answer = (response: http.ServerResponse, request: ChatRequest) => void;

export function json(body: unknown, status = 200, headers: Record<string, string> = {}): Answer {
  return (response) => {
    response.writeHead(status, { "content-type": "application/json", ...headers });
    response.end(JSON.stringify(body));
  };
}

export function refusal(status: number, message: string, headers = {}): Answer {
  return json({ error: { message } }, status, headers);
}

export function stream(...chunks: unknown[]): Answer {
  return (response) => {
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const chunk of chunks) response.write(`data: ${JSON.stringify(chunk)}\n\n`);
    response.end("data: [DONE]\n\n");
  };
}

export function completion(message: object, promptTokens?: number, finish = "stop"): Answer {
  const usage = promptTokens && { prompt_tokens: promptTokens, completion_tokens: 10 };
  return json({ choices: [{ message, finish_reason: finish }], usage });
}

/** One chunk of a stream. */
export function delta(fields: object, finish?: string): object {
  return { choices: [{ delta: fields, finish_reason: finish ?? null }] };
}

export const silence: Answer = () => undefined;

/** A model that thinks aloud until it is stopped. */
export const endlessThought: Answer = (response) => {
  response.writeHead(200, { "content-type": "text/event-stream" });
  const chunk = `data: ${JSON.stringify(delta({ reasoning_content: "Wait. " }))}\n\n`;
  const timer = setInterval(() => response.write(chunk), 10);
  response.on("close", () => clearInterval(timer));
};

export function toolCall(name: string, args: object = {}, id = "a"): object {
  return { id, type: "function", function: { name, arguments: JSON.stringify(args) } };
}

/** An OpenAI-compatible server on loopback. It gives the answers in turn, and repeats the last. */
export async function modelServer(...answers: Answer[]) {
  const requests: {
    body: ChatRequest;
    url?: string;
    headers: http.IncomingHttpHeaders;
    authorization?: string;
    at: number;
  }[] = [];
  const server = http.createServer(async (request, response) => {
    const body = JSON.parse(await text(request));
    const { url, headers } = request;
    requests.push({ body, url, headers, authorization: headers.authorization, at: Date.now() });
    (answers[requests.length - 1] ?? answers.at(-1)!)(response, body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { baseUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`, requests };
}
