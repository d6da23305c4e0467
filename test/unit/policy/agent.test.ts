import { describe, expect, it } from "vitest";
import { readReplyText } from "../../../extension/core/policy/actions";
import { runJob } from "../../../extension/core/rollout/job";
import { openPolicy } from "../../../extension/core/rollout/open-policy";
import type { Limits } from "../../../extension/core/runs/jobs/records";
import { silentOperation } from "../../../extension/core/util/operation";
import { completion, endlessThought, refusal, toolCall } from "../../support/model-server";
import { stored } from "../../support/specs";
import { textOfFolder } from "../../support/workspace";
import { bash, KEY, run, says, submit } from "./run-agent";

describe("actions", () => {
  it("makes each tool call a step, and records what the model was shown", async () => {
    const calls = ["one", "two"].map((command) => toolCall("bash", { command }, command));
    const { trial, view, requests } = await run(
      [completion({ content: null, reasoning: "why", tool_calls: calls }, 100), submit(150)],
      { answer: (command) => (command === "two" ? { exitCode: 3 } : {}) },
    );
    expect(trial).toMatchObject({ steps: 3, ending: "submitted", promptTokens: 250 });
    expect(view.steps.slice(1, 3)).toMatchObject([
      { command: "one", reasoning: "why", output: "ran one", promptTokens: 100 },
      { command: "two", reasoning: undefined, output: "ran two\n[exit status 3]", exitCode: 3 },
    ]);
    expect(requests[1]!.messages.slice(3)).toEqual([
      { role: "tool", tool_call_id: "one", content: view.steps[1]!.output },
      { role: "tool", tool_call_id: "two", content: view.steps[2]!.output },
    ]);
    expect(view.systemPrompt).toBe(requests[0]!.messages[0]!.content);
  });

  it("turns to plain text when the server has no tool calls", async () => {
    const { host, requests } = await run([
      refusal(400, '"auto" tool choice requires --enable-auto-tool-choice'),
      says("Look.\n```bash\nls\n```"),
      says("Done.\n\nSUBMIT"),
    ]);
    expect(host.opened[0]!.commands).toEqual(["ls"]);
    expect(requests.map((request) => "tools" in request)).toEqual([true, false, false]);
  });

  it("teaches code blocks to a model that has called no tool, as its server may drop them", async () => {
    const prose = says("I would list the files.");
    const { host, trial, requests } = await run([prose, says("```bash\nls\n```"), says("SUBMIT")]);
    expect(requests[1]!.messages.at(-1)!.content).toContain("exactly one code block");
    expect([host.opened[0]!.commands, trial.ending]).toEqual([["ls"], "submitted"]);
    const calling = await run([bash("ls"), prose, submit()]);
    expect(calling.requests[2]!.messages.at(-1)!.content).toContain("Call the bash tool");
  });

  it.each([
    ["```sh\r\nls\r\n```", { action: { command: "ls" } }],
    ["````bash\ncat <<E\n```\nx\n```\nE\n````", { action: { command: "cat <<E\n```\nx\n```\nE" } }],
    ["It said\n```\nerror\n```\nso\n```bash\nls\n```", { action: { command: "ls" } }],
    ["**SUBMIT**", { action: { submit: true } }],
    ["I will SUBMIT later.", { problem: expect.any(String) }],
    ["```bash\nrm -rf /ap", { problem: expect.any(String) }],
    ["```bash\na\n```\n```bash\nb\n```", { problem: expect.stringContaining("several") }],
  ])("reads %j", (text, reading) => {
    expect(readReplyText(text, "text")).toEqual(reading);
  });

  it("says that a reply was cut off, and does not resend the same request", async () => {
    const broken = { id: "a", function: { name: "bash", arguments: '{"command": "rm' } };
    const { marks, requests, host } = await run([
      completion({ content: null, tool_calls: [broken] }, 5, "length"),
      submit(),
    ]);
    expect(marks.map((mark) => mark.kind)).toContain("reply-cut-off");
    expect(requests[1]!.messages.at(-1)!.content).toContain("Reply cut off");
    expect(host.opened[0]!.commands).toEqual([]);
  });

  it("grades the work after three replies with no action", async () => {
    const { trial, requests } = await run([says("Hello.")]);
    expect(trial).toMatchObject({ reward: 0, ending: "no-action" });
    expect(requests).toHaveLength(3);
  });

  it("takes the user's prompt", async () => {
    const { requests } = await run([submit()], {
      files: { "envwright.toml": '[agent]\nsystem_prompt_file = "p.md"', "p.md": "Be brief." },
    });
    expect(requests[0]!.messages[0]!.content).toMatch(/^Be brief\.\n\nCall/);
  });
});

describe("endpoint faults", () => {
  it("stops at a full context, and grades the work so far", async () => {
    const work = ["one", "two", "three", "four"].map((command) => bash(command));
    const { trial, requests } = await run([...work, refusal(400, "context length exceeded")]);
    expect(trial).toMatchObject({ reward: 1, ending: "context-full" });
    expect(requests).toHaveLength(5);
  });

  it("counts a rate limit as an error, not a zero", async () => {
    const { trial } = await run([refusal(429, "slow down")]);
    expect(trial).toMatchObject({ reward: null, failure: { code: "rate-limited" } });
  });

  it("starts no more containers once the key is refused, and stores no key", async () => {
    const { job, host, root } = await run([refusal(401, `bad key ${KEY}`)], {
      trials: 12,
      record: "r.jsonl",
    });
    expect(job.trials.map((trial) => trial.failure?.code)).toEqual(Array(12).fill("model-key"));
    expect(host.opened.length).toBeLessThanOrEqual(host.jobs);
    expect(textOfFolder(root)).not.toContain(KEY);
  });

  it("leaves tokens unknown when a reply has no count", async () => {
    const { trial, view } = await run([bash("ls", 10), submit()]);
    expect(trial.promptTokens).toBeNull();
    expect(view.totals.isPartial).toBe(true);
  });

  it("warns at the step where the server trimmed the prompt", async () => {
    const { view } = await run([bash("a", 900), bash("b", 500), submit(600)]);
    expect(view.steps.map((step) => step.marks.map((mark) => mark.message))).toEqual([
      [],
      [],
      [expect.stringMatching(/fell from 900 to 500.*context size/)],
      [],
    ]);
  });

  it("makes no more calls once the container has stopped", async () => {
    const { trial, requests, view } = await run([bash("boom")], {
      answer: () => Promise.reject(new Error("The container stopped.")),
    });
    expect(trial).toMatchObject({ reward: null, ending: "error" });
    expect(requests).toHaveLength(1);
    expect(view.steps[1]!.command).toBe("boom");
  });
});

describe("budgets", () => {
  const PRICES = { "envwright.toml": "[prices]\nm = { input = 1000, output = 10000 }" };

  it.each<[Limits, object]>([
    [{ maxSteps: 2 }, { ending: "max-steps", steps: 2 }],
    [{ maxTokens: 300 }, { ending: "max-tokens", steps: 3 }],
    [{ maxCostUsd: 0.3 }, { ending: "max-cost", steps: 2, costUsd: 0.4 }],
  ])("grades as it stands at %j", async (limits, expected) => {
    const { trial } = await run([bash("ls", 100)], { limits, files: PRICES });
    expect(trial).toMatchObject({ reward: 0, ...expected });
  });

  it("refuses a cost budget without a price", async () => {
    await expect(run([submit()], { limits: { maxCostUsd: 1 } })).rejects.toThrow("has no price");
  });

  it("aborts a call at the time budget", async () => {
    const { trial } = await run([bash("ls"), endlessThought], { limits: { maxTimeSec: 1 } });
    expect(trial).toMatchObject({ reward: 0, ending: "max-time", steps: 1 });
  });

  it("aborts a call at the task's deadline, and lets the clock submit", async () => {
    const { trial, host } = await run([bash("ls"), endlessThought], { legMs: 1000 });
    expect(trial).toMatchObject({ reward: 0, ending: "timeout" });
    expect(host.opened[0]!.origins).toEqual(["agent", "clock"]);
  });
});

it("plays a recorded run back, labelled as such", async () => {
  const live = await run(
    [refusal(400, "tools not supported"), says("```bash\nls\n```"), says("SUBMIT")],
    {
      record: "r.jsonl",
    },
  );
  const policy = await openPolicy(stored("recorded:r.jsonl"), live.workspace);
  const job = await runJob(live.host, { tasks: [live.task], policy }, silentOperation());
  expect(job.trials).toMatchObject([{ steps: 2, policy: { kind: "recorded", model: "m" } }]);
  expect(live.host.opened[1]!.commands).toEqual(["ls"]);
});
