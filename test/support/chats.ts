import fs from "node:fs";
import path from "node:path";
import { runJob } from "../../extension/core/rollout/job";
import { openPolicy } from "../../extension/core/rollout/open-policy";
import { type ChatRequest, exportChats } from "../../extension/core/training/export/chat";
import { silentOperation } from "../../extension/core/util/operation";
import { memoryWorkspace } from "./memory-environment";
import { completion, modelServer, toolCall } from "./model-server";
import { stored } from "./specs";

const bash = (command: string, id: string) => toolCall("bash", { command }, id);

/** Exports a win with each shape of reply: no text, two calls, text with reasoning, and no call. */
export async function exportedWin(request: Partial<ChatRequest> = {}) {
  const { workspace, task, host, root } = await memoryWorkspace();
  const { baseUrl } = await modelServer(
    completion({ content: "I am not sure." }),
    completion({
      content: null,
      reasoning_content: "Both are needed.",
      tool_calls: [bash("one", "a"), bash("two", "b")],
    }),
    completion({
      content: "Next.",
      reasoning_content: "Halfway.",
      tool_calls: [bash("three", "c")],
    }),
    completion({ content: null, tool_calls: [bash("four", "d"), toolCall("submit", {}, "e")] }),
  );
  const policy = await openPolicy(stored("model:m"), workspace, { endpoint: { baseUrl } });
  await runJob(host, { tasks: [task], policy }, silentOperation());
  const out = path.join(root, "chats.jsonl");
  await exportChats(workspace, { tasks: [task], out, ...request }, silentOperation());
  return { file: out, chat: JSON.parse(fs.readFileSync(out, "utf8")) };
}
