// The answers here have the shapes that each server's source or manual gives.
import { describe, expect, it } from "vitest";
import {
  type Answer,
  completion,
  delta,
  json,
  refusal,
  stream,
  toolCall,
} from "../../support/model-server";
import { textOfFolder } from "../../support/workspace";
import { bash, run, says, submit } from "./run-agent";

const LS = toolCall("bash", { command: "ls" });
const WORK = ["one", "two", "three", "four"].map((command) => bash(command));
const settings = (text: string) => ({ files: { "envwright.toml": `[agent]\n${text}` } });
const errorOf = (code: string) => ({ reward: null, failure: { code, cause: "model" } });

describe("reasoning state goes back", () => {
  it("to DeepSeek, also for a turn without thinking", async () => {
    const thinking = ["Lo", "ok."].map((piece) =>
      delta({ content: null, reasoning_content: piece }),
    );
    const { requests } = await run([
      stream(...thinking, delta({ reasoning_content: null, tool_calls: [LS] }, "tool_calls")),
      bash("pwd"),
      submit(),
    ]);
    const turns = requests[2]!.messages.filter(({ role }) => role === "assistant");
    expect(turns.map((turn) => turn.reasoning_content)).toEqual(["Look.", ""]);
  });

  it("to Gemini, on the call that carried it, and into no file", async () => {
    const signed = { ...LS, extra_content: { google: { thought_signature: "EjQKMgEM" } } };
    const plain = toolCall("bash", { command: "pwd" }, "b");
    const { requests, root } = await run(
      [stream(delta({ tool_calls: [signed] }), delta({ tool_calls: [plain] }, "stop")), submit()],
      { record: "r.jsonl" },
    );
    expect(requests[1]!.messages[2]).toEqual({
      role: "assistant",
      content: "",
      tool_calls: [signed, plain],
    });
    expect(textOfFolder(root)).not.toContain("EjQKMgEM");
  });

  it("to OpenRouter, with each signed block in one piece", async () => {
    const block = { type: "reasoning.text", format: "anthropic-claude-v1", index: 0 };
    const sealed = ["x", "y"].map((data) => ({ type: "reasoning.encrypted", data, index: 0 }));
    const pieces = [{ text: "Lo", signature: "" }, { text: "ok." }, { signature: "Et8B" }];
    const { requests } = await run([
      stream(
        ...pieces.map((piece) =>
          delta({ reasoning: piece.text, reasoning_details: [{ ...block, ...piece }] }),
        ),
        delta({ reasoning_details: sealed, tool_calls: [LS] }, "tool_calls"),
      ),
      submit(),
    ]);
    expect(requests[1]!.messages[2]).toEqual({
      role: "assistant",
      content: "",
      tool_calls: [LS],
      reasoning_details: [{ ...block, text: "Look.", signature: "Et8B" }, ...sealed],
    });
  });

  it("only under the name that it came with", async () => {
    const { requests } = await run([completion({ reasoning: "why", tool_calls: [LS] }), submit()]);
    expect(requests[1]!.messages[2]).toEqual({
      role: "assistant",
      content: "",
      tool_calls: [LS],
      reasoning: "why",
    });
  });

  it("but not to a server that refuses it", async () => {
    const loc = ["body", "messages", 2, "assistant", "reasoning_content"];
    const { trial, requests, marks } = await run([
      completion({ reasoning_content: "why", tool_calls: [LS] }),
      json({ detail: [{ type: "extra_forbidden", loc }] }, 422),
      bash("pwd"),
      submit(),
    ]);
    const hasState = requests.map((body) => JSON.stringify(body).includes("reasoning_content"));
    expect(hasState).toEqual([false, true, false, false]);
    expect(trial.ending).toBe("submitted");
    expect(marks).toMatchObject([{ message: expect.stringContaining("reasoning_content") }]);
  });

  it("in later episodes, if leaving it out did not help", async () => {
    const answer: Answer = (response, request) =>
      (request.messages.length > 2
        ? refusal(400, "The `reasoning_content` in the thinking mode must be passed back")
        : completion({ reasoning_content: "why", tool_calls: [LS] }))(response, request);
    const { requests } = await run([answer], { trials: 6 });
    expect(requests.filter(({ messages }) => messages[2]?.reasoning_content)).toHaveLength(6);
  });
});

describe("thinking is never run", () => {
  const REJECTED = "Maybe\n```bash\nrm -rf /app\n```\nNo.";

  it.each([
    [says(`${REJECTED}\n</think>\n\nI am not sure.`), []],
    [says(`${REJECTED}</think>\n\`\`\`bash\nls\n\`\`\``), ["ls"]],
    [
      says(`Well. <think>${REJECTED}</think>\`\`\`bash\necho '</think>'\n\`\`\``),
      ["echo '</think>'"],
    ],
    [stream(delta({ content: `${REJECTED}</th` }), delta({ content: "ink>Hm." }, "stop")), []],
    [completion({ content: REJECTED }, 5, "length"), []],
  ])("(%#)", async (answer, commands) => {
    const { host } = await run([answer, says("SUBMIT")], settings('format = "text"'));
    expect(host.opened[0]!.commands).toEqual(commands);
  });
});

describe("a full context", () => {
  const SGLANG = "The input (9000 tokens) is longer than the model's context length (8192 tokens).";
  const GEMINI = "The input token count (1200000) exceeds the maximum number of tokens allowed.";
  const flat = { object: "error", message: SGLANG, type: "BadRequestError", code: 400 };
  const raw = "prompt is too long: 210000 tokens > 200000 maximum";

  it.each([
    ["SGLang", json(flat, 400)],
    ["SGLang's stream", stream({ error: flat })],
    ["Gemini", json([{ error: { code: 400, message: GEMINI, status: "INVALID_ARGUMENT" } }], 400)],
    [
      "OpenRouter",
      json({ error: { code: 400, message: "Provider returned error", metadata: { raw } } }),
    ],
    ["llama.cpp", refusal(400, "request (9000 tokens) exceeds the available context size")],
  ])("is graded as it stands on %s", async (_server, answer) => {
    const { trial } = await run([...WORK, answer]);
    expect(trial).toMatchObject({ reward: 1, ending: "context-full" });
  });

  it("is an error at the first request", async () => {
    const { trial } = await run([refusal(400, "maximum context length is 512 tokens")]);
    expect(trial).toMatchObject(errorOf("context-full"));
  });
});

describe("a server that gives up", () => {
  const crowded = { error: { code: 500, message: "Context size has been exceeded." } };
  const half = { content: "```bash\nrm -rf /a\n```" };

  it.each<[string, Answer]>([
    ["model-broke-off", stream(delta(half), delta({}, "abort"))],
    ["model-broke-off", completion(half, 5, "error")],
    ["model-broke-off", completion(half, 5, "insufficient_system_resource")],
    ["model-overloaded", json(crowded, 500)],
    ["model-overloaded", stream(delta(half), crowded)],
    ["rate-limited", json({ error: { code: 429, message: "Provider returned error" } })],
    ["model-error", json({ choices: [{ message: half, error: { code: 502, message: "Down" } }] })],
  ])("is asked again, and then is the error %s (%#)", async (code, answer) => {
    const { trial, host } = await run([answer, bash("ls"), answer]);
    expect(host.opened[0]!.commands).toEqual(["ls"]);
    expect(trial).toMatchObject(errorOf(code));
  });
});

describe("tokens", () => {
  it.each([{ completion_tokens: 20 }, {}])(
    "include thinking that is only in the total",
    async (rest) => {
      const usage = { prompt_tokens: 100, total_tokens: 700, ...rest };
      const { trial } = await run([json({ choices: [{ message: { content: "SUBMIT" } }], usage })]);
      expect(trial).toMatchObject({ promptTokens: 100, completionTokens: 600 });
    },
  );

  it("that stay flat are a warning, once", async () => {
    const { marks } = await run([bash("a", 4096), bash("b", 4096), submit(4096)]);
    expect(marks).toMatchObject([{ message: expect.stringContaining("stayed at 4096") }]);
  });

  it("may fall where a template drops earlier reasoning", async () => {
    const { marks } = await run([
      completion({ reasoning_content: "long", tool_calls: [LS] }, 100),
      completion({ content: "Hm." }, 900),
      submit(200),
    ]);
    expect(marks.map(({ message }) => message).join()).not.toContain("trim");
  });
});

describe("parameters", () => {
  const SET =
    'reasoning_effort = "high"\ntemperature = 0.2\nextra_body = { top_k = 20, tool_choice = "auto" }';

  it("reach the request", async () => {
    const { requests, marks } = await run([submit()], settings(SET));
    expect(requests[0]).toMatchObject({ reasoning_effort: "high", top_k: 20, tool_choice: "auto" });
    expect(marks).toEqual([]);
  });

  it("that were dropped are named in every trial", async () => {
    const answer: Answer = (response, request) => {
      const name = ["temperature", "reasoning_effort"].find((each) => each in request);
      (name ? refusal(400, `Unsupported parameter: '${name}'`) : submit())(response, request);
    };
    const { job } = await run([answer], { ...settings(SET), trials: 6 });
    for (const { folder } of job.trials) {
      expect(textOfFolder(folder)).toContain("refused temperature and reasoning_effort");
    }
  });

  it("of an extra body are never dropped", async () => {
    const { trial } = await run(
      [refusal(400, "Unknown parameter: 'top_k'"), submit()],
      settings(SET),
    );
    expect(trial).toMatchObject(errorOf("model-error"));
  });

  it.each(["messages = []", "n = 2", 'model = "other"'])("cannot be %s", async (field) => {
    await expect(run([submit()], settings(`extra_body = { ${field} }`))).rejects.toThrow(
      "leave them out",
    );
  });

  it("can turn streaming off", async () => {
    const { requests } = await run([submit()], settings("extra_body = { stream = false }"));
    expect(requests[0]!.stream).toBe(false);
    expect(requests[0]).not.toHaveProperty("stream_options");
  });

  it("that a command cannot take are named before the run", async () => {
    const { policy } = await run([], { ...settings(SET), policy: "command:echo SUBMIT" });
    expect(policy.warnings).toEqual([expect.stringContaining("temperature or reasoning_effort")]);
  });

  it("for tools give way to text at OpenRouter's 404, and that is said", async () => {
    const { trial, requests, marks } = await run(
      [refusal(404, "No endpoints found that support tool use."), says("SUBMIT")],
      settings(SET),
    );
    expect(trial.ending).toBe("submitted");
    expect(requests[1]).not.toHaveProperty("tool_choice");
    expect(marks).toMatchObject([{ message: expect.stringContaining("as text") }]);
  });
});

it.each(["anything", "sk-no-key-required"])("leaves the key %s in commands", async (apiKey) => {
  const text = says(`\`\`\`bash\necho ${apiKey}\n\`\`\``);
  const { host } = await run([text, submit()], { apiKey });
  expect(host.opened[0]!.commands).toEqual([`echo ${apiKey}`]);
});

it("leaves a long key in a command if the task gave it", async () => {
  const apiKey = "put-your-own-api-key-here";
  const files = { "tasks/a/instruction.md": `Find ${apiKey} in /etc.` };
  const { host } = await run([bash(`grep -r ${apiKey} /etc`), submit()], { apiKey, files });
  expect(host.opened[0]!.commands).toEqual([`grep -r ${apiKey} /etc`]);
});
