import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { decide } from "../../../extension/core/review/decide";
import type { AtifStep } from "../../../extension/core/runs/trajectory/atif";
import { type EpisodeStep, toAtifStep } from "../../../extension/core/runs/trajectory/steps";
import { forTemplates } from "../../../extension/core/training/export/chat-format";
import {
  conversationsOf,
  untilLastReply,
} from "../../../extension/core/training/export/conversation";
import { Workspace } from "../../../extension/core/workspace/workspace";
import { exportedWin } from "../../support/chats";
import { runCli } from "../../support/cli";
import { copyFromRepository, tempFolder, writeFiles } from "../../support/workspace";

const ours = (...steps: Partial<EpisodeStep>[]) =>
  steps.map((step, index) =>
    toAtifStep({ source: "agent", startedAt: 0, message: "", ...step }, index + 1),
  );

const outline = (steps: AtifStep[]) =>
  conversationsOf(steps).map((messages) =>
    untilLastReply(messages).map((each) => {
      const calls = each.role === "assistant" ? (each.toolCalls ?? []).map(({ name }) => name) : [];
      return [each.role, each.content, ...calls].filter(Boolean).join(" ");
    }),
  );

test("the calls of one reply stay one reply, and notes that no model saw stay out", () => {
  const steps = ours(
    { source: "user", message: "Go." },
    { call: {}, systemPrompt: "Use tools.", asked: { command: "a" }, shown: "A" },
    { asked: { command: "b" }, shown: "B" },
    { call: {}, message: "Hm.", shown: "No command." },
    { call: {}, asked: { submit: true }, shown: "" },
    { source: "system", message: "Time is up." },
  );
  expect(outline(steps)).toEqual([
    [
      ...["system Use tools.", "user Go.", "assistant bash bash", "tool A", "tool B"],
      ...["assistant Hm.", "user No command.", "assistant submit"],
    ],
  ]);
});

test("each step of a task is a conversation of its own", () => {
  const steps = ours(
    { source: "user", message: "First." },
    { call: {}, systemPrompt: "Use tools.", asked: { submit: true }, shown: "Second." },
    { call: {}, systemPrompt: "Use tools.", asked: { command: "a" }, shown: "A" },
    { source: "system", message: "Time is up.", asked: { submit: true }, shown: "Third." },
    { call: {}, systemPrompt: "End with\nSUBMIT", message: "SUBMIT", asked: { submit: true } },
  );
  expect(outline(steps)).toEqual([
    ["system Use tools.", "user First.", "assistant submit"],
    ["system Use tools.", "user Second.", "assistant bash"],
    ["system End with\nSUBMIT", "user Third.", "assistant SUBMIT"],
  ]);
});

test("a line has one call a message, with an object for its arguments and text for its content", async () => {
  const { messages } = (await exportedWin()).chat;
  const calling = (name: string, args: object) => ({
    role: "assistant",
    content: "",
    tool_calls: [{ id: expect.any(String), type: "function", function: { name, arguments: args } }],
  });
  const answer = { role: "tool", tool_call_id: expect.any(String), content: expect.any(String) };
  const thought = { reasoning_content: "Both are needed.", thinking: "Both are needed." };
  expect(messages.slice(4)).toEqual([
    ...[{ ...calling("bash", { command: "one" }), ...thought }, answer],
    ...[calling("bash", { command: "two" }), answer],
    { ...calling("bash", { command: "three" }), content: "Next.", reasoning_content: "Halfway." },
    ...[answer, calling("bash", { command: "four" }), answer, calling("submit", {})],
  ]);
});

test("for OpenAI's API, a reply keeps its calls, and their arguments are a string", async () => {
  expect((await exportedWin({ openai: true })).chat.messages[4].tool_calls).toMatchObject([
    { function: { arguments: '{"command":"one"}' } },
    { function: { arguments: '{"command":"two"}' } },
  ]);
});

test("another agent's tools get the form and the fields that templates need", () => {
  const input_schema = { type: "object", properties: { keys: { type: "string" } } };
  const tool_definitions = [{ name: "type", input_schema }, { function: { name: "done" } }];
  expect(forTemplates([], { agent: { tool_definitions } })).toMatchObject({
    tools: [
      { type: "function", function: { name: "type", description: "", parameters: input_schema } },
      { type: "function", function: { name: "done", parameters: { properties: {} } } },
    ],
  });
});

test("a served episode has a reply for each action", () => {
  const steps = ours({ asked: { command: "a" }, shown: "A" }, { asked: { submit: true } });
  expect(outline(steps)).toEqual([["assistant bash", "tool A", "assistant submit"]]);
});

test("another agent's trajectory is cut where its context was replaced", () => {
  const said = (content: string) => ({ results: [{ content }] });
  const steps: AtifStep[] = [
    { source: "system", message: "Rules." },
    { source: "user", message: "Go." },
    { source: "agent", tool_calls: [{ function_name: "keys" }], observation: said("Screen.") },
    { source: "agent", message: "One." },
    {
      source: "system",
      observation: said("Summary."),
      extra: { context_management: { boundary: "replace" } },
    },
    { source: "agent", message: "One.", is_copied_context: true },
    { source: "agent", message: "Two." },
  ];
  expect(outline(steps)).toEqual([
    ["system Rules.", "user Go.", "assistant keys", "tool Screen.", "assistant One."],
    ["user Summary.", "assistant Two."],
  ]);
});

test("the sample job exports as its model saw it, less what is stale, rejected or cheated", async () => {
  const root = tempFolder();
  copyFromRepository("samples", root);
  const run = (...args: string[]) =>
    runCli(root, ["export-chat", "--out", "chat.jsonl", "--json", ...args]);
  expect((await run()).json()).toEqual({ conversations: 6, leftOut: {} });
  const text = fs.readFileSync(path.join(root, "chat.jsonl"), "utf8");
  const { messages, metadata, tools } = JSON.parse(text.split("\n")[0]!);
  expect(messages.map(({ role }: { role: string }) => role).join()).toMatch(
    /^system(,user,assistant)+$/,
  );
  expect([metadata.task, metadata.reward, tools]).toEqual([
    "tasks/access-log-incident",
    1,
    undefined,
  ]);

  expect((await run()).json().error.code).toBe("already-exists");
  expect((await run("--replace", "--min-reward", "1.5")).status).toBe(1);
  expect(fs.readFileSync(path.join(root, "chat.jsonl"), "utf8")).toBe(text);

  const file = path.join(root, metadata.trial, "agent/trajectory.json");
  const trajectory = JSON.parse(fs.readFileSync(file, "utf8"));
  trajectory.extra.envwright.gradings[0].flags = [
    { rule: "planted-reward", severity: "warn", message: "", fix: "" },
  ];
  fs.writeFileSync(file, JSON.stringify(trajectory));
  writeFiles(root, { "tasks/rotate-logs/instruction.md": "Other." });
  await decide(
    await Workspace.open(root),
    [path.join(root, "tasks/repair-orders-csv")],
    "rejected",
  );
  expect((await run("--replace")).json()).toEqual({
    conversations: 1,
    leftOut: {
      "flagged for cheating": 1,
      "from before an edit": 2,
      "of a task that failed its review": 2,
    },
  });
});
