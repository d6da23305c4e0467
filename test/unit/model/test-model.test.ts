import { expect, test } from "vitest";
import type { AgentOptions } from "../../../extension/core/policy/model-policy";
import { testModel } from "../../../extension/core/policy/test-model";
import {
  type Answer,
  completion,
  modelServer,
  refusal,
  toolCall,
} from "../../support/model-server";

const bash = (id: string) => toolCall("bash", { command: "echo ready" }, id);
const SUBMIT = completion({ tool_calls: [toolCall("submit")] }, 20);

async function tested(answers: Answer[], options?: AgentOptions) {
  const { baseUrl, requests } = await modelServer(...answers);
  const { signal } = new AbortController();
  const result = await testModel("m", ".", { endpoint: { baseUrl } }, signal, options);
  return { ...result, bodies: requests.map(({ body }) => body) };
}

test("the second turn answers each tool call of the first, under the agent's settings", async () => {
  const first = completion({ tool_calls: [bash("a"), bash("b")] }, 10);
  const { bodies, warnings } = await tested([first, SUBMIT], { temperature: 0.3 });
  expect(warnings).toEqual([]);
  expect(bodies).toMatchObject([{ temperature: 0.3 }, { temperature: 0.3 }]);
  expect(bodies[1]!.messages.slice(-2)).toMatchObject([
    { role: "tool", tool_call_id: "a", content: "ready" },
    { role: "tool", tool_call_id: "b", content: "ready" },
  ]);
});

test.each([
  ["refuses the history", refusal(400, "Unknown role."), "model-error"],
  ["has no room for it", refusal(400, "Maximum context length exceeded."), "context-full"],
])("a server that %s fails", async (_, second, code) => {
  await expect(tested([completion({ tool_calls: [bash("a")] }), second])).rejects.toMatchObject({
    failure: { code, message: expect.stringContaining("second turn") },
  });
});

test("a server without tools is tried with text, as in a rollout", async () => {
  const { warnings } = await tested([
    refusal(400, "This model does not support tools."),
    completion({ content: "```bash\necho ready\n```" }),
    completion({ content: "SUBMIT" }),
  ]);
  expect(warnings).toEqual([expect.stringContaining("gives its commands as text")]);
});

test("a model that only talks passes with a warning, since it can still write tasks", async () => {
  const { warnings } = await tested([completion({ content: "Hello." })]);
  expect(warnings).toEqual([expect.stringContaining("no command")]);
});
