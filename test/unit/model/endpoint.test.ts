import { describe, expect, it, onTestFinished, vi } from "vitest";
import type { ModelRequest } from "../../../extension/core/model/model";
import { testModel } from "../../../extension/core/policy/test-model";
import {
  type Answer,
  completion,
  delta,
  json,
  modelServer,
  refusal,
  stream,
  toolCall,
} from "../../support/model-server";
import { openModelAt } from "../../support/specs";

const KEY = "sk-made-up-for-this-test";
const HELLO: ModelRequest = { messages: [{ role: "user", content: "hello" }] };
const NEVER = new AbortController().signal;

async function serve(...answers: Answer[]) {
  const { baseUrl, requests } = await modelServer(...answers);
  const options = {
    root: ".",
    endpoint: { baseUrl, apiKey: KEY },
    retry: { retries: 2, firstWaitMs: 1 },
  };
  const model = await openModelAt("model:qwen3:8b", options);
  const ask = (request = HELLO, signal = NEVER) => model.complete(request, signal);
  return { requests, options, ask, failure: () => ask().catch((error) => error.failure) };
}

describe("replies", () => {
  it("takes null content as empty text and keeps the tool calls", async () => {
    const { ask, requests } = await serve(
      completion({ content: null, tool_calls: [toolCall("bash", { command: "ls" })] }),
    );
    expect(await ask()).toMatchObject({
      text: "",
      toolCalls: [{ name: "bash", arguments: '{"command":"ls"}' }],
    });
    expect(requests[0]).toMatchObject({
      authorization: `Bearer ${KEY}`,
      body: { model: "qwen3:8b" },
    });
  });

  it("marks a reply that hit its token limit", async () => {
    const { ask } = await serve(completion({ content: "abc" }, 5, "length"));
    expect((await ask()).cutOff).toBe(true);
  });

  it.each([
    { content: "answer", reasoning: "why" },
    { content: "answer", reasoning_content: "why" },
    { content: "answer", reasoning: "why", reasoning_content: "why" },
    { content: "<think>why</think>\nanswer" },
  ])("keeps reasoning once, apart from the answer: %j", async (message) => {
    const { ask } = await serve(completion(message));
    expect(await ask()).toMatchObject({ text: "answer", reasoning: "why" });
  });

  it("asks a stream for usage, and reads it from a last chunk with no choices", async () => {
    const { ask, requests } = await serve(
      stream(
        delta({ content: "Lo" }),
        delta({ content: "ok", tool_calls: [{ index: 0, id: "a", function: { name: "bash" } }] }),
        delta({ tool_calls: [{ index: 0, function: { arguments: '{"command"' } }] }),
        delta({ tool_calls: [{ index: 1, id: "b", function: { name: "submit" } }] }),
        delta({ tool_calls: [{ index: 0, function: { arguments: ':"ls"}' } }] }, "tool_calls"),
        { choices: [], usage: { prompt_tokens: 7, completion_tokens: 3 } },
      ),
    );
    expect(await ask()).toMatchObject({
      text: "Look",
      toolCalls: [{ id: "a", arguments: '{"command":"ls"}' }, { name: "submit" }],
      usage: { promptTokens: 7, completionTokens: 3 },
    });
    expect(requests[0]!.body.stream_options).toEqual({ include_usage: true });
  });

  it("leaves usage unknown when the server gives none", async () => {
    const { ask } = await serve(stream(delta({ content: "x" }, "stop")));
    expect((await ask()).usage).toBeUndefined();
  });

  it("does not take half a stream for a reply", async () => {
    const { ask } = await serve(
      stream(delta({ content: "rm -rf /a" })),
      completion({ content: "ok" }),
    );
    expect((await ask()).text).toBe("ok");
  });

  it.each<Answer>([json({}), json({ choices: [] }), (response) => response.end("<html>")])(
    "explains an answer that is no completion (%#)",
    async (answer) => {
      expect(await (await serve(answer)).failure()).toMatchObject({ code: "model-bad-reply" });
    },
  );
});

describe("faults", () => {
  it.each([400, 500])("sends a prompt that overflows once (HTTP %i)", async (status) => {
    const { failure, requests } = await serve(
      refusal(status, "This model's maximum context length is 8192 tokens. Lower max_tokens."),
    );
    expect(await failure()).toMatchObject({ code: "context-full" });
    expect(requests).toHaveLength(1);
  });

  it("waits at least Retry-After", async () => {
    const { ask, requests } = await serve(
      refusal(429, "slow down", { "retry-after": "1" }),
      completion({ content: "ok" }),
    );
    expect((await ask()).text).toBe("ok");
    expect(requests[1]!.at - requests[0]!.at).toBeGreaterThanOrEqual(990);
  });

  it("gives an error when the retries run out", async () => {
    const { failure, requests } = await serve(refusal(429, "slow down"));
    expect(await failure()).toMatchObject({ code: "rate-limited" });
    expect(requests).toHaveLength(3);
  });

  it("leaves out a parameter that the server refuses", async () => {
    const { ask, requests } = await serve(
      refusal(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."),
      completion({ content: "ok" }),
    );
    await ask({ ...HELLO, maxTokens: 9 });
    expect(requests[1]!.body).toMatchObject({ max_completion_tokens: 9 });
    expect(requests[1]!.body).not.toHaveProperty("max_tokens");
  });

  it("keeps streaming after an error that speaks of an upstream", async () => {
    const { failure, requests } = await serve(refusal(400, "upstream rejected the request"));
    expect(await failure()).toMatchObject({ code: "model-error" });
    expect(requests).toHaveLength(1);
  });

  it("keeps the tools that a server has taken, whatever a later error says", async () => {
    const ok = completion({ content: "ok" });
    const { ask } = await serve(ok, refusal(500, "Unexpected token in tool call"), ok);
    const request = { ...HELLO, tools: [{ name: "bash", description: "", parameters: {} }] };
    await ask(request);
    expect((await ask(request)).text).toBe("ok");
  });

  it("stops when cancelled in the middle of a stream", async () => {
    const controller = new AbortController();
    const { ask } = await serve((response) => {
      response.writeHead(200, { "content-type": "text/event-stream" });
      response.write(`data: ${JSON.stringify(delta({ content: "a" }))}\n\n`);
      setTimeout(() => controller.abort(), 50);
    });
    await expect(ask(HELLO, controller.signal)).rejects.toMatchObject({ name: "AbortError" });
  });
});

describe("the key", () => {
  it("is hidden when a server echoes it", async () => {
    const { failure, ask } = await serve(
      refusal(401, `Incorrect key ${KEY}`),
      completion({ content: KEY, tool_calls: [toolCall("bash", { command: `echo ${KEY}` })] }),
    );
    const seen = [await failure(), await ask()];
    expect(seen[0].code).toBe("model-key");
    expect(JSON.stringify(seen)).not.toContain(KEY);
  });

  it("of the environment does not go to an address that the host passed", async () => {
    vi.stubEnv("OPENAI_API_KEY", KEY);
    onTestFinished(() => void vi.unstubAllEnvs());
    const { baseUrl, requests } = await modelServer(completion({ content: " ready " }, 4));
    const result = await testModel("m", ".", { endpoint: { baseUrl } }, NEVER);
    expect(result).toMatchObject({ reply: "ready", usage: { promptTokens: 4 } });
    expect(requests[0]!.authorization).not.toContain(KEY);
  });

  it("is asked for when nothing is set up", async () => {
    await expect(openModelAt("m", { root: ".", endpoint: {} })).rejects.toMatchObject({
      failure: { code: "no-model", remedy: expect.stringContaining("OPENAI_BASE_URL") },
    });
  });
});
