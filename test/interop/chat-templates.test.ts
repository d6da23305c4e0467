import { execFileSync } from "node:child_process";
import path from "node:path";
import { expect, test } from "vitest";
import { exportedWin } from "../support/chats";
import { chatTemplate, PEER_ENV, peer } from "../support/peers";

const asJson = (command: string) => `{"command": "${command}"}`;
const asXml = (command: string) => `<parameter=command>\n${command}\n</parameter>`;

test.each([
  ["qwen2_5", asJson, ["Next."]],
  ["qwen3", asJson, ["Both are needed.", "Halfway.", "Next."]],
  ["qwen3_coder", asXml, ["Next."]],
  ["qwen3_5_think", asXml, ["Both are needed.", "Halfway.", "Next."]],
  ["llama3_1", asJson, []],
  ["llama3_2", asJson, []],
  ["gptoss", asJson, ["Both are needed.", "Next."]],
])("an exported rollout renders in the template of %s", async (name, call, thoughts) => {
  const script = path.join(import.meta.dirname, "python/render_chats.py");
  const args = [script, chatTemplate(name), (await exportedWin()).file];
  const [text]: [string] = JSON.parse(
    execFileSync(peer("python"), args, { env: PEER_ENV }).toString(),
  );
  const turns = ["one", "two", "three", "four"].flatMap((each) => [call(each), `ran ${each}`]);
  const inOrder = ["The command to run.", "I am not sure.", ...turns];
  for (const part of [...inOrder, ...thoughts]) expect(text).toContain(part);
  expect(inOrder.toSorted((a, b) => text.indexOf(a) - text.indexOf(b))).toEqual(inOrder);
  expect(text.slice(text.indexOf("ran four"))).toContain("submit");
  expect(text).not.toMatch(/\bNone\b|\bnull\b/);
});
