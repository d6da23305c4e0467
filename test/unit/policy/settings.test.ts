import { expect, it } from "vitest";
import { memoryWorkspace } from "../../support/memory-environment";

it.each([
  ['reward_key = ""', /reward_key/],
  ['[agent]\nreasoning_effort = ""', /reasoning_effort/],
  ["[agent]\nextra_body = { logit_bias = { 50256 = -inf } }", /JSON has no/],
  ["[agent.extra_body.chat_template_kwargs]\ndate_string = 2024-07-26", /JSON has no/],
])("refuses %j, which would not be used as it was meant", async (text, message) => {
  await expect(memoryWorkspace({ "envwright.toml": text })).rejects.toThrow(message);
});
