import type { Message, Model } from "../../../extension/core/model/model";
import { Runtime } from "../../../extension/core/environment/runtime";
import { RIGGER } from "../../../extension/core/rigger/propose";
import { riggerProposer } from "../../../extension/core/rigger/proposer";
import { rig, type RigRequest } from "../../../extension/core/rigger/rig";
import { openPolicy } from "../../../extension/core/rollout/open-policy";
import { loadTask } from "../../../extension/core/task/task";
import { silentOperation } from "../../../extension/core/util/operation";
import { type MemoryOptions, memoryWorkspace } from "../../support/memory-environment";
import { typed } from "../../support/specs";
import { type Files, taskFiles } from "../../support/workspace";

/** Gives the replies in turn, and repeats the last. */
export function scriptedModel(...replies: string[]) {
  const prompts: Message[][] = [];
  const model: Model = {
    name: "scripted",
    kind: "endpoint",
    complete: async ({ messages }) => ({
      text: replies[prompts.push(messages) - 1] ?? replies.at(-1)!,
      toolCalls: [],
      cutOff: false,
      usage: { promptTokens: 90, completionTokens: 10 },
    }),
  };
  return { model, spec: "scripted", prompts };
}

export function reply(plan: object, hooks?: string): string {
  const json = JSON.stringify({ title: "A candidate", rationale: "A reason.", ...plan });
  return `\`\`\`json\n${json}\n\`\`\`\n${hooks ? `\`\`\`ts\n${hooks}\n\`\`\`` : ""}`;
}

export function otherTask(name: string): Files {
  return taskFiles(`tasks/${name}`, {
    "solution/solve.sh": `#!/bin/bash\n${["p", "q", "r", "s"].map((step) => `${name}${step}\n`).join("")}`,
  });
}

/** The task `tasks/a`, whose oracle is "one", "two", "three" and "four", and ways to rig it. */
export async function rigging(files: Files = {}, options: MemoryOptions = {}) {
  const setting = await memoryWorkspace(files, options);
  const { workspace, host, task } = setting;
  return {
    ...setting,
    load: (name: string) => loadTask(workspace.resolve(`tasks/${name}`)),
    proposers: new Map([[RIGGER, riggerProposer(() => host)]]),
    context: { runtime: new Runtime(workspace) },
    async run(spec: string, request: Partial<RigRequest> = {}, operation = silentOperation()) {
      const policy = await openPolicy(typed(spec), workspace);
      return rig(host, { tasks: [task], policy, preset: "cheap", ...request }, operation);
    },
  };
}
